/**
 * How the server and VS Code name a document. They differ only for the disassembly of `a.bc`, which
 * is `irls-bitcode:…/a.bc.ll` here. The server knows it as the file, and so finds its project.
 */
import * as vscode from "vscode";

export const BITCODE = "irls-bitcode";
const ENDING = ".ll";

/** The files that the server has been told of as disassemblies. */
const disassembled = new Set<string>();

export function disassemblyOf(file: vscode.Uri): vscode.Uri {
  return file.with({ scheme: BITCODE, path: file.path + ENDING });
}

/** Any URI but that of a disassembly stays as it is. */
export function fileOf(uri: vscode.Uri): vscode.Uri {
  return uri.scheme === BITCODE
    ? uri.with({ scheme: "file", path: uri.path.slice(0, -ENDING.length) })
    : uri;
}

export function toServer(uri: vscode.Uri): string {
  const name = fileOf(uri).toString();
  if (uri.scheme === BITCODE) {
    disassembled.add(name);
  } else {
    disassembled.delete(name);
  }
  return name;
}

export function fromServer(name: string): vscode.Uri {
  const uri = vscode.Uri.parse(name);
  return disassembled.has(uri.toString()) ? disassemblyOf(uri) : uri;
}
