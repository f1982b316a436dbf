from irls.analysis.funclets import funclet_of
from irls.ir.module import Module


def funclets(body):
    function = Module.of(f"define void @f() personality ptr @p {{\n{body}\n}}").function("@f")
    return {block.name: pad.name for block in function.blocks if (pad := funclet_of(block))}


def test_a_catchret_goes_back_to_the_enclosing_funclet():
    found = funclets("""
        entry:
          invoke void @g() to label %done unwind label %cleanup
        cleanup:
          %outer = cleanuppad within none []
          invoke void @g() [ "funclet"(token %outer) ] to label %resumed unwind label %dispatch
        dispatch:
          %switch = catchswitch within %outer [label %catch] unwind to caller
        catch:
          %inner = catchpad within %switch []
          br label %handle
        handle:
          catchret from %inner to label %caught
        caught:
          br label %resumed
        resumed:
          cleanupret from %outer unwind to caller
        done:
          ret void""")
    found.pop("%dispatch", None)  # Nothing can be put there.
    inner = dict.fromkeys(("%catch", "%handle"), "%inner")
    assert found == inner | dict.fromkeys(("%cleanup", "%caught", "%resumed"), "%outer")


def test_a_landing_pad_opens_no_funclet():
    assert not funclets("""
          invoke void @g() to label %done unwind label %pad
        pad:
          %caught = landingpad { ptr, i32 } cleanup
          br label %done
        done:
          ret void""")
