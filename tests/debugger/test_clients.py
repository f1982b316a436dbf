"""What clients other than VS Code send and expect, above all nvim-dap."""

import json
import signal

import pytest

from tests.helpers.dap import RefusalError, Session
from tests.helpers.tools import SAMPLES, need, read, run

SUM = read(SAMPLES / "debug.ll")
ENDLESS = "define i32 @main() {\n  br label %again\nagain:\n  br label %again\n}\n"


def set_breakpoint(dap, path, part):
    """As nvim-dap does it: with the name of a buffer, and never a `sourceReference`."""
    line = dap.line(part)
    source = {"path": path, "name": path.rpartition("/")[2]}
    arguments = {"sourceModified": False, "breakpoints": [{"line": line}], "lines": [line]}
    return dap.request("setBreakpoints", source=source, **arguments)["breakpoints"][0]


@pytest.mark.parametrize("closes_input", [True, False])
@pytest.mark.parametrize("state", ["ended", "stopped", "running"])
def test_sigint_ends_the_session_with_status_0(dap, state, closes_input):
    dap.launch(ENDLESS if state == "running" else SUM, noDebug=state == "ended")
    if state == "running":
        dap.request("configurationDone")
    else:
        dap.start()
    if closes_input:
        dap.process.stdin.close()
    dap.process.send_signal(signal.SIGINT)
    assert dap.process.wait(60) == 0


def test_an_error_needs_no_substitution(dap):
    """nvim-dap substitutes an error's variables with `gsub`, where `%7` is an invalid capture."""
    with pytest.raises(RefusalError, match="%7") as refusal:
        dap.launch("define i32 @main() {\n  ret i32 %7\n}\n")
    error = refusal.value.body["error"]
    assert (error["format"], error["showUser"]) == (str(refusal.value), True)
    assert "variables" not in error


def test_an_empty_lua_table_is_no_arguments(dap):
    request = {"seq": 99, "type": "request", "command": "threads", "arguments": []}
    dap.send(json.dumps(request).encode())
    assert dap.response(99)["threads"]


def test_a_rejected_breakpoint_keeps_its_line(dap):
    dap.launch(SUM)
    answer = set_breakpoint(dap, str(dap.path), "@squares =")
    assert (answer["verified"], answer["line"]) == (False, dap.line("@squares ="))


def test_breakpoints_in_bitcode_go_by_the_name_of_a_buffer(dap, tmp_path):
    bitcode = str(tmp_path / "debug.bc")
    run(need("llvm-as-22"), SAMPLES / "debug.ll", "-o", bitcode)
    dap.request("launch", program=bitcode, stopOnEntry=True)
    dap.start()
    copy = dap.stack()[0]["source"]
    reference = copy["sourceReference"]
    dap.text = dap.request("source", sourceReference=reference)["content"]
    for path, part in (f"dap-src://1/{reference}/{copy['path']}", "%total ="), (bitcode, "%next ="):
        assert set_breakpoint(dap, path, part)["verified"]
        dap.go()
        assert dap.here.startswith(part)
    earlier = f"dap-src://1/{reference}/00000000/debug.bc.ll"
    assert not set_breakpoint(dap, earlier, "%five =")["verified"]


@pytest.mark.parametrize("is_program_a_uri", [True, False])
def test_a_client_may_name_files_by_uri(tmp_path, is_program_a_uri):
    folder = tmp_path / "a b#%é"
    folder.mkdir()
    with Session(folder, pathFormat="uri") as dap:
        dap.text, uri = SUM, dap.path.as_uri()
        dap.path.write_text(SUM)
        program = uri if is_program_a_uri else dap.path.name
        dap.request("launch", program=program, cwd=folder.as_uri())
        assert set_breakpoint(dap, uri, "%five =")["source"]["path"] == uri
        dap.start()
        assert dap.stack()[0]["source"] == {"name": "program.ll", "path": uri}


@pytest.mark.parametrize(
    ("path_format", "program", "breakpoint_in", "frame_in"),
    [
        ("path", r"C:\my work\a.ll", r"c:\my work\a.ll", r"C:\my work\a.ll"),
        ("path", "c:/my work/a.ll", r"C:\My Work\A.ll", r"c:\my work\a.ll"),
        ("path", "file:///c%3A/my%20work/a.ll", r"C:\my work\a.ll", r"c:\my work\a.ll"),
        ("uri", "file:///c%3A/w/a.ll", "file:///C:/w/a.ll", "file:///c%3A/w/a.ll"),
        ("uri", r"C:\my work\a.ll", "file:///c%3a/my%20work/a.ll", "file:///C:/my%20work/a.ll"),
        ("uri", r"\\host\share\a.ll", "file://HOST/share/a.ll", "file://host/share/a.ll"),
        ("uri", "untitled:Untitled-1", "untitled:Untitled-1", "untitled:Untitled-1"),
    ],
)
def test_each_spelling_names_the_same_file(tmp_path, path_format, program, breakpoint_in, frame_in):
    with Session(tmp_path, pathFormat=path_format) as dap:
        dap.text = SUM
        dap.request("launch", program=program, text=SUM)
        assert not set_breakpoint(dap, r"D:\my work\a.ll", "%at =")["verified"]
        set_breakpoint(dap, program, "%at =")
        assert set_breakpoint(dap, breakpoint_in, "%five =")["verified"]
        dap.start()
        assert dap.here.startswith("%five =")  # The second request has replaced the first.
        assert dap.stack()[0]["source"]["path"] == frame_in
