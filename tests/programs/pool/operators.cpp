// Each form of `new` and `delete`, and what it does when there is no memory.
#include <cstdint>
#include <cstdio>
#include <initializer_list>
#include <new>

struct alignas(64) line {
  char bytes[64];
};

static volatile std::size_t too_many = SIZE_MAX / 2 - 4095, none = 0;
static int calls;

static void relent() {
  if (++calls == 3) std::set_new_handler(nullptr);
}

static void object() { throw std::bad_alloc(); }

template <typename T>
static void use(T *volatile p) {
  std::printf("%d", p ? int(std::uintptr_t(p) % alignof(T) == 0) : -1);
}

template <typename T>
static void forms() {
  T *one = new T, *many = new T[3], *empty = new T[none];
  T *quiet = new (std::nothrow) T, *quiet_many = new (std::nothrow) T[3];
  use(one), use(many), use(empty), use(quiet), use(quiet_many);
  delete one, delete[] many, delete[] empty, delete quiet, delete[] quiet_many;
}

int main() {
  forms<long>(), forms<line>();
  for (std::new_handler handler : {std::new_handler(), relent, object}) {
    std::set_new_handler(handler), calls = 0;
    try {
      use(new char[too_many]);
    } catch (const std::bad_alloc &) {
      std::printf(" thrown after %d", calls);
    }
    std::set_new_handler(handler), calls = 0;
    use(new (std::nothrow) char[too_many]);
    std::printf(" after %d", calls);
  }
}
