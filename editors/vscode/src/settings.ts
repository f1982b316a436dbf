/** The settings under `irls`, read so that an untrusted workspace cannot choose a program. */
import { homedir } from "node:os";
import { workspace } from "vscode";
import { capabilities, contributes } from "../package.json";

/** Where the server runs, and so what a relative path in a setting counts from. */
export function workingFolder(): string {
  const folder = workspace.workspaceFolders?.[0]?.uri;
  return workspace.isTrusted && folder?.scheme === "file" ? folder.fsPath : homedir();
}

/**
 * The manifest restricts these settings too, but VS Code matches that list against the keys as a
 * settings file spells them, and `"irls": { "path": ... }` is another spelling.
 */
export function program(key: string): string {
  const section = workspace.getConfiguration("irls");
  const value = workspace.isTrusted ? section.get(key) : section.inspect(key)?.globalValue;
  return typeof value === "string" ? value.replace(/^~(?=[/\\])/, homedir) : "";
}

/** All that the server gets to see: the settings that the manifest declares. */
export function serverSettings(): Record<string, unknown> {
  const section = workspace.getConfiguration("irls");
  const programs = capabilities.untrustedWorkspaces.restrictedConfigurations;
  return Object.fromEntries(
    Object.keys(contributes.configuration.properties).map((name) => {
      const key = name.slice("irls.".length);
      return [key, programs.includes(name) ? program(key) : section.get(key)];
    }),
  );
}
