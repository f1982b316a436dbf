/** What the debugger shows is true of the running program. The steps share one window. */
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { inWorkbench } from "./suite";
import { shows } from "./workbench";

const PROGRAM = `declare ptr @malloc(i64)
define i32 @idle(i32 %0) {
  %2 = mul i32 %0, 3
  ret i32 %2
}
define i32 @inner(i32 %0) {
  %2 = add i32 %0, 100
  %3 = call ptr @malloc(i64 4)
  store i32 %2, ptr %3
  ret i32 %2
}
define i32 @main() {
  %1 = add i32 20, 20
  %2 = add i32 %1, 7
  %3 = call i32 @inner(i32 %2)
  ret i32 %3
}
`;

describe("what the debugger shows", () => {
  const code = inWorkbench({ files: { "calls.ll": PROGRAM, "other.ll": PROGRAM } });
  const press = (key: string) => code.page.keyboard.press(key);
  const hover = () => code.page.locator(".debug-hover-widget").filter({ visible: true });

  async function hoverOn(line: number): Promise<void> {
    await code.goTo(line, 4);
    await code.run("Debug: Show Hover");
  }

  it("announces a bad condition, and hovers in the function under the pointer", async () => {
    await code.open("calls.ll");
    await code.serverIsRunning();
    await code.goTo(10, 1);
    await press("F9");
    await code.goTo(13, 1);
    await code.run("Debug: Add Conditional Breakpoint");
    await code.page.locator(".breakpoint-widget .monaco-editor.focused").waitFor();
    await code.page.keyboard.insertText("%9 == 1");
    await press("Enter");
    await press("F5");
    await code.toast("The breakpoint on line 13 is off").waitFor();
    await shows(code.editor.locator(".debug-inline-value"), "(guessed i32) 147");
    await hoverOn(7);
    await shows(hover(), "147");
    await hoverOn(3);
    await code.page.waitForTimeout(1000);
    assert.equal(await hover().count(), 0);
    await code.run("View: Show Explorer");
    await code.open("other.ll");
    await hoverOn(7);
    await code.page.waitForTimeout(1000);
    assert.equal(await hover().count(), 0);
    await code.open("calls.ll");
    await hoverOn(14);
    await shows(hover(), "47");
    assert.doesNotMatch(await hover().innerText(), /147/);
  });

  it("warns of an unsaved edit, and goes on in a copy of the running text", async () => {
    await code.goTo(1, 1);
    await code.page.keyboard.insertText("; one\n; two\n");
    await code.toast("calls.ll has changed").waitFor();
    await press("F10");
    await code.tab("calls (running).ll").waitFor();
    await code.cursorAt(16, 3).waitFor();
    await hoverOn(15);
    await shows(hover(), "147");
    assert.ok((await code.text()).startsWith("declare ptr @malloc"));
  });
});
