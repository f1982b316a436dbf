"""The requests that follow a function through LLVM, and `irls/preview`."""

import difflib
import json
import os
import re
import shutil

import pytest

from irls.explore.subject import SMALL_FILE
from irls.transforms.registry import TRANSFORMATIONS
from tests.helpers.cancelling import has_ended
from tests.helpers.client import (
    FULL_CAPABILITIES,
    URI,
    Client,
    ResponseError,
    edited,
    find,
    position,
    span,
    wait_until,
)
from tests.helpers.exploring import CRASHES_A_PASS
from tests.helpers.marks import slow
from tests.helpers.tools import ROOT, SAMPLES, compile_c, irls, need, read

FILE = ROOT / "tests" / "editors" / "explore.ll"
TEXT = read(FILE)
DOCUMENT = {"uri": URI}
EXTRACTS = {"experimental": {"irlsCommands": ["irls.extract"]}}
STALE = -32801


@pytest.fixture(scope="module")
def client():
    with Client(FULL_CAPABILITIES | EXTRACTS) as client:
        yield client


def ask(client, method, **params):
    return client.request(f"irls/{method}", textDocument=DOCUMENT, **params)


def at(needle, text=TEXT):
    return position(find(text, needle))


def changed(sides):
    diff = difflib.unified_diff(*(sides[each].splitlines() for each in ("before", "after")), n=0)
    return [line for line in diff if line[0] in "+-"][2:]


def is_step(message):
    return message.get("method") == "irls/step"


# Extracts


def test_an_extract_has_the_functions_that_the_range_touches(client):
    client.open(TEXT)
    cursor = find(TEXT, "%eight")
    assert ask(client, "extract", range=span(cursor, cursor)) == {
        "functions": ["@scale"],
        "text": irls("--extract", "scale", FILE).stdout,
    }
    both = ask(client, "extract", range=span(cursor, find(TEXT, "ret void")))
    assert both["functions"] == ["@scan", "@scale"]
    with pytest.raises(ResponseError, match="Put the cursor in the definition"):
        ask(client, "extract", range=span((0, 0), (1, 0)))


@pytest.mark.parametrize(
    ("start", "end", "is_offered"),
    [
        ("@scale", "@scale", True),
        ("target", "declare", True),
        ("ret void", "%eight", True),
        ("%eight", "%eight", False),
        ("loop:", "done:", False),
        ("declare", "declare", False),
    ],
)
def test_the_action_is_on_a_header(client, start, end, is_offered):
    client.open(TEXT)
    ends = find(TEXT, start), find(TEXT, end)
    actions = client.actions(*ends, only=["refactor.extract.new-file"])
    command = {"title": "Extract into a new file", "command": "irls.extract"}
    expected = [command | {"arguments": [URI, span(*ends)]}] if is_offered else []
    assert [client.resolve(each)["command"] for each in actions] == expected


@pytest.mark.slow
@pytest.mark.parametrize(
    ("capabilities", "count"),
    [(FULL_CAPABILITIES, 0), (EXTRACTS | {"workspace": {"applyEdit": True}}, 1)],
)
def test_the_action_is_for_a_client_that_has_the_command(capabilities, count):
    with Client(capabilities) as client:
        client.open(TEXT)
        commands = [each.get("command") for each in client.actions(find(TEXT, "@scale"))]
    assert commands.count("irls.extract") == count


# Passes


@pytest.mark.slow
def test_passes_run_on_the_function_at_the_cursor_or_else_on_the_file(client):
    client.open(TEXT)
    one = ask(client, "runPasses", pipeline="instcombine", position=at("%eight"))
    assert one["function"] == "@scale"
    assert changed(one)[-1] == "+  %eight = shl i32 %x, 3"
    assert "@scan" not in one["after"]
    for where in ({}, {"position": at("target")}):
        whole = ask(client, "runPasses", pipeline="O2", **where)
        assert re.findall(r"define \w+ (@\w+)", whole["after"]) == ["@scan", "@scale"]
        assert "function" not in whole


@pytest.mark.slow
def test_steps_are_listed_or_sent(client):
    client.open(TEXT)
    listed = ask(client, "steps", pipeline="O2", function="@scale")["steps"]
    assert [(e["number"], e["pass"], e["added"], e["removed"]) for e in listed] == [
        (1, "sroa", 1, 4),
        (2, "globalopt", 1, 1),
        (3, "instcombine", 1, 1),
        (4, "function-attrs", 2, 1),
    ]
    assert changed(listed[2]) == ["-  %eight = mul i32 %x, 8", "+  %eight = shl i32 %x, 3"]
    assert ask(client, "steps", pipeline="O2", position=at("%eight"), token="t")["steps"] == []
    sent = [each["params"] for each in filter(is_step, client.unclaimed)]
    assert sent == [each | {"token": "t"} for each in listed]


def test_steps_get_their_verdicts(client):
    client.open(TEXT)
    about = {"pipeline": "sroa,globalopt,instcombine", "function": "@scale"}
    about["version"] = ask(client, "steps", **about)["version"]
    result = ask(client, "validateSteps", **about)
    assert result == {
        "verdicts": [{"number": n, "verdict": "proved", "summary": "proved"} for n in (1, 2, 3)],
        "summary": "3 proved. @scale is proved through the whole pipeline.",
    }
    assert ask(client, "validateSteps", **about, token="t")["verdicts"] == []
    sent = [e["params"] for e in client.unclaimed if e.get("method") == "irls/stepVerdict"]
    assert sent == [each | {"token": "t"} for each in result["verdicts"]]
    with pytest.raises(ResponseError, match="The file has changed"):
        ask(client, "validateSteps", **about | {"version": 99})


@pytest.mark.slow
def test_steps_come_before_the_result_and_cancelling_kills_the_process(tmp_path):
    need("opt-22")
    opt = shutil.copy(FILE.with_name("lingering-opt"), tmp_path / "opt")
    noted = tmp_path / "opt.pid"
    with Client(settings={"opt": str(opt)}) as client:
        client.open(TEXT)
        params = {"pipeline": "O2", "function": "@scale", "token": "t"}
        number = client.start("irls/steps", textDocument=DOCUMENT, **params)
        assert client.wait_for(is_step)["params"]["pass"] == "sroa"
        wait_until(lambda: noted.exists() and noted.read_text())
        assert not has_ended(int(noted.read_text()))
        client.notify("$/cancelRequest", id=number)
        with pytest.raises(ResponseError, match=r"(?i)cancel"):
            client.result(number)
        wait_until(lambda: has_ended(int(noted.read_text())))


@pytest.mark.slow
def test_an_instruction_is_tracked(client):
    client.open(TEXT)

    def fates(needle):
        steps = ask(client, "steps", pipeline="O2", position=at(needle), tracks=True)["steps"]
        return [(each["pass"], each["fate"]) for each in steps if "fate" in each]

    assert fates("%kept = ") == [("sroa", "removed it")]
    assert fates("%eight")[1] == ("instcombine", "changed it to: %eight = shl i32 %x, 3")
    assert fates("%mixed") == []
    with pytest.raises(ResponseError, match="Put the cursor on an instruction"):
        fates("loop:")


@pytest.mark.slow
def test_a_step_is_a_test_until_the_file_changes(client):
    client.open(TEXT)
    step = ask(client, "steps", pipeline="O2", function="@scale")["steps"][2]
    params = {"pipeline": "O2"} | {name: step[name] for name in ("function", "version", "number")}
    expected = irls("--passes", "O2", "--function", "scale", "--step", "3", FILE).stdout
    assert ask(client, "stepTest", **params) == {"text": expected}
    for number in (0, 5):
        with pytest.raises(ResponseError, match=f"no step {number}"):
            ask(client, "stepTest", **params | {"number": number})
    client.change((0, 0), (0, 0), "\n")
    with pytest.raises(ResponseError, match="The file has changed"):
        ask(client, "stepTest", **params)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["runPasses", "steps", "remarks"])
def test_a_crash_names_the_pass_and_has_its_input(client, method):
    client.open(CRASHES_A_PASS)
    with pytest.raises(ResponseError, match=r"crashed .* in ee-instrument on @f") as crash:
        ask(client, method, pipeline="O2", function="@f")
    assert crash.value.data["test"].startswith("; RUN: opt -S -passes=ee-instrument ")
    assert "DILocation" not in crash.value.data["test"]


@pytest.mark.slow
def test_the_opt_on_the_path_runs_only_if_its_offer_is_taken(tmp_path):
    with Client(env=os.environ | {"PATH": str(tmp_path)}) as client:
        client.open(TEXT)
        params = {"pipeline": "mem2reg", "function": "@scale"}
        with pytest.raises(ResponseError, match=r"nearest pass is sroa.* irls\.opt") as refusal:
            ask(client, "steps", **params)
        assert refusal.value.data is None
        (tmp_path / "opt-22").symlink_to(need("opt-22"))
        with pytest.raises(ResponseError, match="nearest pass is sroa") as refusal:
            ask(client, "steps", **params)
        assert refusal.value.data == {"opt": "opt-22"}
        steps = ask(client, "steps", takesOffer=True, **params)["steps"]
        assert [each["pass"] for each in steps] == ["mem2reg"]


# Remarks and assembly


@pytest.mark.parametrize(
    ("encoding", "newline", "width"), slow(("utf-16", "\r\n", 2), ("utf-8", "\n", 4))
)
def test_places_are_in_the_clients_terms(encoding, newline, width):
    text = TEXT.replace("%new", '%"𝄞"').replace("\n", newline)
    line, _ = find(text, "call i32")
    with Client(encoding=encoding) as client:
        client.open(text)
        found = ask(client, "remarks", pipeline="O2", position=at("call i32", text))
        listing = ask(client, "assembly", position=at("call i32", text))
        steps = ask(client, "steps", pipeline="O2", position=at("%kept = ", text), tracks=True)
    end = len('  %"" = call i32 @opaque(i32 %old)') + width
    assert (found["function"], found["version"]) == ("@scan", 1)
    assert found["remarks"][-1] == {
        "range": span((line, 2), (line, end)),
        "pass": "loop-vectorize",
        "kind": "analysis",
        "message": "loop not vectorized: call instruction cannot be vectorized",
    }
    assert [each["line"] for each in listing["lines"] if "callq" in each["text"]] == [line]
    assert listing["range"] == span(find(text, "define"), (find(text, "}")[0], 1))
    assert steps["steps"][0]["fate"] == "removed it"
    assert "\\r" not in json.dumps([listing, steps])


@pytest.mark.slow
def test_assembly_is_for_the_chosen_machine(client):
    client.open(TEXT)
    assert ask(client, "assembly", position=at("target")) is None
    assert "skylake" in ask(client, "targets")["cpus"]
    choices = ask(client, "targets", target="aarch64")
    assert {"name": "wasm32-unknown-unknown", "summary": "WebAssembly"} in choices["targets"]
    assert "cortex-a53" in choices["cpus"]
    lines = ask(client, "assembly", function="@scale", target="aarch64", cpu="cortex-a53")["lines"]
    mixing = [each["text"] for each in lines if each.get("line") == at("%mixed")["line"]]
    assert [each.split()[0] for each in mixing] == ["eor"]
    with pytest.raises(ResponseError, match="has no CPU 'skylake'"):
        ask(client, "assembly", function="@scale", target="aarch64", cpu="skylake")
    with pytest.raises(ResponseError, match="@gone is no longer defined"):
        ask(client, "assembly", function="@gone")


@pytest.mark.parametrize(
    ("old", "new"),
    slow(
        ("%kept, 8", "%kpet, 8"),
        ("%kept, 8", "%kept,"),
        ("mul i32", "mu i32"),
        ("%kept, 8", '%kept, "8'),
        ("ret i32 %mixed\n}", "ret i32 %mixed"),
        ("  ret i32 %mixed\n", ""),
        ("i32 %y) {", "i32 %y {"),
        ("%kept, 8", "%mixed, 8"),
    ),
)
@pytest.mark.parametrize("method", ["assembly", "remarks", "steps"])
def test_a_function_that_is_being_typed_gets_its_first_error(client, method, old, new):
    client.open(TEXT.replace(old, new))
    with pytest.raises(ResponseError, match=r"^LLVM .* a file with no errors\. Line \d+: "):
        ask(client, method, pipeline="O2", position=at("%slot"), tracks=True)


@pytest.mark.slow
def test_replies_grow_with_the_function_and_not_the_file(client):
    def replies(count):
        other = "define i32 @other{}(i32 %x) {{\n  %y = mul i32 %x, 4\n  ret i32 %y\n}}\n"
        text = TEXT + "".join(map(other.format, range(count)))
        assert len(text) > SMALL_FILE
        client.open(text)
        params = {"pipeline": "O2", "position": at("%old"), "range": span((3, 0), (3, 0))}
        methods = "extract", "runPasses", "steps", "remarks", "assembly"
        found = json.dumps([ask(client, each, **params) for each in methods])
        return re.sub(r'"version": \d+', "", found)

    assert replies(5_000) == replies(15_000)


# Previews of our own transformations


def action_of(client, text, name):
    client.open(text)
    client.diagnostics()
    sites = ask(client, "sites")
    return next(each["action"] for each in sites if each["transform"] == name and "action" in each)


@pytest.mark.parametrize("debug", slow("-g0", "-g"))
def test_a_preview_leaves_out_what_is_only_renumbered(client, debug):
    rest = "".join(f"if (a[{i}] > x) x += a[x];" for i in range(40))
    source = f"int f(int *a, int x, int y) {{ x = *a ? x : y; {rest} return x; }} void g() {{}}"
    text = compile_c(source, "-O0", debug)
    action = action_of(client, text, "fold-phi")
    edit = {"before": text, "after": edited(text, client.resolve(action)["edit"])}
    assert len(changed(edit)) > 1000
    preview = client.request("irls/preview", **action)
    lines = [(line[0], line.split()[3]) for line in changed(preview)]
    assert lines == [("-", "load"), ("-", "load"), ("-", "phi"), ("+", "phi"), ("+", "load")]
    assert "@g(" not in preview["after"]


@pytest.mark.parametrize("name", ["name-values", "renumber", "strip-debug-info", "upgrade"])
def test_the_preview_of_a_clean_up_has_every_line_that_it_changes(client, name):
    text = read(SAMPLES / f"{name}.ll")
    action = action_of(client, text, name)
    edit = {"before": text, "after": edited(text, client.resolve(action)["edit"])}
    preview = client.request("irls/preview", **action)
    expected, shown = ({line for line in changed(each) if line[1:]} for each in (edit, preview))
    assert shown == expected != set()


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(TRANSFORMATIONS.keys() - {"extract-region"}))
def test_the_new_side_of_a_preview_is_in_the_result(client, name):
    text = read(SAMPLES / f"{name}.ll")
    action = action_of(client, text, name)
    result = edited(text, client.resolve(action)["edit"])
    preview = client.request("irls/preview", **action)
    assert changed(preview)
    assert set(preview["after"].splitlines()) <= {"", *result.splitlines()}


def test_a_stale_site_has_no_preview(client):
    action = action_of(client, read(SAMPLES / "fold-phi.ll"), "fold-phi")
    client.change((0, 0), (0, 0), "\n")
    with pytest.raises(ResponseError, match="The file has changed") as refusal:
        client.request("irls/preview", **action)
    assert refusal.value.code == STALE
