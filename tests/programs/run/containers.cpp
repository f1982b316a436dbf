// The containers and strings of libstdc++.
#include <algorithm>
#include <cstdio>
#include <deque>
#include <list>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

template <class Numbers> void show(const Numbers &numbers) {
  for (int each : numbers) printf("%d ", each);
  puts("");
}

void show(const std::string &text) { printf("%s %zu %zu\n", text.c_str(), text.size(), text.capacity()); }

void strings() {
  std::string text = "one", other(20, 'z');
  show(text + ", " + other + '!');
  show(text.append(" two three").insert(0, "zero ").replace(5, 3, other, 2, 4).erase(1, 2));
  text.swap(other), text.resize(3), text += std::to_string(-12) + std::to_string(0.5);
  show(text), show(other.substr(4, 6)), show(std::string(other.rbegin(), other.rend()));
  printf("%zu %zu %zu ", other.find("two"), other.rfind('t'), other.find_first_not_of("zo"));
  printf("%d %d %d\n", text < other, text == "zzz", other.compare(0, 2, "zo"));
  other.append(other), text = std::move(other), show(text);
}

int main() {
  std::vector<int> numbers;
  for (int index = 0; index < 60; index++) numbers.push_back(index * 37 % 41);

  std::multiset<int> tree(numbers.begin(), numbers.end());
  for (int index = 0; index < 41; index += 3) tree.erase(index);
  show(tree), show(std::set<int>(tree.rbegin(), tree.rend()));

  std::list<int> list(numbers.begin(), numbers.begin() + 12), other{7, 7, 8};
  list.sort(), list.merge(other), list.unique(), list.reverse(), list.swap(other), show(other);

  std::map<std::string, int> ordered;
  std::unordered_map<std::string, int> hashed;
  for (int each : numbers) ordered[std::to_string(each % 13)]++, hashed[std::to_string(each)]++;
  for (auto &[key, count] : ordered) printf("%s:%d ", key.c_str(), count);
  for (auto &[key, count] : hashed) printf("%s:%d ", key.c_str(), count);
  printf("%zu\n", hashed.bucket_count());

  std::deque<int> queue(numbers.begin(), numbers.end());
  queue.push_front(99), std::stable_sort(queue.begin(), queue.end()), show(queue);
  std::vector<bool> bits(5);
  bits[3] = true, bits.push_back(true), show(bits);
  strings();
}
