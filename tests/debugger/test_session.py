"""Launching, output, faults, and programs and clients that misbehave."""

import pytest

from tests.helpers.dap import RefusalError, values
from tests.helpers.tools import SAMPLES, compile_c, irls, need, read, run

SUM = read(SAMPLES / "debug.ll")
ENDLESS = "define i32 @main() {\n  br label %again\nagain:\n  br label %again\n}\n"


def test_arguments_input_output_and_status(dap):
    source = r"""
        #include <stdio.h>
        int main(int count, char **words) {
            printf("%s %c ", words[2], getchar());
            fputs("between", stderr);
            for (const char *p = "é\xff"; *p; p++) putchar(*p);
            return count;
        }
    """
    dap.launch(compile_c(source), args=["a", "b c"], input="x")
    assert dap.start() == {"event": "exited", "exitCode": 3}
    dap.event("terminated")
    assert (dap.output("stdout"), dap.output("stderr")) == ("b c x é\ufffd", "between")
    dap.request("disconnect")
    assert dap.process.wait(60) == 0


def test_undefined_behaviour_stops_with_its_frames_and_the_report_of_run(dap):
    dap.launch(SUM)
    stop = dap.start()
    assert (stop["reason"], dap.here) == ("exception", "%number = load i32, ptr %at")
    assert (values(dap.scope())["%i"], values(dap.scope(depth=1))["%four"]) == ("4", "30")
    info = dap.request("exceptionInfo", threadId=1)
    assert info["exceptionId"] == "out-of-bounds"
    assert "line 4: @squares is defined here" in info["details"]["stackTrace"]
    assert dap.output("stderr") == irls("--run", dap.path).stderr
    assert dap.go("next") == {"event": "exited", "exitCode": 125}
    with pytest.raises(RefusalError, match="has ended"):
        dap.stack()


def test_without_debugging_nothing_stops(dap):
    dap.launch(SUM, noDebug=True, stopOnEntry=True)
    dap.break_at("%four =")
    assert dap.start() == {"event": "exited", "exitCode": 125}
    assert "[out-of-bounds]" in dap.output("stderr")


def test_poison_in_a_result_tells_its_origin(dap):
    dap.launch("define i8 @f(i8 %x) {\n  %y = add nsw i8 %x, 1\n  ret i8 %y\n}\n", call="f(127)")
    dap.start()
    assert dap.output("stdout") == "i8 poison\n"
    assert "127 and 1 overflows" in dap.output("console")


def test_what_cannot_be_launched_says_why(dap, tmp_path):
    for text, arguments, message in [
        (SUM.replace("i32 %five", "i32 %fiev"), {}, r"no errors can be run. .*program.ll:31: "),
        ("", {}, "defines no @main"),
        (SUM, {"call": "sum(1)"}, "@sum takes"),
        (SUM, {"call": "(1)"}, "starts with the name of a function"),
        (SUM, {"args": "a b"}, "`args` must be a list"),
        (SUM, {"stopOnEntry": "yes"}, "must be true or false"),
    ]:
        with pytest.raises(RefusalError, match=message):
            dap.launch(text, **arguments)
    assert "ret i32 %fiev\n" in dap.output("stderr")
    for program, message in [
        (str(tmp_path / "gone.ll"), "gone.ll: no such file"),
        (str(tmp_path), "not a file"),
        ("-", "no such file"),
        (None, "must name"),
    ]:
        with pytest.raises(RefusalError, match=message):
            dap.request("launch", program=program)


def test_crlf_and_a_byte_order_mark(dap):
    dap.run_to("\ufeff" + SUM.replace("\n", "\r\n"), "done:")
    assert (dap.here, dap.value("%total")) == ("ret i32 %total", "30")


def test_unsaved_text_takes_the_place_of_the_file(dap):
    dap.text = SUM
    dap.request("launch", program=str(dap.path), text=SUM)
    dap.break_at("%five =")
    dap.start()
    assert dap.stack()[0]["source"]["path"] == str(dap.path)


def test_bitcode_is_shown_as_text(dap, tmp_path):
    run(need("llvm-as-22"), SAMPLES / "debug.ll", "-o", tmp_path / "debug.bc")
    dap.request("launch", program="debug.bc", cwd=str(tmp_path), stopOnEntry=True)
    dap.start()
    source = dap.stack()[0]["source"]
    dap.text = dap.request("source", sourceReference=source["sourceReference"])["content"]
    dap.request("setBreakpoints", source=source, breakpoints=[{"line": dap.line("%five =")}])
    dap.go()
    assert dap.here.startswith("%five =")


def test_an_endless_loop_can_be_paused_and_left(dap):
    dap.launch(ENDLESS)
    dap.request("configurationDone")
    with pytest.raises(RefusalError, match="is not stopped"):
        dap.stack()
    assert dap.go("pause")["reason"] == "pause"
    dap.request("continue", threadId=1)
    dap.break_at("again:")
    assert dap.event("stopped")["reason"] == "breakpoint"
    dap.break_at()
    dap.request("continue", threadId=1)
    dap.request("disconnect")
    assert dap.process.wait(60) == 0


def test_endless_output_does_not_drown_a_pause(dap):
    dap.launch(compile_c('#include <stdio.h>\nint main() { for (;;) printf("%9999d", 1); }'))
    dap.request("configurationDone")
    dap.event("output")
    assert dap.go("pause")["reason"] == "pause"
    assert len(dap.output("stdout")) % 9999 == 0


def test_the_adapter_ends_with_its_client(dap):
    dap.launch(ENDLESS, noDebug=True)
    dap.request("configurationDone")
    with pytest.raises(RefusalError, match="cannot be paused"):
        dap.request("pause", threadId=1)
    dap.process.stdin.close()
    assert dap.process.wait(60) == 0


def test_a_limit_on_steps(dap):
    dap.launch(ENDLESS, maxSteps=500)
    assert "after 500 steps. `maxSteps` in the launch" in dap.start()["text"]
    assert dap.go()["exitCode"] == 124


@pytest.mark.slow
def test_endless_recursion_leaves_a_stack_that_comes_in_pages(dap):
    text = "define void @f(i32 %n) {\n  %m = add i32 %n, 1\n  call void @f(i32 %m)\n  ret void\n}\n"
    dap.launch(text, call="f(0)")
    dap.break_at("call void", condition="%n < 0")
    assert "calls nest too deeply" in dap.start()["text"]
    whole = dap.request("stackTrace", threadId=1)
    assert len(whole["stackFrames"]) == 1000
    assert whole["totalFrames"] > 190_000
    (oldest,) = dap.stack(startFrame=whole["totalFrames"] - 1, levels=20)
    assert dap.request("evaluate", expression="%n", frameId=oldest["id"])["result"] == "0"
    assert dap.go()["exitCode"] == 124


def test_a_huge_allocation(dap):
    dap.launch("define i32 @main() {\n  %all = alloca [9999999999 x i8]\n  ret i32 0\n}\n")
    assert "would pass the limit" in dap.start()["text"]
    assert dap.scope() == {}


def test_wrong_requests_are_answered_and_the_session_goes_on(dap):
    dap.send(b"{not json")
    dap.send(b"[1]")
    dap.run_to(SUM, "%five =")
    for command, arguments, message in [
        ("stepBack", {}, "does not support"),
        ("launch", {"program": "x"}, "launched already"),
        ("scopes", {"frameId": 9}, "no frame 9"),
        ("variables", {"variablesReference": 99}, "earlier stop"),
        ("evaluate", {"expression": 1}, "must be a string"),
        ("setBreakpoints", {}, "`source` must be an object"),
        ("exceptionInfo", {}, "not stopped at a fault"),
    ]:
        with pytest.raises(RefusalError, match=message):
            dap.request(command, **arguments)
    dap.request("terminate")
    dap.event("terminated")


def test_disconnect_does_not_wait_for_the_launch(dap):
    dap.path.write_text(SUM)
    dap.post("launch", program=str(dap.path))
    dap.request("disconnect")
    assert dap.process.wait(60) == 0


def test_input_that_is_not_the_protocol():
    done = irls("--debug-adapter", stdin="hello\n\n")
    assert (done.returncode, done.stdout) == (2, "")
    assert "Content-Length" in done.stderr
