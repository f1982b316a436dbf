/** VS Code in a browser, with irls.vsix installed: code-server, driven through Chromium. */
import assert from "node:assert/strict";
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type Browser,
  chromium,
  type FrameLocator,
  type Locator,
  type Page,
} from "playwright-core";
import which from "which";

/** No step is timed. This only keeps a failure from taking for ever on a busy machine. */
const PATIENCE_MS = 120_000;
export const ATTEMPT_MS = 15_000;

const QUIET = {
  "workbench.startupEditor": "none",
  "workbench.tips.enabled": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "chat.disableAIFeatures": true,
  "security.workspace.trust.startupPrompt": "never",
  "extensions.autoCheckUpdates": false,
  "telemetry.telemetryLevel": "off",
  "git.enabled": false,
  "files.autoSave": "off",
  "editor.scrollBeyondLastLine": false,
  "editor.minimap.enabled": false,
  "editor.stickyScroll.enabled": false,
};

export interface Setup {
  /** The files of the workspace. Those that start with `#!` are programs. */
  files: Record<string, string>;
  settings?: Record<string, unknown>;
  isTrusted?: boolean;
  scale?: number;
  /** Variables for the editor, over ours. */
  env?: Record<string, string>;
}

/** Run `check` until it passes, and fail with its last failure. */
export async function eventually(
  check: () => Promise<void> | void,
  ms = PATIENCE_MS,
): Promise<void> {
  const deadline = Date.now() + ms;
  for (;;) {
    try {
      return await check();
    } catch (failure) {
      if (Date.now() > deadline) {
        throw failure;
      }
      await sleep(100);
    }
  }
}

export function shows(where: Locator, part: string): Promise<void> {
  return eventually(async () => {
    const text = (await where.allInnerTexts()).join("\n").replaceAll("\u00a0", " ");
    assert.ok(text.includes(part), `no ${part} in ${text}`);
  });
}

/** The folder with LLVM 22's `opt` and FileCheck. */
export function realTools(): string {
  return dirname(realpathSync(which.sync("opt-22")));
}

/** conda's wrapper script splits arguments at spaces, and runs whichever `node` is on the PATH. */
function codeServer(): [string, ...string[]] {
  const program = realpathSync(which.sync("code-server"));
  const entry = join(dirname(program), "../share/code-server/out/node/entry.js");
  return existsSync(entry) ? [join(dirname(program), "node"), entry] : [program];
}

export class Workbench {
  readonly home = mkdtempSync(join(tmpdir(), "irls-"));
  readonly folder = join(this.home, "samples");
  private server: ChildProcess | undefined;
  private browser: Browser | undefined;
  page!: Page;

  async start({ files, settings, isTrusted = true, scale = 1, env }: Setup): Promise<void> {
    for (const [name, text] of Object.entries(files)) {
      this.write(join(this.folder, name), text);
    }
    // To code-server this machine is a remote one, and has settings of its own, such as paths.
    for (const level of ["User", "Machine"]) {
      const path = join(this.home, "data", level, "settings.json");
      this.write(path, JSON.stringify({ ...QUIET, ...settings }));
    }
    const address = await this.serve(isTrusted ? ["--disable-workspace-trust"] : [], env);
    this.browser = await chromium.launch({
      executablePath: which.sync("chromium"),
      args: ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    });
    this.page = await this.browser.newPage({
      viewport: { width: 1360, height: 800 },
      deviceScaleFactor: scale,
    });
    this.page.setDefaultTimeout(PATIENCE_MS);
    await this.page.goto(`${address}?folder=${encodeURIComponent(this.folder)}`);
  }

  async stop(): Promise<void> {
    await this.browser?.close();
    if (this.server?.pid && this.server.exitCode === null) {
      process.kill(-this.server.pid, "SIGKILL"); // Its group has the extension host and irls.
    }
    rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }

  /** Put a program on the editor's PATH. */
  install(name: string, script: string): void {
    this.write(join(this.home, "bin", name), script);
  }

  private write(path: string, text: string): void {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  }

  private async serve(flags: string[], variables: Setup["env"]): Promise<string> {
    const [program, ...common] = codeServer();
    common.push(`--config=${this.home}/config.yaml`, `--user-data-dir=${this.home}/data`);
    common.push(`--extensions-dir=${this.home}/extensions`);
    // Without VSCODE_CLI, extensions get the PATH of a login shell and not ours.
    const env = {
      ...process.env,
      ...variables,
      VSCODE_CLI: "1",
      PATH: `${this.home}/bin:${variables?.PATH ?? process.env.PATH}`,
      EXTENSIONS_GALLERY: "{}",
      XDG_DATA_HOME: this.home,
    };
    execFileSync(program, [...common, "--install-extension", "irls.vsix"], { env });

    const local = ["--bind-addr=127.0.0.1:0", "--auth=none", "--disable-proxy"];
    const offline = ["--disable-telemetry", "--disable-update-check"];
    const server = spawn(program, [...common, ...local, ...offline, ...flags], {
      env,
      detached: true,
      stdio: ["ignore", "pipe", "ignore"],
    });
    this.server = server;
    for await (const line of createInterface(server.stdout)) {
      const address = line.match(/http:\/\/127\.0\.0\.1:\d+\//)?.[0];
      if (address) {
        setImmediate(() => server.stdout.resume());
        return address;
      }
    }
    throw new Error("code-server ended before it listened");
  }

  /** The editor of a file. It is not one side of a diff, or a peek. */
  get editor(): Locator {
    return this.page.locator(".editor-instance > .monaco-editor").first();
  }

  get graph(): FrameLocator {
    return this.page.frameLocator("iframe.webview").frameLocator("#active-frame");
  }

  async open(name: string): Promise<void> {
    await this.page.getByRole("treeitem", { name, exact: true }).dblclick();
    await this.page.locator(`.editor-instance > .monaco-editor[data-uri$="/${name}"]`).waitFor();
  }

  async serverIsRunning(): Promise<void> {
    await this.page.locator('.statusbar-item[aria-label*="irls is running"]').waitFor();
  }

  /** Type in the open picker, and choose the row that has this text. */
  async pick(typed: string, row = typed, timeout = PATIENCE_MS): Promise<void> {
    const picker = this.page.locator(".quick-input-widget");
    await picker.locator(".quick-input-box input").fill(typed, { timeout });
    await picker.locator(".monaco-list-row", { hasText: row }).first().click({ timeout });
  }

  /** A webview that was clicked can take the focus back a moment later, so these two retry. */
  run(command: string): Promise<void> {
    return eventually(async () => {
      await this.page.keyboard.press("F1");
      await this.pick(`>${command}`, command, ATTEMPT_MS);
    });
  }

  async goTo(line: number, column: number): Promise<void> {
    await eventually(async () => {
      await this.page.keyboard.press("Escape");
      await this.editor.click();
      await this.page.keyboard.press("Control+g");
      await this.pick(`:${line}:${column}`, `line ${line}`, ATTEMPT_MS);
    });
    await this.cursorAt(line, column).waitFor();
  }

  /**
   * A slow machine may open the bulb's menu before the server has answered. VS Code then closes it,
   * or drops the command of its action, so this tries again until the `outcome` shows.
   */
  async chooseAction(title: string, outcome?: Locator): Promise<void> {
    const row = this.page.locator(".action-widget .monaco-list-row", { hasText: title });
    const bulb = this.page
      .locator(".lightBulbWidget, .cgmr[class*=lightbulb]")
      .filter({ visible: true });
    await eventually(async () => {
      for (const key of ["Escape", "ArrowRight", "ArrowLeft"]) {
        await this.page.keyboard.press(key);
      }
      await sleep(1000); // VS Code asks for the actions a moment after the cursor has moved.
      await bulb.click({ timeout: ATTEMPT_MS });
      await row.waitFor({ timeout: ATTEMPT_MS });
      await this.page.mouse.move(5, 5, { steps: 3 }); // The menu ignores the mouse until it moves.
      await row.click({ timeout: ATTEMPT_MS });
      await outcome?.waitFor({ timeout: ATTEMPT_MS });
    });
  }

  /** VS Code loses a click on a lens or a row that it is just redrawing, so this tries again. */
  click(target: Locator, outcome: Locator, row?: Locator): Promise<void> {
    return eventually(async () => {
      await row?.hover({ timeout: ATTEMPT_MS });
      await target.click({ timeout: ATTEMPT_MS });
      await outcome.first().waitFor({ timeout: ATTEMPT_MS });
    });
  }

  /** A button that a row shows while the mouse is over it. */
  press(row: Locator, button: string, outcome: Locator): Promise<void> {
    return this.click(row.getByRole("button", { name: button, exact: true }), outcome, row);
  }

  lens(title: string): Locator {
    return this.editor.locator(".codelens-decoration a").getByText(title, { exact: true });
  }

  /** Wait until the lines on the screen have this text. */
  has(part: string, editor = this.editor): Promise<void> {
    return eventually(async () =>
      assert.ok((await this.text(editor)).includes(part), `no ${part}`),
    );
  }

  tab(name: string): Locator {
    return this.page.getByRole("tab", { name });
  }

  toast(text: string): Locator {
    return this.page.locator(".notification-toast", { hasText: text });
  }

  cursorAt(line: number, column: number): Locator {
    return this.page.getByRole("button", { name: `Ln ${line}, Col ${column}`, exact: true });
  }

  /** What is in the way, or what the window has to say. */
  async describe(): Promise<string> {
    const parts = this.page.locator(
      ".tab.active, .quick-input-widget, .monaco-dialog-box, .notification-toast, .statusbar",
    );
    const texts = await parts.filter({ visible: true }).allInnerTexts();
    return texts.map((each) => each.replace(/\s+/g, " ").slice(0, 200)).join("\n");
  }

  /** The lines on the screen, without inlay hints. */
  text(editor = this.editor): Promise<string> {
    return editor.locator(".view-lines:not(.line-delete) > .view-line").evaluateAll((lines) =>
      lines
        .sort((one, other) => one.getBoundingClientRect().y - other.getBoundingClientRect().y)
        .map((line) => [...line.querySelectorAll("span > span:not([class*=dyn-rule])")])
        .map((parts) => parts.map((part) => part.textContent).join(""))
        .join("\n")
        .replaceAll("\u00a0", " "),
    );
  }
}
