"""Files as people save them, input at the limits, and a world that fails."""

import codecs
import json
import os
import pty
import resource
import signal
import subprocess
import termios

import pytest
from sarif_pydantic import Sarif

from irls.cli.inputs import files
from irls.syntax.limits import MAX_NESTING, MAX_SIZE
from irls.syntax.tokens import split_tokens
from tests.helpers.ir import apply, diagnostics, sites
from tests.helpers.marks import slow
from tests.helpers.tools import IRLS, ROOT, SAMPLES, irls, read

FOLD = read(SAMPLES / "fold-phi.ll")
ERRORS = read(SAMPLES / "errors.ll")


def one_line(text):
    return " ".join(part for line in text.split("\n") if (part := line.partition(";")[0].strip()))


FORMS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "tabs": lambda text: text.replace("\n  ", "\n\t"),
    "no last newline": str.rstrip,
    "latin-1": lambda text: '; caf\udce9\n@s = constant [1 x i8] c"\udce9"\n' + text,
    "emoji": lambda text: text.replace("; ", "; \U0001f600 \u2028"),
    "form feeds in comments": lambda text: text.replace("; ", "; \f"),
    "form feeds between pages": lambda text: text.replace("\ndefine", "\n\f\ndefine"),
    "indented": lambda text: "    " + text.replace("\n", "\n    ").replace("    \n", "\n"),
}


def errors(text):
    return [
        (each.code, each.message, each.place.text) for each in diagnostics(text) if each.is_error
    ]


@pytest.mark.parametrize("form", [*FORMS.values(), one_line], ids=[*FORMS, "one line"])
def test_the_same_errors_in_any_form(form):
    assert errors(form(ERRORS)) == errors(ERRORS)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_rewrite_keeps_the_form(form):
    assert apply("fold-phi", form(FOLD)) == form(apply("fold-phi", FOLD))


@pytest.mark.parametrize("name", ["fold-phi", "specialize"])
def test_a_module_on_one_line(name):
    text = read(SAMPLES / f"{name}.ll")
    assert split_tokens(apply(name, one_line(text))) == split_tokens(apply(name, text))


@pytest.mark.parametrize(
    ("mark", "codec"),
    [
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
def test_a_byte_order_mark_is_a_warning_and_stays(mark, codec, tmp_path):
    path = tmp_path / "my r\u00e9sum\u00e9.ll"
    path.write_bytes(mark + FOLD.encode(codec))
    done = irls("--check", path)
    assert done.returncode == 0
    assert done.stdout.startswith(f"{path}:1:1: warning: LLVM's tools reject")
    assert irls("--apply", "fold-phi", "--in-place", path).returncode == 0
    assert path.read_bytes() == mark + apply("fold-phi", FOLD).encode(codec)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"*** IR Dump After SROAPass on pick ***\n{FOLD}", "banner of a pass dump"),
        (f"; *** IR Dump After A ***\n{FOLD}; *** IR Dump After B ***\n{FOLD}", "2 pass dumps"),
        ("#include <stdio.h>\n#define N 3\nint main(void) {\n  return N;\n}\n", "C or C++"),
        ("static int *first(int *a) { return a; }\n", "C or C++"),
        ("func.func @f(%a: i32) -> i32 {\n  %0 = arith.addi %a, %a : i32\n}\n", "MLIR"),
        ('\t.text\n\t.file "a.c"\nmain:\n\tretq\n', "machine assembly"),
    ],
)
def test_what_is_not_ir_gets_one_message(text, cause):
    (found,) = diagnostics(text)
    assert cause in found.message


def nested(depth):
    type_ = "[1 x " * depth + "i8" + "]" * depth
    load = f"%x = load {type_}, ptr null\nbr label %j\nj:\n%v = phi {type_} [ %x, %0 ]"
    return f"define void @f() {{\n{load}\nret void\n}}\n"


@pytest.mark.slow
def test_nesting_up_to_the_limit_works():
    done = irls("--apply", "fold-phi", "-", stdin=nested(MAX_NESTING - 1))
    assert (done.returncode, done.stdout.count("phi")) == (0, 0)
    faulty = nested(MAX_NESTING - 1).replace("ret void", "ret i8 %x")
    assert "%x has type [1 x [1 x" in irls("--check", "-", stdin=faulty).stdout


@pytest.mark.parametrize("command", [["--check"], ["--list"], ["--apply", "fold-phi"]])
@pytest.mark.parametrize(
    "text", [nested(100_000), f"@g = global i8{'*' * 100_000} null"], ids=["[", "*"]
)
def test_nesting_past_the_limit_is_refused(command, text):
    done = irls(*command, "-", stdin=text)
    assert done.returncode == 2
    assert f"more than {MAX_NESTING} levels" in done.stdout + done.stderr


def test_brackets_in_a_string_are_not_nesting():
    assert diagnostics(f'@s = constant [5000 x i8] c"{"(" * 5000}" ; {"*" * 5000}') == []


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    path = tmp_path / "huge.ll"
    with path.open("wb") as file:
        file.truncate(MAX_SIZE + 1)
    done = irls("--check", path)
    assert done.returncode == 2
    assert "larger than 1024 MB" in done.stderr


def test_a_long_string_is_ordinary():
    text = f'@s = constant [10000001 x i8] c"{"a;(%" * 2_500_000}"\n{FOLD}'
    done = irls("--check", "-", stdin=text)
    assert "has type [10000000 x i8]" in done.stdout
    assert len(done.stdout) < 1000


@pytest.mark.slow
def test_a_long_chain_is_ordinary():
    chain = "".join(f"b{i}:\n  br i1 %c, label %b{i + 1}, label %end\n" for i in range(50_000))
    text = f"define i8 @f(i1 %c) {{\n{chain}b50000:\n  %x = add i8 1, 1\n  br label %end\nend:\n"
    assert errors(text + "  ret i8 %x\n}")[0][1] == "%x is not defined on the path b0 -> end"


@pytest.mark.slow
def test_a_wide_switch_is_ordinary():
    cases = range(10_000)
    text = "define i32 @f(i32 %a) {\n  switch i32 %a, label %c0 [\n"
    text += "".join(f"    i32 {i}, label %c{i}\n" for i in cases) + "  ]\n"
    text += "".join(f"c{i}:\n  %x{i} = add i32 %a, {i}\n  br label %j\n" for i in cases)
    text += f"j:\n  %v = phi i32 {', '.join(f'[ %x{i}, %c{i} ]' for i in cases)}\n  ret i32 %v\n}}"
    assert len(sites("fold-phi", text)) == 1
    assert apply("fold-phi", text).count("add") == 1


def test_in_place_keeps_permissions_and_links(tmp_path):
    target, link = tmp_path / "a.ll", tmp_path / "link.ll"
    target.write_text(FOLD)
    target.chmod(0o640)
    link.symlink_to(target.name)
    assert irls("--apply", "fold-phi", "--in-place", link).returncode == 0
    assert link.is_symlink()
    assert (read(target), target.stat().st_mode & 0o777) == (apply("fold-phi", FOLD), 0o640)


def test_a_write_that_fails_halfway_leaves_the_original(tmp_path):
    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    path = tmp_path / "a.ll"
    path.write_text(FOLD)
    irls("--list", path)  # So that the parser's tables are cached.
    done = irls("--apply", "fold-phi", "--in-place", path, preexec_fn=fill_the_disk)
    assert done.returncode == 2
    assert "cannot write" in done.stderr
    assert (read(path), os.listdir(tmp_path)) == (FOLD, ["a.ll"])


def test_an_interrupted_write_leaves_the_original(tmp_path, monkeypatch):
    path = tmp_path / "a.ll"
    path.write_text(FOLD)
    monkeypatch.setattr(os, "fsync", lambda _: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        files.write(str(path), b"new")
    assert (read(path), os.listdir(tmp_path)) == (FOLD, ["a.ll"])


@pytest.mark.parametrize("command", [["--check"], ["--list"], ["--apply", "fold-phi"]])
def test_a_closed_pipe_is_no_traceback(command, tmp_path):
    (tmp_path / "a.ll").write_text(FOLD + ERRORS)
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(
        [*IRLS, *command, tmp_path / "a.ll"], stdout=writing, stderr=subprocess.PIPE
    )
    os.close(writing)
    assert done.returncode == 141
    assert b"Error" not in done.stderr


def with_closed(descriptor, *words):
    command = ["sh", "-c", f'exec "$@" {descriptor}>&-', "sh", *IRLS, *words]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize("command", ["--check", "--run", "--help"])
def test_closed_standard_output_is_a_usage_error(command):
    done = with_closed(1, command, SAMPLES / "errors.ll")
    assert done.returncode == 2
    assert done.stderr.startswith("irls: standard output is closed.")


@pytest.mark.parametrize("words", [["--check", "-"], ["--run", "-"], ["--debug-adapter"], []])
def test_closed_standard_input_is_a_usage_error_if_it_is_read(words):
    done = with_closed(0, *words)
    assert (done.returncode, done.stderr) == (2, "irls: standard input is closed\n")


@pytest.mark.parametrize("descriptor", [0, 2])
def test_a_closed_stream_that_is_not_needed_changes_no_result(descriptor, tmp_path):
    (tmp_path / "a.ll").write_text("define i32 @main() {\n  ret i32 7\n}\n")
    assert with_closed(descriptor, "--run", tmp_path / "a.ll").returncode == 7
    done = with_closed(descriptor, "--check", "--format", "sarif", SAMPLES / "errors.ll")
    assert done.returncode == 1
    assert json.loads(done.stdout)["runs"][0]["results"]


def test_sarif():
    log = Sarif.model_validate_json(
        irls("--check", "--format", "sarif", "samples/errors.ll", cwd=ROOT).stdout
    )
    (run,) = log.runs
    first = run.results[0]
    assert (log.version, len(run.results), first.rule_id) == ("2.1.0", 5, "undefined")
    assert run.tool.driver.rules[first.rule_index].id == "undefined"
    where = first.locations[0].physical_location
    assert where.artifact_location.uri == "samples/errors.ll"
    assert (where.region.start_line, where.region.start_column, where.region.end_column) == (
        5,
        19,
        25,
    )


def test_sarif_has_what_github_requires_and_no_placeholder():
    done = irls("--check", "--format", "sarif", "-", stdin='@g = global ptr @"{0}"\n')
    (run,) = json.loads(done.stdout)["runs"]
    assert run["results"][0]["message"]["text"] == '@"{{0}}" is not declared'
    (rule,) = run["tool"]["driver"]["rules"]
    assert rule["shortDescription"]["text"].endswith("is used and never defined.")
    assert "define i32 @f(i32 %count) {{\n" in rule["help"]["text"]


def test_github_commands_are_escaped(tmp_path):
    (tmp_path / "a,b:c.ll").write_text('@g = global ptr @"%0A::error::x"\n')
    assert irls("--check", "--format", "github", "a,b:c.ll", cwd=tmp_path).stdout == (
        "::error file=a%2Cb%3Ac.ll,line=1,endLine=1,col=17,endColumn=33,title=undefined"
        '::@"%250A::error::x" is not declared\n'
    )


def test_jobs_do_not_change_the_result(tmp_path):
    for number in range(12):
        (tmp_path / f"{number:02}.ll").write_text(ERRORS if number % 3 else FOLD)
    one, four = (irls("--check", "--format", "json", "--jobs", n, tmp_path).stdout for n in (1, 4))
    assert one == four
    assert len(json.loads(one)["diagnostics"]) == 40


@pytest.mark.parametrize("command", [["--check"], *slow(["--list", "--all", "--no-llvm"])])
def test_helpers_do_not_change_the_result_for_many_files(tmp_path, command):
    (tmp_path / "quiet").mkdir()
    (tmp_path / "quiet" / "irls.toml").write_text('ignore = ["undefined"]\n')
    for number in range(300):
        name = f"{'quiet/' * (number % 2)}{number:03}.ll"
        content = b"BC\xc0\xde" if number % 10 == 3 else (FOLD if number % 7 else ERRORS).encode()
        (tmp_path / name).write_bytes(content)
    one, two = (irls(*command, "--jobs", n, tmp_path) for n in (1, 2))
    assert (one.returncode, one.stdout, one.stderr) == (2, two.stdout, two.stderr)
    assert two.stderr.count("bitcode") >= 30
    assert "294.ll:" in two.stdout


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_colour_and_a_progress_bar(no_color, tmp_path):
    sleeper = tmp_path / "llvm-as"
    sleeper.write_text("#!/bin/sh\nsleep 0.6\n")
    sleeper.chmod(0o755)
    for name in "abc":
        (tmp_path / f"{name}.ll").write_bytes(codecs.BOM_UTF8)
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    command = [*IRLS, "--check", "--jobs", "1", "--llvm", sleeper, tmp_path]
    subprocess.run(command, stdout=theirs, stderr=theirs, env={**os.environ, "NO_COLOR": no_color})
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    assert "2/3" in shown
    assert ("\x1b[1;35mwarning" in shown) == (not no_color)
