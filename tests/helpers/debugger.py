"""What gdb sees in a program, and what LLVM's checker says of its DWARF."""

import re
from tempfile import NamedTemporaryFile, TemporaryDirectory
from typing import NamedTuple

from tests.helpers.tools import PROGRAMS, need, run


class Stop(NamedTuple):
    #: The symbol whose code it is in, and the function that gdb names, which may be inlined.
    symbol: str
    function: str
    #: By name, as gdb prints them: the arguments, the locals and the expressions asked for.
    values: dict[str, str]


def marked(source, mark):
    """The line of a file in `tests/programs` that ends in `// @mark`, as gdb names it."""
    lines = (path := PROGRAMS / source).read_text().splitlines()
    (number,) = (at for at, line in enumerate(lines, 1) if line.endswith(f"// @{mark}"))
    return f"{path.name}:{number}"


def stops(program, location, *expressions, up=0):
    """Runs a program to its end. `up` looks at a caller's frame at each stop."""
    commands = [
        f"up-silently {up}",
        "echo \\n@stop\\n",
        "info symbol $pc",
        "frame",
        "echo @values\\n",
    ]
    commands += "info args", "info locals"
    for each in expressions:
        commands += f"echo {each} =\\040", f"output {each}", "echo \\n"
    script = ["set width 0", f"break {location}", "commands", "silent", *commands]
    with NamedTemporaryFile("w") as file:
        print(*script, "continue", "end", "run > /dev/null", sep="\n", file=file, flush=True)
        output = run(need("gdb"), "-nx", "-batch", "-x", file.name, program).stdout
    assert "exited normally" in output, output
    return [_stop(each) for each in output.split("\n@stop\n")[1:]]


def _stop(printed):
    place, _, listed = printed.partition("@values\n")
    symbol = re.match(r"(.*?)(?: \+ \d+)? in section", place)[1]
    function = re.search(r"^#\d+ +(?:0x\w+ in )?(.*?) \(", place, re.M)[1]
    # An inner variable comes before one that it hides.
    return Stop(symbol, function, dict(re.findall(r"^(\S+) = (.*)", listed, re.M)[::-1]))


def dwarf_errors(text, *flags):
    """Those of an object file that is compiled from IR."""
    with TemporaryDirectory() as folder:
        path = f"{folder}/object.o"
        built = run(need("clang-22"), *flags, "-c", "-xir", "-", "-o", path, stdin=text)
        checked = run(need("llvm-dwarfdump-22"), "--verify", path, check=False)
    assert "debug info" not in built.stderr, built.stderr
    return checked.stdout if checked.returncode else ""
