// The standard containers, each in a function of its own. An exception passes through CASE.
#include <cstdio>
#include <iostream>
#include <list>
#include <map>
#include <memory>
#include <set>
#include <stdexcept>
#include <unordered_map>
#include <vector>

#define APART __attribute__((noinline)) static

APART void check(int n) {
  if (n == 70) throw std::runtime_error("seventy");
}

APART void map(int count) {
  std::map<int, long> squares;
  for (int i = 0; i < count; i++) check(i), squares[i * 37 % 101] = i * i;
  squares.erase(37), squares.erase(squares.begin());
  std::map<int, long> copy = squares;
  for (auto it = copy.rbegin(); it != copy.rend(); ++it) std::cout << it->second << ' ';
  std::cout << copy.size() << std::endl;
}

APART std::list<int> make_list(int count) {
  std::list<int> made;
  for (int i = 0; i < count; i++) check(i), made.push_back(i * 37 % 101);
  return made;
}

APART void list(int count) {
  std::list<int> one = make_list(count), other = make_list(5);
  one.sort(), other.reverse(), one.splice(one.begin(), other), one.swap(other);
  other.remove_if([](int n) { return n % 3 == 0; });
  for (int n : other) std::cout << n << ' ';
  std::cout << other.size() << std::endl;
}

APART void nested(int count) {
  std::map<int, std::list<std::unique_ptr<int>>> groups;
  for (int i = 0; i < count; i++) check(i), groups[i % 7].push_back(std::make_unique<int>(i));
  for (auto &[key, group] : groups) std::cout << key << *group.back() << group.size() << '\n';
}

APART void others(int count) {
  std::set<int> set;
  std::unordered_map<int, int> table;
  std::vector<int> vector;
  for (int i = 0; i < count; i++) check(i), set.insert(i), table[i % 31]++, vector.push_back(i);
  std::printf("%zu %d %d\n", set.size(), table[3], vector.back());
}

APART void lasting(int count) {
  static std::map<int, int> counts;
  for (int i = 0; i < count; i++) check(i), counts[count + i * count]++;
  std::cout << counts.size() << '\n';
}

// No landing pad of its own is in the way of the exception.
APART void bare(int count) {
  int *volatile cell = new int(count);
  int n = *cell;
  delete cell;
  for (int i = 0; i < n; i++) check(i);
}

// Its landing pad is for another exception.
APART void picky(int count) {
  int *volatile cells = new int[count]();
  delete[] cells;
  try {
    for (int i = 0; i < count; i++) check(i);
  } catch (int) {
  }
}

int main() {
  for (int count : {50, 90}) {
    try {
      CASE(count);
    } catch (const std::exception &error) {
      std::puts(error.what());
    }
  }
}
