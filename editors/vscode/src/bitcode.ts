/** Opens a `.bc` file as its disassembly, in a read-only editor that follows the file. */
import { open } from "node:fs/promises";
import { posix } from "node:path";
import * as vscode from "vscode";
import type { Explorer } from "./exploring";
import { DisassembleRequest } from "./protocol";
import type { Server } from "./server";
import { messageOf, Refresher } from "./support";
import { BITCODE, disassemblyOf, fileOf } from "./uris";

const READ_ONLY = "This is the disassembly of a bitcode file. To change it, save it as .ll first.";
/** Bitcode has a zero among this many bytes at its start, and text has none. */
const HEAD_BYTES = 64;

export function registerBitcode(explorer: Explorer): vscode.Disposable {
  const files = new Disassemblies(explorer);
  const save = { title: "Disassembly, read-only: save it as .ll", command: "irls.saveDisassembly" };
  return vscode.Disposable.from(
    files,
    vscode.workspace.registerFileSystemProvider(BITCODE, files, {
      isCaseSensitive: true,
      isReadonly: new vscode.MarkdownString(READ_ONLY),
    }),
    vscode.languages.registerCodeLensProvider(
      { scheme: BITCODE },
      { provideCodeLenses: () => [new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), save)] },
    ),
    // Only a custom editor can claim a binary file. This one makes way for a text editor at once.
    vscode.window.registerCustomEditorProvider("irls.bitcode", {
      openCustomDocument: (uri: vscode.Uri) => ({ uri, dispose() {} }),
      resolveCustomEditor: ({ uri }: vscode.CustomDocument, panel: vscode.WebviewPanel) =>
        makeWay(uri, panel, explorer.server),
    }),
  );
}

export function requireWritable({ uri }: vscode.TextDocument): void {
  if (uri.scheme === BITCODE) {
    throw new Error(READ_ONLY);
  }
}

export async function saveDisassembly(document: vscode.TextDocument): Promise<void> {
  if (document.uri.scheme !== BITCODE) {
    throw new Error("Open a .bc file first.");
  }
  const file = fileOf(document.uri);
  const target = await vscode.window.showSaveDialog({
    defaultUri: file.with({ path: file.path.replace(/(\.bc)?$/i, ".ll") }),
    filters: { "LLVM IR": ["ll"] },
  });
  if (target) {
    await vscode.workspace.fs.writeFile(target, Buffer.from(document.getText()));
    await vscode.window.showTextDocument(target, { preview: false });
  }
}

/** After a failure the panel stays and says why. It tries again if the server or its settings change. */
function makeWay(file: vscode.Uri, panel: vscode.WebviewPanel, server: Server): void {
  let isOpen = true;
  const attempts = new Refresher(0, async () => {
    try {
      panel.webview.html = page(`Disassembling ${posix.basename(file.path)}…`);
      const document = await textOf(file);
      if (isOpen) {
        const { viewColumn } = panel;
        await vscode.window.showTextDocument(document, { viewColumn, preview: false });
        panel.dispose();
      }
    } catch (error) {
      if (isOpen) {
        // VS Code puts a sentence of its own before ours.
        panel.webview.html = page(messageOf(error).replace(/^cannot open .*? Detail: /, ""));
      }
    }
  });
  const retries = server.onDidChange(() => panel.visible && attempts.request());
  panel.onDidDispose(() => {
    isOpen = false;
    vscode.Disposable.from(attempts, retries).dispose();
  });
  attempts.request();
}

async function textOf(file: vscode.Uri): Promise<vscode.TextDocument> {
  if (file.scheme !== "file") {
    throw new Error("Only bitcode in a file on disk can be disassembled.");
  }
  // The calculator bc has scripts with this ending too.
  return vscode.workspace.openTextDocument((await isBinary(file)) ? disassemblyOf(file) : file);
}

async function isBinary({ fsPath }: vscode.Uri): Promise<boolean> {
  const file = await open(fsPath);
  try {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(HEAD_BYTES));
    return buffer.subarray(0, bytesRead).includes(0);
  } finally {
    await file.close();
  }
}

function page(message: string): string {
  const text = message.replace(/[&<>]/g, (each) => `&#${each.charCodeAt(0)};`);
  return `<!DOCTYPE html>
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'">
    <p role="status">${text}</p>`;
}

class Disassemblies implements vscode.FileSystemProvider, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  readonly onDidChangeFile = this.changed.event;

  constructor(private readonly explorer: Explorer) {}

  stat(uri: vscode.Uri): Thenable<vscode.FileStat> {
    return vscode.workspace.fs.stat(fileOf(uri));
  }

  async readFile(uri: vscode.Uri): Promise<Uint8Array> {
    const result = await this.explorer.ask(DisassembleRequest, { uri }, {});
    return Buffer.from(result?.text ?? "");
  }

  watch(uri: vscode.Uri): vscode.Disposable {
    const file = fileOf(uri);
    const folder = vscode.Uri.joinPath(file, "..");
    const watcher = vscode.workspace.createFileSystemWatcher(
      new vscode.RelativePattern(folder, "*"),
    );
    const report = (changed: vscode.Uri) => {
      if (changed.fsPath === file.fsPath) {
        this.changed.fire([{ type: vscode.FileChangeType.Changed, uri }]);
      }
    };
    return vscode.Disposable.from(
      watcher,
      watcher.onDidChange(report),
      watcher.onDidCreate(report),
    );
  }

  readDirectory(): [] {
    return [];
  }

  readonly createDirectory = refuse;
  readonly writeFile = refuse;
  readonly delete = refuse;
  readonly rename = refuse;

  dispose(): void {
    this.changed.dispose();
  }
}

function refuse(): never {
  throw vscode.FileSystemError.NoPermissions(READ_ONLY);
}
