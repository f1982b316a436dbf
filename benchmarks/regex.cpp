// The input of benchmarks/speed.py: little source, and a great deal of IR.
#include <iostream>
#include <map>
#include <regex>
#include <set>
#include <string>
#include <unordered_map>

int main() {
  const std::string text = "define i32 @first(i32 %a) and declare void @second(ptr)";
  const std::regex symbol("@([a-z]+)\\(([^)]*)\\)"), space(" +");
  std::unordered_map<std::string, std::set<std::string>> takes;
  for (std::sregex_iterator each(text.begin(), text.end(), symbol), end; each != end; ++each)
    takes[(*each)[1]].insert((*each)[2]);
  std::map<std::string, int> counts;
  for (std::sregex_token_iterator each(text.begin(), text.end(), space, -1), end; each != end; ++each)
    counts[*each] += std::regex_match(each->str().c_str(), symbol);
  std::cout << takes.size() << counts.size() << std::regex_replace(text, symbol, "@$1") << '\n';
}
