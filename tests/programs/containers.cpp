// Templates, exceptions, virtual calls and the standard library's algorithms.
#include <algorithm>
#include <cstdio>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

struct Shape {
  virtual ~Shape() = default;
  virtual double area() const = 0;
};
struct Square : Shape {
  double side;
  explicit Square(double side) : side(side) {}
  double area() const override { return side * side; }
};
struct Broken : Shape {
  double area() const override { throw std::runtime_error("no area"); }
};

bool shorter(const std::string &a, const std::string &b) { return a.size() < b.size(); }
int checked(int x) {
  if (x % 5 == 4) throw x;
  return x * 3;
}

__attribute__((noinline)) int attempt(int (*f)(int), int x) {
  std::string trace(40, 'x');
  return f(x) + static_cast<int>(trace.size());
}

int main() {
  std::vector<std::string> words;
  std::map<std::string, int> counts;
  for (int i = 0; i < 60; i++) {
    words.push_back(std::string(1 + i * 7 % 11, static_cast<char>('a' + i % 5)));
    counts[words.back()] += i;
  }
  std::stable_sort(words.begin(), words.end(), shorter);
  std::printf("%s %s %zu\n", words.front().c_str(), words.back().c_str(), counts.size());

  std::vector<std::unique_ptr<Shape>> shapes;
  shapes.push_back(std::make_unique<Square>(1.5));
  shapes.push_back(std::make_unique<Broken>());
  for (const auto &shape : shapes) {
    try {
      std::printf("%g\n", shape->area());
    } catch (const std::exception &error) {
      std::printf("%s\n", error.what());
    }
  }
  for (int i = 0; i < 10; i++) {
    try {
      std::printf("%d ", attempt(checked, i));
    } catch (int thrown) {
      std::printf("(%d) ", thrown);
    }
  }
  std::puts("");
}
