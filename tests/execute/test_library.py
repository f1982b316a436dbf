"""Correct uses of the library that random calls do not reach."""

import pytest

from irls.execute.values import float_formats, libm
from irls.execute.written_call import CallError
from irls.ir.types import FloatType
from tests.helpers.running import interpret, interpret_valid
from tests.helpers.tools import behaviour, clang_ir, compile_c

INCLUDED = "errno math signal stdio stdlib string sys/time sys/uio time unistd"
HEADERS = "#define _GNU_SOURCE\n" + "".join(f"#include <{name}.h>\n" for name in INCLUDED.split())


def program(body):
    return compile_c(f"{HEADERS}int main() {{ {body} }}", "-fno-builtin")


@pytest.mark.parametrize(
    "call",
    [
        "fwrite(&r, sizeof r, 1, stdout)",
        "fwrite_unlocked(&r, 1, sizeof r, stdout)",
        "write(1, &r, sizeof r)",
        "writev(1, (struct iovec[]){{&r, 3}, {(char *)&r + 3, 5}}, 2)",
    ],
)
def test_padding_and_unused_bits_are_written_as_zeros(call):
    record = "struct { char tag; unsigned char flag : 1; int value; } r;"
    text = program(f"{record} r.tag = 'a'; r.flag = 1; r.value = 2; {call};")
    assert interpret(text).behaviour == (0, "a\1\0\0\2\0\0\0")


@pytest.mark.parametrize("call", ["write", "rdbuf()->sputn"])
def test_padding_in_a_cxx_stream(call, tmp_path):
    (source := tmp_path / "a.cpp").write_text(
        "#include <iostream>\nint main() { struct { char tag; int value; } r;"
        f" r.tag = 'a'; r.value = 2; std::cout.{call}((char *)&r, sizeof r); }}"
    )
    assert interpret(clang_ir(source)).behaviour == (0, "a\0\0\0\2\0\0\0")


def test_text_must_still_be_initialized():
    ran = interpret(program("char text[2]; text[1] = 0; fputs(text, stdout);"))
    assert ran.report.code == "uninitialized"


def test_poison_is_not_written():
    ran = interpret_valid("""
        @g = global i8 poison
        declare i64 @write(i32, ptr, i64)
        define void @main() {
          call i64 @write(i32 1, ptr @g, i64 1)
          ret void
        }""")
    assert ran.report.code == "poison"


def test_integers_stand_for_pointers_and_the_reverse():
    ran = interpret_valid("""
        declare i64 @signal(i32, i64)
        declare i64 @malloc(ptr)
        declare i64 @strcpy(i64, ptr)
        declare ptr @strlen(i64)
        declare void @qsort(i64, ptr, ptr, i64)
        declare i32 @puts(i64)
        declare void @free(i64)
        @text = constant [4 x i8] c"cab\\00"
        define i32 @compare(i64 %a, ptr %q) {
          %p = inttoptr i64 %a to ptr
          %x = load i8, ptr %p
          %y = load i8, ptr %q
          %order = call i32 @llvm.scmp(i8 %x, i8 %y)
          ret i32 %order
        }
        define i64 @main() {
          %copy = call i64 @malloc(ptr inttoptr (i64 4 to ptr))
          %same = call i64 @strcpy(i64 %copy, ptr @text)
          %length = call ptr @strlen(i64 %same)
          %compare = ptrtoint ptr @compare to i64
          call void @qsort(i64 %copy, ptr %length, ptr inttoptr (i64 1 to ptr), i64 %compare)
          call i32 @puts(i64 %copy)
          call void @free(i64 %copy)
          call i64 @signal(i32 13, i64 1)
          %previous = call i64 @signal(i32 13, i64 0)
          ret i64 %previous
        }""")
    assert ran.behaviour == (1, "abc\n")


def test_a_pointer_that_is_passed_as_an_integer_is_still_checked():
    ran = interpret_valid("""
        declare i64 @malloc(i64)
        declare void @free(i64)
        define void @main() {
          %p = call i64 @malloc(i64 4)
          call void @free(i64 %p)
          call void @free(i64 %p)
          ret void
        }""")
    assert ran.report.message == "this frees the heap object a second time"


AS_COMPILED = {
    "signal": """
        printf("%d ", signal(SIGINT, exit) == SIG_DFL);
        printf("%d ", signal(SIGINT, SIG_IGN) == exit);
        printf("%d ", signal(SIGKILL, SIG_IGN) == SIG_ERR);
        printf("%d %m", signal(99, SIG_IGN) == SIG_ERR);""",
    "a loop on feof": """
        FILE *f = tmpfile(); fputs("1 2 3", f); rewind(f);
        for (int n; !feof(f); printf("%d ", n)) fscanf(f, "%d", &n);""",
    "scanf allocates and numbers its arguments": """
        char *word; long double real; int n;
        n = sscanf("0.1 abc", "%2$Lf %1$ms", &word, &real);
        printf("%d %s %La", n, word, real); free(word);""",
    "scanf crosses buffers": """
        FILE *f = tmpfile(); fprintf(f, "%4093s123456.5%9000s%05000d", "", "", 7); rewind(f);
        double real; int whole, n = fscanf(f, "%lf%d", &real, &whole);
        printf("%d %f %d %d", n, real, whole, feof(f));""",
    "getline crosses buffers": """
        FILE *f = tmpfile(); fprintf(f, "%200s\\n%9000s\\nend", "", ""); rewind(f);
        char *line = 0; size_t room; long n;
        do printf("%ld ", n = getline(&line, &room, f)), printf("%zu, ", room); while (n > 0);""",
    "ungetc before the start": """
        FILE *f = tmpfile(); fputc('b', f); rewind(f); ungetc('a', f);
        printf("%ld %m ", ftell(f)); putchar(fgetc(f));""",
    "descriptors": """
        FILE *f = tmpfile(); char text[4] = ""; int d = fileno(f);
        printf("%zd ", write(d, "abc", 3)); printf("%ld ", lseek(d, -2, SEEK_END));
        printf("%zd %s ", read(d, text, 3), text); printf("%d %m ", isatty(d));
        printf("%zd %m", write(-1, "", 0));""",
    "bad times": """
        struct timespec span = {0, 1000000000};
        printf("%d %m ", nanosleep(&span, 0));
        printf("%d %d", clock_gettime(99, &span), gettimeofday(0, 0));""",
    "the least float": """
        printf("%a %m ", expf(-103.5f)); errno = 0; printf("%a %m", exp2f(-149));""",
}


@pytest.mark.parametrize("name", AS_COMPILED)
def test_it_behaves_as_when_compiled(name):
    text = program(AS_COMPILED[name])
    assert interpret(text).behaviour == behaviour(text)


@pytest.mark.parametrize(
    "sleep",
    [
        "sleep(1000)",
        "usleep(1000000000)",
        "nanosleep(&(struct timespec){1000}, 0)",
        "b = a; b.tv_sec += 1000; clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &b, 0)",
    ],
)
def test_a_sleep_moves_the_clocks_but_takes_no_processor_time(sleep):
    text = program(f"""
        struct timespec a, b, work; struct timeval day;
        time_t start = time(0);
        clock_gettime(CLOCK_MONOTONIC, &a);
        {sleep};
        clock_gettime(CLOCK_MONOTONIC, &b);
        clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &work);
        gettimeofday(&day, 0);
        printf("%ld %ld", (b.tv_sec - a.tv_sec) / 100, (time(0) - start) / 100);
        printf(" %ld %ld", (day.tv_sec - start) / 100, work.tv_sec / 100);
        printf(" %ld", clock() / CLOCKS_PER_SEC / 100);""")
    assert interpret(text).behaviour == (0, "10 10 10 0 0")


def test_maths_without_the_hosts_library(monkeypatch):
    monkeypatch.setattr(libm, "_library", lambda: None)
    for name in ("float", "double", "x86_fp80"):
        format_ = float_formats.Format(FloatType(name))
        assert float(format_.operation("sin")(1.0)) == pytest.approx(0.84147098)
        assert format_.operation("tgamma")(5.0) == 24


ALIASES = """
    @main = alias i32 (), ptr @other
    @other = internal alias i32 (), ptr @real
    @inside = alias i8, ptr getelementptr (i8, ptr @real, i64 1)
    define internal i32 @real() {
      ret i32 7
    }"""


def test_an_alias_is_main_or_is_called():
    assert interpret_valid(ALIASES).behaviour == (7, "")
    assert interpret_valid(ALIASES, call="other()").result == "i32 7"
    with pytest.raises(CallError, match="defines no function @inside"):
        interpret(ALIASES, call="inside()")
