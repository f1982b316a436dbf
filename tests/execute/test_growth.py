"""Large objects, leaks and deep types take time and memory in proportion."""

import random
import sys
import time

import pytest

from irls.execute.memory import address_space, cells, objects, packed
from tests.helpers.marks import slow
from tests.helpers.running import interpret, interpret_valid
from tests.helpers.tools import IRLS, behaviour, compile_c, run

HEADERS = "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n"
MEASURE = """
import resource, subprocess, sys
print(subprocess.call(sys.argv[1:]), resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def program(body):
    return compile_c(f"{HEADERS}int main() {{ {body} }}")


def measure(text, tmp_path):
    """The exit status, and the peak of memory in megabytes."""
    (path := tmp_path / "a.ll").write_text(text)
    # A child inherits its parent's peak, so the parent must be smaller than pytest is.
    status, kilobytes = run(sys.executable, "-c", MEASURE, *IRLS, "--run", path).stdout.split()
    return int(status), int(kilobytes) // 1000


@pytest.mark.parametrize(
    "body",
    [
        "char *p = malloc(N); memset(p, -85, N); return p[N - 1] + 92;",
        "static int g[N / 4] = {0}; g[5] = 7; return g[N / 4 - 1] + g[5];",
        *slow(
            "long *p = calloc(N, 1); p[9] = 7; p = realloc(p, 2 * N); return p[9] + p[99];",
            "char *p = calloc(N, 1), *q = malloc(N); memcpy(q, p, N); return 7 + memcmp(p, q, N);",
            "char *p = malloc(N); FILE *f = tmpfile(); fseek(f, N - 1, SEEK_SET); fputc(7, f);"
            " rewind(f); fread(p, 1, N, f); return p[N - 1];",
        ),
    ],
)
def test_a_hundred_megabytes(body, tmp_path):
    status, peak = measure(program(f"enum {{ N = 100000000 }}; {body}"), tmp_path)
    assert status == 7
    assert peak < 900


@pytest.mark.slow
def test_a_leak_ends_at_the_limit_in_little_memory(tmp_path):
    status, peak = measure(program("for (;;) malloc(64);"), tmp_path)
    assert status == 124
    assert peak < 200


@pytest.mark.parametrize(
    "body",
    [
        "for (;;) malloc(64);",
        'for (;;) strdup("text"), puts("");',
        "for (;;) __builtin_alloca(1);",
        "char *p = 0; for (int n = 1;; n += 16) p = realloc(p, n);",
        'FILE *f = tmpfile(); for (;;) fprintf(f, "%999d", 1);',
    ],
)
def test_each_kind_of_leak_ends_at_the_limit(body, monkeypatch):
    monkeypatch.setattr(address_space, "MEMORY_LIMIT", 1 << 20)
    ran = interpret(program(body))
    assert (ran.status, ran.report.code) == (124, "run-limit")


def test_leaked_streams_run_out():
    text = program('int n = 0; while (tmpfile()) n++; printf("%d %m", n);')
    assert interpret(text).behaviour == (0, "1021 Too many open files")


def test_live_objects_stay_exposed_when_dead_ones_are_forgotten(monkeypatch):
    monkeypatch.setattr(address_space, "_REMEMBERED", 8)
    text = program("""
        long kept = (long)strdup("A");
        for (int i = 0; i < 100; i++) free((void *)(long)malloc(1));
        return *(char *)kept;""")
    assert interpret(text).behaviour == (65, "")


@pytest.fixture
def small_is_large(monkeypatch):
    """Objects of 2 KiB are packed, in chunks that cut through cells."""
    for module in (objects, address_space):
        monkeypatch.setattr(module, "LARGE", 2048)
    for module in (packed, cells, address_space):
        monkeypatch.setattr(module, "CHUNK", 104)


@pytest.mark.usefixtures("small_is_large")
@pytest.mark.parametrize("seed", [0, *slow(1, 2, 3, 4, 5)])
def test_packed_objects_hold_what_real_memory_holds(seed):
    choose, blocks = random.Random(seed), []
    for _ in range(25):
        lines = ["char *a = calloc(4096, 1), *b = calloc(4096, 1), *c = calloc(2000, 1);"]
        for _ in range(8):
            to, source = (f"{choose.choice('aabc')} + {choose.randrange(1000)}" for _ in range(2))
            size, value = choose.randrange(1000), choose.getrandbits(62)
            type_ = choose.choice(["char", "short", "int", "long"])
            place = f"(({type_} *){choose.choice('abc')})[{size // 8}]"
            steps = [
                f"memmove({to}, {source}, {size});",
                f"memset({to}, {choose.choice([0, 200])}, {size});",
                f"{place} = {value};",
                f'printf("%ld ", (long){place});',
                f'printf("%d %zu ", !memcmp({to}, {source}, {size}), strnlen({to}, {size}));',
                f"{to[0]} = realloc({to[0]}, {choose.randrange(2000, 5000)});",
            ]
            lines.append(choose.choice(steps))
        lines += [f"fwrite({each}, 1, 2000, stdout);" for each in "abc"]
        blocks.append(f"{{ {' '.join(lines)} }}")
    text = program("\n".join(blocks))
    assert interpret(text).behaviour == behaviour(text)


@pytest.mark.usefixtures("small_is_large")
@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("memset(p, 1, 3000); if (p[3000]) return 1;", "uninitialized"),
        ("p[0] = 0; if (*(int *)p) return 1;", "uninitialized"),
        ("p = realloc(calloc(3000, 1), 4096); if (p[3000]) return 1;", "uninitialized"),
        ("char *q = calloc(4096, 1); memcpy(q, p, 9); if (q[8]) return 1;", "uninitialized"),
        ("realloc(p, 5000); return *p;", "dead-object"),
        ("*(char **)p = malloc(1); (*(char **)p)[1] = 0;", "out-of-bounds"),
    ],
)
def test_packed_objects_are_checked(body, code):
    assert interpret(program(f"char *p = malloc(4096); {body}")).report.code == code


@pytest.mark.parametrize(("before", "after"), [("[1 x ", "]"), ("{ ", " }"), ("{ [1 x ", "] }")])
def test_a_deep_type(before, after):
    depth = 400 // len(after.split())
    type_ = f"{before * depth}i32{after * depth}"
    start = time.process_time()
    ran = interpret_valid(f"""
        @g = global {type_} zeroinitializer
        define i32 @main() {{
          %copy = alloca {type_}
          store i32 7, ptr @g
          %whole = load {type_}, ptr @g
          store {type_} %whole, ptr %copy
          %result = load i32, ptr %copy
          ret i32 %result
        }}""")
    assert ran.behaviour == (7, "")
    assert time.process_time() - start < 4
