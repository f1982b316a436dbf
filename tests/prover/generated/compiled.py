"""Compiles many modules of `functions.py` into one program, and runs them with `driver.c`."""

import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.helpers.tools import need, object_file, run
from tests.prover.generated.inputs import Seen

_CALLEES = "get", "use", "take", "peek"
_OWN_NAME = re.compile(rf"(@(?:f|g|k|cell|{'|'.join(_CALLEES)})|%T)\b")
#: LLVM declares an intrinsic by itself. The C library's functions are declared once, for all.
_SHARED = re.compile(r"^(source_filename|target|declare .*@(llvm\.|malloc|calloc|free)).*", re.M)
_LIBRARY = "declare ptr @malloc(i64)\ndeclare ptr @calloc(i64, i64)\ndeclare void @free(ptr)"


def compiled_runs(jobs, level):
    """Map each job, which is a module's text and an input, to a list of `Seen`.

    A module on which LLVM itself crashes is left out.
    """
    numbers = {text: n for n, text in enumerate(dict.fromkeys(text for text, _ in jobs))}
    records = b"".join(_record(numbers[text], given) for text, given in jobs)
    driver = object_file(Path(__file__).with_name("driver.c"))
    with TemporaryDirectory() as folder:
        program = Path(folder, "program")
        command = need("clang-22"), "-w", "-fno-crash-diagnostics", level, driver, "-xir", "-"
        built = run(*command, "-o", program, stdin=_joined(numbers), check=False)
        if crash := re.search(r"Running pass .* on function '@f\.(\d+)'", built.stderr):
            rest = [each for each in jobs if numbers[each[0]] != int(crash[1])]
            return compiled_runs(rest, level)
        assert built.returncode == 0, built.stderr
        done = subprocess.run([program], input=records, capture_output=True, check=True)
    return {
        job: [Seen(what, int(value)) for what, value in re.findall(r"(\w+) (\d+)", line)]
        for job, line in zip(jobs, done.stdout.decode().splitlines(), strict=True)
    }


def _joined(texts):
    rows = ", ".join(
        f"[3 x ptr] [ptr @f.{n}, ptr @g.{n}, ptr @cell.{n}]" for n in range(len(texts))
    )
    table = f"@modules = constant [{len(texts)} x [3 x ptr]] [{rows}]"
    return "\n".join([_LIBRARY, table, *(_renamed(text, n) for n, text in enumerate(texts))])


def _renamed(text, number):
    """Even the callees get names of their own, since each module gives them its own attributes."""
    text = _OWN_NAME.sub(rf"\1.{number}", _SHARED.sub("", text))
    text = re.sub(r"([!#])(\d+)", lambda match: f"{match[1]}{100 * number + int(match[2])}", text)
    return "\n".join([text, *(f'module asm ".set {each}.{number}, {each}"' for each in _CALLEES)])


def _record(number, given):
    """Zero is as good a value for poison as any."""
    rows = divmod(number, 256)[::-1], given.pointers, given.numbers, *given.memory, *given.callees
    return bytes(each or 0 for row in rows for each in row)
