/** What differs on Windows, and what a picker makes of typed text. These need no editor. */
import assert from "node:assert/strict";
import { posix, win32 } from "node:path";
import { it } from "node:test";
import { beginsChoice, respelt } from "../src/choices";
import { candidates } from "../src/installing/python";
import { howToStart, inEnvironment, isSamePath, programIn } from "../src/paths";

it("knows a Windows path in each of its spellings", () => {
  assert.ok(isSamePath("c:\\Work\\a.ll", "C:\\work/sub/../a.ll", win32));
  assert.ok(!isSamePath("c:\\a.ll", "d:\\a.ll", win32));
  assert.ok(!isSamePath("/work/a.ll", "/Work/a.ll", posix));
});

it("names and starts Windows programs", () => {
  assert.equal(inEnvironment("c:\\env", "irls", win32), "c:\\env\\Scripts\\irls.exe");
  assert.equal(programIn("c:\\work", "bin/irls", win32), "c:\\work\\bin\\irls");
  assert.equal(programIn("c:\\work", "irls", win32), "irls");
  assert.deepEqual(howToStart("c:\\a b\\irls.CMD"), {
    command: '"c:\\a b\\irls.CMD"',
    shell: true,
  });
  assert.deepEqual(howToStart("c:\\a b\\irls.exe"), { command: "c:\\a b\\irls.exe", shell: false });
});

it("looks for Python where each system's installers put it", () => {
  const onWindows = candidates("win32", { LOCALAPPDATA: "c:\\local" }).map((each) =>
    each.join(" "),
  );
  assert.ok(onWindows.includes("py -3"));
  assert.ok(onWindows.includes("c:\\local\\Programs\\Python\\Python312\\python.exe"));
  assert.ok(candidates("darwin", {}).flat().includes("/opt/homebrew/bin/python3"));
});

it("takes the names of passes and targets in any case", () => {
  const passes = ["O2", "sroa"].map((name) => ({ name, summary: "Inline" }));
  assert.equal(respelt(" SROA,-o2,default<os>,MyPass", passes), "sroa,O2,default<Os>,MyPass");
  assert.ok(beginsChoice("o2", passes, false));
  assert.ok(!beginsChoice("inline", passes, false));
  assert.ok(beginsChoice("risc-v", [{ name: "riscv64", summary: "RISC-V Linux" }], true));
});
