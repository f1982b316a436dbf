// The benchmarks' input: little source, and a great deal of IR.
#include <cstdio>
#include <regex>
#include <string>

int main() {
  const std::string text = "define i32 @first(i32 %a) and declare void @second(ptr)";
  const std::regex symbol("@([a-z]+)\\(([^)]*)\\)");
  for (std::sregex_iterator each(text.begin(), text.end(), symbol), end; each != end; ++each)
    std::printf("%s takes %s\n", (*each)[1].str().c_str(), (*each)[2].str().c_str());
  std::puts(std::regex_replace(text, symbol, "@$1").c_str());
}
