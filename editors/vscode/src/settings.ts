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

/**
 * All that the server gets to see: the settings that the manifest declares, and the folders whose
 * irls.toml may name programs. A default is left out, since it would win over that file.
 */
export function serverSettings(): Record<string, unknown> {
  const section = workspace.getConfiguration("irls");
  const programs = capabilities.untrustedWorkspaces.restrictedConfigurations;
  const set = Object.keys(contributes.configuration.properties).map((name) => {
    const key = name.slice("irls.".length);
    const { workspaceValue, globalValue } = section.inspect(key) ?? {};
    return [key, programs.includes(name) ? program(key) : (workspaceValue ?? globalValue)];
  });
  const trusted = workspace.isTrusted ? (workspace.workspaceFolders ?? []) : [];
  return { ...Object.fromEntries(set), trustedFolders: trusted.map(({ uri }) => uri.fsPath) };
}
