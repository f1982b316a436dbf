/** What the passes say of the code, as information on its lines. An edit clears it. */
import * as vscode from "vscode";
import type { Cursor } from "./editors";
import { cancellably, type Explorer, tell } from "./exploring";
import { RemarksRequest } from "./protocol";

export class Remarks implements vscode.Disposable {
  private readonly shown = vscode.languages.createDiagnosticCollection("irls remarks");

  private readonly subscriptions = vscode.Disposable.from(
    this.shown,
    vscode.workspace.onDidCloseTextDocument(({ uri }) => this.shown.delete(uri)),
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (contentChanges.length > 0) {
        this.shown.delete(document.uri);
      }
    }),
  );

  constructor(private readonly explorer: Explorer) {}

  async show({ document, position }: Cursor, pipeline: string): Promise<void> {
    const result = await cancellably(`Running ${pipeline}`, (token) =>
      this.explorer.ask(RemarksRequest, document, { pipeline, position }, token),
    );
    if (!result || document.isClosed) {
      return;
    }
    if (result.version !== document.version) {
      throw new Error("The file has changed since these remarks were made. Ask for them again.");
    }
    const converter = (await this.explorer.server.running()).protocol2CodeConverter;
    const { Information } = vscode.DiagnosticSeverity;
    const diagnostics = result.remarks.map(({ range, pass, kind, message }) =>
      Object.assign(
        new vscode.Diagnostic(converter.asRange(range), `${kind}: ${message}`, Information),
        { source: "LLVM", code: pass },
      ),
    );
    this.shown.set(document.uri, diagnostics);
    const note = result.note ?? "";
    if (diagnostics.length === 0) {
      return tell(`${pipeline} has no remarks on ${result.function ?? "this file"}. ${note}`);
    }
    await vscode.commands.executeCommand("workbench.panel.markers.view.focus");
    tell(note);
  }

  clear(): void {
    this.shown.clear();
  }

  dispose(): void {
    this.subscriptions.dispose();
  }
}
