/**
 * Keeps what the user types as it is. Most of that is in the manifest: no suggestion is selected
 * until the user moves to it, so Enter makes a new line, and Tab in a snippet goes to its next field.
 */
import * as vscode from "vscode";
import type { CompletionMiddleware } from "vscode-languageclient/node";
import snippets from "../language/snippets.json";
import { DOCUMENTS } from "./editors";

const PREFIXES = new Set(Object.values(snippets).map(({ prefix }) => prefix));
const DEFINITION = /^(?:define\b|@)/;

/** Tab after `define` is to take the snippet, so the bare keyword goes behind it in the list. */
export function snippetsFirst(): CompletionMiddleware {
  return {
    async provideCompletionItem(document, position, context, token, next) {
      const found = await next(document, position, context, token);
      for (const item of (Array.isArray(found) ? found : found?.items) ?? []) {
        if (typeof item.label === "string" && PREFIXES.has(item.label)) {
          item.sortText = `z${item.sortText}`;
        }
      }
      return found;
    },
  };
}

/**
 * Typing `{` or `[` adds the closing bracket. VS Code types over that only on the same line, so
 * whoever also types the `}` of a function or the `]` of a switch would have two.
 */
export function typeOverClosingBrackets(): vscode.Disposable {
  return vscode.languages.registerOnTypeFormattingEditProvider(
    DOCUMENTS,
    {
      provideOnTypeFormattingEdits(document, { line }, closer) {
        const isAlone = (at: number) =>
          at < document.lineCount && document.lineAt(at).text.trim() === closer;
        if (!(isAlone(line) && isAlone(line + 1) && isExtra(closer, line + 1, document))) {
          return [];
        }
        const [typed, added] = [document.lineAt(line), document.lineAt(line + 1)];
        // The typed bracket is the one to keep, so that the cursor stays behind it.
        const indentation = added.text.slice(0, added.firstNonWhitespaceCharacterIndex);
        return [
          vscode.TextEdit.replace(
            new vscode.Range(line, 0, line, typed.firstNonWhitespaceCharacterIndex),
            indentation,
          ),
          vscode.TextEdit.delete(new vscode.Range(typed.range.end, added.range.end)),
        ];
      },
    },
    "}",
    "]",
  );
}

/** Whether the definition closes more such brackets than it opens, up to that line. */
function isExtra(closer: string, last: number, document: vscode.TextDocument): boolean {
  const opener = closer === "}" ? "{" : "[";
  let depth = 0;
  for (let line = last; line >= 0; line--) {
    const code = document.lineAt(line).text.replace(/"[^"]*"|;.*/g, "");
    depth += code.split(opener).length - code.split(closer).length;
    if (DEFINITION.test(code)) {
      break;
    }
  }
  return depth < 0;
}
