/** Which IR file the user is working on. It stays the same while a graph or a diff has the focus. */
import * as vscode from "vscode";
import {
  type Position,
  type Range,
  TextDocumentEdit,
  TextEdit,
  type WorkspaceEdit,
} from "vscode-languageclient/node";
import { BITCODE, fromServer } from "./uris";

export const DOCUMENTS = ["file", "untitled", BITCODE].map((scheme) => ({
  language: "llvm",
  scheme,
}));

/** In the protocol's terms. */
export interface Cursor {
  document: vscode.TextDocument;
  position: Position;
  selection: Range;
}

export function openDocument(uri: vscode.Uri): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find((each) => `${each.uri}` === `${uri}`);
}

export function asRange({ start, end }: Range): vscode.Range {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}

/** The documents with an edit on its way. Their version changes only once it has arrived. */
const beingEdited = new WeakSet<vscode.TextDocument>();

/** False, and nothing is changed, unless the document still has the version that the edit is for. */
export async function applyEdit(
  edit: WorkspaceEdit | undefined,
  document: vscode.TextDocument,
  version: number,
): Promise<boolean> {
  if (document.isClosed || document.version !== version || beingEdited.has(document)) {
    return false;
  }
  const changes = (edit?.documentChanges ?? []).filter(TextDocumentEdit.is);
  const converted = new vscode.WorkspaceEdit();
  for (const { range, newText } of changes.flatMap(({ edits }) => edits.filter(TextEdit.is))) {
    converted.replace(document.uri, asRange(range), newText);
  }
  beingEdited.add(document);
  try {
    return await vscode.workspace.applyEdit(converted, { isRefactoring: true });
  } finally {
    beingEdited.delete(document);
  }
}

export class CurrentEditor implements vscode.Disposable {
  private readonly moved = new vscode.EventEmitter<void>();
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidMoveCursor = this.moved.event;
  /** The text has changed, or another file has become the current one. */
  readonly onDidChangeText = this.changed.event;
  private last: vscode.TextEditor | undefined;

  private readonly subscriptions = vscode.Disposable.from(
    this.moved,
    this.changed,
    vscode.window.onDidChangeActiveTextEditor(() => this.adopt()),
    // A change of language closes a document and opens it again.
    vscode.workspace.onDidOpenTextDocument(() => this.adopt()),
    vscode.workspace.onDidCloseTextDocument((document) => {
      if (document === this.last?.document) {
        this.last = undefined;
        this.changed.fire();
      }
    }),
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (document === this.last?.document && contentChanges.length > 0) {
        this.changed.fire();
      }
    }),
    vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => {
      if (textEditor === this.last) {
        this.moved.fire();
      }
    }),
  );

  constructor() {
    this.adopt();
  }

  get editor(): vscode.TextEditor | undefined {
    return this.last;
  }

  cursor(): Cursor {
    if (!this.last) {
      throw new Error("Open a .ll file first.");
    }
    const plain = ({ line, character }: vscode.Position) => ({ line, character });
    const { active, start, end } = this.last.selection;
    const selection = { start: plain(start), end: plain(end) };
    return { document: this.last.document, position: plain(active), selection };
  }

  /** A lens or an action names its file, and the palette means the current one. */
  async document(uri: unknown): Promise<vscode.TextDocument> {
    return typeof uri === "string"
      ? vscode.workspace.openTextDocument(fromServer(uri))
      : this.cursor().document;
  }

  /** Put the cursor somewhere, in the column where the user has the file. */
  async goTo(document: vscode.TextDocument, at: vscode.Position): Promise<void> {
    const selection = new vscode.Range(at, at);
    await vscode.window.showTextDocument(document, {
      viewColumn: this.last?.viewColumn,
      selection,
    });
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private adopt(): void {
    const editor = vscode.window.activeTextEditor;
    if (editor && editor !== this.last && vscode.languages.match(DOCUMENTS, editor.document)) {
      const isSameFile = editor.document === this.last?.document;
      this.last = editor;
      (isSameFile ? this.moved : this.changed).fire();
    }
  }
}
