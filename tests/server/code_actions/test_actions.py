"""Quick fixes, lints and whole-file actions over the protocol."""

import random

import pytest

from irls.transforms.registry import TRANSFORMATIONS
from irls.verify.codes import CODES
from tests.helpers.client import LITERALS, Client, ResponseError, edited, find
from tests.helpers.ir import apply, ir
from tests.helpers.slips import SLIPS
from tests.helpers.tools import SAMPLES, corpus, read

HALF_TYPED = """\
define i32 @half_typed(i32 %a) {
entry:
  %b = add i32 %a,
  br label %
"""
LINTS = [
    *("unknown-intrinsic", "undefined-attributes", "integer-overflow", "unreachable-block"),
    *("call-type", "call-convention", "oversized-access", "uninitialized-load", "alloca-in-loop"),
    *("filecheck-directive", "filecheck-colon", "filecheck-prefix"),
]
WHOLE_FILE = ["renumber", "name-values", "strip-debug-info"]

with_and_without_errors_above = pytest.mark.parametrize(
    "above", ["", HALF_TYPED], ids=["alone", "below an unclosed function"]
)


@pytest.fixture(scope="module")
def client():
    with Client() as client:
        yield client


def last_diagnostics(client, text, above):
    client.open(above + text)
    return [d for d in client.diagnostics() if d["range"]["start"]["line"] >= above.count("\n")]


@with_and_without_errors_above
@pytest.mark.parametrize("name", SLIPS)
def test_a_quick_fix_comes_with_its_edit_and_diagnostic(client, name, above):
    if above and name == "keyword":  # A misspelt `declare` does not end the unclosed function.
        above += "}\n"
    slip = SLIPS[name]
    first = last_diagnostics(client, slip.before, above)[0]
    start = first["range"]["start"]
    actions = client.actions((start["line"], start["character"]), only=["quickfix"])
    (action,) = (each for each in actions if each["title"] == slip.title)
    assert action["kind"] == "quickfix"
    assert action["diagnostics"] == [first]
    assert edited(above + slip.before, action["edit"]) == above + slip.after


@with_and_without_errors_above
@pytest.mark.parametrize("code", LINTS)
def test_a_lint_is_published_as_a_warning(client, code, above):
    (found,) = last_diagnostics(client, CODES[code].example, above)
    assert (found["code"], found["severity"]) == (code, 2)


@with_and_without_errors_above
@pytest.mark.parametrize("name", WHOLE_FILE)
def test_a_whole_file_action_gives_the_text_of_apply(client, name, above):
    text = read(SAMPLES / f"{name}.ll")
    client.open(above + text)
    (action,) = client.actions(find(above + text, "ret i32"), only=[f"source.{name}"])
    assert "edit" not in action
    assert edited(above + text, client.resolve(action)["edit"]) == above + apply(name, text)


def test_a_fix_is_there_before_llvm_has_answered(client):
    text = "define i32 @f(i32 %count) {\n  ret i32 %count\n}\n"
    client.open(text)
    client.diagnostics()
    client.change((1, 15), (1, 16), "")
    (action,) = client.actions((1, 0))
    assert (action["title"], action["isPreferred"]) == ("Change to %count", True)


def test_nothing_is_offered_where_nothing_would_change(client):
    client.open("define i32 @f(i32 %a) {\nentry:\n  ret i32 %a\n}\n")
    assert client.diagnostics() == []
    assert client.actions((2, 3)) == client.actions((2, 3), only=["source"]) == []


def test_a_refused_whole_file_action_is_not_offered(client):
    client.open("define i32 @f() {\n  %2 = add i32 %1, 1\n  ret i32 %2\n}\n")
    assert client.actions((1, 3), only=["source"]) == []


def test_whole_file_actions_stay_out_of_automatic_requests(client):
    client.open(read(SAMPLES / "name-values.ll"))
    assert client.actions((0, 0), triggerKind=2) == []
    assert [each["kind"] for each in client.actions((0, 0), triggerKind=1)] == [
        "source.name-values"
    ]


def test_without_resolve_a_large_file_is_rewritten_only_on_request():
    small = read(SAMPLES / "name-values.ll")
    large = small + "; padding\n" * 10_000
    with Client(LITERALS) as client:
        client.open(small)
        (action,) = client.actions((0, 0))
        assert edited(small, action["edit"]) == apply("name-values", small)
        client.open(large)
        assert client.actions((0, 0)) == []
        (action,) = client.actions((0, 0), only=["source"])
        assert edited(large, action["edit"]) == apply("name-values", large)


@pytest.mark.parametrize("code", ["old-syntax", "typed-pointers"])
def test_upgrade_is_the_fix_for_old_ir(client, code):
    text = CODES[code].example
    (found,) = last_diagnostics(client, text, "")
    (action,) = client.actions((found["range"]["start"]["line"], 0), only=["quickfix"])
    assert "load i32, ptr %p" in edited(text, client.resolve(action)["edit"])


def test_a_renumbering_that_lays_an_error_bare_says_so(client):
    client.open("define void @f(ptr %p) {\n  %0 = load i8, ptr %p, align 3\n  ret void\n}\n")
    (action,) = client.actions((1, 3), only=["source.renumber"])
    with pytest.raises(ResponseError, match=r"an error would remain: alignment .* \(line 2\)"):
        client.resolve(action)


def test_an_ignored_code_has_no_fix():
    with Client(settings={"ignore": ["integer-overflow"]}) as client:
        client.open(CODES["integer-overflow"].example)
        assert client.diagnostics() == client.actions((0, 0)) == []


def test_typing_in_a_split_file_draws_no_error_from_another_part(client):
    text = ir("""
        ; RUN: split-file %s %t
        ;--- a.ll
        @g = global i8 0
        ;--- b.ll
        @g = global i8 1
        """)
    assert last_diagnostics(client, text, "") == []
    client.change((4, 15), (4, 16), "2")
    assert client.diagnostics() == client.diagnostics() == []


@pytest.mark.slow
def test_actions_at_sampled_positions_of_the_corpus(client):
    chance = random.Random(0)
    kinds = set()
    for path in chance.sample(corpus("valid/llvm21", "invalid", "typed", "legacy"), 120):
        text = read(path).encode(errors="replace").decode()
        lines = [each["range"]["start"]["line"] for each in last_diagnostics(client, text, "")]
        for line in [*lines[:3], chance.randrange(text.count("\n") + 1)]:
            kinds.update(each["kind"] for each in client.actions((line, chance.randrange(30))))
    assert {"quickfix", "source.name-values", "source.strip-debug-info"} <= kinds
    assert kinds <= {
        "quickfix",
        "refactor.try-rewrite",
        "refactor.duplicate-test",
        *(each.kind for each in TRANSFORMATIONS.values()),
    }
