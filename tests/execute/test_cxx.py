"""What is special to C++. Whole programs are compared with their native builds in test_programs.

In a case, `{bad|good}` is where the two differ, and `// stop` marks the line.
"""

import re
import sys

import pytest

from irls.execute.library.cxx.names import signature
from tests.helpers.marks import slow
from tests.helpers.running import interpret
from tests.helpers.tools import ROOT, behaviour, clang_ir, compile_c, irls, run

ABOVE = """
#include <cstdlib>
#include <iostream>
struct Base {
  Base(bool calls) { if (calls) call(); }
  void call() { pure(); }
  virtual void pure() = 0;
};
"""

#: The exit status, a part of the report, and the body of `main`. ` / ` ends a line.
CASES = [
    (125, "needs delete[]", "int *p = new int[2]; / {delete|delete[]} p; // stop"),
    (125, "needs delete", "int *p = new int; / {free(p)|delete p}; // stop"),
    (125, "needs free", "int *p = (int *)malloc(4); / {delete p|free(p)}; // stop"),
    (125, "a second time", "int *p = new int; delete p; {|p = 0;} / delete p; // stop"),
    (125, "was freed", "int *p = new int; {delete p;|} / *p = 1; // stop"),
    (
        125,
        "was freed",
        "int *p; try { throw 1; } catch (int &e) { p = {&e|new int}; } / *p = 1; // stop",
    ),
    (
        125,
        "was freed",
        "std::string s(20, 0); char *p = &s[0]; s.resize({99|9}); / *p = 1; // stop",
    ),
    (125, "which has 2 bytes", "char text[2] = { 65, {65|0} }; / std::cout << text; // stop"),
    (134, "of the type `long`", "try { / throw {1L|1}; // stop / } catch (int) { }"),
    (
        134,
        "`out_of_range`: far",
        'try { / throw std::out_of_range("far"); // stop'
        " / } catch (std::{runtime|logic}_error &) { }",
    ),
    (126, "@_ZNSo5tellpEv", "std::cout.{tellp|flush}(); // stop"),
    (126, "@_ZNSt6localeC1EPKc", 'std::locale locale{("de_DE")|}; // stop'),
    (
        125,
        "pure",
        "struct Whole : Base { Whole() : Base({true|false}) { } void pure() { } } whole;",
    ),
]


@pytest.fixture
def compile_cxx(tmp_path):
    def compile_cxx(source, *flags):
        (tmp_path / "a.cpp").write_text(source)
        return clang_ir(tmp_path / "a.cpp", *flags)

    return compile_cxx


def program(body, side):
    source = f"{ABOVE}int main() {{ / {body} / }}".replace(" / ", "\n")
    return re.sub(r"\{([^{}|\n]*)\|([^{}|\n]*)\}", lambda match: match[side], source)


@pytest.mark.slow
@pytest.mark.parametrize(("status", "message", "body"), CASES, ids=[case[1] for case in CASES])
def test_it_stops_there_and_only_then(status, message, body, compile_cxx):
    source = program(body, 1)
    ran = interpret(text := compile_cxx(source, "-gline-tables-only"))
    assert ran.status == status
    assert message in ran.report.message
    node = re.search(r"!dbg (!\d+)", ran.report.place.text)[1]
    line = int(re.search(rf"\n{node} = !DILocation\(line: (\d+)", text)[1])
    assert ("// stop" if "// stop" in body else "pure();") in source.splitlines()[line - 1]
    ran = interpret(compile_cxx(program(body, 2)))
    assert (ran.status, ran.report) == (0, None)


@pytest.mark.parametrize("level", slow("-O0", "-O2"))
def test_standard_input_and_files(level, compile_cxx, tmp_path, monkeypatch):
    source = """
        #include <fstream>
        #include <iostream>
        int main() {
          std::string line;
          int one, other;
          std::cin >> one >> other;
          std::cin.get(), std::cin.unget();
          std::ofstream unused, out("notes");
          while (getline(std::cin, line)) out << line << '$';
          out.close();
          std::fstream("notes", std::ios::app) << one + other;
          std::ifstream in("notes"), missing("missing");
          while (in >> line) std::cout << line << '/';
          std::cout << !missing << in.is_open() << out.is_open() << !(unused << 1);
        }"""
    monkeypatch.chdir(tmp_path)
    ran = interpret(compile_cxx(source, level), stdin="1\n 22 rest\nlast", folder=".")
    assert ran.behaviour == (0, "rest$last$23/1101")


@pytest.mark.parametrize("level", slow("-O0", "-O2"))
def test_the_library_allocates_with_the_programs_own_operators(level, compile_cxx):
    source = """
        #include <cstdlib>
        #include <iostream>
        void *operator new(size_t size) { std::cout << size << ' '; return malloc(size); }
        void operator delete(void *pointer) noexcept { std::cout << "gone "; free(pointer); }
        int main() {
          std::string text(20, 'x');
          int *volatile numbers = new int[3];
          delete[] numbers;
          std::cout << text.append(text);
        }"""
    text = compile_cxx(source, level)
    assert interpret(text).behaviour == behaviour(text)


@pytest.mark.parametrize("name", slow("exceptions", "specifications", "output"))
def test_natively(name, tmp_path):
    (tmp_path / "a.ll").write_text(text := clang_ir(f"run/{name}.cpp", "-O2"))
    done = irls("--run", tmp_path / "a.ll", "--native")
    assert (done.returncode, done.stdout) == behaviour(text)


def test_a_c_program_does_not_load_the_models():
    script = """if True:
        import sys
        from tests.helpers.running import interpret
        print(interpret(sys.stdin.read()).output, [m for m in sys.modules if ".cxx." in m])"""
    text = compile_c('int puts(const char *); int main() { puts("C"); }')
    assert run(sys.executable, "-c", script, stdin=text, cwd=ROOT).stdout == "C\n []\n"


@pytest.mark.parametrize(
    ("symbol", "expected"),
    [
        ("_ZNSolsEPFRSoS_E", "ostream::operator<<(ostream&(ostream&)*)"),
        ("_ZNSo9_M_insertIdEERSoT_", "ostream::_M_insert(double)"),
        ("_ZN4mine3getEv", "::mine::get()"),
        ("_ZNO4mine3getEv", "::mine::get() &&"),
        ("_Z", None),
        ("_ZNS9_3getEv", None),
    ],
)
def test_signatures(symbol, expected):
    assert signature(symbol) == expected
