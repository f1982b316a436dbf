"""Text in and text out, refusals with their places, and what hover says."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from irls.transforms.memory.pool_allocate import TRANSFORMATION, structures
from tests.helpers.client import Client, edited, find
from tests.helpers.ir import apply, ir, query, refusal, sites
from tests.helpers.pools import run_strictly
from tests.helpers.tools import SAMPLES, read

NAME = "pool-allocate"
LIBC = "declare ptr @malloc(i64)\ndeclare void @free(ptr)\n"
MAKE = "define internal ptr @make() {\n  %p = call ptr @malloc(i64 8)\n  ret ptr %p\n}\n"
MAIN = "define i32 @main() {\n  %p = call ptr @make()\n  ret i32 0\n}\n"


def test_old_c_has_narrow_sizes_and_calls_through_an_ellipsis():
    before = ir("""
        declare ptr @malloc(i32)
        declare i32 @free(...)
        define internal void @drop(ptr) {
          %2 = call signext i32 (...) @free(ptr %0)
          %3 = add i32 1, 2
          ret void
        }
        define void @f(i32 %n) noinline optnone {
          %a = tail call ptr @malloc(i32 %n)
          %b = call ptr (...) @malloc(i32 -1)
          call void (...) @drop(ptr %a)
          ret void
        }
    """)
    after = apply(NAME, before)
    assert "  call void @poolfree(ptr %pool, ptr %0)\n  %2 = add i32 1, 2\n" in after
    assert (
        "%n.wide = zext i32 %n to i64\n  %a = call ptr @poolalloc(ptr %pool, i64 %n.wide)" in after
    )
    assert "%b = call ptr @poolalloc(ptr %pool1, i64 4294967295)" in after
    assert "call void (ptr, ptr) @drop.pooled(ptr %a, ptr %pool)" in after


def test_a_pool_goes_before_variable_arguments():
    make = MAKE.replace("@make()", "@make(...)")
    after = apply(NAME, LIBC + make + MAIN.replace("@make()", "(...) @make(i32 1)"))
    assert "define internal ptr @make.pooled(ptr %pool, ...)" in after
    assert "call ptr (ptr, ...) @make.pooled(ptr %pool, i32 1)" in after


def test_attributes_that_no_longer_hold_are_dropped():
    before = LIBC + ir("""
        define internal ptr @make(i64 %n) #0 {
          %p = tail call noalias ptr @malloc(i64 %n) allocsize(0) nounwind
          ret ptr %p
        }
        define internal void @owner() #1 {
          %p = tail call ptr @make(i64 8) #0
          ret void
        }
        define void @caller() nofree nounwind {
          call void @owner() #1
          ret void
        }
        attributes #0 = { nofree nounwind allocsize(0) memory(inaccessiblemem: readwrite) }
        attributes #1 = { nosync }
    """)
    after = apply(NAME, before)
    for line in (
        "define internal ptr @make(i64 %n) #0 {",
        "define internal ptr @make.pooled(i64 %n, ptr %pool) #2 {",
        "  %p = tail call ptr @poolalloc(ptr %pool, i64 %n) nounwind",
        "define internal void @owner() {",
        "  %p = call ptr @make.pooled(i64 8, ptr %pool) #2",
        "define void @caller() nounwind {",
        "  call void @owner()",
        "attributes #2 = { nounwind }",
    ):
        assert line in after.splitlines()


@pytest.mark.parametrize(
    "constructors",
    [
        "",
        "@llvm.global_ctors = appending global [0 x { i32, ptr, ptr }] zeroinitializer\n",
        "@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }]"
        " [{ i32, ptr, ptr } { i32 0, ptr @fill, ptr null }]\n",
    ],
)
def test_a_global_pool_is_ready_before_other_constructors(constructors):
    before = f"@kept = internal global ptr null\n{constructors}{LIBC}" + ir("""
        define internal void @fill() {
          %p = call ptr @malloc(i64 24)
          store ptr %p, ptr @kept
          ret void
        }
        define i32 @main() {
          call void @fill()
          ret i32 0
        }
    """)
    after = apply(NAME, before)
    assert "call void @poolinit(ptr @pool, i64 24, i32 8)" in after
    assert run_strictly(after) == (0, "", 1, 1, 1 + ("@fill" in constructors))


def test_whole_program_trusts_exported_definitions():
    before = LIBC + ir("""
        @kept = global ptr null
        define void @fill() {
          %p = call ptr @malloc(i64 24)
          store ptr %p, ptr @kept
          ret void
        }
    """)
    assert refusal(NAME, before) == (
        "unknown code may reach it through the global @kept: @kept is exported:"
        " pass --whole-program if nothing outside the module uses it",
        "@kept = global ptr null",
    )
    assert "@poolalloc(ptr @pool, i64 24)" in apply(NAME, before, whole_program=True)


def test_an_exported_helper_keeps_its_body_for_other_callers():
    make = MAKE.replace("internal ", "")
    assert make in apply(NAME, LIBC + make + MAIN)


@pytest.mark.parametrize(
    ("text", "reason", "place"),
    [
        (LIBC + MAKE, "it outlives @make, which no code in use calls", "@make()"),
        (LIBC + MAKE.replace("internal ", ""), "it outlives @make, and @make is exported", "@make"),
        (LIBC + MAKE.replace("internal", "weak") + MAIN, "@make is weak", "@make"),
        (
            LIBC + MAKE + MAIN.replace("call ptr", "call fastcc ptr"),
            "its type or convention is not that of @make",
            "call fastcc",
        ),
        (
            LIBC + MAKE.replace("8)", "8) noduplicate") + MAIN,
            "@make would need the pool as an argument, but the call of @malloc is noduplicate",
            "noduplicate",
        ),
        (
            LIBC + MAKE + MAIN.replace("ret i32 0", "%r = musttail call i32 @main()\nret i32 %r"),
            "@main would own the pool, but nothing may follow a musttail call",
            "musttail",
        ),
        (
            LIBC.replace("declare void @free(ptr)", "define void @free(ptr) { ret void }")
            + MAKE
            + MAIN,
            "the module defines @free",
            "@free",
        ),
        (
            LIBC + "declare ptr @poolalloc(ptr, i32)\n" + MAKE + MAIN,
            "the module has a @poolalloc that is not the runtime's",
            "(ptr, i32)",
        ),
        (
            LIBC + MAKE.replace("i64 8", "double 8.0") + MAIN,
            "this is not an ordinary call of libc's @malloc",
            "double",
        ),
        (
            LIBC + MAKE + MAIN.replace("  ret", '  call void @free(ptr null) ["x"(ptr %p)]\nret'),
            "an operand of the x bundle",
            '"x"',
        ),
        (
            f"{LIBC}declare void @poolfree(ptr, ptr)\n{MAKE}"
            + MAIN.replace("  ret", "  call void @poolfree(ptr null, ptr %p)\nret"),
            "the call of @poolfree may free it",
            "@poolfree",
        ),
    ],
)
def test_refusals(text, reason, place):
    found, where = refusal(NAME, text)
    assert reason in found
    assert place in where


@pytest.mark.parametrize(
    ("declaration", "is_pooled"),
    [
        ("void @look(ptr captures(none)) nofree", True),
        ("void @look(ptr) nounwind memory(argmem: read)", True),
        ("void @look(ptr) nounwind memory(read)", False),
        ("void @look(ptr captures(none))", False),
        ("void @look(ptr) nofree", False),
        ("void @look(ptr) memory(read)", False),
    ],
)
def test_attributes_can_vouch_for_an_external_function(declaration, is_pooled):
    main = MAIN.replace("  ret", "  call void @look(ptr %p)\n  ret")
    (site,) = sites(NAME, f"{LIBC}declare {declaration}\n{MAKE}{main}")
    assert bool(site.plan) == is_pooled


@pytest.mark.parametrize("fault", ["%x = add i32 %missing, 1", "%x = frobnicate ptr"])
def test_a_faulty_function_is_unknown_code(fault):
    faulty = f"define internal void @faulty(ptr %p) {{\n  {fault}\n  ret void\n}}\n"
    assert "@poolalloc" in apply(NAME, LIBC + faulty + MAKE + MAIN)
    main = MAIN.replace("  ret", "  call void @faulty(ptr %p)\n  ret")
    (site,) = sites(NAME, LIBC + faulty + MAKE + main)
    assert site.refusal.reason.endswith("@faulty has an error")

    user = faulty.replace("ret void", "%q = load ptr, ptr @kept\n  ret void")
    main = MAIN.replace("  ret", "  store ptr %p, ptr @kept\n  ret")
    (site,) = sites(NAME, f"@kept = internal global ptr null\n{LIBC}{user}{MAKE}{main}")
    assert site.refusal.reason.endswith("@faulty has an error, and it uses @kept")


def test_the_declaration_offers_all_structures_and_a_call_only_its_own():
    text = LIBC + MAKE + MAIN.replace("  ret", "  %q = call ptr @malloc(i64 4)\n  ret")
    assert apply(NAME, text.replace("%q", "<|>%q")).count("call void @poolinit") == 1
    assert apply(NAME, "<|>" + text) == apply(NAME, text)


def test_details_of_two_lists():
    (site,) = sites(NAME, read(SAMPLES / f"{NAME}.ll"))
    facts = [
        "Node size: 16 bytes",
        "Allocated in @countdown (line 23)",
        "Freed in @consume (line 49)",
        "Would clone @countdown, @consume",
    ]
    titles = [f"Structure {number} of 2: @main would own its pool" for number in (1, 2)]
    assert list(site.details()) == [titles[0], *facts, titles[1], *facts]


def test_details_show_the_path_of_an_escape():
    _, text = sites(NAME, read(SAMPLES / "pool" / "escape.ll"))
    assert list(text.details())[-1] == (
        "Escapes: stored in memory allocated in @main (line 12) → it is passed to the call of"
        " @pthread_create, and @pthread_create is not defined in this module (line 17)"
    )


def test_the_analysis_waits_for_a_plan_and_runs_once(monkeypatch):
    runs, analyse = [], structures.PointsTo
    monkeypatch.setattr(structures, "PointsTo", lambda calls: runs.append(1) or analyse(calls))
    (candidate,) = TRANSFORMATION.find(query(read(SAMPLES / f"{NAME}.ll")))
    assert not runs
    with ThreadPoolExecutor(8) as threads:
        assert all(threads.map(lambda _: candidate.plan(), range(8)))
    assert runs == [1]


def test_the_editor_shows_the_structure_and_converts_it():
    text = read(SAMPLES / f"{NAME}.ll")
    at = find(text, "call ptr @malloc")
    with Client() as client:
        client.open(text)
        assert "would own its pool" in client.ask("hover", at)["contents"]["value"]
        (action,) = client.actions(at, only=[f"refactor.rewrite.{NAME}"])
        assert edited(text, client.resolve(action)["edit"]) == apply(NAME, text)


@pytest.mark.slow
def test_a_long_chain_of_calls_whose_contexts_double():
    lines = [LIBC, "define internal ptr @f0() {\n%p = call ptr @malloc(i64 16)\nret ptr %p\n}"]
    for level in range(1, 1500):
        lines.append(f"""define internal ptr @f{level}() {{
            %p = call ptr @malloc(i64 16)
            %left = call ptr @f{level - 1}()
            store ptr %left, ptr %p
            %right = call ptr @f{level - 1}()
            %field = getelementptr i8, ptr %p, i64 8
            store ptr %right, ptr %field
            ret ptr %p
        }}""")
    lines.append(MAIN.replace("@make", "@f1499"))
    assert all(site.plan for site in sites(NAME, "\n".join(lines)))


def test_a_faulty_caller_of_the_owner_is_left_as_it_is():
    faulty = "define void @faulty() nofree {\n  call i32 @main() nofree\n  ret i32 %missing\n}\n"
    assert faulty in apply(NAME, LIBC + faulty + MAKE + MAIN)


@pytest.mark.parametrize(
    ("store", "is_pooled"),
    [("store ptr %p", True), ("%bits = ptrtoint ptr %p to i64\n  store i64 %bits", False)],
)
def test_a_pointer_that_is_loaded_as_an_integer(store, is_pooled):
    body = f"%slot = alloca ptr\n  {store}, ptr %slot\n  %n = load i64, ptr %slot\n"
    body += "  %q = inttoptr i64 %n to ptr\n  call void @free(ptr %q)\n  ret"
    (site,) = sites(NAME, LIBC + MAKE + MAIN.replace("ret", body))
    assert bool(site.plan) == is_pooled
