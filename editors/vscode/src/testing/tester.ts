/** Runs one lit test, and keeps what it printed. */
import { posix } from "node:path";
import * as vscode from "vscode";
import type { Diffs } from "../diffs";
import { openDocument } from "../editors";
import { cancellably, type Explorer, tell } from "../exploring";
import { type RunLine, RunLinesRequest, RunTestRequest, type TestResult } from "../protocol";
import { shortened, withoutLinks } from "../support";

/** What comes before anything that runs a file's RUN lines. */
export async function prepare(uri: vscode.Uri): Promise<void> {
  if (!vscode.workspace.isTrusted) {
    throw new Error("RUN lines are commands, so they run only once you trust the workspace.");
  }
  // A build's llvm-lit reads from disk. What is not saved runs as a copy, without that build.
  const document = openDocument(uri);
  if (document?.isDirty && !document.isUntitled) {
    await document.save();
  }
}

export function withNotes(message: string, notes: string[]): string {
  return notes.length > 0 ? `${message} Note: ${notes.join("; ")}.` : message;
}

export class Tester {
  /** The latest result of each test, if that has any output. */
  private readonly printed = new Map<string, TestResult>();

  constructor(
    private readonly explorer: Explorer,
    private readonly diffs: Diffs,
  ) {}

  /** The file need not be open. One that is gone has none. */
  async runLines(uri: vscode.Uri): Promise<RunLine[]> {
    return (await this.explorer.ask(RunLinesRequest, { uri }, {})) ?? [];
  }

  /** The file need not be open. Null if the run is cancelled. */
  async run(
    uri: vscode.Uri,
    line: number | undefined,
    token: vscode.CancellationToken,
  ): Promise<TestResult | null> {
    await prepare(uri);
    const result = await this.explorer.ask(RunTestRequest, { uri }, { line }, token);
    if (result?.output) {
      this.printed.set(`${uri}`, result);
    } else if (result) {
      this.printed.delete(`${uri}`);
    } else if (!token.isCancellationRequested) {
      throw new Error(`${uri.fsPath} is not there any more.`);
    }
    return result;
  }

  async runAndTell({ uri }: vscode.TextDocument, line?: number): Promise<TestResult | null> {
    const name = posix.basename(uri.path) + (line === undefined ? "" : `:${line + 1}`);
    const result = await cancellably(`Running ${name}`, (token) => this.run(uri, line, token));
    if (result) {
      void this.tell(uri, name, result);
    }
    return result;
  }

  /** At what is nearest to the check on that line, or else to the first that failed. */
  async showOutput(uri: vscode.Uri, line?: number): Promise<void> {
    const result = this.printed.get(`${uri}`);
    if (!result) {
      throw new Error("There is output only after a run of this test that has failed.");
    }
    const located = result.failures.filter((each) => each.outputLine !== undefined);
    const failure = located.find((each) => each.range.start.line === line) ?? located[0];
    await this.diffs.showOutput(uri, result.output, failure?.outputLine);
  }

  private async tell(uri: vscode.Uri, name: string, result: TestResult): Promise<void> {
    const { status, failures, output, notes, remedy } = result;
    const [first] = failures;
    if (!first) {
      return tell(withNotes(`${name} ${status === "unsupported" ? "is " : ""}${status}.`, notes));
    }
    if (remedy?.isNew) {
      return offer(
        `${name} has no checks yet.`,
        { "Write the Checks": "irls.updateChecks" },
        `${uri}`,
      );
    }
    const line = first.range.start.line;
    const more = failures.length > 1 ? ` (and ${failures.length - 1} more)` : "";
    const message = `${name} ${status} on line ${line + 1}${more}: ${first.message}`;
    const buttons: Record<string, string> = {
      ...(output && { "Show the Output": "irls.showTestOutput" }),
      ...(status === "could not run" && { "Run Again": "irls.runTest" }),
      ...(remedy && { [updateTitle(remedy.functions)]: "irls.updateChecks" }),
    };
    await offer(withNotes(message.replace(/\.?$/, "."), notes), buttons, `${uri}`, {
      functions: remedy?.functions,
    });
  }
}

function updateTitle(functions: string[]): string {
  const [only, ...others] = functions;
  if (!only) {
    return "Update the Checks";
  }
  const subject = others.length > 0 ? `${functions.length} Functions` : shortened(only, 20);
  return `Update the Checks of ${subject}`;
}

/** A warning whose buttons run commands on a file. */
export async function offer(
  message: string,
  buttons: Record<string, string>,
  uri: string,
  details = {},
) {
  const titles = Object.keys(buttons);
  const choice = await vscode.window.showWarningMessage(withoutLinks(message), ...titles);
  const command = choice && buttons[choice];
  if (command) {
    await vscode.commands.executeCommand(command, uri, details);
  }
}
