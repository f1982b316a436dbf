/** A wrong pair in a real VS Code, from its verdict to its cure. The steps share one window. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, it } from "node:test";
import { inWorkbench } from "./suite";
import { eventually, shows } from "./workbench";

describe("proving", () => {
  const code = inWorkbench({
    files: {
      "prove.ll": readFileSync("../../samples/prove.ll", "utf8"),
      "one.ll": "define i8 @one() {\n  ret i8 1\n}\n",
    },
    settings: { "editor.fontSize": 12, "irls.timeout": 60.5 },
  });
  const lenses = () => code.editor.locator(".codelens-decoration");
  const squiggle = () => code.editor.locator(".squiggly-error");

  it("shows each verdict, and the counterexample", async () => {
    await code.open("prove.ll");
    await shows(lenses(), "proved: it may replace @src_double");
    await shows(lenses(), "wrong: @tgt_negate returns poison");
    await shows(code.editor.locator(".view-line"), "→ poison");
    await squiggle().waitFor({ state: "attached" });
  });

  it("debugs the counterexample", async () => {
    const toolbar = code.page.locator(".debug-toolbar");
    await code.goTo(12, 1); // A breakpoint elsewhere must not keep it from stopping.
    await code.page.keyboard.press("F9");
    await code.editor.locator(".codicon-debug-breakpoint").waitFor();
    await code.click(lenses().getByText("Debug this counterexample"), toolbar);
    await shows(code.editor.locator(".debug-inline-value"), "%y = -128");
    await code.page.keyboard.press("F5");
    await shows(code.page.locator(".part.panel"), "poison");
    await toolbar.waitFor({ state: "hidden" });
  });

  it("cures it with a quick fix", async () => {
    await code.goTo(22, 12);
    await code.page.keyboard.press("Control+.");
    await shows(code.page.locator(".action-widget"), "Drop `nsw` from %r (proved)");
    await code.page.keyboard.press("Enter");
    await shows(lenses(), "proved: it may replace @src_negate");
    await squiggle().waitFor({ state: "detached" });
  });

  it("hides a verdict while the typing goes on", async () => {
    await code.goTo(22, 1);
    await code.page.keyboard.press("End");
    await code.page.keyboard.type(" ;");
    await shows(lenses(), "proved: it may replace @src_negate");
    // Each round types again, so there is never the pause after which VS Code asks for lenses.
    await eventually(async () => {
      await code.page.keyboard.type(".");
      assert.doesNotMatch((await lenses().allInnerTexts()).join(), /proved|proving/);
      assert.match((await lenses().allTextContents()).join(), /proved/);
    });
    await code.page.screenshot({ path: "out/steps/a-hidden-verdict.png" });
    await shows(lenses(), "proved: it may replace @src_negate");
  });

  it("goes to the target of a new rewrite", async () => {
    await code.run("View: Show Explorer");
    await code.open("one.ll");
    await code.goTo(1, 12);
    await code.chooseAction("Try a rewrite", code.cursorAt(10, 3));
    await shows(lenses(), "proved: it may replace @src_one");
  });
});
