/** Running and debugging in a real VS Code. The steps share one window. */
import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { inWorkbench } from "./suite";
import { shows } from "./workbench";

const SUM = readFileSync("../../samples/debug.ll", "utf8");
/** It prints its first argument. If there is a second, it goes on until it is stopped. */
const ECHO = `@line = global [1000000 x i8] zeroinitializer
declare i32 @puts(ptr)
define i32 @main(i32 %argc, ptr %argv) {
  %slot = getelementptr ptr, ptr %argv, i64 1
  %word = load ptr, ptr %slot
  call i32 @puts(ptr %word)
  %stays = icmp eq i32 %argc, 3
  br i1 %stays, label %again, label %done
again:
  call void @llvm.memset.p0.i64(ptr @line, i8 1, i64 1000000, i1 false)
  br label %again
done:
  ret i32 0
}
`;

function lineOf(text: string): number {
  return SUM.split("\n").findIndex((line) => line.includes(text)) + 1;
}

describe("running and debugging", () => {
  const code = inWorkbench({
    files: {
      "debug.ll": SUM,
      "echo.ll": ECHO,
      ".vscode/settings.json": "{}",
      "typo.ll": "define i32 @main() {\n  ret i32 %x\n}\n",
    },
    settings: { "editor.fontSize": 11 },
  });
  const panel = () => code.page.locator(".part.panel");
  const inline = () => code.editor.locator(".debug-inline-value");
  const variable = (name: string) =>
    code.page.locator(".debug-variables .monaco-list-row", { hasText: name }).first();
  const press = (key: string) => code.page.keyboard.press(key);
  const hasEnded = () => code.page.locator(".debug-toolbar").waitFor({ state: "hidden" });

  /** The status bar has the name of the configuration once VS Code has read the file. */
  async function launchWith(name: string, ...args: string[]): Promise<void> {
    const echo = {
      type: "irls",
      request: "launch",
      name,
      program: "../echo.ll",
      cwd: ".vscode",
      args,
    };
    writeFileSync(
      join(code.folder, ".vscode/launch.json"),
      JSON.stringify({ configurations: [echo] }),
    );
    await shows(code.page.locator(".statusbar"), name);
  }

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
    await code.click(variable("%numbers"), variable("[3]"));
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
    await code.click(code.lens("Run"), panel().getByText("@main stopped on line 17"));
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
    await code.click(
      code.lens("Debug…"),
      code.page.locator(".quick-input-title", { hasText: "@sum" }),
    );
    await press("Enter");
    await shows(inline(), "%count = 3");
    await press("F5");
    await shows(panel(), "i32 -14");
    await hasEnded();
    assert.equal(readFileSync(join(code.folder, "debug.ll"), "utf8"), SUM);
  });

  it("shows output as it comes, with the arguments of launch.json", async () => {
    await code.run("File: Revert File");
    await code.run("View: Show Explorer");
    await launchWith("Echo", "first word", "stay");
    await code.open("echo.ll");
    await code.click(code.lens("Run"), panel().getByText("first word"));
    await shows(panel(), 'Running @main in echo.ll, as "Echo" of launch.json');
    assert.doesNotMatch(await panel().innerText(), /returned|exited|stopped/);
    await code.toast("Running @main").getByRole("button", { name: "Cancel" }).click();
    await shows(panel(), "@main was cancelled");
  });

  it("debugs @main as launch.json says, and tells of a missed breakpoint", async () => {
    await launchWith("Again", "second word");
    await code.goTo(10, 1);
    await press("F9");
    await code.editor.locator(".codicon-debug-breakpoint").waitFor();
    const missed = code.toast("@main ended without reaching a breakpoint");
    await code.click(code.lens("Debug"), missed);
    await shows(panel(), "second word");
    await hasEnded();
    await missed.getByRole("button", { name: "Stop on Entry" }).click();
    await shows(inline(), "%argc = 2");
    await press("Shift+F5");
    await hasEnded();
  });

  it("says why a file with errors cannot be run or debugged", async () => {
    rmSync(join(code.folder, ".vscode/launch.json"));
    await code.page.locator(".statusbar-item", { hasText: "Again" }).waitFor({ state: "hidden" });
    await code.run("View: Show Explorer");
    await code.open("typo.ll");
    await code.click(
      code.lens("Run"),
      panel().getByText("could not run: Only a file with no errors"),
    );
    assert.doesNotMatch(await panel().innerText(), /first.word|cancelled/);
    await code.editor.click();
    await press("F5");
    await shows(code.page.locator(".monaco-dialog-box"), "Only a file with no errors can be run");
  });
});
