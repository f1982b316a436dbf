// Which handler catches, and what is destroyed on the way there.
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <new>
#include <stdexcept>
#include <string>
#include <typeinfo>

struct Noisy {
  int id;
  Noisy(int id) : id(id) { if (id < 0) throw id; }
  Noisy(const Noisy &other) : id(other.id + 100) {}
  ~Noisy() { printf("~%d with %d in flight\n", id, std::uncaught_exceptions()); }
};
struct Root { int root = 1; virtual ~Root() {} };
struct Left : virtual Root { int left = 2; };
struct Right : virtual Root { int right = 3; };
struct Diamond : Left, Right {};
struct Plain { int plain = 4; };
struct One : Plain {};
struct Other : Plain {};
struct Twice : One, Other {};
struct Hidden : private Plain {};
struct Own : std::runtime_error { using runtime_error::runtime_error; };
struct Bare : std::exception {};
enum Colour { red, green };

template <class Handler, class T> void offer(T thrown) {
  try { throw thrown; }
  catch (Handler) { putchar('y'); }
  catch (...) { putchar('n'); }
}

template <class F> void explain(F action) {
  try { action(); }
  catch (const std::exception &error) { printf("%s: %s\n", typeid(error).name(), error.what()); }
}

void matching() {
  static Diamond diamond;
  int number = 0, *pointer = &number;
  offer<long>(1), offer<int>(green), offer<Colour>(green), offer<const double &>(1.5);
  offer<Plain &>(Twice()), offer<One &>(Twice()), offer<Plain &>(Hidden());
  offer<void *>(pointer), offer<const int *>(pointer), offer<char *>("text");
  offer<const int **>(&pointer), offer<const int *const *>(&pointer), offer<Root *>(nullptr);
  offer<void *>(matching), offer<void (*)()>(matching), offer<int Plain::*>(&Plain::plain);
  offer<Root *>((Diamond *)nullptr), offer<Root **>((Diamond **)nullptr);
  try { throw Diamond(); } catch (Right &part) { printf(" %d %d", part.right, part.root); }
  try { throw Diamond(); } catch (Root part) { printf(" %d", part.root); }
  try { throw &diamond; } catch (Right *part) { printf(" %d", part->right); }
  try { throw pointer; } catch (int *&same) { printf(" %d\n", same == pointer); }
}

struct Members {
  Noisy first, second;
  Members() try : first(7), second(-8) {} catch (int id) { printf("member %d\n", id); }
};
struct Catcher {
  ~Catcher() { try { Noisy inner(9); throw 'c'; } catch (char) {} }
};
int attempts;
void once() { static Noisy kept(attempts++ ? 20 : -20); }

void unwinding() {
  try {
    Noisy outer(1);
    try { Noisy inner(2); Catcher catcher; throw Noisy(3); }
    catch (Noisy copy) {
      try { throw; } catch (Noisy &same) { same.id++; }
      throw;
    }
  } catch (Noisy &last) { printf("caught %d\n", last.id); }
  try { try { throw Noisy(5); } catch (...) { throw 6; } } catch (int id) { printf("%d\n", id); }
  try { Members members; } catch (int) { puts("again"); }
  try { new Noisy[3]{10, 11, -12}; } catch (int) { puts("array"); }
  for (int round = 0; round < 3; round++) try { once(); } catch (int) { puts("static"); }
  std::exception_ptr held;
  try { throw Noisy(13); } catch (...) { held = std::current_exception(); }
  try { std::rethrow_exception(held); } catch (Noisy &same) { printf("held %d\n", same.id); }
}

void standard() {
  static volatile long huge = 1L << 60;
  static char *volatile kept;
  explain([] { throw Own(std::string(20, 'x')); });
  explain([] { throw Bare(); });
  explain([] { Own own("copied"); std::runtime_error copy = own; throw copy; });
  explain([] { kept = new char[huge]; });
  explain([] { std::string("abc").at(3); });
  explain([] { std::stoi("none"); });
  explain([] { Left left; (void)dynamic_cast<Right &>((Root &)left); });
  explain([] { Root *volatile none = nullptr; puts(typeid(*none).name()); });
  explain([] { std::rethrow_exception(std::make_exception_ptr(std::range_error("made"))); });
  explain([] {
    try { try { throw Own("inner"); } catch (...) { std::throw_with_nested(Own("outer")); } }
    catch (Own &outer) { std::rethrow_if_nested(outer); }
  });
  printf("%d\n", !(kept = new (std::nothrow) char[huge]));
}

int main() {
  matching(), unwinding(), standard();
  std::set_terminate([] { puts("terminate"), exit(3); });
  []() noexcept { Members members; }();
}
