"""`irls --run`, as a process."""

import os

import pytest

from tests.helpers.ir import ir
from tests.helpers.tools import clang_ir, compile_c, irls

ECHO = r"""
    #include <stdio.h>
    #include <stdlib.h>
    static _Thread_local int lines;
    static void count(void) { printf("%d lines\n", lines); }
    int main(int argc, char **argv) {
      atexit(count);
      for (char line[80]; fgets(line, sizeof line, stdin); lines++) printf("%s: %s", argv[1], line);
      fputs("done\n", stderr);
      return argc + 40;
    }
    """
ADDING = ir("""
    @g = global i32 7
    define i8 @f(i8 %a, ptr %p) {
      %b = add nsw i8 %a, 1
      ret i8 %b
    }
    define { <2 x float>, ptr } @pair(<2 x float> %v) {
      %w = fmul <2 x float> %v, %v
      %r = insertvalue { <2 x float>, ptr } { <2 x float> undef, ptr null }, <2 x float> %w, 0
      ret { <2 x float>, ptr } %r
    }
    """)


@pytest.fixture
def run(tmp_path):
    def run(text, *arguments, **options):
        (tmp_path / "a.ll").write_bytes(text.encode())
        return irls("--run", "a.ll", *arguments, cwd=tmp_path, **options)

    return run


@pytest.mark.parametrize("mode", [[], ["--native"]])
def test_the_streams_and_the_status_are_the_programs(run, mode):
    done = run(compile_c(ECHO), *mode, "--", "--help", stdin="one\ntwo\n")
    assert (done.returncode, done.stderr) == (42, "done\n")
    assert done.stdout == "--help: one\n--help: two\n2 lines\n"


@pytest.mark.parametrize("mode", [[], ["--native"]])
@pytest.mark.parametrize(
    ("call", "result"),
    [
        ("@f(i8 5, ptr @g)", "i8 6"),
        ("f(-3, null)", "i8 -2"),
        (
            "pair(<float 1.5, float -2.0>)",
            "{ <2 x float>, ptr } { <2 x float> <float 2.25, float 4.0>, ptr null }",
        ),
    ],
)
def test_a_call_prints_its_result(run, mode, call, result):
    done = run(ADDING, "--call", call, *mode)
    assert (done.returncode, done.stdout) == (0, f"{result}\n")


def test_a_result_that_is_poison_says_why(run):
    done = run(ADDING, "--call", "@f(i8 127, ptr null)")
    assert (done.returncode, done.stdout) == (0, "i8 poison\n")
    assert done.stderr == "a.ll:3:3: note: made here: `add nsw` of 127 and 1 overflows\n"


@pytest.mark.parametrize(
    ("call", "problem"),
    [
        ("g()", "defines no function @g"),
        ("f(1)", "@f takes (i8 %a, ptr %p), but the call has 1 arguments"),
        ("f(i16 1, null)", "is passed for a parameter of the type i8"),
        ("f(300, null)", "`300` is not a constant of the type i8"),
        ("f(%x, null)", "`%x` is not a constant"),
        ("f(1, @h)", "the module has no @h"),
        ("f(1, null", "closing parenthesis"),
        ("pair(<float 1.0>)", "is not a constant"),
    ],
)
def test_a_bad_call_is_refused(run, call, problem):
    done = run(ADDING, "--call", call)
    assert done.returncode == 2
    assert problem in done.stderr


def test_a_module_without_main(run):
    done = run(ADDING)
    assert done.returncode == 2
    assert "--call" in done.stderr


def test_a_file_with_errors_is_not_run(run):
    done = run("define i32 @main() {\n  ret i32 %x\n}\n")
    assert done.returncode == 1
    assert "a.ll:2:11: error" in done.stderr


def test_a_trace(run):
    done = run("\ufeff" + ADDING.replace("\n", "\r\n"), "--call", "f(1, null)", "--trace")
    assert done.stderr == "@f:3: %b = add nsw i8 %a, 1  ; i8 2\n@f:4: ret i8 %b\n"


@pytest.mark.parametrize(("steps", "status"), [(1, 124), (2, 0)])
def test_steps_are_counted_exactly(run, steps, status):
    assert run(ADDING, "--call", "f(1, null)", "--max-steps", steps).returncode == status


def test_an_endless_loop(run):
    done = run("define void @main() {\n  br label %l\nl:\n  br label %l\n}", "--max-steps", 2000000)
    assert done.returncode == 124
    assert "a.ll:4:3: error: the program has not ended after 2,000,000 steps" in done.stderr


@pytest.mark.parametrize("header", ["", "memory(none)"])
def test_endless_recursion(run, header):
    done = run(
        f"@p = constant ptr @main\ndefine void @main() {header} {{\n"
        "  %f = load ptr, ptr @p\n  call void %f()\n  ret void\n}"
    )
    assert done.returncode == 124
    assert "calls nest too deeply" in done.stderr
    assert " more calls" in done.stderr
    assert len(done.stderr.splitlines()) < 60


def test_a_report_has_the_history_the_stack_and_the_source(run, tmp_path):
    (tmp_path / "use.c").write_text(
        "#include <stdlib.h>\n"
        "int get(int *p) { return *p; }\n"
        "int main() {\n"
        "  int *p = calloc(3, 4);\n"
        "  free(p);\n"
        "  return get(p);\n"
        "}\n"
    )
    done = run(clang_ir(tmp_path / "use.c", "-g", f"-ffile-prefix-map={tmp_path}/="))
    assert done.returncode == 125
    assert [line.split(": ", 1)[1] for line in done.stderr.splitlines()[::3]] == [
        "error: this reads 4 bytes of the heap object, which was freed (use.c:2:26) [dead-object]",
        "note: the heap object was allocated here, with 12 bytes (use.c:4:12)",
        "note: it was freed here (use.c:5:3)",
        "note: @get was called from @main (use.c:6:10)",
    ]


@pytest.mark.parametrize("mode", [[], ["--native"]])
def test_an_unknown_function_is_named(run, mode):
    done = run(compile_c("int mystery(void); int main() { return mystery(); }"), *mode)
    assert done.returncode == 126
    assert "@mystery" in done.stderr


def test_a_native_crash_is_told(run):
    done = run(compile_c("int main() { return *(volatile int *)0; }"), "--native")
    assert done.returncode == 139
    assert "SIGSEGV" in done.stderr


def test_files_need_leave(run, tmp_path):
    text = compile_c(
        '#include <stdio.h>\nint main(int c, char **v) { fputs("hi", fopen(v[1], "w")); }'
    )
    (tmp_path / "data").mkdir()
    assert run(text, "--", "data/out").returncode == 126
    assert run(text, "--files", "data", "--", "data/../out").returncode == 126
    assert not list(tmp_path.rglob("out"))
    assert run(text, "--files", "data", "--", "data/out").returncode == 0
    assert (tmp_path / "data" / "out").read_text() == "hi"


def test_a_closed_input_is_empty(run):
    done = run(compile_c(ECHO), preexec_fn=lambda: os.close(0))
    assert (done.returncode, done.stdout) == (41, "0 lines\n")


def test_the_folder_of_files_must_exist(run):
    done = run(ADDING, "--call", "f(1, null)", "--files", "missing")
    assert done.returncode == 2
    assert "--files: missing is not a folder" in done.stderr


@pytest.mark.parametrize("mode", [[], ["--native"]])
def test_main_may_be_an_alias(run, mode):
    text = "@main = alias i32 (), ptr @real\ndefine internal i32 @real() {\n  ret i32 7\n}\n"
    assert run(text, *mode).returncode == 7
    assert run(text, *mode, "--call", "main()").stdout == "i32 7\n"
