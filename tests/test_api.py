"""`import irls`, and the examples of docs/python.md."""

import json
import os
import re
import sys
import tomllib
from functools import partial
from typing import NamedTuple

import pytest

import irls
from tests.helpers.client import Client
from tests.helpers.tools import ROOT, SAMPLES, need, read, run
from tests.helpers.tools import irls as command

MANUAL = read(ROOT / "docs/python.md")
OVERVIEW, WITH_PYTEST, COUNTING, PLUGIN = re.findall(r"(?s)```python\n(.*?)```", MANUAL)
INVALID = "define i32 @main() {\n  ret i32 %missing\n}\n"
TIMES = "define i8 @f(i8 %x) {\n  %a = mul i8 %x, 8 ; mine\n  %b = mul i8 %a, 6\n  ret i8 %b\n}\n"


def python(code, **options):
    return run(sys.executable, "-W", "error", "-c", code, cwd=ROOT, **options)


def test_the_first_example():
    assert "%value.in = phi ptr" in python(OVERVIEW).stdout


def test_the_example_that_counts_loops():
    assert python(COUNTING).stdout == re.search(r"(?s)```text\n(.*?)```", MANUAL)[1]


@pytest.mark.slow
def test_the_example_for_pytest(tmp_path):
    (tmp_path / "test_compiler.py").write_text(WITH_PYTEST)
    assert "2 passed" in run(sys.executable, "-m", "pytest", cwd=tmp_path).stdout


def test_importing_loads_nothing_more():
    code = "import irls, sys; print(*(each for each in sys.modules if each.startswith('irls')))"
    assert python(code).stdout == "irls\n"


@pytest.mark.slow
def test_the_callers_process_stays_as_it_was():
    result = python("""if True:
        import gc, irls, os, signal, sys, threading
        def state():
            handlers = [signal.getsignal(each) for each in signal.valid_signals()]
            limits = sys.getrecursionlimit(), threading.stack_size(), sys.getswitchinterval()
            collector = gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()
            return handlers, limits, collector, os.getcwd(), dict(os.environ)
        before = state()
        module = irls.load("samples/fold-phi.ll")
        irls.check(module), irls.run(irls.apply(module, "fold-phi"))
        for _ in range(2):
            irls.prove(irls.load("samples/prove.ll"))
        print(state() == before, *{"z3", "llvmlite"} & sys.modules.keys())
    """)
    assert (result.stdout, result.stderr) == ("True\n", "")


def test_a_diagnostic():
    (found,) = irls.check(irls.parse(INVALID))
    assert (found.line, found.column, found.severity, found.code) == (2, 11, "error", "undefined")
    assert str(found).startswith("<string>:2:11: error: ")


def test_a_run_with_arguments_input_and_a_status():
    module = irls.parse(
        "declare i32 @getchar()\ndeclare i32 @putchar(i32)\n"
        "define i32 @main(i32 %count, ptr %words) {\n  %c = call i32 @getchar()\n"
        "  call i32 @putchar(i32 %c)\n  ret i32 %count\n}\n"
    )
    assert irls.run(module, args=["a", "b"], stdin=b"\xff") == (3, b"\xff", b"", None, None)


def test_undefined_behaviour_is_the_fault_of_a_run():
    outcome = irls.run(irls.load(SAMPLES / "off-by-one.ll"))
    assert (outcome.status, outcome.fault.code, outcome.fault.line) == (125, "out-of-bounds", 13)


def test_proofs():
    right, wrong = irls.prove(irls.load(SAMPLES / "prove.ll"))
    assert (right.function, right.verdict, right.counterexample) == ("@src_double", "proved", None)
    assert (wrong.verdict, wrong.counterexample["%y"]) == ("wrong", "i8 -128")


def test_bitcode(tmp_path):
    run(need("llvm-as-22"), "-o", tmp_path / "a.bc", stdin=TIMES)
    assert "%a = mul i8 %x, 8\n" in irls.load(tmp_path / "a.bc").text


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: irls.load("missing.ll"), "missing.ll: No such file"),
        (lambda: irls.load(None), "`path` takes str, not NoneType"),
        (lambda: irls.apply("a.ll", "fold-phi"), "`module` takes Module, not str"),
        (lambda: irls.apply(irls.parse(TIMES), "fold-phi", whole_program="no"), "takes bool"),
        (lambda: irls.prove(irls.parse(TIMES), unroll=-1), "more than 0"),
        (lambda: irls.parse(b"bytes"), "not bytes"),
        (lambda: irls.check(INVALID), "not str"),
        (lambda: irls.run(irls.parse(INVALID)), "<string>:2:11: error"),
        (lambda: irls.prove(irls.parse(TIMES), irls.parse(INVALID)), "<string>:2:11: error"),
        (lambda: irls.apply(irls.parse(INVALID), "fold-phi"), "<string>:2:11: error"),
        (lambda: irls.run(irls.parse(TIMES)), "defines no @main"),
        (lambda: irls.run(irls.parse(TIMES), call="@g(1)"), "@g"),
        (lambda: irls.prove(irls.parse(TIMES)), "nothing to prove"),
        (lambda: irls.apply(irls.parse(TIMES), "fold-pie"), "not a transformation"),
        (lambda: irls.apply(irls.parse(TIMES), "fold-phi", at=2), "no such site"),
        (lambda: irls.apply(irls.parse(TIMES), "fold-phi", quick=True), "no option 'quick'"),
    ],
)
def test_bad_input_raises_one_kind_of_error(action, message):
    with pytest.raises(irls.Error, match=message):
        action()


def test_the_manuals_transformation_without_installing_it():
    exec(PLUGIN, namespace := {"__name__": __name__})
    module, shifting = irls.parse(TIMES), namespace["TRANSFORMATION"]
    assert irls.apply(module, shifting).text == TIMES.replace("mul i8 %x, 8", "shl i8 %x, 3")
    assert [each.refusal for each in irls.sites(module, shifting, largest_shift=2)] == [
        "a shift by 3 is too large",
        "6 is not a power of two",
    ]


def test_replacements_that_follow_each_other():
    class Drop(NamedTuple):
        add: irls.instructions.Add

        def apply(self, rewriter):
            rewriter.edit(self.add.function).replace(self.add, self.add.lhs)

    def find(query):
        for function in query.definitions():
            for each in function.blocks[0].instructions[:2]:
                yield irls.Candidate(each.place, "Drop", partial(Drop, each))

    module = irls.parse(
        "define i8 @f(i8 %x) {\n  %1 = add i8 %x, 0\n  %2 = add i8 %1, 0\n"
        "  %3 = mul i8 %2, %1\n  ret i8 %3\n}\n"
    )
    assert irls.line_of(module, module.function("@f").blocks[0].terminator) == 5
    result = irls.apply(module, irls.Transformation("drop", None, find))
    assert result.text == "define i8 @f(i8 %x) {\n  %1 = mul i8 %x, %x\n  ret i8 %1\n}\n"


def installed(folder, code):
    """An environment with that package, as pip would leave it."""
    project = tomllib.loads(re.search(r"(?s)```toml\n(.*?)```", MANUAL)[1])["project"]
    ((group, entries),) = project["entry-points"].items()
    (info := folder / "mul_to_shift-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: mul-to-shift\nVersion: 1.0\n")
    listed = "".join(f"{name} = {target}\n" for name, target in entries.items())
    (info / "entry_points.txt").write_text(f"[{group}]\n{listed}")
    (folder / "mul_to_shift.py").write_text(code)
    return os.environ | {"PYTHONPATH": str(folder)}


@pytest.mark.slow
def test_an_installed_transformation_on_the_command_line(tmp_path):
    options = {"env": installed(tmp_path, PLUGIN), "cwd": ROOT}
    listing, applying = (
        command(*each.split(), **options) for each in re.findall(r"(?m)^irls (--.*)", MANUAL)
    )
    assert "mul-to-shift: Turn %product into a shift" in listing.stdout
    assert ("shl i32 %x, 3" in applying.stdout, "proved" in applying.stderr) == (True, True)
    (tmp_path / "irls.toml").write_text('set = ["mul-to-shift.largest-shift=2"]\n')
    (tmp_path / "a.ll").write_text(TIMES)
    assert "too large" in command("--list", "--all", tmp_path / "a.ll", **options).stdout
    result = command("--list", "--set", "mul-to-shift.largest-shift=x", "-", stdin=TIMES, **options)
    assert (result.returncode, "takes a number" in result.stderr) == (2, True)


@pytest.mark.slow
@pytest.mark.parametrize(("largest", "is_offered"), [(3, True), (2, False)])
def test_an_installed_transformation_in_an_editor(tmp_path, largest, is_offered):
    settings = {"set": [f"mul-to-shift.largest-shift={largest}"]}
    with Client(settings=settings, env=installed(tmp_path, PLUGIN)) as client:
        client.open(TIMES)
        (action,) = (each for each in client.actions((1, 8)) if "shift" in each["title"])
        assert ("disabled" not in action) == is_offered
        if is_offered:
            assert "shl i8 %x, 3" in json.dumps(client.resolve(action))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("import irls\n", "import missing\n", "is left out: ModuleNotFoundError"),
        ('"mul-to-shift", ', '"fold-phi", ', "the name fold-phi is taken"),
        ("query.definitions", "query.missing", "has a bug: AttributeError"),
        ("factor.bit_count", "factor.missing", "mul_to_shift.py:25"),
    ],
)
def test_a_faulty_package_harms_no_other_transformation(tmp_path, old, new, said):
    environment = installed(tmp_path, PLUGIN.replace(old, new))
    text = TIMES + read(SAMPLES / "fold-phi.ll")
    result = command("--list", "--all", "-", stdin=text, env=environment)
    assert (result.returncode, "fold-phi: Fold" in result.stdout) == (0, True)
    assert said in result.stdout + result.stderr
