// What an istream reads, and the state that it is left in.
#include <iomanip>
#include <iostream>
#include <sstream>
using namespace std;

template <class Action> void each(initializer_list<const char *> texts, Action action) {
  for (const char *text : texts) {
    istringstream in(text);
    action(in);
    cout << ':' << in.rdstate() << ':' << in.gcount() << ':' << in.rdbuf()->sgetc() << ' ';
  }
  cout << endl;
}

template <class T> void extract(ios::fmtflags flags = ios::dec | ios::skipws) {
  each({"", " ", " 12 ", "-1", "+.5e1x", "1e", "0x1f", "0x", "017", "70000", "-99999999999999999999",
        "1e999", "true", "fals", "0"},
       [=](istream &in) { T value{}; in.flags(flags), in >> value, cout << value; });
}

int main() {
  extract<int>(), extract<short>(), extract<unsigned short>(), extract<unsigned long>();
  extract<long>(ios::hex), extract<int>({}), extract<bool>(), extract<bool>(ios::boolalpha);
  extract<float>(), extract<double>(), extract<char>(), extract<string>();

  auto texts = {"", "\n", "ab", "abc", "abc\nd", "abcd", " a b"};
  char room[4] = "";
  string line;
  each(texts, [&](istream &in) { getline(in, line), cout << line; });
  each(texts, [&](istream &in) { in >> setw(3) >> line, cout << line; });
  each(texts, [&](istream &in) { in.getline(room, 4), cout << room; });
  each(texts, [&](istream &in) { in >> setw(4) >> room, cout << room; });
  each(texts, [&](istream &in) { in.read(room, 3), cout << room; });
  each(texts, [&](istream &in) { in.ignore(3, '\n'); });
  each(texts, [&](istream &in) { cout << in.rdbuf()->sgetn(room, 3) << room; });
  each(texts, [&](istream &in) { in.ignore(2); });
  each(texts, [&](istream &in) { cout << (in >> ws).peek(); });
  each(texts, [&](istream &in) { cout << in.get(), in.unget(); });

  stringstream both;
  int number, sum = 0;
  for (int index = 0; index < 200; index++) both << index << ' ', both >> number, sum += number;
  while (cin >> number) sum += number;
  cin.clear(), cin.putback('>');
  while (getline(cin, line)) cout << line << '$';
  cout << sum << cin.eof() << endl;
}
