// Arrays of bits.
#ifndef IRLS_BITS_H
#define IRLS_BITS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline void irls_set_bit(uint64_t *words, size_t index) {
  words[index / 64] |= UINT64_C(1) << index % 64;
}

static inline void irls_fill_bits(uint64_t *words, size_t from, size_t end, bool value) {
  for (; from < end; from = (from | 63) + 1) {
    uint64_t mask = UINT64_MAX << from % 64;
    if (end <= (from | 63)) mask &= ~(UINT64_MAX << end % 64);
    words[from / 64] = value ? words[from / 64] | mask : words[from / 64] & ~mask;
  }
}

// The first bit of that value in a range, or else the range's end.
static inline size_t irls_find_bit(const uint64_t *words, size_t from, size_t end, bool value) {
  for (; from < end; from = (from | 63) + 1) {
    uint64_t matches = (value ? words[from / 64] : ~words[from / 64]) >> from % 64;
    if (!matches) continue;
    from += (size_t)__builtin_ctzll(matches);
    return from < end ? from : end;
  }
  return end;
}

#endif
