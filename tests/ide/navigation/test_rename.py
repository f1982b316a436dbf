import random
import re

import pytest

from irls.ide.navigation.rename import RenameError, rename
from irls.ide.reading.cursor import Token, statements_of
from irls.ide.reading.occurrences import occurrences, referent_at, referent_of
from irls.ir.module import Module
from irls.syntax.names import is_numbered
from irls.syntax.text import apply_edits
from irls.syntax.tokens import split_tokens
from tests.helpers.ir import CURSOR, diagnostics, ir
from tests.helpers.tools import corpus, read


def renamed(marked, name):
    text = marked.replace(CURSOR, "")
    return apply_edits(text, rename(Module.of(text), marked.index(CURSOR), name))


def errors(text):
    return [each.message for each in diagnostics(text) if each.is_error]


def function(*lines, header="i32 %x"):
    return "\n".join([f"define i32 @f({header}) {{", *lines, "}", ""])


@pytest.mark.parametrize(
    ("wanted", "spelt"),
    [
        *[("y", "%y"), ("%y", "%y"), ('"y"', "%y"), ("a b", '%"a b"'), ('%"a b"', '%"a b"')],
        *[("42", '%"42"'), ("1st", '%"1st"'), ('a"b', '%"a\\22b"'), ("é", '%"\\C3\\A9"')],
    ],
)
def test_quotes_when_it_must(wanted, spelt):
    result = renamed(function("  ret i32 %<|>x"), wanted)
    assert result == function(f"  ret i32 {spelt}", header=f"i32 {spelt}")
    assert not errors(result)


def test_finds_every_spelling_and_nothing_else():
    text = ir("""
        %x = type { i8 }
        @s = constant [2 x i8] c"%x"
        define i32 @f(i32 %<|>x, i32 %x.y) { ; %x
          %p = alloca %x
          %a = add i32 %"x", %"\\78"
          ret i32 %x.y
        }
        define i32 @g(i32 %x) { ret i32 %x }
    """)
    expected = text.replace("%<|>x", "%n").replace('%"x", %"\\78"', "%n, %n")
    assert renamed(text, "n") == expected


def test_a_label_is_renamed_in_the_blockaddress_of_its_function_only():
    text = ir("""
        @t = global [2 x ptr] [ptr blockaddress(@f, %b), ptr blockaddress(@g, %b)]
        define void @f() { br label %b <|>b: ret void }
        define void @g() { br label %b b: ret void }
    """)
    expected = text.replace("@f, %b", "@f, %n").replace("%b <|>b:", "%n n:")
    assert renamed(text, "n") == expected


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_implicit_numbers_keep_their_meaning(newline):
    lines = "  br label %2", "2:", "  %3 = phi i32 [ %0, %1 ]", "  ret i32 %3"
    text = function(*lines, header="i32 %0").replace("\n", newline)
    parameter = renamed(text.replace("[ %0", "[ %<|>0"), "n")
    assert parameter == text.replace("%0", "%n").replace("  br", f"1:{newline}  br")
    entry = renamed(text.replace("%1", "%<|>1"), "entry")
    assert entry == text.replace("%1", "%entry").replace("  br", f"entry:{newline}  br")
    assert errors(parameter) == errors(entry) == []


def test_an_unwritten_name_is_written():
    text = function("  add i32 %0, 1", "  ret i32 %<|>2", header="i32")
    assert renamed(text, "n") == function("  %n = add i32 %0, 1", "  ret i32 %n", header="i32")
    text = function("  ret i32 %<|>0", header="i32")
    assert renamed(text, "n") == function("  ret i32 %n", header="i32 %n")


MODULE = ir("""
    $f = comdat any
    $taken = comdat any
    @g = global i32 0, !note !0
    declare void @llvm.trap() #1
    define void @f() #0 comdat { ret void }
    attributes #0 = { cold }
    !list = !{!0, !1}
    !0 = !{}
    !1 = !{}
""")


@pytest.mark.parametrize(
    ("name", "wanted", "reason"),
    [
        ("@g", "f", "@f is already defined, on line 5"),
        ("@g", '"f"', "@f is already defined"),
        ("@f", "taken", r"\$taken is already defined"),
        ("@g", "llvm.used", "reserved"),
        ("@llvm.trap", "trap", "has a meaning to LLVM"),
        ("@g", " ", "cannot be empty"),
        ("@g", '"a\\00"', "NUL"),
        ("!0", "01", "!1 is already defined"),
        ("!0", "name", "must be a number"),
        ("!list", "7", "no digit first"),
        ("#0", "1", "#1 is already used, on line 4"),
        ("!note", "other", "no name here"),
    ],
)
def test_refusals(name, wanted, reason):
    with pytest.raises(RenameError, match=reason):
        rename(Module.of(MODULE), MODULE.index(name), wanted)


def sampled_names(module, chance):
    """One token for each kind of name that the module has."""
    by_kind = {}
    for entity in chance.sample(module.entities, min(len(module.entities), 30)):
        for base, statement in statements_of(entity):
            for index in range(len(statement.tokens)):
                token = Token(entity, base, statement, index)
                if found := referent_of(token, module):
                    kind = found.name[0], is_numbered(found.name), type(found.value).__name__
                    by_kind.setdefault(kind, []).append(token)
    return [chance.choice(tokens) for tokens in by_kind.values()]


def check_renames(text, chance):
    """Returns how many names it renamed."""
    module, count = Module.of(text), 0
    for token in sampled_names(module, chance):
        offset = module.source.span_of(token.place).start
        _, old = referent_at(module, offset)
        wanted = "987654" if old.name[0] in "!#^" else "fresh name"
        wanted = "fresh.name" if old.name[0] == "!" and not is_numbered(old.name) else wanted
        if re.match(r'[@!]"?llvm\.|comdat', token.text) or module.entity('@""'):
            continue
        result = apply_edits(text, rename(module, offset, wanted))
        assert not errors(result), old.name
        assert_differs_only_in(text, result, old, wanted)
        assert result.count(wanted) >= len(
            [t for t in occurrences(old, module) if t.text != "comdat"]
        )
        count += 1
    return count


def assert_differs_only_in(before, after, old, wanted):
    """Putting the old name back gives the old tokens, and at most an implicit name written out."""
    bare = old.name[1:]
    restored = re.sub(f'"{wanted}"|{wanted}', lambda _: bare, after)
    ours, theirs = (
        [re.sub(r'"|(?<=^[%@!#])0+(?=\d)', "", token) for token in split_tokens(text)]
        for text in (restored, before)
    )
    remaining = iter(ours)
    assert all(token in remaining for token in theirs if "\\" not in token), old.name
    assert is_numbered(old.name) or old.name[0] == "$" or len(ours) == len(theirs)


@pytest.mark.slow
def test_a_rename_in_the_corpus_leaves_a_valid_module():
    chance = random.Random(6)
    texts = map(read, chance.sample(corpus("valid"), 120))
    assert sum(check_renames(text, chance) for text in texts if len(text) < 100_000) > 300


def test_a_summary_entry_follows_its_global():
    text = '@<|>g = global i8 0\n^0 = gv: (name: "g")\n'
    assert renamed(text, "h") == '@h = global i8 0\n^0 = gv: (name: "h")\n'
