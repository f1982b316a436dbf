/** A wrong pair in a real VS Code, from its verdict to its cure. The steps share one window. */
import { readFileSync } from "node:fs";
import { describe, it } from "node:test";
import { inWorkbench } from "./suite";
import { shows } from "./workbench";

describe("proving", () => {
  const code = inWorkbench({
    files: { "prove.ll": readFileSync("../../samples/prove.ll", "utf8") },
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
});
