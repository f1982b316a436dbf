/** Runs what the user picks in the Testing view, and shows the results there. */
import { availableParallelism } from "node:os";
import * as vscode from "vscode";
import { asRange } from "../editors";
import type { TestResult } from "../protocol";
import { messageOf } from "../support";
import { inParallel } from "./finding";
import type { Tester } from "./tester";
import { TestTree } from "./tree";

export class TestView implements vscode.Disposable {
  private readonly controller = vscode.tests.createTestController("irls", "LLVM lit tests");
  private readonly tree = new TestTree(this.controller, (uri) => this.tester.runLines(uri));
  /** By URI, the tests with a result that an edit will outdate. */
  private readonly reported = new Map<string, vscode.TestItem>();

  private readonly subscriptions = vscode.Disposable.from(
    this.tree,
    this.controller,
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      const test = this.reported.get(`${document.uri}`);
      if (test && contentChanges.length > 0) {
        this.reported.delete(`${document.uri}`);
        this.controller.invalidateTestResults(test);
      }
    }),
  );

  constructor(private readonly tester: Tester) {
    this.controller.createRunProfile("lit", vscode.TestRunProfileKind.Run, (request) =>
      this.run(request),
    );
  }

  /** The result of a run from a lens or the palette, so that the view does not contradict it. */
  async record(uri: vscode.Uri, line: number | undefined, result: TestResult): Promise<void> {
    const test = await this.tree.find(uri);
    const item = line === undefined ? test : linesOf(test).find((each) => lineOf(each) === line);
    if (item) {
      const request = new vscode.TestRunRequest([item], [], undefined, false, true);
      const run = this.controller.createTestRun(request);
      this.report(run, item, result);
      run.end();
    }
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private async run(request: vscode.TestRunRequest): Promise<void> {
    const run = this.controller.createTestRun(request);
    try {
      await this.tree.catchUp();
      // The RUN lines of one test take turns, since they may share its temporary files.
      const byTest = new Map<string, Set<vscode.TestItem>>();
      const chosen = request.include ?? (await this.tree.children());
      for await (const item of this.runnable(chosen, new Set(request.exclude), run.token)) {
        byTest.set(`${item.uri}`, (byTest.get(`${item.uri}`) ?? new Set()).add(item));
        run.enqueued(item);
      }
      await inParallel(availableParallelism(), [...byTest.keys()].sort(), async (test) => {
        for (const item of byTest.get(test) ?? []) {
          await this.runOne(run, item);
        }
      });
    } finally {
      run.end();
    }
  }

  /** Whole tests, and single RUN lines where only some are wanted. */
  private async *runnable(
    items: readonly vscode.TestItem[],
    excluded: Set<vscode.TestItem>,
    token: vscode.CancellationToken,
  ): AsyncGenerator<vscode.TestItem> {
    for (const item of items) {
      if (excluded.has(item) || token.isCancellationRequested) {
        continue;
      }
      if ((await this.tree.isFolder(item)) || linesOf(item).some((each) => excluded.has(each))) {
        yield* this.runnable(await this.tree.children(item), excluded, token);
      } else {
        yield item;
      }
    }
  }

  private async runOne(run: vscode.TestRun, item: vscode.TestItem): Promise<void> {
    if (run.token.isCancellationRequested || !item.uri) {
      return run.skipped(item);
    }
    const start = Date.now();
    run.started(item);
    try {
      const result = await this.tester.run(item.uri, lineOf(item), run.token);
      return result ? this.report(run, item, result, Date.now() - start) : run.skipped(item);
    } catch (error) {
      run.errored(item, new vscode.TestMessage(messageOf(error)));
    }
  }

  private report(run: vscode.TestRun, item: vscode.TestItem, result: TestResult, ms?: number) {
    this.reported.set(`${item.uri}`, (item.range && item.parent) || item);
    report(run, item, result, ms);
  }
}

function lineOf(item: vscode.TestItem): number | undefined {
  return item.range?.start.line;
}

function linesOf(test: vscode.TestItem | undefined): vscode.TestItem[] {
  return [...(test?.children ?? [])].map(([, item]) => item);
}

/** lit stops at the RUN line that fails: those before it have passed, and the rest did not run. */
function report(run: vscode.TestRun, item: vscode.TestItem, result: TestResult, ms?: number): void {
  const { status, runLine } = result;
  // The editor has room only for the start of a message.
  const printed = result.output.split("\n");
  const headline = (line?: number) => {
    const nearest = line === undefined ? "" : printed[line]?.trim();
    return nearest ? `Nearest output: ${nearest}\n\n` : "";
  };
  const messages = result.failures.map(({ range, message, outputLine }) =>
    Object.assign(new vscode.TestMessage(headline(outputLine) + message), {
      location: item.uri && new vscode.Location(item.uri, asRange(range)),
      contextValue: result.output ? "irls.hasOutput" : undefined,
    }),
  );
  const conclude = (what: vscode.TestItem, said: vscode.TestMessage[], duration?: number) => {
    if (status === "failed") {
      run.failed(what, said, duration);
    } else if (status === "could not run") {
      run.errored(what, said, duration);
    } else if (status === "unsupported") {
      run.skipped(what);
    } else {
      run.passed(what, duration);
    }
  };
  run.appendOutput(transcript(item, result).replace(/\r?\n/g, "\r\n"), undefined, item);
  const stop = linesOf(item).find((each) => lineOf(each) === runLine);
  for (const each of linesOf(item)) {
    if (each === stop) {
      conclude(each, []);
    } else if (status === "passed" || (lineOf(each) ?? 0) < (runLine ?? 0)) {
      run.passed(each);
    } else {
      run.skipped(each);
    }
  }
  conclude(item, messages, ms);
}

function transcript(
  item: vscode.TestItem,
  { status, failures, notes, output }: TestResult,
): string {
  const name = vscode.workspace.asRelativePath(item.uri ?? item.id);
  const lines = [
    `${name}${item.range ? `, ${item.label}` : ""}: ${status}`,
    ...notes.map((note) => `  note: ${note}`),
    ...failures.map(({ range, message }) => `${name}:${range.start.line + 1}: ${message}`),
    ...(output ? [output] : []),
  ];
  return `${lines.join("\n")}\n`;
}
