/** The lenses "Run", "Debug" and "Debug this counterexample". */
import * as vscode from "vscode";
import { CodeLensRequest, CodeLensResolveRequest } from "vscode-languageclient/node";
import { configurationFor } from "./debugging";
import type { CurrentEditor } from "./editors";
import { type Entry, RunRequest } from "./protocol";
import type { Server } from "./server";

interface Target {
  document: vscode.TextDocument;
  /** Without one, `@main` runs as a program. */
  call?: string;
}

export class Runs implements vscode.Disposable {
  private readonly channel = vscode.window.createOutputChannel("irls: Run");
  /** What the user last typed for each function. */
  private readonly typed = new Map<string, string>();
  private latest: vscode.CancellationTokenSource | undefined;

  constructor(
    private readonly server: Server,
    private readonly current: CurrentEditor,
  ) {}

  async run(uri?: unknown, entry?: Entry): Promise<void> {
    const target = await this.target(uri, entry);
    if (!target) {
      return;
    }
    const { document, call } = target;
    const client = await this.server.running();
    const textDocument = client.code2ProtocolConverter.asTextDocumentIdentifier(document);
    this.latest?.cancel();
    const ours = new vscode.CancellationTokenSource();
    this.latest = ours;
    const title = `Running ${call ?? "@main"}`;
    const result = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Notification, title, cancellable: true },
      (_, button) => {
        button.onCancellationRequested(() => ours.cancel());
        return client.sendRequest(RunRequest, { textDocument, call }, ours.token).catch((error) => {
          if (!ours.token.isCancellationRequested) {
            throw error;
          }
        });
      },
    );
    if (result) {
      const output = result.output.replace(/[^\n]$/, "$&\n");
      const ending = [result.summary, ...result.details.map((each) => `  ${each}`)];
      this.channel.replace(`${output}${ending.join("\n")}\n`);
      this.channel.show(true);
    }
  }

  async debug(uri?: unknown, entry?: Entry): Promise<void> {
    const target = await this.target(uri, entry);
    if (!target) {
      return;
    }
    const { document, call } = target;
    // With nowhere to stop, it would be over before the user saw anything.
    const stopOnEntry = !vscode.debug.breakpoints.some(
      (each) =>
        each.enabled &&
        each instanceof vscode.SourceBreakpoint &&
        each.location.uri.toString() === document.uri.toString(),
    );
    await vscode.debug.startDebugging(
      vscode.workspace.getWorkspaceFolder(document.uri),
      { ...configurationFor(document), call, stopOnEntry },
      { suppressSaveBeforeStart: true },
    );
  }

  dispose(): void {
    this.latest?.cancel();
    this.channel.dispose();
  }

  /** A lens gives both arguments, and the palette neither. Nothing comes of a cancelled prompt. */
  private async target(uri?: unknown, given?: Entry): Promise<Target | undefined> {
    const document = await this.current.document(uri);
    if (given?.call) {
      return { document, call: given.call };
    }
    const { function: name, parameters } = given?.function ? given : await this.atCursor(document);
    if (!parameters) {
      return { document, call: name === "@main" ? undefined : `${name}()` };
    }
    const key = `${document.uri} ${name}`;
    const typed = await vscode.window.showInputBox({
      title: `${name}(${parameters})`,
      prompt: "The arguments, as constants with or without their types: 1, i8 -2, null, @table",
      value: this.typed.get(key),
    });
    if (typed === undefined) {
      return undefined;
    }
    this.typed.set(key, typed);
    return { document, call: `${name}(${typed})` };
  }

  /** That of the nearest lens above the cursor, or else `@main`. */
  private async atCursor(document: vscode.TextDocument): Promise<Entry> {
    const client = await this.server.running();
    const textDocument = client.code2ProtocolConverter.asTextDocumentIdentifier(document);
    const line = this.current.editor?.selection.active.line ?? 0;
    const lenses = (await client.sendRequest(CodeLensRequest.type, { textDocument })) ?? [];
    const lens = lenses.filter((each) => each.data?.command && each.range.start.line <= line).pop();
    const resolved = lens && (await client.sendRequest(CodeLensResolveRequest.type, lens));
    return resolved?.command?.arguments?.[1] ?? { function: "@main", parameters: "" };
  }
}
