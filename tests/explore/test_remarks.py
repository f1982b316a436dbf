import json

import pytest

from irls.explore.optimizer import Optimizer
from irls.explore.remarks import remarks_on
from tests.helpers.exploring import line_of, loops
from tests.helpers.marks import slow
from tests.helpers.tools import irls, need


@pytest.mark.parametrize("opt", [None, *slow("opt-22")])
@pytest.mark.parametrize("debug", ["-g0", "-g"])
def test_each_remark_is_on_the_line_to_blame(debug, opt):
    module = loops(debug, "-fno-discard-value-names")
    remarks, _ = remarks_on(module, None, Optimizer.of("O2", opt and need(opt)))

    def about(words):
        (remark,) = [each for each in remarks if words in each.message]
        return remark.place.entity.name, remark.name, remark.kind, line_of(module, remark.place)

    *call, line = about("call instruction cannot be vectorized")
    assert (call, "@outside(" in line) == (["@with_call", "loop-vectorize", "analysis"], True)
    *store, line = about("unsafe dependent memory operations")
    assert (store, "store i32 %add" in line) == (["@dependent", "loop-vectorize", "analysis"], True)
    *loop, line = about("vectorized loop")
    assert (loop, line[:9]) == (["@independent", "loop-vectorize", "passed"], "for.cond:")
    *inlined, line = about("'square' inlined into 'with_call'")
    assert (inlined, "@square(" in line) == (["@with_call", "inline", "passed"], True)
    missed = {
        e.place.entity.name
        for e in remarks
        if e[1:] == ("loop-vectorize", "missed", "loop not vectorized")
    }
    assert missed == {"@with_call", "@dependent"}


def test_the_command_for_one_function_of_a_file_as_windows_saves_it():
    text = loops().source.text
    arguments = "--remarks", "O2", "--function", "independent", "-"
    saved = "\ufeff" + text.replace("\n", "\r\n")
    listed = json.loads(irls(*arguments, "--format", "json", stdin=saved).stdout)["remarks"]
    (remark,) = [each for each in listed if each["pass"] == "loop-vectorize"]
    assert (
        f"-:{remark['line']}:1: passed: {remark['message']} [loop-vectorize]\n"
        in irls(*arguments, stdin=text).stdout
    )
    assert "; preds = " in text.splitlines()[remark["line"] - 1]
