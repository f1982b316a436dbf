"""Pass dumps and bitcode, which an editor shows but cannot change."""

import subprocess

import pytest

from irls.ide.dumps import can_open, dump_as_module, dumps_of
from irls.ir.module import Module
from irls.syntax.dumps import is_pass_dump
from tests.helpers.client import (
    FULL_CAPABILITIES,
    URI,
    Client,
    ResponseError,
    find,
    position,
)
from tests.helpers.tools import SAMPLES, compile_c, need, read

FOLDABLE = read(SAMPLES / "fold-phi.ll")
PROGRAM = """\
#include <stdio.h>
struct pair { int a; long b; } last;
__attribute__((noinline)) int weigh(struct pair *p) { return p->a + p->b; }
int sum(int n) {
  int total = 0;
  for (int i = 0; i < n; i++) { last.b = i; total += weigh(&last); }
  printf("done\\n");
  return total;
}
"""
DUMP = """\
*** IR Dump At Start ***
; ModuleID = 'a.ll'
@g = constant i32 7
define i32 @f() #0 {
  ret i32 1
}
attributes #0 = { noinline }
!0 = !{i32 0, i32 1}
*** IR Dump After DCEPass on f omitted because no change ***
*** IR Dump After InstCombinePass on f ***
; Function Attrs: nounwind
define i32 @f() #0 {
  %x = load i32, ptr @g, !range !0
  %y = call i32 @later(i32 %x)
  ret i32 %y
}
warning: something else on standard error
*** IR Dump After LICMPass on loop %l in function f ***

; Loop:
l:
  br label %l
"""


@pytest.fixture(scope="module")
def client():
    commands = {"experimental": {"irlsCommands": ["irls.openDump", "irls.run"]}}
    with Client(FULL_CAPABILITIES | commands) as client:
        yield client


def open_dump(client, needle):
    at = position(find(DUMP, needle))
    return client.request("irls/dumpAsModule", textDocument={"uri": URI}, position=at)["text"]


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ("*** IR Dump After SROAPass on f ***\n", True),
        ("; *** IR Dump Before 3-SROAPass on f ***\r\n", True),
        ("# *** IR Dump After Greedy (greedy) ***:\n", True),
        ("a.c:1: warning: unused\n*** IR Dump At Start ***\n", True),
        ("; *** IR Dump After A on [module] ***\n; ModuleID = 'a'\n", False),
        ("; *** IR Dump After A on f ***\n; RUN: opt < %s\n", False),
        ("; Taken from this:\n; *** IR Dump After A on f ***\n", False),
    ],
)
def test_a_dump_is_told_from_a_module_that_mentions_one(start, expected):
    assert is_pass_dump(Module.of(start + FOLDABLE).source) == expected


def test_a_dump_offers_only_to_open_it(client):
    text = f"; *** IR Dump After A on f ***\n{FOLDABLE}" * 2
    client.open(text)
    (notice,) = client.diagnostics()
    assert (notice["code"], notice["range"]["start"]["line"]) == ("not-ir", 0)
    phi = find(text, "= phi")
    (action,) = client.actions(phi)
    lenses = [each["command"] for each in client.ask("codeLens")]
    assert [each["title"] for each in lenses] == ["Open this dump as a module"] * 2
    assert action["command"] == lenses[0]
    assert client.request("irls/sites", textDocument={"uri": URI}) == []
    assert "fold-phi" not in client.ask("hover", (phi[0], phi[1] + 3))["contents"]["value"]


def test_a_function_gets_what_it_names_but_no_other_dumps_numbers(client):
    client.open(DUMP)
    assert len(client.ask("codeLens")) == 2
    assert "attributes #0 = { noinline }" in open_dump(client, "ret i32 1")
    text = open_dump(client, "%y = call")
    for part in ("@g = constant i32 7", "declare i32 @later(i32)", "@f() nounwind {"):
        assert part in text
    for part in ("!range", "noinline", "warning"):
        assert part not in text
    for needle, message in [("omitted", "printed no IR"), ("br label", "-print-module-scope")]:
        with pytest.raises(ResponseError, match=message):
            open_dump(client, needle)
    client.open(text)
    assert client.diagnostics() == []


@pytest.mark.parametrize("flag", ["-print-changed=quiet", "-print-after=instcombine"])
def test_each_dump_of_a_real_opt_becomes_a_valid_module(flag):
    program = compile_c(PROGRAM, "-O1", "-g", "-Xclang", "-disable-llvm-passes")
    command = [need("opt-22"), "-O2", "-disable-output", flag]
    log = subprocess.run(command, input=program, text=True, capture_output=True, check=True).stderr
    module = Module.of(log)
    dumps = list(filter(can_open, dumps_of(module)))
    assert len(dumps) > 5
    for dump in dumps:
        text = dump_as_module(dump.body.start, module)
        subprocess.run([need("llvm-as-22"), "-disable-output"], input=text, text=True, check=True)


def test_bitcode_is_disassembled_or_the_cause_is_named(client, tmp_path):
    def disassemble():
        return client.request("irls/disassemble", textDocument={"uri": path.as_uri()})["text"]

    path = tmp_path / "a b.bc"
    with pytest.raises(ResponseError, match=r"a b\.bc: there is no such file"):
        disassemble()
    subprocess.run([need("llvm-as-22"), "-o", path], input=FOLDABLE, text=True, check=True)
    client.open(disassemble(), path.as_uri())
    assert client.diagnostics(path.as_uri()) == []
    assert client.request("irls/sites", textDocument={"uri": path.as_uri()})
    for data, message in [
        (path.read_bytes()[:40], r"cannot read this bitcode: .* irls\.llvm"),
        (b"scale = 2\n", "not LLVM bitcode"),
    ]:
        path.write_bytes(data)
        with pytest.raises(ResponseError, match=message):
            disassemble()
