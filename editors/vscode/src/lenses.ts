/**
 * Keeps code lenses clickable. If a new list reaches VS Code while it resolves the old one, it copies
 * the old commands into the new list and then frees them. So a list waits for those answers.
 */
import type { CodeLens, TextDocument } from "vscode";
import type { CodeLensMiddleware } from "vscode-languageclient/node";

/** `onLenses` sees each list, with the version that the document had when it was asked for. */
export function lensesInTurn(
  onLenses?: (lenses: CodeLens[], document: TextDocument, version: number) => void,
): Required<CodeLensMiddleware> {
  const resolving = new Set<Promise<unknown>>();
  return {
    async provideCodeLenses(document, token, next) {
      const { version } = document;
      const lenses = await next(document, token);
      onLenses?.(lenses ?? [], document, version);
      while (resolving.size > 0) {
        await Promise.allSettled(resolving);
        await new Promise(setImmediate); // The answers have yet to leave the extension host.
      }
      return lenses;
    },
    resolveCodeLens(lens, token, next) {
      const answer = Promise.resolve(next(lens, token)).finally(() => resolving.delete(answer));
      resolving.add(answer);
      return answer;
    },
  };
}
