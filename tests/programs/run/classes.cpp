// Casts, type_info, pointers to members, allocation and the life of statics.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <memory>
#include <typeindex>

struct Root { virtual ~Root() {} virtual int id() { return 0; } };
struct Left : virtual Root {
  Left() { printf("%s %d\n", typeid(*this).name(), dynamic_cast<Left *>((Root *)this) == this); }
  int id() override { return 1; }
};
struct Right : virtual Root { int field = 5; int plain() { return field; } };
struct Apart { virtual ~Apart() { puts("~Apart"); } };
struct Secret { virtual ~Secret() {} };
struct All : Left, Right, Apart, private Secret { Secret *secret() { return this; } };
struct alignas(64) Wide { char byte; };
struct Static {
  const char *name;
  Static(const char *name) : name(name) { puts(name); }
  ~Static() { printf("~%s\n", name); }
} global("global");

template <class To, class From> void cast(From *volatile from) {
  To *to = dynamic_cast<To *>(from);
  printf("%ld ", to ? (long)((char *)to - (char *)from) : -1);
}

int main() {
  static Static local("local");
  thread_local Static own("thread");
  atexit([] { static Static late("late"); });

  All all;
  Left left;
  cast<All, Root>(&all), cast<Right, Left>(&all), cast<Root, Apart>(&all), cast<void, Apart>(&all);
  cast<Right, Root>(&left), cast<Secret, Apart>(&all), cast<All>(all.secret());
  Root *root = &all;
  printf("%d %d ", typeid(*root) == typeid(All), std::type_index(typeid(int)) < typeid(long));
  printf("%s %s %zu\n", typeid(const char *).name(), typeid(&Root::id).name(), typeid(All).hash_code());

  int (All::*methods[])() = {&Left::id, &Right::plain};
  for (auto method : methods) printf("%d\n", (all.*method)());

  delete[] new Apart[2];
  delete (Root *)new All;
  Wide *wide = new Wide[2];
  printf("%d\n", (int)((uintptr_t)wide % 64));
  delete[] wide;

  std::weak_ptr<Apart> weak;
  {
    auto shared = std::make_shared<Apart>();
    weak = shared;
    std::function<long()> count = [shared] { return shared.use_count(); };
    printf("%ld\n", count());
  }
  return weak.expired();
}
