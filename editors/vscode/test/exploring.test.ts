/** Following a function through LLVM in a real VS Code. The steps share one window, in order. */
import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { inWorkbench } from "./suite";
import { ATTEMPT_MS, eventually, shows } from "./workbench";

const fixture = (name: string) => readFileSync(`../../tests/editors/${name}`, "utf8");
const EXPLORE = fixture("explore.ll");

function lineOf(text: string): number {
  return EXPLORE.split("\n").findIndex((line) => line.includes(text)) + 1;
}

describe("exploring", () => {
  const code = inWorkbench({
    files: {
      "explore.ll": EXPLORE,
      "crash.ll": 'define void @f() "instrument-function-entry"="unheard-of" {\n  ret void\n}\n',
      opt: fixture("lingering-opt"),
      ".vscode/settings.json": "{}",
    },
    settings: { "editor.fontSize": 12 },
  });
  const steps = () => code.page.locator(".part.sidebar");
  const step = (name: string) => steps().getByRole("treeitem").filter({ hasText: name }).first();
  const modified = () => code.page.locator(".monaco-diff-editor .editor.modified");
  const listing = () => code.page.locator('.monaco-editor[data-uri^="irls-assembly"]');

  async function runAt(text: string, command: string, pipeline?: string): Promise<void> {
    await code.page.getByRole("tab", { name: /^explore\.ll(?! after)/ }).click();
    await code.goTo(lineOf(text), 3);
    await code.run(`irls: ${command}`);
    if (pipeline) {
      await code.page.getByPlaceholder("Pick a pass").waitFor();
      await code.pick(pipeline);
    }
  }

  const discard = () => code.run("View: Revert and Close Editor");

  /** Wait until just this line is lit up. */
  function lights(editor: typeof code.editor, expected: RegExp): Promise<void> {
    return eventually(async () => {
      const lit = await editor.evaluate((root) => {
        const top = (node: Element) => Math.round(node.getBoundingClientRect().y);
        const marks = [...root.querySelectorAll(".view-overlays [class*=TextEditorDecoration]")];
        return [...root.querySelectorAll(".view-line")]
          .filter((line) => marks.map(top).includes(top(line)))
          .map((line) => line.textContent?.replace(/\s+/g, " ").trim());
      });
      assert.match(lit.join("\n"), expected);
    });
  }

  it("extracts a function from the light bulb", async () => {
    await code.open("explore.ll");
    await code.serverIsRunning();
    await code.goTo(lineOf("@scale"), 3);
    const tab = code.tab("Untitled-1");
    await code.chooseAction("Extract into a new file", tab);
    await code.has("; Multiplies by eight");
    assert.doesNotMatch(await code.text(), /@scan|@opaque/);
  });

  it("extracts a function by command", async () => {
    await discard();
    await runAt("%old = ", "Extract into a New File");
    await code.tab("Untitled-1").waitFor();
    await code.has("declare i32 @opaque");
    assert.doesNotMatch(await code.text(), /@scale/);
  });

  it("previews passes on a function, or on the whole file", async () => {
    await discard();
    await runAt("%eight = ", "What Would LLVM Do?", "O2");
    await code.tab("@scale after O2").waitFor();
    await code.has("shl i32 %x, 3", modified());
    assert.doesNotMatch(await code.text(modified()), /@scan/);
    await runAt("%eight = ", "What Would LLVM Do to the Whole File?");
    await code.page.getByPlaceholder("Pick a pass").waitFor();
    await code.page.keyboard.type("o2");
    await code.page.keyboard.press("Enter");
    await code.has("@scan", modified());
  });

  it("lists the steps, and opens one's diff", async () => {
    await runAt("%eight = ", "Show the Passes That Change This Function", "O2");
    await shows(steps(), "4 passes of O2 change @scale.");
    await shows(step("sroa"), "+1 −4 · proved");
    await shows(steps(), ". @scale is ");
    await code.click(step("instcombine"), code.tab("@scale after instcombine (step 3)"));
    await code.has("shl i32 %x, 3", modified());
    await modified().locator(".line-insert").first().waitFor({ state: "attached" });
  });

  it("opens a step as a test", async () => {
    await code.press(step("sroa"), "Open as a New Test", code.tab("Untitled-1"));
    await code.has("; RUN: opt -S -passes=sroa < %s");
    await code.has("%slot = alloca");
  });

  it("says which pass changed an instruction", async () => {
    await discard();
    await runAt("%eight = ", "Which Pass Changed This Instruction?", "O2");
    await shows(steps(), `2 passes of O2 change line ${lineOf("%eight = ")}.`);
    await shows(step("instcombine"), "→ shl i32 %x, 3");
    await code.click(step("sroa"), code.tab("@scale after sroa"));
    await code.has("mul i32 %x, 8", modified());
  });

  it("shows remarks on their lines", async () => {
    await runAt("%old = ", "Show Optimization Remarks", "O2");
    const remark = code.page.locator(".markers-panel").getByText("call instruction cannot be");
    await code.click(remark, code.page.locator(".statusbar").getByText(`Ln ${lineOf("%new = ")},`));
    await code.editor.locator(".squiggly-info").first().waitFor({ state: "attached" });
  });

  it("clears remarks on request, and on an edit", async () => {
    const squiggle = code.editor.locator(".squiggly-info").first();
    await code.run("irls: Clear Optimization Remarks");
    await squiggle.waitFor({ state: "detached" });
    await runAt("%old = ", "Show Optimization Remarks", "O2");
    await squiggle.waitFor({ state: "attached" });
    await code.goTo(2, 1);
    await code.page.keyboard.insertText(";");
    await squiggle.waitFor({ state: "detached" });
    await code.run("View: Toggle Panel Visibility");
  });

  it("links assembly and IR both ways", async () => {
    await runAt("%mixed = ", "Show Assembly");
    await lights(listing(), /^xorl %esi, %eax$/);
    await listing().getByText("leal").click();
    await lights(code.editor, /^%eight = mul i32 %kept, 8$/);
    const colour = (text: string) =>
      listing()
        .getByText(text)
        .first()
        .evaluate((node) => getComputedStyle(node).color);
    await eventually(async () => assert.notEqual(await colour("leal"), await colour("%eax")));
  });

  it("keeps the last assembly while the file has an error", async () => {
    await code.goTo(lineOf("%eight = "), 28);
    await code.page.keyboard.insertText("0");
    await code.has("(%rdi,%rdi,4)", listing());
    await code.page.keyboard.insertText(",");
    await code.has("; Stale: LLVM compiles only a file with no errors.", listing());
    await code.has("(%rdi,%rdi,4)", listing());
  });

  it("follows the cursor's function, for the chosen target and CPU", async () => {
    await code.page.keyboard.press("Backspace");
    await code.goTo(lineOf("%new = "), 3);
    await lights(listing(), /callq opaque/);
    await code.run("irls: Pick the Assembly's Target");
    await code.page.getByPlaceholder("Pick a target").waitFor();
    await code.page.keyboard.type("AArch64", { delay: 30 });
    await code.page.keyboard.press("Enter");
    await lights(listing(), /bl opaque/);
    await code.click(listing().getByText("CPU…"), code.page.getByPlaceholder("Pick a CPU"));
    await code.pick("cortex-a53");
    await code.has("; @scan · aarch64-unknown-linux-gnu · cortex-a53", listing());
    await listing().getByText("opaque").click();
    await lights(code.editor, /^%new = call/);
  });

  it("takes no number for a colour", async () => {
    await code.goTo(lineOf("%eight = "), 27);
    await code.page.keyboard.press("Shift+End");
    await code.page.keyboard.insertText("777 ; #777");
    await code.has("#777", listing());
    await sleep(2000); // VS Code looks for colours a second after an edit.
    assert.equal(await code.page.locator(".colorpicker-color-decoration").count(), 0);
  });

  it("offers the input of a crash", async () => {
    await listing().click();
    await code.run("View: Close Editor");
    await code.run("View: Show Explorer");
    await code.open("crash.ll");
    await code.run("irls: What Would LLVM Do?");
    await code.page.getByText("The pipeline of -O2").click();
    await code
      .toast("in ee-instrument on @f")
      .getByRole("button", { name: "Open Its Input" })
      .click();
    await code.has("; RUN: opt -S -passes=ee-instrument");
  });

  it("offers the opt on the PATH, once", async () => {
    await discard();
    await runAt("%eight = ", "What Would LLVM Do?", "mem2reg");
    await code.toast("Its nearest pass is sroa").getByRole("button", { name: "Use opt" }).click();
    await code.tab("@scale after mem2reg").waitFor();
    await runAt("%eight = ", "Show the Passes That Change This Function", "mem2reg");
    await shows(steps(), "1 pass of mem2reg changes @scale.");
  });

  for (const button of ["Close the Steps", "Stop the Passes"]) {
    it(`shows steps as they come, and kills their process on ${button}`, async () => {
      const noted = join(code.folder, "opt.pid");
      rmSync(noted, { force: true });
      writeFileSync(join(code.folder, ".vscode/settings.json"), '{ "irls.opt": "./opt" }');
      await step("mem2reg").waitFor({ state: "hidden" }); // New settings close it too.
      await runAt("%eight = ", "Show the Passes That Change This Function", "O2");
      await step("globalopt").hover();
      await shows(steps(), "Running O2…");
      await eventually(() => assert.match(readFileSync(noted, "utf8"), /\d\n/));
      const probe = () => process.kill(Number(readFileSync(noted, "utf8")), 0);
      probe();
      await steps().getByRole("button", { name: button }).click();
      await eventually(() => assert.throws(probe, /ESRCH/), ATTEMPT_MS);
    });
  }
});
