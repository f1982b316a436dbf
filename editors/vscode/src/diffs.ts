/** Read-only texts that are in no file: diffs, and what a test has printed. */
import { posix } from "node:path";
import * as vscode from "vscode";
import { shortened } from "./support";

const SCHEME = "irls-preview";

export interface Diff {
  about: vscode.TextDocument;
  /** The function, if the diff is about one. */
  part?: string;
  /** What made the change. */
  cause: string;
  before: string;
  after: string;
  /** Makes the change to the file, if it is one that can be made. */
  apply?: () => Promise<void>;
}

/** A side's URI is `/KIND/FILE.ll?NUMBER#SIDE`. The manifest offers Apply if KIND is `site`. */
export class Diffs implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly shown = new Map<string, Partial<Diff>>();
  private count = 0;

  private readonly subscriptions = vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => {
      if (uri.scheme === SCHEME) {
        this.shown.delete(uri.query);
      }
    }),
  );

  provideTextDocumentContent({ query, fragment }: vscode.Uri): string {
    const diff = this.shown.get(query);
    return (fragment === "before" ? diff?.before : diff?.after) ?? "; This preview has expired.\n";
  }

  async show(diff: Diff, preserveFocus = false): Promise<void> {
    const query = this.keep(diff);
    const name = posix.basename(diff.about.uri.path, ".ll");
    const path = `/${diff.apply ? "site" : "passes"}/${name}.ll`;
    const side = (fragment: string) => vscode.Uri.from({ scheme: SCHEME, path, query, fragment });
    // A mangled name would push the cause out of the tab.
    const subject = diff.part ? shortened(diff.part, 33) : `${name}.ll`;
    const sides = [side("before"), side("after"), `${subject} after ${diff.cause}`];
    await vscode.commands.executeCommand("vscode.diff", ...sides, { preserveFocus });
  }

  /** Beside the test, with one line selected. */
  async showOutput(test: vscode.Uri, output: string, line = 0): Promise<void> {
    const path = `/output/Output of ${posix.basename(test.path, ".ll")}.ll`;
    const uri = vscode.Uri.from({ scheme: SCHEME, path, query: this.keep({ after: output }) });
    const document = await vscode.workspace.openTextDocument(uri);
    const { range } = document.lineAt(Math.min(line, document.lineCount - 1));
    const earlier = vscode.window.visibleTextEditors.find(
      (each) => each.document.uri.scheme === SCHEME && each.document.uri.path === path,
    );
    const viewColumn = earlier?.viewColumn ?? vscode.ViewColumn.Beside;
    await vscode.window.showTextDocument(document, { viewColumn, selection: range });
  }

  /** Close the diff that is in front, and make its change. */
  async accept(): Promise<void> {
    const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
    if (tab?.input instanceof vscode.TabInputTextDiff) {
      const apply = this.shown.get(tab.input.modified.query)?.apply;
      if (apply) {
        await vscode.window.tabGroups.close(tab);
        await apply();
      }
    }
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private keep(texts: Partial<Diff>): string {
    const query = `${Date.now()}-${this.count++}`;
    this.shown.set(query, texts);
    return query;
  }
}
