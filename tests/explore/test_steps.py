import json
import re

import pytest

from irls.explore.comparison import Comparison
from irls.explore.errors import CrashError
from irls.explore.fates import Tracker
from irls.explore.optimizer import Optimizer
from irls.explore.preview import preview_passes
from irls.explore.steps import step_as_test, steps_of
from irls.explore.subject import subject_of
from irls.ir.module import Module
from irls.syntax.passages import passage_of
from tests.helpers.exploring import CRASHES_A_PASS, loops
from tests.helpers.marks import slow
from tests.helpers.tools import clang_ir, irls, need, read, run


def steps(module, name, pipeline="O2", opt=None):
    subject = subject_of(module, module.function(name))
    return list(steps_of(subject, Optimizer.of(pipeline, opt and need(opt))))


def reported(module, *options):
    """The name of each pass that `opt` dumps or calls invalidated, and each dump."""
    flags = "-O2", "-print-changed", "-opt-bisect-limit=-1", "-disable-output", *options
    log = run(need("opt-22"), *flags, stdin=module.source.text).stderr
    step = (
        r"\) (\S+) on (.*)\n\*\*\* IR (Dump After .*(?<!no change)(?<!out)|Pass \w+ invalidated) \*"
    )
    return [(name, unit) for name, unit, _ in re.findall(step, log)]


@pytest.mark.parametrize("opt", [None, *slow("opt-22")])
@pytest.mark.parametrize("debug", ["-g0", *slow("-g")])
def test_the_steps_are_those_of_print_changed(opt, debug):
    module = loops(debug)
    found = steps(module, None, opt=opt)
    assert [(each.run.name, each.run.unit) for each in found] == reported(module)


@pytest.mark.parametrize("source", ["loops.c", *slow("interpreter.c", "aggregates.c")])
def test_one_functions_steps_lead_from_the_input_to_the_whole_pipelines_result(source):
    module = Module.of(clang_ir(source, "-O2", "-Xclang", "-disable-llvm-passes"))
    whole = preview_passes(subject_of(module, None), Optimizer.of("O2", need("opt-22")))
    for function in (each for each in module.definitions if not each.is_internal):
        found, name = steps(module, function.name), function.name
        ends = [whole.before, *(each.after for each in found)]
        starts = [*(each.before for each in found), whole.after]
        for end, start in zip(ends, starts, strict=True):
            assert not Comparison.of(end, start, name).sections
        own = reported(module, f"-filter-print-funcs={name[1:]}")
        own = [each for each, unit in own if "in function" not in unit or unit.endswith(name[1:])]
        assert [each.run.name for each in found if each.run.number] == own


def test_a_loop_that_is_gone_is_laid_at_the_right_door():
    (unrolling,) = [e for e in steps(loops(), "@short_lived") if e.run.name == "loop-unroll-full"]
    assert unrolling.after.count("load i32") == unrolling.before.count("load i32") + 2


@pytest.mark.slow
@pytest.mark.parametrize("opt", ["opt-16"])
def test_an_older_opt(opt):
    flags = "-O2", "-Xclang", "-disable-llvm-passes"
    found = steps(Module.of(clang_ir("loops.c", *flags, version=16)), "@independent", opt=opt)
    assert {"sroa", "loop-rotate", "loop-vectorize"} <= {each.run.name for each in found}
    assert all(each.after.count("define") == 1 for each in found)


def gist(text, name):
    """The endings of new names, and the order of a phi, depend on what has gone before."""
    module = Module.of(text)
    above, code, _ = passage_of(module.entity(name), module.source)
    return above.strip(), re.findall(r"(?m)^  (?:\S+ = )?(\w+)", code)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["@with_call", "@independent"])
def test_a_step_as_a_test_does_that_step_again(name):
    module, optimizer = loops(), Optimizer.of("O2", need("opt-22"))
    subject = subject_of(module, module.function(name))
    differing = []
    for step in steps_of(subject, optimizer):
        test = step_as_test(step, subject, optimizer)
        passes = re.match(r"; RUN: opt -S -passes='?(.*?)'? < %s \| FileCheck %s\n", test)[1]
        assert not Comparison.of(test, step.before, name).sections
        result = run("opt-22", "-S", f"-passes={passes}", stdin=test).stdout
        if gist(result, name) != gist(step.after, name):
            differing.append(step.run.name)
    assert not differing


def test_the_command_and_its_forms():
    text = loops().source.text
    arguments = "--passes", "sroa,simplifycfg", "--function", "dependent", "-"
    listed = json.loads(irls(*arguments, "--each", "--format", "json", stdin=text).stdout)["steps"]
    assert [(each["pass"], each["function"]) for each in listed] == [
        ("sroa", "@dependent"),
        ("simplifycfg", "@dependent"),
    ]
    shown = irls(*arguments, "--each", stdin=text).stdout
    assert shown.endswith(f"\nStep 2: simplifycfg on @dependent\n{listed[1]['diff']}")
    test = irls(*arguments, "--step", "2", stdin=text).stdout
    assert test.startswith("; RUN: opt -S -passes=simplifycfg < %s | FileCheck %s\n")
    assert ("alloca" in test, test.count("define ")) == (False, 1)


@pytest.mark.parametrize("name", ['@"a, b"', "@0", '@"\\01x"'])
def test_names_that_llvm_cannot_filter_by(name):
    body = "(i8 %x) {\n  %y = mul i8 %x, 8\n  ret i8 %y\n}\n"
    module = Module.of(f"define i8 @other{body}define i8 {name}{body}")
    (step,) = steps(module, name, "instcombine")
    assert (step.function, "shl" in step.after) == (name, True)


def test_which_passes_change_an_instruction():
    module = Module.of("""define i32 @f(i32 %n, ptr %p) {
  %slot = alloca i32
  store i32 %n, ptr %slot
  br label %loop
loop:
  %1 = phi i32 [ 0, %0 ], [ %4, %loop ]
  %2 = load i32, ptr %slot
  %3 = mul i32 %2, 8
  store volatile i32 %3, ptr %p
  %4 = add i32 %1, 1
  %5 = icmp eq i32 %4, %n
  br i1 %5, label %done, label %loop
done:
  ret i32 0
}
""")
    found = steps(module, "@f", "sroa,instcombine,loop-mssa(licm)", "opt-22")

    def history(opcode):
        instructions = module.function("@f").instructions
        tracker = Tracker(next(e for e in instructions if f"{opcode} " in e.statement.text))
        fates = ((each.run.name, tracker.fate_in(each)) for each in found)
        return [f"{name} {fate}" for name, fate in fates if fate]

    assert history("load") == ["sroa removed it"]
    assert history("mul") == [
        "sroa changed it to: %2 = mul i32 %n, 8",
        "instcombine changed it to: %2 = shl i32 %n, 3",
        "licm moved it",
    ]
    assert history("add") == history("volatile") == []


def test_a_crash_names_the_pass_and_keeps_its_input(tmp_path):
    arguments = "--passes", "sroa,trigger-crash-function", "--opt", need("opt-22"), "--each", "-"
    result = irls(*arguments, stdin=loops().source.text, env={"TMPDIR": str(tmp_path)})
    assert result.returncode == 2
    assert result.stdout.startswith("Step 1: sroa on @with_call\n")
    (kept,) = tmp_path.iterdir()
    assert f"in trigger-crash-function on @with_call. Its input is in {kept}" in result.stderr
    assert read(kept).startswith("; RUN: opt -S -passes=trigger-crash-function")
    assert "alloca" not in read(kept)
    run("opt-22", "-disable-output", kept)


def test_a_crash_of_the_embedded_llvm():
    subject = subject_of(Module.of(CRASHES_A_PASS), None)
    message = r"^LLVM crashed \(.*unheard-of.*\) in ee-instrument on @f$"
    with pytest.raises(CrashError, match=message) as crash:
        preview_passes(subject, Optimizer.of("sroa,O2"))
    assert crash.value.test.startswith("; RUN: opt -S -passes=ee-instrument ")
    assert [each.name for each in Module.of(crash.value.test).definitions] == ["@f"]
    assert (
        "unheard-of"
        in run(need("opt-22"), "-passes=ee-instrument", stdin=crash.value.test, check=False).stderr
    )
