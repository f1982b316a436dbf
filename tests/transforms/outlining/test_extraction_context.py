"""What extracted code must not be parted from: resumes, type numbers, frames and alias scopes."""

import pytest

from tests.helpers.ir import apply, ir, refusal
from tests.helpers.tools import behaviour, optimized

CLEANS_UP = ir("""
    @_ZTIi = external constant ptr
    declare i32 @__gxx_personality_v0(...)
    declare ptr @__cxa_allocate_exception(i64)
    declare void @__cxa_throw(ptr, ptr, ptr)
    declare i32 @getpid()
    define void @f() alwaysinline personality ptr @__gxx_personality_v0 {
    entry:
      %e = call ptr @__cxa_allocate_exception(i64 4)
      br label %try
    <|>try:
      invoke void @__cxa_throw(ptr %e, ptr @_ZTIi, ptr null) to label %done unwind label %pad
    pad:
      %x = landingpad { ptr, i32 } cleanup
      call i32 @getpid()
      br label %again
    again:
      resume { ptr, i32 } %x<|>
    done:
      ret void
    }
    define i32 @main() personality ptr @__gxx_personality_v0 {
      invoke void @f() to label %no unwind label %pad
    pad:
      %x = landingpad { ptr, i32 } catch ptr @_ZTIi
      %selector = extractvalue { ptr, i32 } %x, 1
      %int = call i32 @llvm.eh.typeid.for.p0(ptr @_ZTIi)
      %differs = icmp ne i32 %selector, %int
      %status = zext i1 %differs to i32
      ret i32 %status
    no:
      ret i32 2
    }
""")
RESUME = "resume { ptr, i32 } %x"


def test_a_resume_moves_with_its_pad():
    result = apply("extract-region", CLEANS_UP)
    kept_apart = result.replace("@f.try(ptr %e) alwaysinline", "@f.try(ptr %e) noinline")
    assert kept_apart != result
    assert behaviour(optimized(kept_apart), "-lstdc++") == (0, "")


def test_a_pad_does_not_leave_its_resume():
    text = CLEANS_UP.replace("%x<|>", "%x").replace("label %again", "label %again<|>")
    reason = "the resume stays behind, but its exception may land in the new function"
    assert refusal("extract-region", text) == (reason, RESUME)


def test_a_resume_of_pads_on_both_sides():
    text = CLEANS_UP.replace("to label %done", "to label %again").replace(RESUME, "resume i8 0")
    text = text.replace("landingpad { ptr, i32 } cleanup", "landingpad i8 cleanup")
    reason = "the resume passes on exceptions that land both in the region and outside"
    assert refusal("extract-region", text) == (reason, "resume i8 0")


def retries(clause, before="", after=""):
    return ir(f"""
        @type = external constant ptr
        declare void @g()
        define void @f() personality ptr @g {{
        entry:
          {before}
          br label %loop
        loop:
          invoke void @g() to label %exit unwind label %pad
        pad:
          %x = landingpad {{ ptr, i32 }} {clause}
          br label %loop
        exit:
          {after or "ret void"}
        }}
    """)


def test_a_pad_does_not_leave_its_type_numbers():
    typeid = "%id = call i32 @llvm.eh.typeid.for.p0(ptr @type)"
    reason, place = refusal("extract-loop", retries("catch ptr @type", typeid))
    assert "would number its types differently" in reason
    assert place == "%x = landingpad { ptr, i32 } catch ptr @type"


def test_a_pad_that_catches_everything_needs_neither():
    typeid = "%id = call i32 @llvm.eh.typeid.for.p0(ptr @type)"
    text = retries("catch ptr null", typeid, "resume { ptr, i32 } poison")
    assert "@f.loop" in apply("extract-loop", text)


@pytest.mark.parametrize(
    ("before", "variable", "reason"),
    [
        ("", "%e", "needs %e in its own function's frame"),
        (
            "call void (...) @llvm.localescape(ptr %e)",
            "null",
            "may recover the escaped locals of @f",
        ),
    ],
)
def test_a_catchpad_does_not_leave_its_frame(before, variable, reason):
    pad = f"%pad = catchpad within %switch [ptr null, i32 0, ptr {variable}]"
    text = ir(f"""
        declare i32 @__CxxFrameHandler3(...)
        declare void @llvm.localescape(...)
        define void @f() personality ptr @__CxxFrameHandler3 {{
        entry:
          %e = alloca i32
          {before}
          br label %loop
        loop:
          invoke i32 @__CxxFrameHandler3() to label %exit unwind label %dispatch
        dispatch:
          %switch = catchswitch within none [label %catch] unwind to caller
        catch:
          {pad}
          catchret from %pad to label %loop
        exit:
          ret void
        }}
    """)
    assert refusal("extract-loop", text) == (f"the catchpad %pad {reason}", pad)


def test_a_scope_does_not_outlive_its_declaration():
    """Each round may write what the next one reads."""
    text = ir("""
        define i32 @f(ptr %a, ptr %b) noinline {
        entry:
          br label %round
        round:
          %from = phi ptr [ %a, %entry ], [ %to, %copy ]
          %to = phi ptr [ %b, %entry ], [ %from, %copy ]
          %last = phi i1 [ false, %entry ], [ true, %copy ]
          br label %declare
        <|>declare:
          call void @llvm.experimental.noalias.scope.decl(metadata !2)
          br label %copy<|>
        copy:
          %v = load i32, ptr %from, !alias.scope !2
          %w = add i32 %v, 1
          store i32 %w, ptr %to, !noalias !2
          br i1 %last, label %exit, label %round
        exit:
          ret i32 %w
        }
        !0 = distinct !{!0}
        !1 = distinct !{!1, !0}
        !2 = !{!1}
    """)
    result = apply("extract-region", text)
    assert "%v = load i32, ptr %from\n" in result
    assert "store i32 %w, ptr %to\n" in result
    whole = text.replace("%copy<|>", "%copy").replace("label %round\nexit", "label %round<|>\nexit")
    assert "ptr %to, !noalias !2" in apply("extract-region", whole)


def test_a_cleanup_pad_needs_its_resume_whatever_it_catches():
    text = retries("cleanup catch ptr null", after="resume { ptr, i32 } poison")
    assert refusal("extract-loop", text)[1] == "resume { ptr, i32 } poison"


def test_assembly_stays_in_a_naked_function():
    call = 'call void asm sideeffect "ret", ""()'
    text = f"define void @f() naked {{\n  br label %loop\nloop:\n  {call}\n  br label %loop\n}}\n"
    reason = "@f is naked, so its assembly relies on having no frame"
    assert refusal("extract-loop", text) == (reason, call)
