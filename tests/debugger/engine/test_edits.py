"""The user edits the file while the program runs."""

import pytest

from tests.helpers.dap import RefusalError
from tests.helpers.tools import SAMPLES, read

SUM = read(SAMPLES / "debug.ll")
EDITED = "; one\n; two\n" + SUM.replace(
    "  %number = load", "  %new = add i32 1, 2\n  %number = load"
)


@pytest.fixture(params=["saved", "sent"])
def edit(request, dap):
    def change(text):
        dap.text = text
        if request.param == "saved":
            dap.path.write_bytes(text.encode())
        else:
            dap.request("irls/edited", text=text)

    return change


def stopped_line(dap):
    """As the client would show it: from the file, or from the adapter's copy."""
    frame = dap.stack()[0]
    reference = frame["source"].get("sourceReference")
    text = dap.request("source", sourceReference=reference)["content"] if reference else dap.text
    return text.splitlines()[frame["line"] - 1].strip()


def test_after_an_edit_stops_show_in_a_copy_with_one_warning(dap, edit):
    dap.run_to(SUM, "%at =")
    edit(EDITED)
    dap.go("next")
    assert stopped_line(dap).startswith("%number = load")
    assert dap.stack()[0]["source"]["name"] == "program (running).ll"
    dap.go("next")
    assert dap.output("important").count("program.ll has changed") == 1

    edit(SUM)
    assert dap.stack()[0]["source"] == {"name": "program.ll", "path": str(dap.path)}


def test_other_line_ends_are_no_edit(dap, edit):
    dap.run_to(SUM, "%at =")
    edit("\ufeff" + SUM.replace("\n", "\r\n"))
    assert dap.stack()[0]["source"]["path"] == str(dap.path)
    assert not dap.output("important")


def test_breakpoints_and_hovers_follow_their_lines(dap, edit):
    dap.run_to(SUM, "%at =")
    edit(EDITED)
    moved, new = dap.break_at("done:", "%new =")
    assert (moved["line"], moved["source"]["path"]) == (dap.line("ret i32 %total"), str(dap.path))
    assert (new["verified"], new["line"]) == (False, dap.line("%new ="))
    assert "edited after the program started" in new["message"]
    dap.go()
    assert stopped_line(dap) == "ret i32 %total"
    assert dap.hover("%total", "ret i32 %total") == "30"
    with pytest.raises(RefusalError, match="not part of a function of the running program"):
        dap.hover("%new", "%new =")


def test_a_breakpoint_can_be_set_in_the_copy(dap, edit):
    dap.run_to(SUM, "%at =")
    wanted = dap.line("%five =")
    edit(EDITED)
    dap.break_at()
    copy = dap.stack()[0]["source"]
    dap.request("setBreakpoints", source=copy, breakpoints=[{"line": wanted}])
    dap.go()
    assert stopped_line(dap).startswith("%five =")


def test_saving_the_text_that_runs_is_no_edit(dap):
    dap.text = EDITED
    dap.path.write_text(SUM)
    dap.request("launch", program=str(dap.path), text=EDITED, stopOnEntry=True)
    dap.start()
    dap.path.write_text(EDITED)
    assert dap.stack()[0]["source"]["path"] == str(dap.path)


def test_a_file_that_is_gone_is_shown_from_the_copy(dap):
    dap.run_to(SUM, "%at =")
    dap.path.unlink()
    dap.text = ""
    assert stopped_line(dap).startswith("%at =")


def test_lines_of_an_edit_that_cannot_be_seen_are_not_trusted(dap):
    dap.run_to(SUM, "%at =")
    arguments = {"source": {"path": str(dap.path)}, "lines": [dap.line("%five =")]}
    (answer,) = dap.request("setBreakpoints", sourceModified=True, **arguments)["breakpoints"]
    assert not answer["verified"]
    assert "has changed" in dap.output("important")
