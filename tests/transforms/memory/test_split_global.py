import pytest

from tests.helpers.ir import apply, ir, refusal, sites
from tests.helpers.tools import clang_ir

LAYOUT = 'target datalayout = "e-i64:64"\n'
S = "{ i32, [7 x i32], i64 }"
GLOBAL = f"@g = internal global {S} zeroinitializer, align 16"
PIECES = """@g.0 = internal global i32 zeroinitializer, align 16
@g.1 = internal global [7 x i32] zeroinitializer, align 4
@g.2 = internal global i64 zeroinitializer, align 16"""


def module(top, body="", layout=LAYOUT):
    body = ir(body).strip()
    return f"{layout}{top}\ndefine void @f(i64 %i, ptr %p) {{\n{body}\nret void\n}}\n"


def at(offset):
    return f"getelementptr (i8, ptr @g, i64 {offset})"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            f"store i32 1, ptr {at(16)}, align 16",
            "store i32 1, ptr getelementptr inbounds ([7 x i32], ptr @g.1, i64 0, i64 3), align 4",
        ),
        (
            f"%x = load i64, ptr {at(8)}, !nontemporal !{{i32 1}}",
            "%x = load i64, ptr getelementptr inbounds ([7 x i32], ptr @g.1, i64 0, i64 1), "
            "align 4, !nontemporal !{i32 1}",
        ),
        (
            f"%q = getelementptr i8, ptr {at(40)}, i64 -7\nstore i8 1, ptr %q",
            "store i8 1, ptr getelementptr inbounds (i8, ptr @g.2, i64 1)",
        ),
        (
            f"call void @llvm.memcpy.p0.p0.i64(ptr align 16 @g, ptr {at(32)}, i64 4, i1 0)",
            "call void @llvm.memcpy.p0.p0.i64(ptr align 16 @g.0, ptr @g.2, i64 4, i1 0)",
        ),
        (
            f"""
            %j = urem i64 %i, 7
            %q = getelementptr inbounds {S}, ptr @g, i64 0, i32 1, i64 %j
            %x = atomicrmw add ptr %q, i32 1 seq_cst
            """,
            """
            %j = urem i64 %i, 7
            %q.1 = getelementptr inbounds i32, ptr @g.1, i64 %j
            %x = atomicrmw add ptr %q.1, i32 1 seq_cst
            """,
        ),
    ],
)
def test_accesses_go_to_their_piece(before, after):
    assert apply("split-global", module(GLOBAL, before)) == module(PIECES, after)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            '@g = private thread_local(localexec) addrspace(1) constant [2 x i8] c"\\FFa", align 2',
            "@g.0 = private thread_local(localexec) addrspace(1) constant i8 -1, align 2\n"
            "@g.1 = private thread_local(localexec) addrspace(1) constant i8 97, align 1",
        ),
        (
            "@0 = internal global <{ i8, ptr }> <{ i8 1, ptr @f }>, no_sanitize_address",
            "@0 = internal global i8 1, no_sanitize_address, align 1\n"
            '@"0.1" = internal global ptr @f, no_sanitize_address, align 1',
        ),
    ],
)
def test_pieces_keep_the_properties(before, after):
    assert apply("split-global", module(before)) == module(after)


def test_a_long_array_keeps_the_elements_that_are_used():
    before = module("@g = internal global [1000000 x i8] undef", f"store i8 1, ptr {at(500)}")
    after = module("@g.500 = internal global i8 undef, align 1", "store i8 1, ptr @g.500")
    assert apply("split-global", before) == after


def test_without_a_layout_fields_are_picked_by_type():
    top = "@g = internal global { i8, i64 } { i8 1, i64 2 }"
    body = "store i8 0, ptr @g\nload i64, ptr getelementptr ({ i8, i64 }, ptr @g, i32 0, i32 1)"
    pieces = "@g.0 = internal global i8 1\n@g.1 = internal global i64 2"
    after = module(pieces, "store i8 0, ptr @g.0\nload i64, ptr @g.1", layout="")
    assert apply("split-global", module(top, body, layout="")) == after
    in_bytes = module(top, f"load i64, ptr {at(4)}", layout="")
    assert "no data layout" in refusal("split-global", in_bytes)[0]


@pytest.mark.parametrize(("inner", "index"), [("[4 x i32]", "%j"), ("<{ i32, i64 }>", "1")])
def test_without_a_layout_no_alignment_is_claimed_inside_a_piece(inner, index):
    body = f"""
        %j = and i32 3, 1
        %q = getelementptr {{ i32, {inner} }}, ptr @g, i32 0, i32 1, i32 {index}
        %x = load {"i32" if index == "%j" else "i64"}, ptr %q, align 8
    """
    top = f"@g = internal global {{ i32, {inner} }} zeroinitializer, align 8"
    assert ", align 4\nret void" in apply("split-global", module(top, body, layout=""))


@pytest.mark.parametrize(
    ("fields", "path"),
    [
        ("[1 x i32], i64", "i32 0, i64 1"),
        ("i64, i32, [2 x i32]", "i32 2, i64 -1"),
        ("[2 x [1 x i32]], i64", "i32 0, i64 0, i64 %j"),
        ("i8, [0 x i32], i64", "i32 1"),
        ("<2 x i32>, i64", "i32 0, i64 1"),
    ],
)
@pytest.mark.parametrize("layout", ["", 'target datalayout = "e-S128"\n'])
def test_only_a_layout_lets_an_index_leave_its_array(fields, path, layout):
    body = f"""
        %j = and i64 %i, 1
        %q = getelementptr {{ {fields} }}, ptr @g, i64 0, {path}
        load i32, ptr %q
    """
    text = module(f"@g = internal global {{ {fields} }} zeroinitializer", body, layout)
    if layout:
        assert "ptr @g," not in apply("split-global", text)
    else:
        assert "no data layout" in refusal("split-global", text)[0]


def test_without_a_layout_a_piece_is_not_reached_by_a_distance_in_bytes():
    body = (
        "%j = add i64 1, 1\n%q = getelementptr [4 x ptr], ptr @g, i64 0, i64 %j\nload ptr, ptr %q"
    )
    text = module("@g = internal global [4 x ptr] zeroinitializer", body, layout="")
    assert "needs a constant index" in refusal("split-global", text)[0]


def test_without_a_layout_alignment_allows_for_narrow_pointers():
    type_ = "{ i32, { ptr, ptr } }"
    body = f"load ptr, ptr getelementptr ({type_}, ptr @g, i64 0, i32 1, i32 1), align 8"
    top = f"@g = internal global {type_} zeroinitializer, align 8"
    assert "i32 1), align 4\n" in apply("split-global", module(top, body, layout=""))


def test_a_named_address_space_has_its_own_pointer_size():
    top = "@g = internal global { ptr addrspace(3), i16, i16 } zeroinitializer"
    text = module(top, f"load i16, ptr {at(4)}", 'target datalayout = "e-p3(near):16:16"\n')
    assert "load i16, ptr @g.2" in apply("split-global", text)


THREAD_LOCAL = GLOBAL.replace("global", "thread_local global")
MERGED = """
    %one = call ptr @llvm.threadlocal.address.p0(ptr @g)
    br label %loop
    loop:
    %mine = phi ptr [ %one, %0 ], [ OTHER, %loop ]
    store i32 1, ptr %mine
    br i1 true, label %loop, label %exit
    exit:
"""


def test_a_phi_of_thread_local_lookups_becomes_one_for_the_piece():
    after = apply("split-global", module(THREAD_LOCAL, MERGED.replace("OTHER", "%mine")))
    assert "%mine.0 = phi ptr [ %one.0, %0 ], [ %mine.0, %loop ]\nstore i32 1, ptr %mine.0" in after
    mixed = module(THREAD_LOCAL, MERGED.replace("OTHER", "%p"))
    assert refusal("split-global", mixed) == ("the address of @g is mixed with %p", "%p")


@pytest.mark.parametrize(
    ("top", "body"),
    [
        ('module asm ".set second, g + 4"', ""),
        ('module asm ".quad _g"', ""),
        ("", 'call void asm sideeffect "incl .Lg+32(%rip)", ""()'),
        ("", 'call void asm sideeffect "movl $$g, %eax", "~{eax}"()'),
    ],
)
def test_a_global_that_assembly_names_is_refused(top, body):
    assert refusal("split-global", module(f"{top}\n{GLOBAL}", body))[0] == "@g is named in assembly"


def test_assembly_that_names_something_else_is_no_obstacle():
    assert "@g.2 =" in apply("split-global", module(f'module asm ".quad gg"\n{GLOBAL}'))


@pytest.mark.parametrize(
    "top",
    [
        "@g = external global { i8, i8 }",
        "@g = available_externally global { i8, i8 } undef",
        "@g = global { i8, i8 } undef",
    ],
)
def test_a_refusal_says_if_linking_would_lift_it(top):
    assert "llvm-link" in refusal("split-global", module(top))[0]


@pytest.mark.parametrize("flags", ["-O0", "-O1"])
def test_indices_of_natural_c_are_bounded(flags):
    found = sites("split-global", clang_ir("counters.c", flags))
    refused = {site.place.entity.name for site in found if site.refusal}
    names = {name for name in refused if not name.startswith(("@.str", "@__const"))}
    # The optimizer makes `j < 7 - i` a counter of its own, and bounds on sums are not kept.
    needless = {"@mirrored"} if flags == "-O1" else set()
    assert names == {"@unsafe_bound", "@unsafe_last", "@unsafe_escaped"} | needless


def test_a_vector_pads_no_element():
    top = "@g = internal global { <4 x i24>, i8 } zeroinitializer"
    body = """
        %j = and i64 %i, 3
        %q = getelementptr <4 x i24>, ptr @g, i64 0, i64 %j
        store i8 0, ptr %q
    """
    assert "inbounds [3 x i8], ptr @g.0, i64 %j" in apply("split-global", module(top, body))


def test_an_exported_global_needs_the_whole_program():
    text = module("@g = global { i8, i8 } undef")
    assert "--whole-program" in refusal("split-global", text)[0]
    assert "@g.1 = global i8 undef" in apply("split-global", text, whole_program=True)


@pytest.mark.parametrize(
    ("body", "reason", "place"),
    [
        ("store ptr @g, ptr %p", "is stored in memory", "@g"),
        ("%c = icmp eq ptr @g, %p", "is compared", "@g"),
        ("call void @f(i64 0, ptr @g)", "is passed to the call of @f", "@g"),
        ("store i64 ptrtoint (ptr @g to i64), ptr %p", "in a constant", "ptrtoint (ptr @g to i64)"),
        ("load i64, ptr @g", "bytes 0 to 7", "@g"),
        (f"load i8, ptr {at(40)}", "bytes 40 to 40", at(40)),
        ("call void @llvm.memset.p0.i64(ptr @g, i8 0, i64 %i, i1 0)", "no constant length", "@g"),
        (f"load atomic i64, ptr {at(8)} seq_cst, align 8", "misaligned atomic", at(8)),
        (
            f"%q = getelementptr inbounds {S}, ptr @g, i64 0, i32 1, i64 %i\nload i32, ptr %q",
            "nothing proves that the index %i",
            "%q",
        ),
        (
            f"%j = and i64 %i, 7\n%q = getelementptr i32, ptr {at(4)}, i64 %j\nload i32, ptr %q",
            "nothing proves that the index %j",
            "%q",
        ),
    ],
)
def test_uses_that_are_refused(body, reason, place):
    said, blamed = refusal("split-global", module(GLOBAL, body))
    assert (reason in said, blamed) == (True, place), said


@pytest.mark.parametrize(
    ("top", "reason"),
    [
        (f'{GLOBAL}, section "s"', "'section'"),
        (f'{GLOBAL} #0\nattributes #0 = {{ "bss-section"="s" }}', "may be put in the section s"),
        (f"$g = comdat any\n{GLOBAL}, comdat", "'comdat'"),
        (GLOBAL.replace("global", "externally_initialized global"), "'externally_initialized'"),
        (GLOBAL.replace("internal", "weak"), "weak linkage"),
        (f'{GLOBAL}, !type !{{i64 0, !"t"}}', "!type"),
        (f"{GLOBAL}\n@h = global ptr @g", "the definition of @h"),
        (f"{GLOBAL}\n@h = alias i32, ptr @g", "the definition of @h"),
        (f'{GLOBAL}\n^0 = gv: (name: "g")', "@g has a summary entry"),
        (f"{GLOBAL}\n@llvm.used = appending global [1 x ptr] [ptr @g]", "@llvm.used"),
        (f"{GLOBAL}\n!n = !{{!0}}\n!0 = !{{ptr @g}}", "metadata"),
        ("@g = internal global { ptr, i8 } { ptr @g, i8 0 }", "the definition of @g"),
    ],
)
def test_globals_that_are_refused(top, reason):
    assert reason in refusal("split-global", module(top))[0]


def test_a_comment_is_no_use():
    assert "; @g" in apply("split-global", module(f"{GLOBAL}\n@h = global i8 0 ; @g"))


def test_each_piece_is_a_fragment_in_the_debug_info():
    after = apply("split-global", clang_ir("aggregates.c", "-O0", "-g"))
    line = next(each for each in after.splitlines() if each.startswith("@cache.1 ="))
    node = next(each for each in after.splitlines() if each.startswith(f"{line.split()[-1]} ="))
    assert "DW_OP_LLVM_fragment, 64, 64" in node
