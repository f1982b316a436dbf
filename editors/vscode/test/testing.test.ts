/** The life of a lit test in a real VS Code. The steps share one window, in order. */
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { inWorkbench } from "./suite";
import { ATTEMPT_MS, eventually, realTools, shows } from "./workbench";

const TOOLS = realTools();
const RUN = "; RUN: opt -S -passes=instcombine < %s | FileCheck %s\n";
const times = (name: string, check = "") =>
  `\ndefine i32 @${name}(i32 %x) {\n${check}  %product = mul i32 %x, 8\n  ret i32 %product\n}\n`;

describe("lit tests", () => {
  const code = inWorkbench({
    isTrusted: false,
    settings: { "editor.fontSize": 12 },
    files: {
      "irls.toml": 'ignore = ["integer-overflow"]\ntools = "bin"\n',
      "bin/opt": `#!/bin/sh\necho >> "$0.ran"\nexec ${TOOLS}/opt "$@"\n`,
      "bin/FileCheck": `#!/bin/sh\nexec ${TOOLS}/FileCheck "$@"\n`,
      "bin/linger": '#!/bin/sh\necho $$ > "$0.pid"\nexec sleep 100\n',
      "wide.ll": `${RUN}; CHECK: @a = global i8 44\n@a = global i8 300\n; CHECK-NXET: @b\n`,
      "hand.ll": RUN + times("f", "; CHECK: shl\n"),
      "two.ll": RUN + times("right", "; CHECK: shl\n") + times("wrong", "; CHECK: udiv\n"),
      "phi.ll": `${RUN}; CHECK: define\n${readFileSync("../../samples/fold-phi.ll", "utf8")}`,
      "slow/linger.ll": "; RUN: linger\n",
      "plain/library.ll": times("f"),
      "suite/Inputs/input.ll": "; RUN: false\n",
      "suite/good.ll": RUN + times("f", "; CHECK: shl\n"),
      "suite/deep/bad.ll": `; RUN: opt -S \\\n; RUN:   < %s\n${RUN}; RUN: true\n${times("f", "; CHECK: shl i32 %x, 4\n")}`,
      "suite/missing.ll": "; RUN: no-such-tool %s\n",
      "suite/elsewhere.ll": "; REQUIRES: no-such-feature\n; RUN: false\n",
    },
  });
  const path = (name: string) => join(code.folder, name);
  const squiggle = () => code.editor.locator(".squiggly-error").first();
  const output = () => code.page.locator('.monaco-editor[data-uri^="irls-preview"]');
  const row = (label: string | RegExp) =>
    code.page.locator(".test-explorer").getByRole("treeitem", { name: label });
  const quiet = () => code.run("Notifications: Clear All Notifications");

  async function clickLens(title: string, answer: string): Promise<void> {
    await quiet();
    await code.click(
      code.editor.locator(".codelens-decoration a").getByText(title),
      code.toast(answer),
    );
  }

  /** VS Code drops an action's command if it asks for the actions again while their menu is open. */
  function fix(title: string, outcome: typeof code.editor): Promise<void> {
    return eventually(async () => {
      await code.page.keyboard.press("Control+.");
      const action = code.page.locator(".action-widget .monaco-list-row", { hasText: title });
      await action.waitFor({ timeout: ATTEMPT_MS });
      await code.page.mouse.move(5, 5, { steps: 3 });
      await action.click();
      await outcome.waitFor({ timeout: ATTEMPT_MS });
    });
  }

  async function expand(label: string | RegExp): Promise<void> {
    await eventually(async () => {
      if ((await row(label).getAttribute("aria-expanded")) === "false") {
        await row(label).locator(".monaco-tl-twistie").click();
      }
      await row(label)
        .and(code.page.locator("[aria-expanded=true]"))
        .waitFor({ timeout: ATTEMPT_MS });
    });
  }

  /** Returns a probe that throws once the process has ended. */
  async function lingering(start: () => Promise<void>): Promise<() => void> {
    rmSync(path("bin/linger.pid"), { force: true });
    await start();
    const noted = () => readFileSync(path("bin/linger.pid"), "utf8");
    await eventually(() => assert.match(noted(), /\d\n/));
    return () => process.kill(Number(noted()), 0);
  }

  it("follows irls.toml in an untrusted workspace, but runs nothing", async () => {
    await code.open("wide.ll");
    await code.toast("names programs (tools), which are passed over").waitFor();
    const warns = (count: number) =>
      eventually(async () =>
        assert.equal(await code.editor.locator(".squiggly-warning").count(), count),
      );
    await warns(1); // Of the misspelt check, and not of the overflow.
    await clickLens("Run the test", "only once you trust the workspace");
    assert.ok(!existsSync(path("bin/opt.ran")));

    writeFileSync(path("irls.toml"), 'tools = "bin"\n');
    await warns(2);
  });

  it("runs the tools of irls.toml once the workspace is trusted", async () => {
    await code.run("Workspaces: Manage Workspace Trust");
    await code.page.locator(".workspace-trust-buttons").getByText("Trust", { exact: true }).click();
    await code.page.getByText("You trust this folder").waitFor();
    await code.page
      .locator(".monaco-modal-editor-block")
      .getByRole("button", { name: /^Close/ })
      .first()
      .click();
    assert.ok(!existsSync(path("bin/opt.ran")));
    await clickLens("Run the test", "wide.ll passed.");
    assert.ok(existsSync(path("bin/opt.ran")));
  });

  it("writes the checks of a new test, and runs it", async () => {
    writeFileSync(path("new.ll"), "");
    await code.open("new.ll");
    await code.editor.click();
    await code.page.keyboard.insertText(RUN + times("eight").replaceAll("  ", ""));
    await clickLens("Run the test", "new.ll has no checks yet.");
    await code.page.getByRole("button", { name: "Write the Checks" }).click();
    await code.has("shl i32 [[X]], 3");
    await clickLens("Run the test", "new.ll passed.");
    assert.match(readFileSync(path("new.ll"), "utf8"), /CHECK-LABEL/);
  });

  it("shows a broken test's failure on its check", async () => {
    const lines = (await code.text()).split("\n");
    const line = lines.findIndex((each) => each.includes("mul"));
    await code.goTo(line + 1, (lines[line] ?? "").length + 1);
    await code.page.keyboard.press("Backspace");
    await code.page.keyboard.insertText("16");
    await clickLens("Run the test", "new.ll failed on line 7");
    await squiggle().waitFor({ state: "attached" });
  });

  it("opens the real output at the nearest line", async () => {
    await code.goTo(7, 5);
    await fix("Show the real output", output());
    await shows(output(), "shl i32 %x, 4");
    const line = (await code.text(output())).split("\n").findIndex((each) => each.includes("shl"));
    await shows(code.page.locator(".statusbar"), `Ln ${line + 1},`);
  });

  it("mends it with a quick fix", async () => {
    await code.run("View: Close Editor");
    await code.goTo(7, 5);
    await fix("Update the checks of @eight", code.toast("The checks are updated."));
    await code.has("shl i32 [[X]], 4");
    await squiggle().waitFor({ state: "detached" });
    await quiet();
    await code.run("irls: Run This Test");
    await code.toast("new.ll passed.").waitFor();
  });

  it("updates only the function that failed, from the failure's button", async () => {
    await code.open("two.ll");
    await clickLens("Run the test", "two.ll failed on line");
    await code.page.getByRole("button", { name: "Update the Checks of @wrong" }).click();
    await code.page.getByRole("button", { name: "Replace Them" }).click();
    await code.has("shl i32 [[X]], 3");
    await code.has("; CHECK: shl\n");
  });

  it("asks before it replaces hand-written checks", async () => {
    await code.open("hand.ll");
    const dialog = code.page.locator(".monaco-dialog-box");
    await code.goTo(5, 3);
    await code.run("irls: Update the Checks of This Function");
    await dialog.getByRole("button", { name: "Cancel" }).click();
    await code.goTo(8, 1);
    await code.page.keyboard.insertText(times("g"));
    await code.run("irls: Update the Checks of the File");
    await code.toast("except for the hand-written ones of @f").waitFor();
    await code.has("@g(\n");
    await code.has("; CHECK: shl\n");
    await code.toast("hand-written").getByRole("button", { name: "Replace Them" }).click();
    await code.has("@f(\n");
    assert.doesNotMatch(await code.text(), /CHECK: shl/);
  });

  it("offers an update after a site is applied from the list", async () => {
    await code.open("phi.ll");
    await code.run("irls: List Candidate Sites");
    const site = code.page.getByRole("treeitem", { name: /^Fold/ }).first();
    const warning = code.toast("may be out of date");
    await code.press(site, "Apply the Change", warning);
    await warning.getByRole("button", { name: "Update the Checks" }).click();
    await code.page.getByRole("button", { name: "Replace Them" }).click();
    await code.has("CHECK-LABEL");
  });

  it("says when a rename may outdate the checks", async () => {
    await code.open("new.ll");
    await code.goTo(4, 14);
    const box = code.page.locator(".rename-box input");
    await code.page.keyboard.press("F2");
    await eventually(async () => assert.match(await box.inputValue(), /eight/));
    await box.fill("abs");
    await code.page.keyboard.press("Enter");
    await code.toast("may be out of date").getByRole("button", { name: "Run the Test" }).click();
    await code.toast("new.ll passed.").waitFor();
    assert.match(readFileSync(path("new.ll"), "utf8"), /CHECK-LABEL: .*@abs\(/);
  });

  it("makes a test of a step, without saving it", async () => {
    await code.run("File: New Untitled Text File");
    await code.tab("Untitled-1").waitFor();
    await code.run("Change Language Mode");
    await code.page.getByPlaceholder("Select Language Mode").waitFor();
    await code.pick("LLVM IR");
    await code.editor.click();
    await code.page.keyboard.insertText(times("f"));
    await code.goTo(3, 3);
    await code.run("irls: Show the Passes That Change This Function");
    await code.page.getByText("The pipeline of -O2").click();
    await code.page.getByText("of O2 change @f.").waitFor();
    const step = code.page.getByRole("treeitem").filter({ hasText: "instcombine" }).first();
    await code.press(step, "Open as a New Test", code.tab("Untitled-2"));
    await clickLens("Update the checks", "The checks are updated.");
    await code.has("shl i32 [[X]], 3");
    await clickLens("Run the test", "Untitled-2 passed.");
  });

  it("lists the tests by folder, with their RUN lines", async () => {
    await quiet();
    await code.run("Testing: Focus on Test Explorer View");
    await row(/suite/).getByText("suite").click(); // This must not lead to the Explorer.
    for (const label of [/suite/, /deep/, /^bad\.ll/]) {
      await expand(label);
    }
    await shows(row(/^opt -S < %s/), "RUN 1");
    await row(/^true/).waitFor();
    await row(/^new\.ll \(Passed\)/).waitFor();
    assert.equal(await row(/plain|Inputs|library/).count(), 0);
  });

  it("runs a folder, and shows each state", async () => {
    await code.press(row(/suite/), "Run Test", row(/^good\.ll \(Passed\)/));
    await row(/^bad\.ll \(Failed\)/).waitFor();
    await row(/^missing\.ll \(Errored\)/).waitFor();
    await row(/^elsewhere\.ll \(Skipped\)/).waitFor();
    await row(/^opt -S -passes.* \(Failed\)/).waitFor();
    await row(/^true \(Skipped\)/).waitFor();
  });

  it("shows a failure at its line, and its output", async () => {
    const results = code.page.locator(".part.panel");
    const button = results.getByText("Show the Test's Real Output");
    await code.click(results.getByRole("treeitem").filter({ hasText: "Nearest output" }), button);
    await code.click(button, output());
    await shows(output(), "shl i32 %x, 3");
  });

  it("runs one RUN line", async () => {
    await code.press(row(/^true/), "Run Test", row(/^true \(Passed\)/));
  });

  it("follows tests that come and go", async () => {
    mkdirSync(path("later"));
    writeFileSync(path("later/one.ll"), "; RUN: true\n");
    rmSync(path("suite/deep"), { recursive: true });
    await row(/later/).waitFor();
    await row(/deep/).waitFor({ state: "detached" });
  });

  it("runs all, and kills what is cancelled", async () => {
    const probe = await lingering(() => code.run("Test: Run All Tests"));
    await row(/later/).locator(".codicon-testing-passed-icon").waitFor();
    probe();
    await code.run("Test: Cancel Test Run");
    await eventually(() => assert.throws(probe, /ESRCH/), ATTEMPT_MS);
    await row(/slow/).locator(".codicon-testing-skipped-icon").waitFor();
  });

  it("cancels a run from its notification", async () => {
    await code.run("View: Join All Editor Groups");
    await eventually(async () => {
      await code.page.keyboard.press("F1");
      await code.pick("linger.ll", "linger.ll", ATTEMPT_MS);
    });
    await code.has("RUN: linger");
    const probe = await lingering(() => code.run("irls: Run This Test"));
    await code.toast("Running linger.ll").getByRole("button", { name: "Cancel" }).click();
    await eventually(() => assert.throws(probe, /ESRCH/), ATTEMPT_MS);
  });

  it("says what to do when lit is killed", async () => {
    await lingering(() => code.run("irls: Run This Test"));
    const parentOf = (pid: string) =>
      readFileSync(`/proc/${pid}/status`, "utf8").match(/PPid:\s*(\d+)/)?.[1] ?? "";
    // The command's parent is a worker of lit.
    const lit = parentOf(parentOf(readFileSync(path("bin/linger.pid"), "utf8").trim()));
    assert.match(readFileSync(`/proc/${lit}/cmdline`, "utf8"), /linger\.ll/);
    process.kill(Number(lit), "SIGKILL");
    await code.toast("then run the test again").waitFor();
  });
});
