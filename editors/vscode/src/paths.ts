/** Paths and programs as each system spells them. A test gives `win32` in place of ours. */
import nativePaths, { type PlatformPath } from "node:path";

/** On Windows, VS Code spells one file as both `c:\a.ll` and `C:/a.ll`. */
export function isSamePath(one: string, other: string, paths: PlatformPath = nativePaths): boolean {
  return paths.relative(one, other) === "";
}

/** A bare name is left for a search of the PATH. Any other counts from `folder`. */
export function programIn(folder: string, name: string, paths: PlatformPath = nativePaths): string {
  return paths.basename(name) === name ? name : paths.resolve(folder, name);
}

/** A program of a Python virtual environment. */
export function inEnvironment(
  folder: string,
  name: string,
  paths: PlatformPath = nativePaths,
): string {
  return paths.sep === "\\"
    ? paths.join(folder, "Scripts", `${name}.exe`)
    : paths.join(folder, "bin", name);
}

/** Node.js starts a Windows batch file, such as a shim of pyenv, only through a shell. */
export function howToStart(program: string): { command: string; shell: boolean } {
  const shell = /\.(bat|cmd)$/i.test(program);
  return { command: shell ? `"${program}"` : program, shell };
}
