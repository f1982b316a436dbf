/**
 * Hides a verdict from the first keystroke until the server has confirmed it.
 *
 * VS Code asks for lenses only after a pause in typing, and has no way to withdraw one: even without
 * a provider it shows its cached copy. So the tooltip of a verdict names the version that it is about,
 * and the style of a decoration hides each verdict that is about another version.
 */
import * as vscode from "vscode";
import type { Entry } from "./protocol";

const TOOLTIP = "Found for version";

export class Verdicts implements vscode.Disposable {
  /** The documents that have had a verdict, each with its latest decoration. */
  private readonly masks = new Map<vscode.TextDocument, vscode.TextEditorDecorationType>();

  private readonly subscriptions = vscode.Disposable.from(
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (this.masks.has(document) && contentChanges.length > 0) {
        this.mask(document);
      }
    }),
    vscode.window.onDidChangeVisibleTextEditors(() => this.decorate()),
    vscode.workspace.onDidCloseTextDocument((document) => {
      this.masks.get(document)?.dispose();
      this.masks.delete(document);
    }),
  );

  /** `version` is the one that the document had when the server was asked. */
  label(lenses: vscode.CodeLens[], document: vscode.TextDocument, version: number): void {
    const verdicts = lenses.flatMap(({ command }) =>
      command && isVerdict(command) ? command : [],
    );
    for (const each of verdicts) {
      each.tooltip = tooltipFor(version);
    }
    if (verdicts.length > 0 && !this.masks.has(document) && !document.isClosed) {
      this.mask(document);
    }
  }

  dispose(): void {
    vscode.Disposable.from(this.subscriptions, ...this.masks.values()).dispose();
  }

  private mask(document: vscode.TextDocument): void {
    const earlier = this.masks.get(document);
    const stale = `[title^="${TOOLTIP}"]:not([title="${tooltipFor(document.version)}"])`;
    const lens = `.monaco-editor:has(&) .codelens-decoration`;
    // A decoration has no field for a style sheet, so these rules ride on its outline.
    const outline = `none;
      ${lens} ${stale} { visibility: hidden; }
      ${lens} span${stale}::before { content: "checking…"; visibility: visible; position: absolute; }`;
    const mask = vscode.window.createTextEditorDecorationType({ isWholeLine: true, outline });
    this.masks.set(document, mask);
    this.decorate();
    earlier?.dispose();
  }

  private decorate(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      const mask = this.masks.get(editor.document);
      if (mask) {
        editor.setDecorations(mask, [new vscode.Range(0, 0, editor.document.lineCount, 0)]);
      }
    }
  }
}

function tooltipFor(version: number): string {
  return `${TOOLTIP} ${version} of this text`;
}

/** A verdict is the only lens without a command. That of its counterexample has a whole call. */
function isVerdict({ command, arguments: given }: vscode.Command): boolean {
  return command === "" || (given?.[1] as Entry | undefined)?.call !== undefined;
}
