// Stands between a program and AddressSanitizer's checks (`ld --wrap`), and prints each of them.
#include <stdint.h>
#include <stdio.h>

#define RECORD(check)                          \
  void __real_##check(uintptr_t);              \
  void __wrap_##check(uintptr_t address) {     \
    printf(#check " %lx\n", address & 0xffff); \
    __real_##check(address);                   \
  }

RECORD(__asan_load4)
RECORD(__asan_load8)
RECORD(__asan_store4)
RECORD(__asan_store8)
