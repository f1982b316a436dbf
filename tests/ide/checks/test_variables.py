import pytest

from irls.ide.checks.variables import variable_at
from irls.ide.hover.sections import hover
from irls.ide.navigation.rename import RenameError, rename
from irls.ir.module import Module
from irls.syntax.text import apply_edits
from tests.helpers.ir import CURSOR, query

RUN = "; RUN: opt %s | FileCheck %s"
TWO = f"{RUN} --check-prefixes=CHECK,A\n{RUN} --check-prefixes=CHECK,B\n"


def renamed(marked, name="NEW"):
    text = marked.replace(CURSOR, "")
    return apply_edits(text, rename(Module.of(text), marked.index(CURSOR), name))


@pytest.mark.parametrize(
    "text",
    [
        f"{RUN}\n; CHECK: [[X:a]] [[§:[a-z]+]] X\n; CHECK: [[[¶]]]\n; CHECK: [[X:b]] [[X]]",
        f"{RUN}\n; CHECK: [[#%x,§:]]\n; CHECK: [[#X:add(¶, 1) + § + @LINE]]\n; CHECK: [[#X]]",
        f"{TWO}; A: [[§:a]]\n; B: [[§:b]]\n; CHECK: [[¶]]",
        f"{TWO}; A: [[§:a]]\n; B: [[X:b]]\n; A: [[¶]]\n; B: [[X]]",
        f"{RUN} -D§=1\n; CHECK: [[¶]]\n; CHECK{{LITERAL}}: [[X]]",
        f"{RUN}\n; CHECK: [[X:a]]\n; CHECK-NOT: [[¶]]\n; CHECK: [[§:b]]",
        f"{RUN} --enable-var-scope\r\n; CHECK: [[X:a]]\r\n; CHECK-LABEL: f\r\n; CHECK: [[¶]]\r\n",
        "; CHECK: [[¶:a]]\n; CHECK: [[§]]",
    ],
)
def test_a_variable_is_renamed_in_its_scope(text):
    """`¶` is the mention at the cursor, and `§` each other one."""
    marked = text.replace("¶", f"{CURSOR}X").replace("§", "X")
    assert renamed(marked) == text.replace("¶", "NEW").replace("§", "NEW")


@pytest.mark.parametrize(
    ("name", "reason"), [("Y", "another variable"), ("N", "another variable"), ("1 x", "letters")]
)
def test_a_name_that_would_change_the_checks_is_refused(name, reason):
    text = f"; CHECK: [[{CURSOR}X:a]] [[Y:b]]\n; CHECK: [[X]] [[Y]]\n; CHECK: [[#N:]]"
    with pytest.raises(RenameError, match=reason):
        renamed(text, name)


def test_a_use_has_a_definition_for_each_run():
    text = f"{TWO}; A: [[X:a]]\n; B: [[X:b]]\n; CHECK: [[{CURSOR}X]]"
    asked = query(text)
    variable = variable_at(asked.module, asked.focus.start)
    assert [each.whole.text for each in variable.definitions] == ["[[X:a]]", "[[X:b]]"]
    assert hover(asked).markdown.split("\n\n") == [
        "FileCheck variable `X`, with 1 use.",
        "Defined on line 3: `A: [[X:a]]`",
        "Defined on line 4: `B: [[X:b]]`",
    ]
