/** Installs the extension's wheel and its dependencies, with the first Python that will do. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir } from "node:fs/promises";
import { createInterface } from "node:readline";
import { inEnvironment } from "../paths";
import { findPythons, type Python } from "./python";
import type { Storage } from "./storage";

/** The lines of pip's output that say what it is at. */
const STEP = /^\s*(?:(?:Collecting|Downloading) \w+(?:-[a-z]\w*)*|Installing collected packages)/;
const NO_NETWORK = /Retrying|connection|proxy|SSL/i;
const NO_WHEEL = /No matching distribution|ResolutionImpossible/;

export interface Reporter {
  step(message: string): void;
  log(line: string): void;
  signal: AbortSignal;
}

export class NoPythonError extends Error {}

class ProgramError extends Error {
  constructor(readonly output: string) {
    const lines = output.trim().split("\n");
    super(lines.findLast((line) => /^error/i.test(line)) ?? lines.at(-1));
  }
}

export async function install(storage: Storage, reporter: Reporter): Promise<void> {
  const wheel = await storage.wheel();
  await mkdir(storage.root, { recursive: true });
  reporter.step("Looking for Python");
  const flaws = new Set<string>();
  const tried = new Set<string>();
  for await (const python of findPythons(storage.root)) {
    if (python.flaw) {
      flaws.add(`${python.path} ${python.flaw}.`);
    } else if (!tried.has(python.version)) {
      tried.add(python.version);
      try {
        return await storage.add((folder) => installInto(folder, python, wheel, reporter));
      } catch (error) {
        const output = error instanceof ProgramError ? error.output : "";
        if (!NO_WHEEL.test(output)) {
          throw error;
        }
        if (NO_NETWORK.test(output)) {
          throw new Error("pip could not download the packages. Check the network and its proxy.");
        }
        // The newest Python often has no wheels yet, where an older one has.
        flaws.add(`With Python ${python.version}, pip said: ${(error as Error).message}.`);
      }
    }
  }
  const advice = "Install Python 3.11 or later, and try again.";
  throw new NoPythonError(["Found no Python that can run irls.", ...flaws, advice].join(" "));
}

async function installInto(folder: string, python: Python, wheel: string, reporter: Reporter) {
  reporter.step(`Making an environment with Python ${python.version}`);
  await run(python.path, ["venv", folder], folder, reporter);
  // Without wheels, pip would try to compile LLVM's bindings and the solver.
  const flags = ["--only-binary=:all:", "--no-input", "--disable-pip-version-check", "--no-user"];
  await run(inEnvironment(folder, "python"), ["pip", "install", ...flags, wheel], folder, reporter);
}

/** With `-I`, Python takes no modules from the user's variables or from the current folder. */
async function run(python: string, words: string[], cwd: string, reporter: Reporter) {
  const { signal } = reporter;
  signal.throwIfAborted();
  reporter.log([python, "-m", ...words].join(" "));
  const child = spawn(python, ["-I", "-u", "-m", ...words], { cwd, signal, windowsHide: true });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    createInterface(stream).on("line", (line) => {
      output += `${line}\n`;
      reporter.log(line);
      const step = line.match(STEP)?.[0];
      if (step) {
        reporter.step(step.trim());
      }
    });
  }
  const [status] = await once(child, "close");
  if (status !== 0) {
    throw new ProgramError(output || `${python} ended with status ${status}`);
  }
}
