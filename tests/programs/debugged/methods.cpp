// A comment such as `// @name` marks a line for a breakpoint.
extern "C" int printf(const char *, ...);

#define APART __attribute__((noinline))

int rounds = 3;

APART void show(long number) { printf("%ld\n", number); }
APART int twice(int x) { return 2 * x; }

namespace units { int dozen = 12; }

namespace shop {
int tax = 7;

struct Till {
  int base;
  template <class T> T add(T (*price)(T), T count);
};

template <class T> APART T Till::add(T (*price)(T), T count) {
  using units::dozen;
  struct Entry { T amount; };
  auto taxed = [&](T net) { return net + tax + base; };
  T sum = dozen;
  for (T item = 0; item < count; item++) {
    Entry entry{taxed(price(item))};
    show(entry.amount); // @add
    sum += entry.amount;
  }
  return sum;
}
} // namespace shop

int main() {
  shop::Till till{50};
  show(till.add(twice, rounds));
}
