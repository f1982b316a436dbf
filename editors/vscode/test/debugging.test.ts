/** Running and debugging in a real VS Code, with no launch.json. The steps share one window. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { inWorkbench } from "./suite";
import { shows } from "./workbench";

const SUM = readFileSync("../../samples/debug.ll", "utf8");

function lineOf(text: string): number {
  return SUM.split("\n").findIndex((line) => line.includes(text)) + 1;
}

describe("running and debugging", () => {
  const code = inWorkbench({
    files: { "debug.ll": SUM, "typo.ll": "define i32 @main() {\n  ret i32 %x\n}\n" },
    settings: { "editor.fontSize": 11 },
  });
  const panel = () => code.page.locator(".part.panel");
  const inline = () => code.editor.locator(".debug-inline-value");
  const lens = (title: string) =>
    code.editor.locator(".codelens-decoration a").getByText(title, { exact: true });
  const variable = (name: string) =>
    code.page.locator(".debug-variables .monaco-list-row", { hasText: name }).first();
  const press = (key: string) => code.page.keyboard.press(key);
  const hasEnded = () => code.page.locator(".debug-toolbar").waitFor({ state: "hidden" });

  it("stops at a breakpoint after F5, and shows values inline", async () => {
    await code.open("debug.ll");
    await code.serverIsRunning();
    await code.goTo(lineOf("%total = add"), 1);
    await press("F9");
    await code.editor.locator(".codicon-debug-breakpoint").waitFor();
    await press("F5");
    await shows(inline(), "%number = 1");
    await shows(inline(), "%numbers = @squares → [1, 4, 9, 16]");
    await press("F5");
    await shows(inline(), "%number = 4");
    await press("F10");
    await shows(inline(), "%total = 5");
  });

  it("expands memory, and evaluates a hover", async () => {
    await variable("%numbers").click();
    await shows(variable("[3]"), "16");
    await code.goTo(lineOf("%more = icmp"), 34);
    await code.run("Debug: Show Hover");
    await shows(code.page.locator(".debug-hover-widget"), "4");
  });

  it("stops at undefined behaviour, with the report in the console", async () => {
    await code.run("Remove All Breakpoints");
    await press("F5");
    await shows(code.editor.locator(".exception-widget"), "reads 4 bytes at offset 16 of @squares");
    await shows(inline(), "%i = 4");
    assert.doesNotMatch((await inline().allInnerTexts()).join(), /%number\s=/);
    await shows(panel(), "@sum was called from @main");
  });

  it("ends with the exit status", async () => {
    await press("F5");
    await shows(panel(), "exited with status 125");
    await hasEnded();
  });

  it("runs @main from its lens, and marks the fault", async () => {
    await code.goTo(lineOf("ret i32 %five"), 1);
    await code.click(lens("Run"), panel().getByText("@main stopped on line 17"));
    await code.editor.locator(".squiggly-error").waitFor({ state: "attached" });
  });

  it("runs unsaved text, with arguments that the user types", async () => {
    await code.goTo(lineOf("%total = add"), 12);
    await press("Control+d");
    await code.page.keyboard.insertText("sub");
    await code.editor.locator(".squiggly-error").waitFor({ state: "detached" });
    await code.run("irls: Run the Function at the Cursor");
    await code.page.getByText("@sum(ptr %numbers, i32 %count)", { exact: true }).waitFor();
    await code.page.keyboard.insertText("@squares, 3");
    await press("Enter");
    await shows(panel(), "@sum(@squares, 3) returned i32 -14");
  });

  it("debugs unsaved text from a lens", async () => {
    await code.goTo(lineOf("define i32 @sum") - 2, 1);
    await code.click(lens("Debug…"), code.page.locator(".quick-input-title", { hasText: "@sum" }));
    await press("Enter");
    await shows(inline(), "%count = 3");
    await press("F5");
    await shows(panel(), "i32 -14");
    await hasEnded();
    assert.equal(readFileSync(join(code.folder, "debug.ll"), "utf8"), SUM);
  });

  it("says why a file with errors cannot be debugged", async () => {
    await code.run("File: Revert File");
    await code.run("View: Show Explorer");
    await code.open("typo.ll");
    await press("F5");
    await shows(code.page.locator(".monaco-dialog-box"), "Only a file with no errors can be run");
  });
});
