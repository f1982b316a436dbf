/** From installing the extension, with no `irls` on the PATH, to typing IR and opening LLVM's files. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFileSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { describe, it } from "node:test";
import { inWorkbench } from "./suite";
import { eventually, realTools, shows } from "./workbench";

const PYTHON = process.env.IRLS_PYTHON ?? resolve("../../.venv/bin/python");
const PACKAGES = execFileSync(PYTHON, ["-c", "import site; print(site.getsitepackages()[0])"]);
const CHECKSUM = readFileSync("test/checksum.ll", "utf8");
const DUMP = `; *** IR Dump After SROAPass on checksum ***\n${CHECKSUM}`.repeat(2);
const TYPED = `define i32 @count(i32 %n) {
entry:
  switch i32 %n, label %loop.end [
    i32 0, label %loop.end
  ]
loop.end:
  %result = add i32 %n, 1
  %r = add i32 %result, 1
  br label %end
end:
  ret i32 %r
}`;
const WITH_SOURCE = `define void @f() !dbg !0 {
  ret void
}
!0 = distinct !DISubprogram(name: "f", file: !1, line: 1)
!1 = !DIFile(filename: "lost.c", directory: "/gone")
`;

describe("a newcomer", () => {
  const code = inWorkbench({
    files: { "new.ll": "", "dump.txt": DUMP, "broken.bc": "BC\0", "source.ll": WITH_SOURCE },
    // The real pip installs the wheel. Its dependencies are ours, so that nothing is downloaded.
    env: {
      PATH: (process.env.PATH ?? "")
        .split(delimiter)
        .filter((folder) => !existsSync(join(folder, "irls")))
        .join(delimiter),
      PIP_NO_DEPS: "1",
      PIP_NO_INDEX: "1",
      PYTHONPATH: PACKAGES.toString().trim(),
    },
  });
  const press = (key: string) => code.page.keyboard.press(key);
  const suggestions = () => code.page.locator(".suggest-widget.visible .monaco-list-row");
  const install = (offer: string) =>
    code.toast(offer).getByRole("button", { name: "Install", exact: true }).click();
  const isExactly = (text: string) => eventually(async () => assert.equal(await code.text(), text));

  /** A key does harm only once the list is open, so this waits for that. */
  async function typeUntilSuggested(text: string, suggested: string): Promise<void> {
    await code.page.keyboard.type(text, { delay: 20 });
    await eventually(async () => {
      // VS Code drops an answer that comes too late, and asks again on the next character.
      await press("Backspace");
      await code.page.keyboard.type(text.slice(-1));
      await suggestions().filter({ hasText: suggested }).first().waitFor({ timeout: 3000 });
    });
  }

  function assemble(text: string): void {
    const output = join(code.folder, "module.bc");
    execFileSync(join(realTools(), "llvm-as"), ["-o", output], { input: text });
  }

  it("installs the server, with a Python that is new enough", async () => {
    code.install("python3", `#!/bin/sh\necho '["/old/python", [3, 9], true]'\n`);
    code.install("python", `#!/bin/sh\nexec "${PYTHON}" "$@"\n`);
    await code.open("new.ll");
    await install("The irls extension needs its server.");
    await code.toast("Installing irls").waitFor();
    await code.page.locator('.statusbar-item[aria-label*="globalStorage"]').waitFor();
  });

  it("takes the indentation from a label", async () => {
    await code.editor.click();
    // VS Code applies the rules for indentation only once it has loaded and tokenized enough.
    await eventually(async () => {
      await press("Control+a");
      await press("Delete");
      await code.page.keyboard.type("define void @f() {\nentry:", { delay: 20 });
      assert.match(await code.text(), /^entry:/m);
    });
    await press("Control+a");
    await press("Delete");
  });

  it("gives exactly what is typed", async () => {
    const unindented = (text: string) => text.replace(/^ +/gm, "");
    const suggested: Record<string, string> = {
      "br label %end": "%loop.end",
      "ret i32 %r": "%result",
    };
    for (const line of TYPED.split("\n").map((each) => each.trim())) {
      await (suggested[line]
        ? typeUntilSuggested(line, suggested[line])
        : code.page.keyboard.type(line, { delay: 20 }));
      if (line === "]") {
        await eventually(async () => assert.doesNotMatch(await code.text(), /\]\s*\]/));
      }
      if (line !== "}") {
        await press("Enter");
      }
    }
    await eventually(async () => assert.equal(unindented(await code.text()), unindented(TYPED)));
  });

  it("goes through a snippet with Tab, and completes with Tab outside one", async () => {
    await press("Control+a");
    await press("Delete");
    await typeUntilSuggested("define", "Function");
    await press("Tab");
    await typeUntilSuggested("i64", "i64");
    await press("Tab");
    await code.page.keyboard.type("fact");
    await press("Tab");
    await code.page.keyboard.type("i64 %number", { delay: 20 });
    await press("Tab");
    await typeUntilSuggested("ret i64 %nu", "%number");
    await press("Tab");
    await isExactly("define i64 @fact(i64 %number) {\nentry:\n  ret i64 %number\n}");
  });

  it("takes the suggestion that the user has moved to on Enter", async () => {
    await press("Shift+Home");
    await typeUntilSuggested("ret i64 poi", "poison");
    await press("ArrowDown");
    await press("Enter");
    await code.has("  ret i64 poison\n}");
  });

  it("opens bitcode as its disassembly, and follows the file", async () => {
    assemble("define i8 @main() {\n  ret i8 41\n}\n");
    await code.page.getByRole("treeitem", { name: "module.bc" }).click();
    await code.has("ret i8 41");
    assemble("define i32 @main() {\n  %r = add i32 41, 1\n  ret i32 %r\n}\n");
    await code.has("add i32 41, 1");
    await code.click(code.lens("Run"), code.page.locator(".part.panel").getByText("status 42"));
    await code.editor.getByText("%r").last().click();
    await press("F12");
    await shows(code.page.locator(".statusbar"), "Col 3");
    await press("Delete");
    await shows(code.page.locator(".monaco-editor-overlaymessage"), "save it as .ll first");
  });

  it("debugs the disassembly", async () => {
    await press("ArrowDown");
    await press("F9");
    await code.click(code.lens("Debug"), code.page.locator(".debug-toolbar"));
    await shows(code.editor.locator(".debug-inline-value"), "%r = 42");
    await press("Shift+F5");
    await code.page.locator(".debug-toolbar").waitFor({ state: "hidden" });
  });

  it("saves the disassembly as .ll", async () => {
    const dialog = code.page.locator(".quick-input-widget");
    await code.click(code.lens("Disassembly, read-only: save it as .ll"), dialog);
    await dialog.getByRole("button", { name: "OK" }).click();
    await code.tab("module.ll").waitFor();
    assert.match(readFileSync(join(code.folder, "module.ll"), "utf8"), /add i32 41, 1/);
  });

  it("says why bitcode cannot be read", async () => {
    await code.run("View: Show Explorer");
    await code.page.getByRole("treeitem", { name: "broken.bc" }).click();
    await code.graph.getByText("broken.bc: this is not LLVM bitcode", { exact: true }).waitFor();
  });

  it("says where it has looked for a source file", async () => {
    await code.open("source.ll");
    await code.goTo(1, 20);
    await press("F12");
    await code.toast("Cannot find lost.c. Put it at /gone/lost.c").waitFor();
  });

  it("knows a pass dump by its first line, and opens a dump as a module", async () => {
    await code.open("dump.txt");
    await code.lens("Open this dump as a module").first().waitFor();
    assert.equal(await code.lens("Run…").count(), 0);
    await code.page.screenshot({ path: "out/steps/a-pass-dump.png" });
    await code.click(code.lens("Open this dump as a module").first(), code.tab("Untitled-1"));
    await code.lens("1 foldable phi").waitFor();
  });

  it("offers the new server after an upgrade", async () => {
    const extensions = join(code.home, "extensions");
    const files = readdirSync(extensions, { recursive: true, encoding: "utf8" });
    // A zip file may have bytes after its end, and they give the wheel another hash.
    appendFileSync(join(extensions, files.find((each) => each.endsWith(".whl")) ?? ""), "\n");
    await code.run("irls: Restart the Server");
    await install("The irls extension has been updated");
    await code.toast("Installing irls").waitFor();
    await code.page.screenshot({ path: "out/steps/installing.png" });
    await code.serverIsRunning();
  });
});
