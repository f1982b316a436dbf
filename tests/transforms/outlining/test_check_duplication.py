"""`duplicate-loop-checks` and `duplicate-block-checks`."""

import re

import pytest

from tests.helpers.ir import apply, ir, refusal, sites

LOOP, BLOCK = "duplicate-loop-checks", "duplicate-block-checks"
CHECK = "call void @poolcheck(ptr @pool, ptr %q)"
MODULE = ir("""
    @pool = global [16 x ptr] zeroinitializer
    @one = global [4 x i64] zeroinitializer
    @two = global [4 x i64] zeroinitializer
    @same = alias i64, ptr @one
    @fixed = constant i64 0
    @mine = thread_local global i64 0
    declare void @poolcheck(ptr, ptr)
    declare ptr @boundscheck(ptr, ptr, ptr)
    declare ptr @exactcheck2(ptr, ptr, i32)
    declare noalias ptr @allocate()
    declare void @unknown()
    declare void @returns() willreturn nounwind
    declare void @keeps() willreturn nounwind nofree
    declare void @fill(ptr, ptr readonly) willreturn nounwind nofree memory(argmem: readwrite)
    declare i64 @reads(ptr) willreturn nounwind memory(read)
    declare i64 @pure(i64) willreturn nounwind memory(none)
    declare i64 @thread_id() willreturn nounwind memory(none)
    define i64 @square(i64 %x) {
      %slot = alloca i64
      store i64 %x, ptr %slot
      %y = load i64, ptr %slot
      %r = mul i64 %y, %y
      ret i64 %r
    }
    define void @set(ptr %to) {
      call void @fill(ptr %to, ptr @two)
      store i64 1, ptr @one
      ret void
    }
    define weak void @replaceable() { ret void }
    define void @recurs() {
      call void @recurs()
      ret void
    }
    define i64 @where() { ret i64 ptrtoint (ptr @mine to i64) }
    !0 = !{!"root"}
    !1 = !{!"char", !0, i64 0}
    !2 = !{!"long", !1, i64 0}
    !3 = !{!"float", !1, i64 0}
    !4 = !{!"other root"}
    !5 = !{!"foreign", !4, i64 0}
    !11 = !{!1, !1, i64 0}
    !12 = !{!2, !2, i64 0}
    !13 = !{!3, !3, i64 0}
    !15 = !{!5, !5, i64 0}
""")


def loop(body="", index="add i64 %i, 0", before="", check=CHECK, branch=None):
    """It checks `%a[%k]`, where `index` computes `%k`."""
    return MODULE + ir(f"""
        define void @f(ptr %a, ptr %b, ptr noalias %own, i64 %n) personality ptr null {{
        entry:
          %local = alloca [2 x i64]
          %fresh = call ptr @allocate()
          %loaded = load ptr, ptr %b
          %b8 = getelementptr i8, ptr %b, i64 8
          %b4 = getelementptr i8, ptr %b, i64 4
          {before}
          br label %loop
        loop:
          %i = phi i64 [ 0, %entry ], [ %next, %loop ]
          %walk = phi ptr [ %b, %entry ], [ %ahead, %loop ]
          %ahead = getelementptr i64, ptr %walk, i64 1
          %next = add i64 %i, 1
          %more = icmp ult i64 %next, %n
          {body}
          %k = {index}
          %q = getelementptr i8, ptr %a, i64 %k
          {check}
          {branch or "br i1 %more, label %loop, label %exit"}
        exit:
          {"landingpad i32 cleanup" if "unwind" in (branch or "") else ""}
          ret void
        }}
    """)


def job(text):
    return re.search(r"define internal .*?\n}", text, re.S)[0]


STATE = "may write the state that the checks read"


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("%s = alloca i8", "the loop holds the alloca %s"),
        ("%v = va_arg ptr %b, i32", "the loop holds the va_arg %v"),
        ("%v = load atomic i32, ptr %b unordered, align 4", "the load %v is atomic"),
        ("%v = atomicrmw add ptr %b, i32 1 monotonic", "the atomicrmw %v is atomic"),
        ("fence acquire", "the fence is atomic"),
        ("store volatile i8 0, ptr %b", "the store to %b is volatile"),
        ("call void @unknown()", "the call of @unknown is not known to return"),
        ("call void @replaceable()", "the call of @replaceable is not known to return"),
        ("call void @recurs()", "the call of @recurs is not known to return"),
        ("call void @returns()", "the call of @returns may free memory"),
        ("call void @keeps()", f"the call of @keeps {STATE}"),
        ("call void @fill(ptr @pool, ptr %b)", f"the call of @fill {STATE}"),
        ("store ptr null, ptr @pool", f"the store to @pool {STATE}"),
    ],
)
def test_what_the_loop_may_not_hold(body, reason):
    assert refusal(LOOP, loop(body)) == (reason, body)


def test_branches_that_are_refused():
    invoke = "invoke void @unknown() to label %loop unwind label %exit"
    assert refusal(LOOP, loop(branch=invoke)) == ("the loop holds the invoke of @unknown", invoke)
    reason = "the loop has no exit at which to wait for its checks"
    assert refusal(LOOP, loop(branch="br label %loop")) == (reason, "br label %loop")
    jump = "indirectbr ptr %a, [label %loop]"
    reason = "the indirectbr enters the loop, so it can get no preheader"
    assert refusal(LOOP, loop().replace("br label %loop", jump)) == (reason, jump)


def test_it_needs_a_movable_check():
    assert refusal(LOOP, loop(check="")) == ("the loop has no run-time check", "loop:")
    used = "%r = call ptr @boundscheck(ptr @pool, ptr %a, ptr %q)"
    text = loop(check=f"{used} store i8 0, ptr %r")
    kept = "has no movable check: the call of @boundscheck has its result used"
    assert refusal(LOOP, text) == (f"the loop {kept}", used)
    assert refusal(BLOCK, text) == (f"the block {kept}", used)


@pytest.mark.parametrize(
    ("index", "reason"),
    [
        ("call i64 @reads(ptr %b)", "the job would repeat the call of @reads, which is not pure"),
        ("load i64, ptr @mine", "the job would take another thread's address of @mine"),
        ("call i64 @thread_id()", "the call of @thread_id may give another result in the job"),
        ("call i64 @where()", "the call of @where may give another result in the job"),
    ],
)
def test_what_the_slice_may_not_hold(index, reason):
    assert refusal(LOOP, loop(index=index)) == (reason, f"%k = {index}")


def test_the_slice_may_not_use_a_kept_check():
    kept = "%r = call ptr @exactcheck2(ptr %a, ptr %walk, i32 8)"
    reason = "the job would need %r, the result of a check that stays"
    assert refusal(LOOP, loop(kept, "ptrtoint ptr %r to i64")) == (reason, kept)


@pytest.mark.parametrize("address", ["%shadow", "%near", "inttoptr (i64 64 to ptr)"])
def test_no_store_through_an_integer(address):
    before = "%shadow = inttoptr i64 %n to ptr %near = getelementptr i8, ptr %shadow, i64 1"
    store = f"store i8 -8, ptr {address}"
    reason, place = refusal(LOOP, loop(store, before=before))
    assert ("writes through a pointer made from an integer" in reason, place) == (True, store)


@pytest.mark.parametrize(
    ("read", "write"),
    [
        ("%b", "store i64 0, ptr %a"),
        ("%b", "store i64 0, ptr %b4"),
        ("%b", "store i64 0, ptr @one"),
        ("@same", "store i64 0, ptr @one"),
        ("%walk", "store i64 0, ptr %ahead"),  # The next iteration's load.
        ("%b, !tbaa !12", "store i64 0, ptr %a, !tbaa !12"),
        ("%b, !tbaa !12", "store i8 0, ptr %a, !tbaa !11"),
        ("%b, !tbaa !12", "store i8 0, ptr %a, !tbaa !15"),
        ("%b, !tbaa !12", "store float 0.0, ptr %a, !tbaa !13"),  # It may retype the memory.
        ("%b8", "call void @fill(ptr %b, ptr %a)"),
        ("@one", "call void @set(ptr %local)"),
        ("%local", "call void @set(ptr %local)"),
        ("%local", "call void @llvm.memset.p0.i64(ptr %local, i8 0, i64 1, i1 false)"),
        ("%local", "call void @llvm.lifetime.end.p0(ptr %local)"),
    ],
)
def test_a_write_that_may_reach_the_slice(read, write):
    reason, place = refusal(LOOP, loop(write, f"load i64, ptr {read}"))
    assert (reason.endswith("may change what the job would load as %k"), place) == (True, write)


@pytest.mark.parametrize("local", ["%local", "%fresh", "%own"])
def test_a_local_object_is_out_of_reach_until_it_escapes(local):
    write, read = "store i64 0, ptr %loaded", f"load i64, ptr {local}"
    assert read in job(apply(LOOP, loop(write, read)))
    assert refusal(LOOP, loop(write, read, before=f"store ptr {local}, ptr @one"))[1] == write


@pytest.mark.parametrize(
    ("read", "write"),
    [
        ("@one", "store i64 0, ptr @two"),
        ("@fixed", "store i64 0, ptr %a"),
        ("%local", "store i64 0, ptr %walk"),
        ("%local", "store i64 0, ptr %fresh"),
        ("%own", "store i64 0, ptr %a"),
        ("%fresh", "store i64 0, ptr @one"),
        ("%b", "store i64 0, ptr %b8"),
        ("%b4", "store i32 0, ptr %b"),
        ("%b", "call void @fill(ptr %local, ptr %b)"),
        ("@two", "call void @set(ptr %local)"),
    ],
)
def test_a_write_that_cannot(read, write):
    result = apply(LOOP, loop(write, f"load i64, ptr {read}"))
    assert write in result
    assert write not in job(result)


def test_without_a_layout_offsets_must_be_disjoint_on_any_target():
    before = "%field = getelementptr { i32, i64 }, ptr %b, i32 0, i32 1"
    write = "store i32 0, ptr %b12"
    text = loop(write, "load i64, ptr %field", f"{before} %b12 = getelementptr i8, ptr %b, i64 12")
    assert refusal(LOOP, text)[1] == write
    assert apply(LOOP, f'target datalayout = "i64:32"\n{text}')


def test_the_job_is_the_slice_and_nothing_more():
    others = [
        "%d = udiv i64 1, %i",
        "store i64 %d, ptr %b",
        "call i64 @reads(ptr %b)",
        "call ptr @exactcheck2(ptr %a, ptr %a, i32 8)",
    ]
    body = " ".join([*others, "%s = call i64 @square(i64 %i)"])
    result = apply(LOOP, loop(body, "call i64 @pure(i64 %s)"))
    assert all(each in result and each not in job(result) for each in others)
    assert re.findall(r"call \w+ (@[\w.]+)", job(result)) == [
        "@square",
        "@pure",
        "@poolcheck.serial",
    ]


def test_a_twin_has_the_module_s_own_signature():
    check = "call void (i8, ...) @funccheck(i8 zeroext 1, ptr %q)"
    text = loop(check=check) + "declare void @funccheck(i8 zeroext %count, ...)\n"
    assert "declare void @funccheck.serial(i8 zeroext, ...)" in apply(LOOP, text)


def test_a_check_by_name_has_no_twin_and_moves_once():
    text, named = loop(check="call void @unknown()"), {"check_functions": ("unk*",)}
    result = apply(LOOP, text, **named)
    assert "call void @unknown()" in job(result)
    assert [site.refusal.reason for site in sites(LOOP, result, **named)] == [
        "the loop has no run-time check",
        "@f.codedup already runs on the checking thread",
    ]


def test_the_state_of_a_check_that_is_defined_here():
    check = "define void @within() {\n  %limit = load i64, ptr @one\n  ret void\n}\n"
    text = loop("store i64 %i, ptr @one", check="call void @within()") + check
    assert refusal(LOOP, text, check_functions=("within",))[0] == f"the store to @one {STATE}"


def test_promises_go_from_the_function_and_its_callers():
    callers = ir("""
        define void @caller(ptr captures(none) %a) nofree nounwind {
          call void @f(ptr nocapture %a, ptr %a, ptr %a, i64 1) #1
          ret void
        }
        define void @bystander() #0 { ret void }
        attributes #0 = { nosync nounwind memory(argmem: read) }
        attributes #1 = { nosync }
    """)
    result = apply(LOOP, loop().replace("personality", "#0 personality") + callers)
    assert "i64 %n) #2 personality" in result
    assert "attributes #2 = { nounwind }" in result
    assert "@caller(ptr %a) nounwind {\n  call void @f(ptr %a, ptr %a, ptr %a, i64 1)\n" in result
    assert "@bystander() #0" in result


def test_a_faulty_caller_blocks_it_only_if_it_must_change():
    caller = "define void @caller() {\n  call void @f(ptr %missing)\n  ret void\n}\n"
    assert "@f.codedup" in apply(LOOP, loop() + caller)
    (site,) = sites(LOOP, loop() + caller.replace("() {", "() nosync {"))
    assert site.refusal.reason.startswith("@caller has an error")


@pytest.mark.parametrize(("name", "calls"), [(LOOP, 2), (BLOCK, 1)])
def test_new_calls_in_a_funclet_carry_its_bundle_and_a_location(name, calls):
    text = ir("""
        declare void @poolcheck(ptr, ptr)
        declare i32 @__CxxFrameHandler3(...)
        define void @f(i1 %c, ptr %p) personality ptr @__CxxFrameHandler3 !dbg !3 {
          invoke i32 @__CxxFrameHandler3() to label %done unwind label %cleanup
        cleanup:
          %pad = cleanuppad within none []
          br label %loop
        loop:
          call void @poolcheck(ptr null, ptr %p) [ "funclet"(token %pad) ]
          br i1 %c, label %loop, label %leave
        leave:
          cleanupret from %pad unwind to caller
        done:
          ret void
        }
        !llvm.dbg.cu = !{!1}
        !llvm.module.flags = !{!0}
        !0 = !{i32 2, !"Debug Info Version", i32 3}
        !1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2)
        !2 = !DIFile(filename: "a.c", directory: "")
        !3 = distinct !DISubprogram(name: "f", unit: !1, spFlags: DISPFlagDefinition)
    """)
    result = apply(name, text)
    assert result.count('[ "funclet"(token %pad) ], !dbg !6\n') == calls
    assert "!6 = !DILocation(line: 0, scope: !3)" in result
    assert "funclet" not in job(result)


@pytest.mark.parametrize(
    ("between", "functions"),
    [
        ("%x = udiv i64 %n, 3", 1),
        ("%x = udiv i64 3, %n", 2),
        ("%x = load i8, ptr %q", 2),
        ("store i8 0, ptr %q", 2),
        ("call void @unknown()", 2),
        ("call ptr @exactcheck2(ptr %a, ptr %q, i32 8)", 2),
    ],
)
def test_what_splits_a_run_of_checks(between, functions):
    result = apply(BLOCK, loop(check=f"{CHECK}\n{between}\n{CHECK}"))
    assert result.count("define internal void @loop.dup") == functions
    assert result.index("call void @loop.dup") < result.index(between) or functions == 1


def test_phis_loads_and_outside_values_are_passed_once():
    body = "%v = load i64, ptr %b %w = mul i64 %v, %v"
    result = apply(BLOCK, loop(body, "add i64 %w, %i", check=f"{CHECK} {CHECK}"))
    assert job(result).startswith("define internal void @loop.dup(i64 %v, i64 %i, ptr %a) {")
    assert result.count("%w = mul") == job(result).count("%w = mul") == 1
    again = [site.refusal.reason for site in sites(BLOCK, result)]
    assert again == ["@loop.dup holds moved checks already"]


UNREPEATABLE = [
    ("", "%k = freeze i64 %n"),
    ("", "%k = call i64 @llvm.objectsize.i64.p0(ptr %local, i1 false, i1 true, i1 false)"),
    ("%k = fptoui double %y to i64", "%y = fdiv arcp double %x, 3.0"),
    ("%k = fptoui double %y to i64", "%y = call afn double @llvm.sqrt.f64(double %x)"),
]


@pytest.mark.parametrize(("rest", "culprit"), UNREPEATABLE)
def test_a_value_that_a_copy_may_not_reproduce(rest, culprit):
    body = f"%x = uitofp i64 %i to double {culprit} {rest}"
    text = loop(body.replace("%k", "%j"), "add i64 %j, 0")
    culprit = culprit.replace("%k", "%j")
    reason, place = refusal(LOOP, text)
    assert (reason.endswith("may give another result in the job"), place) == (True, culprit)
    result = apply(BLOCK, text)
    assert (culprit in result, culprit in job(result)) == (True, False)


def test_a_freeze_of_a_defined_value_is_repeated():
    text = loop(index="freeze i64 %n").replace("i64 %n)", "i64 noundef %n)")
    assert "freeze" in job(apply(LOOP, text))


def test_an_intrinsic_about_the_frame_stays_in_it():
    frame = "%top = call ptr @llvm.addressofreturnaddress.p0()"
    declared = "declare ptr @llvm.addressofreturnaddress.p0() willreturn nounwind memory(none)\n"
    result = apply(BLOCK, loop(frame, "ptrtoint ptr %top to i64") + declared)
    assert (frame in result, frame in job(result)) == (True, False)


def test_freeze_does_not_hide_an_integer():
    before = "%shadow = inttoptr i64 %n to ptr %frozen = freeze ptr %shadow"
    assert "from an integer" in refusal(LOOP, loop("store i8 0, ptr %frozen", before=before))[0]


@pytest.mark.parametrize(
    ("inside", "body", "reason"),
    [
        ("load i64, ptr %p", "store i64 0, ptr %a", f"the store to %a {STATE}"),
        ("call i64 @deref(ptr %p)", "store i64 0, ptr %a", f"the store to %a {STATE}"),
        ("call i64 @limit()", "store i64 0, ptr @one", f"the store to @one {STATE}"),
        (
            "store i64 1, ptr @one",
            "%v = call i64 @limit()",
            "the call of @limit uses @one, which the checks write",
        ),
        (
            "load i64, ptr @mine",
            "",
            "the call of @within would use another thread's @mine in the job",
        ),
    ],
)
def test_what_the_body_of_a_check_rules_out(inside, body, reason):
    code = ir(f"""
        define i64 @limit() {{ %v = load i64, ptr @one ret i64 %v }}
        define i64 @deref(ptr %p) {{ %v = load i64, ptr %p ret i64 %v }}
        define void @within(ptr %p) {{ {inside} ret void }}
    """)
    named, check = {"check_functions": ("within",)}, "call void @within(ptr %b)"
    assert refusal(LOOP, loop(body, check=check) + code, **named)[0] == reason
    if body:
        assert apply(LOOP, loop("store i64 0, ptr %local", check=check) + code, **named)


def test_a_divisor_is_cut_to_its_type():
    between = "%t = trunc i64 %n to i8 %x = sdiv i8 %t, 255"
    result = apply(BLOCK, loop(check=f"{CHECK}\n{between}\n{CHECK}"))
    assert result.count("define internal void @loop.dup") == 2


@pytest.mark.parametrize(("name", "mode"), [(LOOP, "enabled"), (BLOCK, "body")])
def test_checks_stay_in_a_streaming_function(name, mode):
    attribute = f'"aarch64_pstate_sm_{mode}"'
    reason, place = refusal(name, loop().replace("personality", f"{attribute} personality"))
    assert (reason.startswith(f"@f is {attribute}"), place) == (True, "@f")
