"""Our FileCheck gives the verdict of LLVM's, or none."""

import random
import re
import subprocess

import pytest

from irls.lit.filecheck import UnsupportedError
from irls.lit.programs.filecheck import file_check
from irls.lit.running import Case, LitError, run_lit
from irls.settings.options import Settings
from tests.helpers.lit import corpus_tests, tools
from tests.helpers.marks import slow
from tests.helpers.tools import need, read


def verdicts(path, text, *options):
    """Ours and LLVM's: the exit status, with the line of the first error."""

    def summary(status, report):
        blamed = re.search(rf"{re.escape(path.name)}:(\d+):\d+: error", report)
        return status, blamed and status == 1 and int(blamed[1])

    data = text.encode(errors="surrogateescape")
    ours = file_check([str(path), *options], lambda: data)
    real = subprocess.run([need("FileCheck-22"), path, *options], input=data, capture_output=True)
    return summary(*ours), summary(real.returncode, real.stderr.decode(errors="replace"))


@pytest.mark.parametrize(
    ("checks", "text", "status"),
    [
        ("CHECK: [[X:x|xy]]\nCHECK-SAME: {{^}} z", "xy z", 0),
        ("CHECK: [[X:x|xy]][[Y:y?]]\nCHECK: <[[X]]>", "xy <xy>", 0),
        ("CHECK: {{x?(xy)?}}\nCHECK-SAME: {{^}}z", "xyz", 0),
        ("CHECK: x{{\\d}}", "x7", 1),
        ("CHECK: x{{\\d}}", "xd", 0),
        ("CHECK: {{[\\d]}}", "\\", 0),
        ("CHECK: x{{[^y]}}z", "x\nz", 1),
        ("CHECK: x{{[[:space:]]}}z", "x\nz", 0),
        ("CHECK-DAG: x\nCHECK-DAG: y\nCHECK-NEXT: z", "y\nx\nz", 2),
        ("CHECK-DAG: x\nCHECK-DAG: x", "x", 1),
        ("CHECK: x\nCHECK-NEXT: y", "x y\ny", 1),
        ("CHECK: [[#N:]]\nCHECK: [[#N+1]] [[@LINE]]", "41\n42 2", 0),
        ("CHECK: [[X]]", "x", 1),
        ("CHECK_NEXT: x", "x", 2),
        ("COM: CHECK: y\nCHECK{LITERAL}: [[x]]", "[[x]]", 0),
    ],
)
def test_where_simpler_matchers_go_wrong(tmp_path, checks, text, status):
    (tmp_path / "checks").write_text(checks)
    ours, real = verdicts(tmp_path / "checks", text)
    assert (ours, real[0]) == (real, status)


@pytest.mark.parametrize("pattern", ["[[#%x,N:]]", "{{(x)\\1}}", "{{[[:<:]]}}", "{{x**}}"])
def test_it_says_what_it_cannot_judge(tmp_path, pattern):
    (tmp_path / "checks").write_text(f"CHECK: {pattern}")
    with pytest.raises(UnsupportedError, match=re.escape(pattern)):
        file_check([str(tmp_path / "checks")], lambda: b"x")


REGEXES = [
    *("a|ab", "b*", ".*", ".+", "[ab]+", "[^a]", "(a|b)+", "(ab)?", "a?", "^", "$", "[0-9]+"),
    *("\\a", "a{1,2}", "(a|ab)(b|1)?", "[[:space:]]*", "[]a]", "[a-]", " *", "A"),
]
SUFFIXES = ["", "", "", "-NEXT", "-SAME", "-NOT", "-DAG", "-DAG", "-LABEL", "-COUNT-2", "-EMPTY"]
OPTIONS = [
    *("--match-full-lines", "--strict-whitespace", "--ignore-case", "--enable-var-scope"),
    *("--implicit-check-not=1", "-DX=b", "-DY=a"),
]


def random_test(chance):
    def part():
        regex, name = chance.choice(REGEXES), chance.choice("XY")
        if chance.random() < 0.05:
            return chance.choice(["[[#N:]]", "[[#N]]", "[[#N+1]]"])
        return chance.choice([*"aab 1", "{{" + regex + "}}", f"[[{name}:{regex}]]", f"[[{name}]]"])

    lines = []
    for index in range(chance.randint(1, 4)):
        suffix = chance.choice(SUFFIXES) if index or chance.random() < 0.3 else ""
        pattern = "" if suffix == "-EMPTY" else "".join(part() for _ in range(chance.randint(1, 3)))
        lines.append(f"CHECK{suffix}:{chance.choice(['', ' '])}{pattern}\n")
    text = "".join(chance.choices("aaabbb  \n\n12", k=chance.randint(1, 40)))
    return (
        "".join(lines),
        text,
        [each for each in OPTIONS if chance.random() < (0.5 if "-D" in each else 0.1)],
    )


#: What the random checks may hold that we give no verdict on.
UNSUPPORTED = {
    *("a variable that is empty", "a numeric variable in a label"),
    *("the regular expression {{[]a}}", "the regular expression {{a{1,2}}"),
    *(f"using [[{name}]] in the line that defines it" for name in ("X", "Y", "#N", "#N+1")),
}


@pytest.mark.parametrize("seeds", [range(150), *slow(range(150, 1500))], ids=["few", "many"])
def test_random_checks(tmp_path, seeds):
    statuses, refusals = [], set()
    for seed in seeds:
        checks, text, options = random_test(random.Random(seed))
        (tmp_path / "checks").write_text(checks)
        try:
            ours, real = verdicts(tmp_path / "checks", text, *options)
        except UnsupportedError as error:
            refusals.add(str(error))
            continue
        assert ours == real, (checks, text, options)
        statuses.append(real[0])
    assert refusals <= UNSUPPORTED
    # Agreement would show little if nearly all of them passed, or nearly all failed.
    assert min(statuses.count(0), statuses.count(1)) > len(seeds) / 10


@pytest.mark.slow
def test_the_corpus_whole_and_with_a_line_missing(request):
    compared = 0
    for path in corpus_tests("opt|llvm-as")[:: request.config.getoption("--corpus-step")]:
        try:
            log = run_lit(Case(path, read(path)), Settings(tools=tools()), records=True)
        except LitError:
            continue
        for prefixes, _, output in log.recordings[:1]:
            lines = output.splitlines(keepends=True)
            middle = len(lines) // 2
            for text in output, "".join(lines[:middle] + lines[middle + 1 :]):
                ours, real = verdicts(path, text, f"--check-prefixes={','.join(prefixes)}")
                assert ours == real, path
                compared += 1
    assert compared > 40
