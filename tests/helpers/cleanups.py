"""What the tests of the whole-file clean-ups share."""

from tests.helpers.ir import apply, apply_counting, diagnostics, ir
from tests.helpers.slips import Slip
from tests.helpers.tools import SAMPLES, behaviour, need, read, run


def check(name, marked):
    """`«old¦new»` marks each change."""
    change = Slip(name, ir(marked))
    assert apply(name, change.before) == change.after
    assert not any(each.is_error for each in diagnostics(change.after))


def printed(text, *options):
    return run(need("opt-22"), "-S", *options, stdin=text).stdout


def check_sample(name, output):
    """It prints this before and after, and nothing is left to do a second time."""
    before = read(SAMPLES / f"{name}.ll")
    after = apply(name, before)
    assert behaviour(before) == behaviour(after) == (0, output)
    assert apply_counting(name, after) == (after, 0)
