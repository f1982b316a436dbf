/** The settings under `irls`, read so that an untrusted workspace cannot choose a program. */
import { homedir } from "node:os";
import { workspace } from "vscode";

/** Where the server runs, and so what a relative path in a setting counts from. */
export function workingFolder(): string {
  const folder = workspace.workspaceFolders?.[0]?.uri;
  return workspace.isTrusted && folder?.scheme === "file" ? folder.fsPath : homedir();
}

/**
 * The manifest restricts these settings too, but VS Code matches that list against the keys as a
 * settings file spells them, and `"irls": { "path": ... }` is another spelling.
 */
export function program(key: "path" | "llvm" | "opt"): string {
  const section = workspace.getConfiguration("irls");
  const value = workspace.isTrusted ? section.get(key) : section.inspect(key)?.globalValue;
  return typeof value === "string" ? value.replace(/^~(?=[/\\])/, homedir) : "";
}

/** All that the server gets to see. */
export function serverSettings(): Record<string, unknown> {
  const section = workspace.getConfiguration("irls");
  const plain = ["ignore", "aggregateArgs", "checkFunctions", "wholeProgram"];
  return {
    ...Object.fromEntries(plain.map((key) => [key, section.get(key)])),
    llvm: program("llvm"),
    opt: program("opt"),
  };
}
