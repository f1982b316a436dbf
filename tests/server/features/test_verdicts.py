"""Verdicts, counterexamples and cures, through the protocol."""

import signal
import time

import pytest

from tests.helpers.client import LITERALS, URI, Client, edited, find, span, wait_until
from tests.helpers.proving import pair
from tests.helpers.tools import SAMPLES, compile_c, irls, read
from tests.helpers.verdicts import (
    CAPABILITIES,
    HARD,
    PENDING,
    await_refresh,
    busy_solver,
    pair_lenses,
    solvers,
    titles,
    verdicts,
)

SAMPLE = read(SAMPLES / "prove.ll")
TRY = "Try a rewrite of this function"
#: Only 127 tells them apart.
OVERFLOW = pair("i8 @f(i8 %x)", "%r = add i8 %x, 1; ret i8 %r", "%r = add nsw i8 %x, 1; ret i8 %r")
COUNTING = """\
define i8 @src() {
  ret i8 2
}
define i8 @tgt() {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, 3
  br i1 %more, label %loop, label %exit
exit:
  ret i8 %next
}
"""


@pytest.fixture(scope="module")
def shared():
    with Client(CAPABILITIES) as client:
        yield client


@pytest.fixture
def client(shared):
    yield shared
    shared.notify("textDocument/didClose", textDocument={"uri": URI})
    configure(shared, unroll=8)


def configure(client, **settings):
    client.notify("workspace/didChangeConfiguration", settings={"irls": settings})


def retype(client, text, old, new):
    line, column = find(text, old)
    client.change((line, column), (line, column + len(old)), new)
    return text.replace(old, new, 1)


def values(client, text):
    """Each hint of a counterexample, with the word before it."""
    lines = text.split("\n")
    hints = client.ask("inlayHint", range=span((0, 0), (len(lines), 0)))
    return [
        (
            lines[each["position"]["line"]][: each["position"]["character"]].split()[-1],
            each["label"],
        )
        for each in hints
        if each["paddingLeft"]
    ]


def cures(client, text):
    """They are looked for after the verdict, and come as notes of its diagnostic."""
    while not any(len(each["relatedInformation"]) > 1 for each in client.diagnostics()):
        pass
    return client.actions(find(text, "@tgt"), only=["quickfix"])


def test_each_pair_gets_its_verdict_and_a_wrong_one_a_diagnostic(client):
    client.open(SAMPLE)
    assert verdicts(client) == ["proved", "wrong"]
    await_refresh(client, "inlayHint")
    while not (found := client.diagnostics()):
        pass
    (wrong,) = found
    assert (wrong["code"], wrong["severity"]) == ("wrong", 1)
    assert wrong["range"]["start"]["line"] == find(SAMPLE, "@tgt_negate")[0]
    assert "@tgt_negate returns poison" in wrong["message"]
    assert "%y = -128)" in wrong["message"]


def test_the_counterexample_is_beside_the_lines_and_can_be_run(client):
    client.open(OVERFLOW)
    assert verdicts(client) == ["wrong"]
    hints = [("%x", "= 127"), ("1", "→ -128"), ("%x", "= 127"), ("1", "→ poison")]
    assert values(client, OVERFLOW) == hints
    _, debug = pair_lenses(client)
    assert (debug["title"], debug["command"]) == ("Debug this counterexample", "irls.debug")
    call = debug["arguments"][1]["call"]
    run = client.request("irls/run", textDocument={"uri": URI}, call=call)
    assert run["summary"] == "@tgt(i8 127) returned i8 poison"


def test_hints_show_each_round_and_undefined_behaviour(client):
    client.open(COUNTING)
    assert verdicts(client) == ["wrong"]
    assert ("1", "→ 1, 2, 3") in values(client, COUNTING)
    client.open(text := pair("i8 @f(i8 noundef %x)", "ret i8 0", "%r = urem i8 0, %x; ret i8 %r"))
    assert verdicts(client) == ["wrong"]
    assert values(client, text)[-1] == ("%x", "undefined behaviour")


@pytest.mark.parametrize(
    ("type_", "source", "target"),
    [("int", "x * 2", "x * 3"), ("float", "x + 0.0f", "x"), ("double", "x * 2", "x + 2")],
)
def test_a_counterexample_with_allocas_or_floats_can_be_run(client, type_, source, target):
    functions = (("src", source), ("tgt", target))
    code = "".join(f"{type_} {name}({type_} x) {{ return {body}; }}" for name, body in functions)
    client.open(compile_c(code, "-O0"))
    assert verdicts(client) == ["wrong"]
    _, debug = pair_lenses(client)
    call = debug["arguments"][1]["call"]
    old, new = (
        client.request("irls/run", textDocument={"uri": URI}, call=each)["summary"]
        for each in (call.replace("@tgt", "@src"), call)
    )
    assert old.partition(" returned ")[2] != new.partition(" returned ")[2]


@pytest.mark.parametrize("target", ["fadd float %x, 1.0", "fmul nnan float %x, 2.0"])
def test_the_counterexample_of_a_plain_float_pair_can_be_debugged(client, target):
    bodies = (f"%r = {each}; ret float %r" for each in ("fadd float %x, %x", target))
    client.open(pair("float @f(float %x)", *bodies))
    assert verdicts(client) == ["wrong"]
    assert pair_lenses(client)[1]["title"] == "Debug this counterexample"


def test_a_crashed_solver_says_what_to_do_and_can_be_asked_again():
    commands = {"experimental": {"irlsCommands": ["irls.proveAgain"]}}
    with Client(CAPABILITIES | commands, settings={"timeout": 600}) as client:
        client.open(HARD)
        busy_solver(client).send_signal(signal.SIGSEGV)
        assert verdicts(client) == ["unknown"]
        again, verdict = pair_lenses(client)
        assert "crashed (SIGSEGV). If that repeats, lower irls.unroll" in verdict["title"]
        assert (again["command"], again["arguments"]) == ("irls.proveAgain", [URI])
        client.request("irls/proveAgain", textDocument={"uri": URI})
        busy_solver(client)
        assert titles(client) == [PENDING]


def test_a_counterexample_in_memory_can_be_debugged_on_both_sides(client):
    client.open(pair("void @f(ptr %p)", "store i8 1, ptr %p; ret void", "ret void"))
    assert verdicts(client) == ["wrong"]
    assert len(pair_lenses(client)) == 3


@pytest.mark.parametrize(
    ("header", "source", "target", "title"),
    [
        (
            "i8 @f(i8 %x)",
            "%r = add nuw i8 %x, 1; ret i8 %r",
            "%r = add nuw nsw i8 %x, 1; ret i8 %r",
            "Drop `nsw` from %r",
        ),
        (
            "i1 @f(i1 %a, i1 %b)",
            "%r = select i1 %a, i1 %b, i1 false; ret i1 %r",
            "%r = and i1 %a, %b; ret i1 %r",
            "Freeze %b",
        ),
        (
            "i1 @f(i1, i1)",
            "select i1 %0, i1 true, i1 %1; ret i1 %3",
            "%3 = or i1 %0, %1; ret i1 %3",
            "Freeze %1",
        ),
        (
            "i8 @f(i8 %x)",
            "%r = add i8 %x, 2; ret i8 %r",
            "%a = add nsw i8 %x, 1; %r = add nuw i8 %a, 1; ret i8 %r",
            "Drop `nsw` from %a and drop `nuw` from %r",
        ),
        (
            "half @f(half %x)",
            "%r = call half @llvm.fabs.f16(half %x); ret half %r",
            "%r = tail call ninf half @llvm.fabs.f16(half %x); ret half %r",
            "Drop `ninf` from %r",
        ),
    ],
)
def test_a_cure_is_a_quick_fix_whose_result_is_proved(client, header, source, target, title):
    client.open(text := pair(header, source, target, "declare half @llvm.fabs.f16(half)"))
    (fix,) = cures(client, text)
    assert fix["title"] == f"{title} (proved)"
    client.open(edited(text, fix["edit"]))
    assert verdicts(client) == ["proved"]


def test_no_cure_is_offered_where_none_is_proved(client):
    hopeless = OVERFLOW.replace("nsw i8 %x, 1", "nsw i8 %x, 2")
    curable = OVERFLOW.replace("@src", "@src1").replace("@tgt", "@tgt1")
    client.open(text := hopeless + curable)
    assert cures(client, text) == []
    assert len(client.actions(find(text, "add nsw i8 %x, 1"), only=["quickfix"])) == 1


def test_an_edit_takes_away_only_the_verdict_that_it_bears_on(client):
    client.open(SAMPLE)
    verdicts(client)
    before, hints = titles(client), values(client, SAMPLE)
    text = retype(client, SAMPLE, "%r = shl nsw", "; Twice.\n  %r = shl nsw")
    assert [each["code"] for each in client.diagnostics()] == ["wrong"]
    assert (titles(client), values(client, text)) == ([PENDING, before[1]], hints)
    assert verdicts(client) == ["proved", "wrong"]

    text = retype(client, text, "define i8 @src_negate", "; About this.\ndefine i8 @src_negate")
    assert titles(client) == before
    text = retype(client, text, "sub nsw", "sub")
    assert client.diagnostics() == []
    assert (titles(client), values(client, text)) == ([before[0], PENDING], [])
    assert verdicts(client) == ["proved", "proved"]


@pytest.mark.parametrize(
    ("above", "source", "old", "new"),
    [
        ("@g = constant i8 1", "%r = load i8, ptr @g", "constant i8 1", "constant i8 2"),
        ("!0 = !{i8 1, i8 2}", "%r = load i8, ptr %p, !range !0", "i8 2}", "i8 3}"),
        (
            "%t = type i8; %u = type { %t }",
            "%r = ptrtoint ptr getelementptr (%u, ptr null, i8 1) to i8",
            "type i8",
            "type i16",
        ),
        (
            "declare void @g() #0; attributes #0 = { noreturn nounwind willreturn memory(none) }",
            "call void @g(); %r = add i8 2, 2",
            "noreturn ",
            "",
        ),
    ],
)
def test_an_edit_to_what_a_pair_names_takes_its_verdict_away(client, above, source, old, new):
    client.open(text := pair("i8 @f(ptr %p)", f"{source}; ret i8 %r", "ret i8 1", above))
    assert verdicts(client) == ["proved"]
    retype(client, text, old, new)
    assert verdicts(client) == ["wrong"]


def test_the_settings_bear_on_verdicts(client):
    limit = "%n = select i1 %c, i8 4, i8 5"
    counting = f"""e:; {limit}; br label %l; l:; %i = phi i8 [ 0, %e ], [ %j, %l ]
        %j = add i8 %i, 1; %more = icmp ult i8 %j, %n; br i1 %more, label %l, label %x
        x:; ret i8 %j"""
    client.open(pair("i8 @f(i1 noundef %c)", f"{limit}; ret i8 %n", counting))
    assert verdicts(client) == ["proved"]
    configure(client, unroll=1)
    assert verdicts(client) == ["bounded"]
    assert "more than 1 times" in titles(client)[0]
    configure(client, timeout=0.3)
    client.open(HARD)
    assert verdicts(client) == ["unknown"]
    assert "no answer in 0.3 s" in titles(client)[0]


def test_a_vacuous_proof_gets_a_warning_on_the_source(client):
    client.open(pair("i8 @f(i8 %x)", "%r = urem i8 %x, 0; ret i8 %r", "ret i8 9"))
    assert verdicts(client) == ["proved"]
    assert "undefined for every input" in titles(client)[0]
    wait_until(lambda: "vacuous-proof" in [each["code"] for each in client.diagnostics()])


def test_the_code_can_be_ignored_and_explained(client):
    configure(client, ignore=["wrong"])
    client.open(OVERFLOW)
    assert verdicts(client) == ["wrong"]
    client.change((0, 0), (0, 0), "\n")
    assert client.diagnostics() == []
    assert "may not replace" in irls("--explain", "wrong").stdout


def test_only_a_valid_file_with_a_pair_starts_the_solver():
    with Client(CAPABILITIES) as client:
        client.open(OVERFLOW.replace("@tgt", "@other"))
        assert client.diagnostics() == []
        assert titles(client) == []
        client.open(OVERFLOW + "\n@g = global i32 0, align 3\n")
        await_refresh(client)
        assert titles(client) == ["no verdict until the file's errors are fixed"]
        assert not solvers(client)


@pytest.mark.slow
def test_a_client_gets_only_what_it_supports():
    with Client(LITERALS) as client:
        client.open(OVERFLOW)
        (fix,) = cures(client, OVERFLOW)
        assert "nsw" not in edited(OVERFLOW, fix["edit"])
        assert len(pair_lenses(client)) == 1
        assert not any("refresh" in each.get("method", "") for each in client.unclaimed)


@pytest.mark.slow
def test_a_hard_query_holds_nothing_up_and_ends_with_an_edit_or_the_server():
    with Client(CAPABILITIES, settings={"timeout": 600}) as client:
        client.open(text := HARD + OVERFLOW)
        first, start = busy_solver(client), time.monotonic()
        assert "i64" in client.ask("hover", find(text, "%q"))["contents"]["value"]
        retype(client, text, "add nsw", "add")
        assert client.diagnostics() == []
        assert time.monotonic() - start < 5
        wait_until(lambda: not first.is_running())
        wait_until(lambda: titles(client)[1].startswith("proved"))  # The hard one now goes last.
        second = busy_solver(client)
        client.request("shutdown")
        client.notify("exit")
        assert client.process.wait(20) == 0
        assert not second.is_running()


def try_rewrite(client, text, at):
    offered = client.actions(find(text, at))
    return next((client.resolve(each) for each in offered if each["title"] == TRY), None)


def test_trying_a_rewrite_adds_a_pair_under_free_names(client):
    function = "define i8 @f(i8 %x) {\n  %r = mul i8 %x, 2\n  ret i8 %r\n}\n"
    client.open(function)
    assert try_rewrite(client, function, "mul") is None
    text = edited(function, try_rewrite(client, function, "@f")["edit"])
    assert text == "\n".join(function.replace("@f", name) for name in ("@f", "@src_f", "@tgt_f"))
    client.open(text)
    assert verdicts(client) == ["proved"]
    assert try_rewrite(client, text, "@tgt_f") is None
    assert "@tgt_f.1(" in edited(text, try_rewrite(client, text, "@f")["edit"])
    client.open(broken := function.replace("%x, 2", "%y, 2"))
    assert try_rewrite(client, broken, "@f") is None


def test_trying_a_rewrite_goes_to_the_target():
    function = "define i8 @f(i8 %x) {\n  ret i8 %x\n}\n"
    with Client(CAPABILITIES | {"window": {"showDocument": {"support": True}}}) as client:
        client.open(function)
        action = try_rewrite(client, function, "@f")
        client.open(text := edited(function, action["edit"]))
        request = client.start("workspace/executeCommand", **action["command"])
        shown = client.answer("window/showDocument", result={"success": True})
        line = find(text, "@tgt_f")[0] + 1
        assert shown["selection"] == span((line, 2), (line, 2))
        client.result(request)


def test_the_copies_of_compiler_output_have_no_debug_info(client):
    client.open(text := compile_c("int twice(int x) { return x * 2; }", "-O1", "-g"))
    client.open(text := edited(text, try_rewrite(client, text, "@twice")["edit"]))
    assert verdicts(client) == ["proved"]
    assert "dbg" not in text[text.index("@src_twice") : text.index("\nattributes")]
