/** The packaged extension in a real VS Code. The steps of a suite share one window, in order. */
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { inWorkbench } from "./suite";
import { ATTEMPT_MS, eventually } from "./workbench";

const CHECKSUM = readFileSync("test/checksum.ll", "utf8");
const HOSTILE = '"</script><b>x"';
const FOLDED = "%weight = load i32";
const LINKS = Array.from(
  { length: 250 },
  (_, n) => `b${n}:\n  br i1 %c, label %b${n + 1}, label %b${n % 50 ? n + 2 : 251}\n`,
);

function lineOf(text: string): number {
  return CHECKSUM.split("\n").findIndex((line) => line.includes(text)) + 1;
}

describe("editing", () => {
  const code = inWorkbench({
    files: {
      "checksum.ll": CHECKSUM,
      "typo.ll": "define i32 @f(i32 %count) {\n  ret i32 %count\n}\n",
      "chain.ll": `define void @chain(i1 %c) {\n${LINKS.join("")}b250:\n  ret void\nb251:\n  ret void\n}\n`,
      "hostile.ll": `define void @${HOSTILE}() {\n  br label %${HOSTILE}\n${HOSTILE}:\n  ret void\n}\n`,
    },
  });
  const block = (name: string) =>
    code.graph.locator(".block").filter({ has: code.graph.getByText(name, { exact: true }) });
  const diffSide = (side: string) => code.page.locator(`.monaco-diff-editor .editor.${side}`);
  const isOriginal = () => eventually(async () => assert.equal(await code.text(), CHECKSUM));

  it("marks a typo, and mends it with a quick fix", async () => {
    await code.open("typo.ll");
    await code.serverIsRunning();
    await code.goTo(2, 14);
    await code.page.keyboard.press("Delete");
    await code.has("%cont");
    await code.editor.locator(".squiggly-error").waitFor({ state: "attached" });
    await code.chooseAction("%count");
    await code.has("ret i32 %count");
    await code.editor.locator(".squiggly-error").waitFor({ state: "detached" });
  });

  it("shows a candidate on hover", async () => {
    await code.open("checksum.ll");
    await code.goTo(lineOf("%weight = phi"), 14);
    await code.run("Show or Focus Hover");
    await code.page.locator(".monaco-hover", { hasText: "fold-phi applies" }).waitFor();
    await code.page.keyboard.press("Escape");
  });

  it("folds a phi from the light bulb, and one undo restores the text", async () => {
    await code.chooseAction("Fold");
    await code.has(FOLDED);
    await code.page.keyboard.press("Control+z");
    await isOriginal();
  });

  it("shows the sites of a code lens", async () => {
    await code.goTo(1, 1);
    const lens = code.editor.locator(".codelens-decoration a", { hasText: "1 foldable phi" });
    await code.click(lens, code.cursorAt(lineOf("%weight = phi"), 3));
  });

  it("lists a site, previews its diff and applies it", async () => {
    await code.run("irls: List Candidate Sites");
    const site = code.page.getByRole("treeitem", { name: /Fold/ });
    await code.press(site, "Preview the Change", diffSide("modified"));
    await code.has(FOLDED, diffSide("modified"));
    await code.toast("fold-phi: proved").waitFor();
    await code.page.locator(".editor-actions").getByLabel("Apply the Change").click();
    await code.has(FOLDED);
    await site.waitFor({ state: "detached" });
    await code.page.keyboard.press("Control+z");
    await isOriginal();
  });

  it("names a site's place first, and applies it once on a double click", async () => {
    const site = code.page.getByRole("treeitem", { name: /Fold/ });
    const place = site.locator(".label-name", {
      hasText: `@checksum, line ${lineOf("%weight = phi")}`,
    });
    await place.waitFor();
    await eventually(async () => {
      await site.hover({ timeout: ATTEMPT_MS });
      await site
        .getByRole("button", { name: "Apply the Change" })
        .dblclick({ timeout: ATTEMPT_MS });
      await site.waitFor({ state: "detached", timeout: ATTEMPT_MS });
    });
    await code.has(FOLDED);
    assert.equal(await code.toast("has changed").count(), 0);
    await code.goTo(1, 1);
    await code.page.keyboard.press("Control+z");
    await isOriginal();
    await place.waitFor();
  });

  it("previews a pass, and leaves the file alone", async () => {
    await code.run("irls: What Would LLVM Do?");
    await code.page.getByText("The pipeline of -O2").waitFor();
    await code.pick("simplifycfg,instcombine");
    await code.tab("after simplifycfg,instcombine").waitFor();
    await code.has("; preds = ", diffSide("modified"));
    await diffSide("modified").locator(".line-insert").first().waitFor({ state: "attached" });
    await code.run("View: Close Editor");
    await isOriginal();
  });

  it("draws the graph with its loop and site, and follows the cursor", async () => {
    await code.goTo(lineOf("%h = load"), 3);
    await code.run("irls: Show Control-Flow Graph");
    await block("%upper").and(code.graph.locator(".current")).waitFor();
    assert.equal(await code.graph.locator(".block").count(), 6);
    assert.equal(await code.graph.locator(".loop").count(), 1);
    assert.equal(await code.graph.locator(".edge.back").count(), 1);
    assert.match((await block("%add").textContent()) ?? "", /\^ fold-phi/);
    await code.goTo(lineOf("ret i32"), 3);
    await block("%done").and(code.graph.locator(".current")).waitFor();
  });

  it("moves the cursor on a click in the graph, and follows an edit", async () => {
    await code.graph.getByRole("button", { name: "Fit" }).click();
    await block("%lower").click({ delay: 200 });
    await code.cursorAt(lineOf("lower:"), 1).waitFor();
    await block("%lower").and(code.graph.locator(".current")).waitFor();
    await code.goTo(lineOf("ret i32"), 11);
    await code.page.keyboard.press("Shift+End");
    await code.page.keyboard.insertText("4711");
    await block("ret i32 4711").waitFor();
  });

  it("pans and zooms", async () => {
    const box = async () =>
      (await block("%next").locator("text").last().boundingBox()) ?? assert.fail("no block");
    const start = await box();
    await code.page.mouse.move(start.x + 20, start.y);
    await code.page.mouse.down();
    await code.page.mouse.move(start.x + 60, start.y + 30, { steps: 4 });
    await code.page.mouse.up();
    await eventually(async () => assert.equal(Math.round((await box()).x - start.x), 40));
    await code.page.mouse.wheel(0, -300);
    await eventually(async () => assert.ok((await box()).width > 1.2 * start.width));
  });

  it("follows the theme", async () => {
    const text = block("%next").locator("text").first();
    const red = () => text.evaluate((node) => Number(getComputedStyle(node).fill.match(/\d+/)));
    assert.ok((await red()) < 80, "dark text in the light theme");
    await code.editor.click();
    await code.run("Preferences: Toggle between Light/Dark Themes");
    await eventually(async () => assert.ok((await red()) > 170, "light text in the dark theme"));
  });

  it("shows a name that looks like markup as text, under a content security policy", async () => {
    await code.page.getByRole("treeitem", { name: "hostile.ll" }).click();
    await block(`%${HOSTILE}`).waitFor();
    await code.graph.getByText(`@${HOSTILE}`, { exact: true }).waitFor();
    assert.equal(await code.graph.locator("b, svg script").count(), 0);
    const inlineScriptRan = await code.graph.locator("body").evaluate((body) => {
      const script = document.createElement("script");
      script.textContent = "document.body.dataset.ran = 'yes'";
      body.append(script);
      return "ran" in body.dataset;
    });
    assert.equal(inlineScriptRan, false);
  });

  it("shows just the neighbours of a block in a large graph", async () => {
    await code.page.getByRole("treeitem", { name: "chain.ll" }).click();
    await block("%b249").waitFor({ state: "attached" });
    await code.goTo(2 + 2 * 100, 1);
    await code.graph.getByRole("button", { name: "Neighbours" }).click();
    await block("%b249").waitFor({ state: "detached" });
    await code.page.screenshot({ path: "out/steps/a-neighbourhood.png" });
    await block("%b251").click({ delay: 200 });
    await block("%b251").and(code.graph.locator(".current")).waitFor();
    await block("%b0").waitFor();
    const areOnScreen = await code.graph
      .locator(".block")
      .evaluateAll((all) =>
        all
          .map((each) => each.getBoundingClientRect())
          .map(
            ({ left, right, top, bottom }) =>
              Math.min(left, top, innerWidth - right, innerHeight - bottom) >= 0,
          ),
      );
    assert.deepEqual(areOnScreen, Array(7).fill(true));
  });
});

describe("programs named in settings", () => {
  const spy = (then: string) => `#!/bin/sh\necho >> "$0.ran"\n${then}\n`;
  const code = inWorkbench({
    isTrusted: false,
    settings: { "irls.path": "no-such-irls" },
    files: {
      "typo.ll": "define i32 @f() {\n  ret i32 %x\n}\n",
      server: spy('exec irls "$@"'),
      opt: spy("cat"),
      ".vscode/settings.json": '{ "irls": { "path": "./server" }, "irls.opt": "./opt" }',
    },
  });
  const runs = (program: string) => {
    const log = join(code.folder, `${program}.ran`);
    return existsSync(log) ? readFileSync(log, "utf8").length : 0;
  };

  it("says how to install a server that it cannot find", async () => {
    await code.open("typo.ll");
    await code.toast("Cannot find the program 'no-such-irls'. Install it with").waitFor();
  });

  it("takes no program from an untrusted workspace", async () => {
    code.install("no-such-irls", '#!/bin/sh\nexec irls "$@"\n');
    await code.page.getByRole("button", { name: "Try Again" }).click();
    await code.editor.locator(".squiggly-error").waitFor({ state: "attached" });
    await code.run("irls: What Would LLVM Do?");
    await code.page.getByText("The pipeline of -O2").click();
    await code.toast("LLVM runs passes only on a file with no errors. Line 2").waitFor();
    assert.deepEqual([runs("server"), runs("opt")], [0, 0]);
  });

  it("takes them once the workspace is trusted", async () => {
    await code.run("Workspaces: Manage Workspace Trust");
    await code.page.locator(".workspace-trust-buttons").getByText("Trust", { exact: true }).click();
    await code.page.locator('.statusbar-item[aria-label*="samples/server"]').waitFor();
    await code.run("irls: What Would LLVM Do?");
    await code.page.getByText("The pipeline of -O2").click();
    await code.toast("O2 changes nothing").waitFor();
    assert.ok(runs("opt") > 0);
  });

  it("restarts the server", async () => {
    const earlier = runs("server");
    await code.run("irls: Restart the Server");
    await eventually(() => assert.equal(runs("server"), earlier + 1));
    await code.serverIsRunning();
  });
});
