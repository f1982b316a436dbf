/** Pass dumps, as `opt -print-after-all` writes them. */
import * as vscode from "vscode";
import type { Position } from "vscode-languageclient/node";
import { contributes } from "../package.json";
import { type Explorer, openAsNewFile } from "./exploring";
import { DumpAsModuleRequest } from "./protocol";

const FIRST_LINE = new RegExp(contributes.languages[0]?.firstLine ?? "");

/** VS Code goes by a file's ending before its first line, and a dump is often a `.txt` or `.log`. */
export function recognizeDumps(): vscode.Disposable {
  // A document comes here again if the user sets its language back, and then it is left alone.
  const recognized = new WeakSet<vscode.TextDocument>();
  const recognize = (document: vscode.TextDocument) => {
    const isPlain = ["plaintext", "log"].includes(document.languageId);
    const isFile = document.uri.scheme === "file";
    if (
      isPlain &&
      isFile &&
      !recognized.has(document) &&
      FIRST_LINE.test(document.lineAt(0).text)
    ) {
      recognized.add(document);
      void vscode.languages.setTextDocumentLanguage(document, "llvm");
    }
  };
  vscode.workspace.textDocuments.forEach(recognize);
  return vscode.workspace.onDidOpenTextDocument(recognize);
}

export async function openDump(
  explorer: Explorer,
  document: vscode.TextDocument,
  position: Position,
): Promise<void> {
  const result = await explorer.ask(DumpAsModuleRequest, document, { position });
  if (result) {
    await openAsNewFile(result.text);
  }
}
