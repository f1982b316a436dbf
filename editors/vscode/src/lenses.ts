/**
 * Keeps code lenses clickable. If a new list reaches VS Code while it resolves the old one, it copies
 * the old commands into the new list and then frees them. So a list waits for those answers.
 */
import type { CodeLensMiddleware } from "vscode-languageclient/node";

export function lensesInTurn(): Required<CodeLensMiddleware> {
  const resolving = new Set<Promise<unknown>>();
  return {
    async provideCodeLenses(document, token, next) {
      const lenses = await next(document, token);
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
