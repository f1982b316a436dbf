// A vector that grows moves its elements through `__restrict` pointers, and these elements point
// into themselves. The calls through pointers to members overstate the size of `this`.
#include <cstdio>
#include <functional>
#include <list>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

template <class T> void grow(T empty, T full) {
  std::vector<T> all;
  for (int i = 0; i < 5; i++) all.push_back(i % 2 ? empty : full);
  all.insert(all.begin(), full);
  all.erase(all.begin() + 2);
  printf("%zu\n", all.size());
}

struct Swapped {
  std::string text;
  Swapped(const char *text) : text(text) {}
  Swapped(const Swapped &) = default;
  Swapped(Swapped &&other) noexcept { text.swap(other.text); }
  Swapped &operator=(const Swapped &) = default;
};

struct Left { long left = 1; };
struct Right {
  int right = 2;
  std::string name() { return std::to_string(right); }
};
struct alignas(32) Both : Left, Right { long more[5]{}; };

int main() {
  grow<std::string>("", "short");
  grow<std::pair<std::string, int>>({"short", 1}, {"long enough to be on the heap", 2});
  grow<Swapped>("", "short");
  grow<std::list<int>>({}, {1});
  grow<std::map<int, std::string>>({}, {{1, "one"}});
  grow<std::unordered_map<int, int>>({}, {{1, 2}});
  grow<std::function<int()>>({}, [text = std::string("short")] { return int(text.size()); });

  Both both;
  std::string (Both::*volatile name)() = &Right::name;
  puts((both.*name)().c_str());
}
