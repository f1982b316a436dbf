"""irls on Windows' own Python and wheels, under Wine. `make windows-python` installs those."""

import json
import os
import re
import shutil
import subprocess
from typing import NamedTuple
from urllib.parse import quote

import psutil
import pytest

from tests.helpers.cancelling import eventually, has_ended
from tests.helpers.client import Client
from tests.helpers.dap import Session
from tests.helpers.tools import ROOT, SAMPLES, irls, need, read, run

pytestmark = pytest.mark.slow

PYTHON = ROOT / "build/windows/python.exe"


def on_drive(path):
    """Wine shows the root of the file system as the drive Z."""
    return "Z:" + str(path).replace("/", "\\")


class Windows(NamedTuple):
    program: list
    environment: dict
    temporary: object

    def irls(self, *words, **options):
        return run(*self.program, *words, env=self.environment, check=False, **options)

    @property
    def process(self):
        """Under Wine, Python needs a pipe for each of its streams."""
        return {"env": self.environment, "stderr": subprocess.PIPE}


@pytest.fixture(scope="module")
def windows(tmp_path_factory):
    wine, server = need("wine"), need("wineserver")
    if not PYTHON.exists():
        pytest.skip("Windows' Python is not installed")
    home = tmp_path_factory.mktemp("wine")
    # The folder of a user whose name has a space.
    (temporary := home / "local temp").mkdir()
    (home / "prefix").mkdir()
    environment = {
        "PATH": os.defpath,
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "WINEPREFIX": str(home / "prefix"),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree=;mshtml=",  # Or it would try to download Mono and Gecko.
        "PYTHONPATH": on_drive(ROOT),
        "TMPDIR": str(temporary),  # Wine reads this too, so it has no drive.
    }
    # Wine's services start now, or they would inherit the pipes of a test and keep them open.
    detached = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    for command in [server, "--persistent=120"], [wine, "wineboot"]:
        subprocess.run(command, env=environment, check=True, timeout=300, **detached)
    yield Windows([wine, str(PYTHON), "-m", "irls"], environment, temporary)
    subprocess.run([server, "--kill"], env=environment, **detached)
    shutil.rmtree(home, ignore_errors=True)


@pytest.mark.parametrize("command", re.findall(r"(?m)^irls (--.*)", read(ROOT / "README.md")))
def test_the_commands_of_the_readme_print_what_they_do_on_linux(windows, command):
    there, here = windows.irls(*command.split(), cwd=ROOT), irls(*command.split(), cwd=ROOT)
    assert (there.returncode, there.stdout) == (here.returncode, here.stdout)
    assert there.stdout or there.stderr == here.stderr


def test_a_test_is_written_passes_and_then_fails(windows, tmp_path):
    path = tmp_path / "my tests" / "für.ll"
    path.parent.mkdir()
    analysis = (
        "; RUN: opt -S -passes='function(dce)' %s -o %t && FileCheck %s --check-prefix=B < %t\n"
    )
    path.write_text(analysis + read(SAMPLES / "lit.ll"), newline="\r\n")
    assert windows.irls("--update-checks", "--in-place", on_drive(path)).returncode == 0
    assert "; CHECK-NEXT:    ret i32 [[PRODUCT]]\r\n" in read(path)
    assert windows.irls("--test", on_drive(path.parent / "*.ll")).returncode == 0
    path.write_text(path.read_text().replace("[[X]], 3", "[[X]], 2"))
    result = windows.irls("--test", on_drive(path))
    assert result.returncode == 1
    assert re.match(r".*\\für.ll:\d+:3: error: CHECK-NEXT: .* shl i32 %x, 3", result.stdout)
    assert not list(windows.temporary.glob("irls-*"))


C_PROGRAM = r"""
typedef __builtin_va_list va_list;
void *__acrt_iob_func(unsigned);
int __stdio_common_vfprintf(unsigned long long, void *, const char *, void *, va_list);
int atexit(void (*)(void)), puts(const char *), atoi(const char *);
#ifdef _WIN32
static int printf(const char *format, ...) {
  va_list rest;
  __builtin_va_start(rest, format);
  int count = __stdio_common_vfprintf(0, __acrt_iob_func(1), format, 0, rest);
  __builtin_va_end(rest);
  return count;
}
#else
int printf(const char *, ...);
#endif
static void last(void) { puts("last"); }
int main(int count, char **words) {
  volatile int large[5000];
  large[4999] = atoi(words[1]);
  atexit(last);
  printf("%d %.1f\n", large[4999], 1.5);
  if (count > 2) *(volatile int *)8 = 1;
  return 3;
}
"""


@pytest.mark.parametrize("triple", ["x86_64-pc-windows-msvc", "x86_64-linux-gnu"])
def test_a_c_program_is_interpreted_and_compiled(windows, triple):
    flags = "-target", triple, "-w", "-fno-builtin", "-S", "-emit-llvm", "-o-", "-xc", "-"
    text = run(need("clang-22"), *flags, stdin=C_PROGRAM).stdout
    for gear in [], ["--native"]:
        result = windows.irls("--run", *gear, "-", "--", "42", stdin=text)
        assert (result.returncode, result.stdout) == (3, "42 1.5\nlast\n")
    result = windows.irls("--run", "--native", "-", "--", "42", "fault", stdin=text)
    assert (result.returncode, "died of SIGSEGV" in result.stderr) == (139, True)


def test_endless_recursion_meets_the_limit(windows):
    text = "define i32 @main() {\n  %r = call i32 @main()\n  ret i32 %r\n}\n"
    assert windows.irls("--run", "-", stdin=text).returncode == 124


@pytest.mark.parametrize("alignment", ["%n", "3"])
def test_input_on_which_llvm_aborts_is_located(windows, alignment):
    text = (
        "declare <2 x i8> @llvm.masked.load.v2i8.p0(ptr, i32, <2 x i1>, <2 x i8>)\n"
        "define void @f(ptr %p, <2 x i1> %m, i32 %n) {\n"
        f"  call <2 x i8> @llvm.masked.load.v2i8.p0(ptr %p, i32 {alignment}, "
        "<2 x i1> %m, <2 x i8> poison)\n"
        "  ret void\n}\n"
    )
    result = windows.irls("--check", "--format", "json", "-", stdin=text)
    found = json.loads(result.stdout)["diagnostics"]
    assert (result.returncode, [each["line"] for each in found]) == (1, [3])


def test_a_killed_irls_takes_its_programs_and_files_along(windows, tmp_path):
    noted = tmp_path / "started"
    sleep = f"open(r'{on_drive(noted)}', 'w').close(); import time; time.sleep(600)"
    (tmp_path / "sleep.py").write_text(sleep)
    (tmp_path / "a.ll").write_text("; RUN: %python %S/sleep.py\n")
    command = [*windows.program, "--test", "--timeout", "300", on_drive(tmp_path / "a.ll")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, **pipes, **windows.process) as process:
        assert eventually(noted.exists, seconds=120)
        running = psutil.process_iter(["cmdline"])
        (sleeper,) = (e for e in running if f"{tmp_path.name}/sleep.py" in str(e.info["cmdline"]))
        process.kill()
    assert eventually(lambda: has_ended(sleeper.pid))
    assert eventually(lambda: not list(windows.temporary.glob("irls-*")))


def test_a_server_session(windows, tmp_path):
    """VS Code spells a drive in lower case, and escapes its colon."""
    root = f"file:///z%3A{quote(str(tmp_path))}"
    (tmp_path / "irls.toml").write_text('ignore = ["unused-function"]\n')
    (tmp_path / "other.ll").write_text("define void @elsewhere() {\n  ret void\n}\n")
    (tmp_path / "a b.ll").write_text(text := read(SAMPLES / "lit.ll") + "; CHECK: shl\n")
    document = {"uri": (uri := f"{root}/a%20b.ll")}
    with Client(root=root, program=windows.program, **windows.process) as client:
        client.open(text.replace("ret i32 %product", "ret i32 %produce"), uri)
        assert "undefined" in [each["code"] for each in client.diagnostics(uri)]
        client.notify("textDocument/didClose", textDocument=document)
        client.open(text, uri)
        assert "i32" in client.ask("hover", (5, 4), uri)["contents"]["value"]
        result = client.request("irls/run", textDocument=document, call="@times_eight(3)")
        assert "i32 24" in result["summary"]
        assert client.request("irls/runTest", textDocument=document)["status"] == "passed"
        (symbol,) = client.request("workspace/symbol", query="elsewhere")
        assert symbol["location"]["uri"].lower() == f"file:///z:{tmp_path}/other.ll".lower()


def test_a_debug_session(windows, tmp_path):
    session = Session(tmp_path, windows.program, windows.process)
    with session:
        session.text = read(SAMPLES / "off-by-one.ll")
        session.path.write_text(session.text)
        session.path = on_drive(session.path)
        session.request("launch", program=session.path.lower()[:2] + session.path[2:])
        session.break_at("%number = load")
        assert session.start()["reason"] == "breakpoint"
        assert session.stack()[0]["line"] == session.line("%number = load")
        assert session.value("%count") == "4"
