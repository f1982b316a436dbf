// What an ostream writes under each format.
#include <bitset>
#include <cmath>
#include <complex>
#include <cstdio>
#include <iomanip>
#include <iostream>
#include <iterator>
#include <sstream>
using namespace std;

template <class... Values> void row(ostream &out, Values... values) {
  ((out << setw(9) << values << '|'), ...) << endl;
}

struct Shouting : streambuf {
  int overflow(int character) override { return putchar(toupper(character)); }
  int sync() override { return puts("(flushed)") < 0; }
};
struct Loud : ostream {
  Shouting buffer;
  Loud() : ostream(&buffer) {}
};
struct Farewell { ~Farewell() { cout << "farewell\n"; } } farewell;

void formats() {
  using f = ios_base;
  for (f::fmtflags flags : {f::dec, f::fmtflags(), f::hex | f::fixed | f::left | f::boolalpha,
                            f::oct | f::showbase | f::scientific | f::showpoint | f::internal,
                            f::hex | f::showbase | f::uppercase | f::internal | f::floatfield,
                            f::dec | f::showpos | f::internal | f::uppercase | f::fixed}) {
    cout.flags(flags);
    row(cout, 0, -1, short(-2), 3u, -4L, 255ULL, true, 'c', "-text", string("s"), nullptr);
    row(cout, 0.0, -1.5f, 1e10 / 3, 1e-7L, INFINITY, complex<double>(1, -2), (void *)0, (void *)16);
    cout << setfill('*') << setprecision(cout.precision() - 1);
  }
  cout << resetiosflags(cout.flags()) << setbase(16) << 26 << dec << showpos << 1 << noshowpos;
  cout.put('p').write("written", 5) << (unsigned char)'u' << ends << flush;
  printf("in order\n");
  cerr << "elsewhere" << 1 << endl, clog << "too\n";
}

void strings() {
  ostringstream out;
  for (int index = 0; index < 200; index++) out << index << ' ';
  cout << out.str() << endl;
  out.str("overwritten"), out << 1.5;
  ostringstream appended("start", ios::ate);
  streambuf *old = cout.rdbuf(appended.rdbuf());
  cout << " redirected";
  cout.rdbuf(old);
  ios *whole = new stringstream(string(40, 'x'));
  row(cout, out.str(), appended.str(), dynamic_cast<stringstream &>(*whole).str(), quoted("a\"b"));
  delete whole;
}

int main() {
  formats(), strings();
  Loud loud;
  row(loud, "quiet", 1e20, bitset<5>(9));
  int numbers[] = {1, 2, 3};
  copy(numbers, numbers + 3, ostream_iterator<int>(cout, ","));
  ostream nowhere(nullptr);
  cout << (nowhere << 1).rdstate() << cout.good() << endl;
  try { nowhere.exceptions(ios::badbit); } catch (ios::failure &error) { cout << error.what(); }
}
