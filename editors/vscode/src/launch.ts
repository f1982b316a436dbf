/** What `launch.json` says of a file. */
import { basename, dirname, parse, relative, resolve, sep } from "node:path";
import * as vscode from "vscode";
import { isSamePath } from "./paths";
import { workingFolder } from "./settings";
import { fileOf } from "./uris";

/** Whether a launch with this `program` and `cwd`, with no variables left in them, runs a document. */
export function runsDocument(
  { program, cwd }: Record<string, unknown>,
  folder: vscode.WorkspaceFolder | undefined,
  { uri }: vscode.TextDocument,
): boolean {
  if (typeof program !== "string") {
    return false;
  }
  const path = resolve(directoryFor(cwd, folder), program);
  // For a disassembly, the variable for the current file gives the first of these paths.
  const paths = uri.scheme === "untitled" ? [] : [uri.fsPath, fileOf(uri).fsPath];
  return program === uri.toString() || paths.some((each) => isSamePath(each, path));
}

export function directoryFor(cwd: unknown, folder: vscode.WorkspaceFolder | undefined): string {
  return resolve(folder?.uri.fsPath ?? workingFolder(), typeof cwd === "string" ? cwd : "");
}

export function folderOf({ uri }: vscode.TextDocument): vscode.WorkspaceFolder | undefined {
  return vscode.workspace.getWorkspaceFolder(fileOf(uri));
}

/** The one that runs `@main` of a document. One that names the file goes before one for any file. */
export function launchOfMain(document: vscode.TextDocument): vscode.DebugConfiguration | undefined {
  const folder = folderOf(document);
  const all = vscode.workspace.getConfiguration("launch", folder).get("configurations");
  const fitting = (Array.isArray(all) ? (all as vscode.DebugConfiguration[]) : []).filter(
    (each) => {
      if (each?.type !== "irls" || each.call) {
        return false;
      }
      const [program, cwd] = [each.program, each.cwd].map((text) => substitute(text, document));
      return runsDocument({ program, cwd }, folder, document);
    },
  );
  return fitting.find(({ program }) => !/\$\{(file|relativeFile)/.test(program)) ?? fitting[0];
}

/** VS Code substitutes variables only when it starts to debug. This knows the common ones. */
export function substitute<T>(value: T, document: vscode.TextDocument): T | string {
  if (typeof value !== "string") {
    return value;
  }
  const [file, workspaceFolder] = [document.uri.fsPath, directoryFor("", folderOf(document))];
  const variables: Record<string, string | undefined> = {
    file,
    fileBasename: basename(file),
    fileBasenameNoExtension: parse(file).name,
    fileDirname: dirname(file),
    relativeFile: relative(workspaceFolder, file),
    workspaceFolder,
    workspaceRoot: workspaceFolder,
    fileWorkspaceFolder: workspaceFolder,
    pathSeparator: sep,
    "/": sep,
  };
  return value.replace(/\$\{(env:)?([^}]+)\}/g, (whole, isEnv, name) =>
    isEnv ? (process.env[name] ?? "") : (variables[name] ?? whole),
  );
}
