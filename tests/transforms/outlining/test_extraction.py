"""`extract-loop` and `extract-region`."""

import re

import pytest

from tests.helpers.ir import apply, apply_counting, ir, refusal, sites

DECLARATIONS = ir("""
    declare void @g()
    declare i32 @value()
    declare i32 @twice() returns_twice
    declare i32 @_setjmp(ptr)
    declare void @barrier() convergent
    declare void @fails(ptr swifterror)
""")


def loop(body="", before="", after="", header="", branch="br i1 %c, label %loop, label %exit"):
    return DECLARATIONS + ir(f"""
        define void @f(i1 %c, ptr %p, ...) {header} {{
        entry:
          {before}
          br label %loop
        loop:
          {body}
          {branch}
        exit:
          {after}
          ret void
        }}
    """)


def new_header(text):
    return re.search(r"define internal .*", text)[0]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("%a = alloca i32", "the alloca %a would be freed when the new function returns"),
        ("call void @llvm.va_start.p0(ptr %p)", "reads the variable arguments of @f"),
        ("call i32 @twice()", "the call of @twice returns twice"),
        ("call i32 @_setjmp(ptr %p)", "the call of @_setjmp returns twice"),
        ("call ptr @llvm.frameaddress.p0(i32 0)", "depends on the frame of @f"),
        ("call ptr @llvm.returnaddress(i32 0)", "depends on the frame of @f"),
        ("call i8 @llvm.coro.suspend(token none, i1 false)", "is part of the coroutine @f"),
        ("call i32 @llvm.eh.typeid.for.p0(ptr @g)", "gives a number that holds only in @f"),
        ('call void @g() [ "deopt"() ]', "the deopt bundle ties the call of @g to @f"),
        ("call void @g(ptr inalloca(i32) %p)", "takes inalloca memory of @f"),
        ("call void @llvm.stackrestore.p0(ptr %p)", "restores a stack saved outside"),
    ],
)
def test_an_instruction_that_cannot_move(body, reason):
    found, place = refusal("extract-loop", loop(body))
    assert (found[-len(reason) :], place) == (reason, body)


def test_a_stack_pair_moves_only_whole():
    save, restore = "%s = call ptr @llvm.stacksave.p0()", "call void @llvm.stackrestore.p0(ptr %s)"
    reason = "the stack that %s saves may be restored outside"
    assert refusal("extract-loop", loop(save, after=restore)) == (reason, save)
    assert new_header(apply("extract-loop", loop(f"{save} {restore}")))


def test_a_token_cannot_cross():
    token, use = "%t = call token @llvm.make()", "call void @llvm.take(token %t)"
    declared = "declare token @llvm.make()\ndeclare void @llvm.take(token)\n"
    reason = "%t comes from outside, and a token cannot be passed"
    assert refusal("extract-loop", declared + loop(use, before=token)) == (reason, token)
    reason = "%t is used outside, and a token cannot be stored"
    assert refusal("extract-loop", declared + loop(token, after=use)) == (reason, token)


def test_an_address_taken_block():
    text = loop(after="store ptr blockaddress(@f, %loop), ptr %p")
    assert refusal("extract-loop", text) == ("the address of %loop is taken", "%loop")


def test_a_collected_function():
    reason = "the garbage collector of @f would not see the values passed"
    assert refusal("extract-loop", loop(header='gc "ocaml"')) == (reason, 'gc "ocaml"')


def test_an_unwind_edge_that_leaves():
    invoke = "invoke void @g() to label %loop unwind label %exit"
    text = loop(branch=invoke, after="landingpad i32 cleanup", header="personality ptr @g")
    reason = "the invoke of @g unwinds to %exit, which stays behind"
    assert refusal("extract-loop", text) == (reason, invoke)


def test_an_unreachable_way_in():
    text = loop("br label %latch latch:", after="ret void dead: br label %latch ; in\n")
    reason = "the unreachable block %dead branches into the loop, to %latch"
    assert refusal("extract-loop", text) == (reason, "br label %latch")


FUNCLET = DECLARATIONS + ir("""
    declare i32 @__CxxFrameHandler3(...)
    define void @f(i1 %c) personality ptr @__CxxFrameHandler3 {
    entry:
      br label %try
    try:
      invoke void @g() to label %done unwind label %dispatch
    dispatch:
      %switch = catchswitch within none [label %handler] unwind to caller
    handler:
      %pad = catchpad within %switch [ptr null]
      br label %inside
    inside:
      br label %leave
    leave:
      catchret from %pad to label %done
    done:
      ret void
    }
""")


def select(text, first, after):
    """From one label up to another."""
    return text.replace(f"\n{first}:", f"\n<|>{first}:").replace(f"\n{after}:", f"\n<|>{after}:")


@pytest.mark.parametrize(
    ("first", "after", "reason", "place"),
    [
        ("handler", "done", "the header %handler is an exception pad", "%pad = catchpad"),
        ("inside", "leave", "%inside is part of the funclet of %pad", "%pad = catchpad"),
        ("try", "inside", "%inside is part of the funclet of %pad, and stays behind", "inside:"),
    ],
)
def test_part_of_a_funclet(first, after, reason, place):
    found, blocker = refusal("extract-region", select(FUNCLET, first, after))
    assert (found, blocker[: len(place)]) == (reason, place)


def test_a_whole_funclet_moves_with_its_personality():
    result = apply("extract-region", select(FUNCLET, "try", "done"))
    assert new_header(result) == (
        "define internal void @f.try() personality ptr @__CxxFrameHandler3 {"
    )


BRANCHES = ir("""
    define i32 @f(i1 %c, i32 %x) {
    entry:
      br i1 %c, label %left, label %right
    left:
      %y = add i32 %x, 1
      br i1 %c, label %early, label %last
    early:
      %z = mul i32 %y, 2
      ret i32 %z ; stays
    right:
      br label %last
    last:
      ret i32 %x
    }
""")


def test_a_return_stays_in_the_caller():
    assert apply("extract-region", select(BRANCHES, "left", "right"), aggregate_args=True) == ir("""
        define i32 @f(i1 %c, i32 %x) {
        entry:
          %args = alloca { i32, i1, i32 }
          br i1 %c, label %left, label %right
        left:
          %x.field = getelementptr inbounds { i32, i1, i32 }, ptr %args, i32 0, i32 0
          store i32 %x, ptr %x.field
          %c.field = getelementptr inbounds { i32, i1, i32 }, ptr %args, i32 0, i32 1
          store i1 %c, ptr %c.field
          %left.exit = call i32 @f.left(ptr %args)
          %z.field = getelementptr inbounds { i32, i1, i32 }, ptr %args, i32 0, i32 2
          %z = load i32, ptr %z.field
          switch i32 %left.exit, label %last [
            i32 1, label %early.ret
          ]

        early.ret:
          ret i32 %z ; stays
        right:
          br label %last
        last:
          ret i32 %x
        }

        define internal i32 @f.left(ptr %args) {
        entry:
          %x.field = getelementptr inbounds { i32, i1, i32 }, ptr %args, i32 0, i32 0
          %x = load i32, ptr %x.field
          %c.field = getelementptr inbounds { i32, i1, i32 }, ptr %args, i32 0, i32 1
          %c = load i1, ptr %c.field
          %z.field = getelementptr inbounds { i32, i1, i32 }, ptr %args, i32 0, i32 2
          br label %left

        left:
          %y = add i32 %x, 1
          br i1 %c, label %early, label %last
        early:
          %z = mul i32 %y, 2
          store i32 %z, ptr %z.field
          br label %early.ret

        last:
          ret i32 0

        early.ret:
          ret i32 1
        }
    """)


def test_selections_that_are_no_region():
    reason = "the selection has two entries: %left, and %right from %entry"
    branch = "br i1 %c, label %left, label %right"
    assert refusal("extract-region", select(BRANCHES, "left", "last")) == (reason, branch)
    only_return = BRANCHES.replace("ret i32 %x", "<|>ret i32 %x<|>")
    assert refusal("extract-region", only_return) == ("%last does nothing but return", "ret i32 %x")
    two = "<|>" + BRANCHES + "define void @h() {\nstart:\n  ret void\n}<|>"
    assert refusal("extract-region", two) == ("the selection runs on into @h", "start:")
    assert not sites("extract-region", BRANCHES.replace("left:", "<|>left:"))


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        ("musttail call void @g()", "the call of @g is musttail"),
        (
            'call void (...) @llvm.experimental.deoptimize.isVoid() [ "deopt"() ]',
            "the call of @llvm.experimental.deoptimize.isVoid may deoptimize @f",
        ),
    ],
)
def test_a_call_that_must_precede_the_return(call, reason):
    text = f"{DECLARATIONS}define void @f() {{\n  <|>{call}\n  ret void<|>\n}}\n"
    assert refusal("extract-region", text) == (reason, call)


def test_the_landing_of_a_callbr_stays_with_it():
    landing = "%v = call i32 @llvm.callbr.landingpad.i32(i32 %out)"
    jump = '%out = callbr i32 asm "", "=r,!i"() to label %done [label %land]'
    text = f"define i32 @f() {{ {jump} done: ret i32 0 land: <|>{landing}<|> ret i32 %v }}"
    reason, place = refusal("extract-region", text)
    assert (reason.endswith("must stay right after its callbr in @f"), place) == (True, landing)


def test_an_invoke_is_stored_on_its_normal_edge():
    text = loop(
        "%v = invoke i32 @value() to label %exit unwind label %pad pad: landingpad i32 cleanup",
        after="store i32 %v, ptr %p",
        header="personality ptr @g",
        branch="br label %loop",
    )
    assert "loop.normal:\n  store i32 %v, ptr %v.out\n  br label %exit" in apply(
        "extract-loop", text
    )


def test_a_loop_that_never_ends():
    assert "@f.loop()\n  unreachable" in apply("extract-loop", loop(branch="br label %loop"))


def test_markers_go_only_from_an_alloca_that_has_one_inside():
    start, end = (f"call void @llvm.lifetime.{each}.p0" for each in ("start", "end"))
    before = f"%a = alloca i8 %b = alloca i8 {start}(ptr %b)"
    text = loop(f"{start}(ptr %a) store i8 0, ptr %b", before, f"{end}(ptr %a) {end}(ptr %b)")
    assert re.findall(r"lifetime\S*ptr (%.)", apply("extract-loop", text)) == ["%b", "%b"]


def test_what_is_inherited():
    kept = 'nounwind strictfp "target-cpu"="znver3"'
    lost = 'memory(argmem: write) noreturn willreturn speculatable "alloc-family"="f"'
    text = loop("call void @barrier() strictfp store i8 0, ptr %p", header=f"{lost} {kept}")
    result = apply("extract-loop", text.replace("ptr %p, ...", "ptr noundef byval(i8) %p"))
    assert new_header(result) == f"define internal void @f.loop(ptr %p, i1 %c) {kept} convergent {{"
    assert "call void @f.loop(ptr %p, i1 %c) strictfp\n" in result


def test_swifterror_and_scalable_vectors_stay_out_of_the_struct():
    vector = "<vscale x 4 x i32>"
    text = loop(
        f"call void @fails(ptr swifterror %e) %w = add {vector} %v, %v",
        f"%e = alloca swifterror ptr %v = load {vector}, ptr %p",
        f"store {vector} %w, ptr %p",
    )
    assert new_header(apply("extract-loop", text, aggregate_args=True)) == (
        f"define internal void @f.loop(ptr swifterror %e, {vector} %v, ptr %args, ptr %w.out) {{"
    )


@pytest.mark.parametrize("target", ['datalayout = "A5"', 'triple = "amdgcn-amd-amdhsa"'])
def test_slots_are_in_the_stack_address_space(target):
    text = f"target {target}\n" + loop("%v = call i32 @value()", "", "store i32 %v, ptr %p")
    assert "%v.out = alloca i32, addrspace(5)" in apply("extract-loop", text)


def test_the_outermost_eligible_loop_is_taken():
    inner = "br label %inner inner: br i1 %c, label %inner, label %latch latch:"
    for extra, name in (("", "@f.loop"), (" %a = alloca i8", "@f.inner")):
        result, count = apply_counting("extract-loop", loop(inner + extra))
        assert (count, name in new_header(result)) == (1, True)
