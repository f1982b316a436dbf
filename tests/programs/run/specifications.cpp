// Exception specifications, which C++17 has dropped.
#pragma clang diagnostic ignored "-Wdynamic-exception-spec"
#include <cstdio>
#include <cstdlib>
#include <exception>

struct Noisy { ~Noisy() { puts("destroyed"); } };

void fail(int kind) { if (kind) throw 1.5; throw 1; }
void only_int(int kind) throw(int) { Noisy noisy; fail(kind); }
void or_bad(int kind) throw(char, std::bad_exception) { fail(kind); }
void nothing() throw() { fail(0); }

int main() {
  std::set_terminate([] { puts("terminate"), exit(4); });
  std::set_unexpected([] { puts("unexpected"); throw 2; });
  for (int kind = 0; kind < 2; kind++) {
    try { only_int(kind); } catch (int number) { printf("%d\n", number); }
    try { or_bad(kind); } catch (std::bad_exception &error) { puts(error.what()); }
  }
  std::set_unexpected([] { try { throw; } catch (double) { puts("a double"); throw; } catch (int) { throw; } });
  try { or_bad(1); } catch (std::exception &error) { puts(error.what()); }
  try { nothing(); } catch (...) { puts("not reached"); }
}
