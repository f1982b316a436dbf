// Real code by other people: encodes an image three ways with stb, and decodes it again.
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STBI_ONLY_PNG
#define STBI_ONLY_JPEG
#define STBI_ONLY_BMP
#define STBI_NO_SIMD
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

enum { SIDE = 48 };
static unsigned char encoded[1 << 16];
static int length;

static void collect(void *context, void *data, int size) {
  memcpy(encoded + length, data, size);
  length += size;
}

static void report(const char *format) {
  int width, height, channels;
  unsigned char *pixels = stbi_load_from_memory(encoded, length, &width, &height, &channels, 3);
  unsigned hash = 0;
  for (int i = 0; i < width * height * 3; i++) hash = hash * 31 + pixels[i];
  printf("%s %d bytes, %dx%d, %08x\n", format, length, width, height, hash);
  stbi_image_free(pixels);
  length = 0;
}

int main(void) {
  static unsigned char pixels[SIDE * SIDE * 3];
  for (int i = 0; i < SIDE * SIDE * 3; i++) pixels[i] = i * i / 97 + i % 3 * 40;
  stbi_write_png_to_func(collect, NULL, SIDE, SIDE, 3, pixels, SIDE * 3);
  report("png");
  stbi_write_jpg_to_func(collect, NULL, SIDE, SIDE, 3, pixels, 80);
  report("jpeg");
  stbi_write_bmp_to_func(collect, NULL, SIDE, SIDE, 3, pixels);
  report("bmp");
  return 0;
}
