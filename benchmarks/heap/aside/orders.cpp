// An order book: a std::map of prices, each with a std::list of orders that come and go.
#include <cstdio>
#include <list>
#include <map>

#include "../random.h"

int main() {
  std::map<int, std::list<int>> book;
  long traded = 0;
  for (int step = 0; step < 2000000; step++) {
    book[below(100000)].push_back(1 + below(50));
    auto level = book.lower_bound(below(100000));
    if (step < 300000 || level == book.end()) continue;
    for (int amount : level->second) traded += amount;
    level->second.pop_front();
    if (level->second.empty()) book.erase(level);
  }
  std::printf("%ld %zu\n", traded, book.size());
}
