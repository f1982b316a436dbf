/** Finds the Pythons on this machine that can run irls. */
import { execFile } from "node:child_process";
import { homedir } from "node:os";
import { win32 } from "node:path";
import { promisify } from "node:util";
import which from "which";
import { howToStart } from "../paths";

const OLDEST_MINOR = 11;
const MINORS = [13, 12, 11, 14, 15];
const PROBE_MS = 20_000;
/** It is read from standard input, so that no shell has to quote it. */
const PROBE = `import importlib.util, json, sys
print(json.dumps([sys.executable, sys.version_info[:2], bool(importlib.util.find_spec("ensurepip"))]))`;

export interface Python {
  path: string;
  version: string;
  /** Why it will not do. */
  flaw?: string;
}

/** Commands to try, in order. An editor that starts from an icon may have a short PATH. */
export function candidates(platform: string, env: NodeJS.ProcessEnv): string[][] {
  if (platform === "win32") {
    const roots = [`${env.LOCALAPPDATA}\\Programs\\Python`, `${env.ProgramFiles}`];
    const installed = MINORS.flatMap((minor) =>
      roots.map((root) => [win32.join(root, `Python3${minor}`, "python.exe")]),
    );
    const launched = ["-3", ...MINORS.map((minor) => `-3.${minor}`)].map((flag) => ["py", flag]);
    return [["python"], ...launched, ["python3"], ...installed];
  }
  const names = ["python3", "python", ...MINORS.map((minor) => `python3.${minor}`)];
  const folders = ["/opt/homebrew/bin", "/usr/local/bin", `${homedir()}/.local/bin`];
  const elsewhere = folders.flatMap((folder) => names.map((name) => `${folder}/${name}`));
  return [...names, ...elsewhere].map((name) => [name]);
}

/** Each is started only when the one before it has been turned down. */
export async function* findPythons(cwd: string): AsyncGenerator<Python> {
  for (const [name = "", ...flags] of candidates(process.platform, process.env)) {
    // The search cannot see the Python of the Microsoft Store, which starts by its name.
    const program = (await which(name, { nothrow: true })) ?? name;
    const python = await probe(program, flags, cwd).catch(() => undefined);
    if (python) {
      yield python;
    }
  }
}

async function probe(program: string, flags: string[], cwd: string): Promise<Python> {
  const { command, shell } = howToStart(program);
  const options = { cwd, shell, timeout: PROBE_MS, windowsHide: true };
  const run = promisify(execFile)(command, [...flags, "-I", "-"], options);
  run.child.stdin?.on("error", () => {}).end(PROBE); // A failure to start is reported by `run`.
  const [path, [major, minor], hasPip] = JSON.parse((await run).stdout);
  const version = `${major}.${minor}`;
  if (major === 3 && minor < OLDEST_MINOR) {
    return { path, version, flaw: `is only Python ${version}` };
  }
  const flaw = hasPip ? undefined : `needs the system's package python${version}-venv`;
  return { path, version, flaw };
}
