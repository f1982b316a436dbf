"""The inputs of benchmarks/speed.py, made by clang and kept under build/benchmarks."""

import re
import subprocess
from pathlib import Path

from irls.ir.module import Module
from irls.syntax.names import NAME
from irls.syntax.outline import Kind

FOLDER = Path(__file__).parents[1] / "build" / "benchmarks"
SOURCE = Path(__file__).with_name("regex.cpp")


def _kept(name, make):
    path = FOLDER / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(make())
    return path


def _clang(source, *flags):
    command = ["clang++-22", "-S", "-emit-llvm", *flags, "-x", "c++", "-", "-o", "-"]
    return subprocess.run(command, input=source, text=True, capture_output=True, check=True).stdout


def unoptimized():
    return _kept("O0.ll", lambda: _clang(SOURCE.read_text(), "-O0"))


def with_debug_info():
    return _kept("O2-g.ll", lambda: _clang(SOURCE.read_text(), "-O2", "-g"))


def large_with_debug_info():
    """Over 20 MB at -O2 -g: each further class of traits brings a regex engine of its own."""
    engines = "".join(
        f"struct Traits{n} : std::regex_traits<char> {{}};\n"
        f"bool search{n}(const char *text, const char *pattern) {{ "
        f"return std::regex_search(text, std::basic_regex<char, Traits{n}>(pattern)); }}\n"
        for n in range(2)
    )
    return _kept("large-O2-g.ll", lambda: _clang(SOURCE.read_text() + engines, "-O2", "-g"))


def with_long_function():
    """The unoptimized module, with a function `@lengthy` of 5,000 lines."""
    steps = "".join(f"if (a[{i}] > x) x += a[x]; else a[{i}] = x * {i};\n" for i in range(185))
    extra = f'extern "C" int lengthy(int *a, int x) {{ {steps} return x; }}'
    return _kept("long.ll", lambda: _clang(SOURCE.read_text() + extra, "-O0"))


def repeated(times):
    """The unoptimized module with all its definitions so many times, under other names."""

    def make():
        module = Module.of(unoptimized().read_text())
        copied = [
            entity
            for entity in module.entities
            if entity.kind in (Kind.DEFINE, Kind.GLOBAL, Kind.COMDAT)
            and "@llvm." not in entity.name
        ]
        names = {entity.name for entity in copied}
        text = "".join(entity.text for entity in copied)

        def copy(number):
            def rename(match):
                stem, quote = match[0].removesuffix('"'), '"' * match[0].endswith('"')
                return f"{stem}.copy{number}{quote}" if match[0] in names else match[0]

            return re.sub(rf"[@$]{NAME}", rename, text)

        return module.source.text + "".join(map(copy, range(1, times)))

    return _kept(f"O0-times-{times}.ll", make)


def small_files(count):
    """Modules of a few kilobytes: a handful of functions each."""
    paths = []
    for number in range(count):
        source = "".join(
            f"int f{i}(int *a, int n) {{ int s = {number}; "
            f"for (int i = 0; i < n; i++) s += a[i] > {i} ? a[i] : -i; return s; }}\n"
            for i in range(2 + number % 7)
        )
        paths.append(_kept(f"small/{number}.ll", lambda source=source: _clang(source, "-O0")))
    return paths
