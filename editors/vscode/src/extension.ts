/** Puts the extension together. */
import * as vscode from "vscode";
import type { Position, Range } from "vscode-languageclient/node";
import { Assembly } from "./assembly";
import { registerBitcode, saveDisassembly } from "./bitcode";
import { registerDebugger } from "./debugging";
import { Diffs } from "./diffs";
import { openDump, recognizeDumps } from "./dumps";
import { CurrentEditor, type Cursor, DOCUMENTS } from "./editors";
import { Explorer, showFailure } from "./exploring";
import { GraphPanel } from "./graph";
import { previewPasses } from "./passes";
import { pickPipeline } from "./pickers";
import { Program } from "./program";
import { ProveAgainRequest } from "./protocol";
import { Remarks } from "./remarks";
import { Runs } from "./running";
import { Server } from "./server";
import { type SiteItem, Sites } from "./sites";
import { type StepItem, Steps } from "./steps";
import { Checks } from "./testing/checks";
import { Tester } from "./testing/tester";
import { TestView } from "./testing/view";
import { typeOverClosingBrackets } from "./typing";

let stopServer: (() => Promise<void>) | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const program = new Program(context);
  const server = new Server(program);
  const current = new CurrentEditor();
  const diffs = new Diffs();
  const sites = new Sites(server, current, diffs);
  const explorer = new Explorer(server);
  const runs = new Runs(explorer, current);
  const steps = new Steps(explorer, diffs);
  const remarks = new Remarks(explorer);
  const assembly = new Assembly(explorer, current);
  const tester = new Tester(explorer, diffs);
  const checks = new Checks(explorer);
  let tests: TestView | undefined;

  /** Any text file activates the extension, as it may be a pass dump. All else waits for some IR. */
  const wake = () => {
    if (!tests) {
      tests = new TestView(tester);
      context.subscriptions.push(tests);
      void server.wake();
      void vscode.commands.executeCommand("setContext", "irls.isActive", true);
    }
  };
  const wakeFor = (document: vscode.TextDocument) =>
    vscode.languages.match(DOCUMENTS, document) && wake();
  const restartIfWanted = () => server.isWanted && server.restart();

  /** A command that runs a pipeline on what is at the cursor. */
  const withPipeline = (
    name: string,
    title: string,
    run: (at: Cursor, pipeline: string) => unknown,
  ) =>
    command(name, async (given: unknown) => {
      const at = current.cursor();
      const pipeline = await pickPipeline(server, title, given);
      return pipeline && run(at, pipeline);
    });

  context.subscriptions.push(
    server,
    program,
    current,
    diffs,
    sites,
    runs,
    steps,
    remarks,
    assembly,
    registerDebugger(() => {
      wake();
      return program.find();
    }),
    registerBitcode(explorer),
    recognizeDumps(),
    typeOverClosingBrackets(),
    vscode.workspace.onDidOpenTextDocument(wakeFor),
    command("install", async () => (await program.install()) && server.restart()),
    command("saveDisassembly", () => saveDisassembly(current.cursor().document)),
    command("openDump", async (uri?: unknown, position?: Position) =>
      openDump(
        explorer,
        await current.document(uri),
        typeof uri === "string" && position ? position : current.cursor().position,
      ),
    ),
    command("proveAgain", async (uri: string) =>
      explorer.ask(ProveAgainRequest, await current.document(uri), {}),
    ),
    command("run", runs.run.bind(runs)),
    command("debug", runs.debug.bind(runs)),
    command("runTest", async (uri?: unknown, { line }: { line?: number } = {}) => {
      const document = await current.document(uri);
      const result = await tester.runAndTell(document, line);
      return result && tests?.record(document.uri, line, result);
    }),
    command("showTestOutput", async (from?: unknown, { line }: { line?: number } = {}) => {
      // The button of a failure in the Testing view gives its message.
      const place = (from as { message?: vscode.TestMessage } | undefined)?.message?.location;
      return place
        ? tester.showOutput(place.uri, place.range.start.line)
        : tester.showOutput((await current.document(from)).uri, line);
    }),
    command(
      "updateChecks",
      async (uri?: unknown, details: { function?: string; functions?: string[] } = {}) =>
        checks.updateFunctions(
          await current.document(uri),
          details.function ? [details.function] : (details.functions ?? []),
        ),
    ),
    command("updateFunctionChecks", () => {
      const { document, position } = current.cursor();
      return checks.update(document, [{ position }]);
    }),
    command("checksOutdated", (uri: string, { message }: { message: string }) =>
      checks.offerUpdate(uri, message),
    ),
    command("restart", () => server.restart()),
    command("showLog", () => program.log.show()),
    command("showGraph", () => GraphPanel.show(context.extensionUri, server, current)),
    command("showNeighbours", () =>
      GraphPanel.show(context.extensionUri, server, current).showNeighbours(true),
    ),
    command("listSites", () => vscode.commands.executeCommand("irls.sites.focus")),
    command("showSites", sites.peek.bind(sites)),
    command("goToSite", sites.goTo.bind(sites)),
    command("previewSite", (row?: SiteItem) => sites.preview(clicked(row))),
    // The palette gives nothing, and a diff's button its URI.
    command("applySite", (...from: (SiteItem | vscode.Uri | undefined)[]) =>
      from.length === 0 || from[0] instanceof vscode.Uri
        ? diffs.accept()
        : sites.apply(clicked(from[0])),
    ),
    command("extract", async (uri?: unknown, range?: Range) => {
      if (typeof uri === "string" && range) {
        return explorer.extract(await current.document(uri), range);
      }
      const { document, selection } = current.cursor();
      return explorer.extract(document, selection);
    }),
    withPipeline("previewPasses", "What would LLVM do?", (at, pipeline) =>
      previewPasses(explorer, diffs, at, pipeline),
    ),
    withPipeline(
      "previewPassesOnFile",
      "What would LLVM do to the whole file?",
      ({ document }, pipeline) => previewPasses(explorer, diffs, { document }, pipeline),
    ),
    withPipeline("showSteps", "Which passes change this function?", (at, pipeline) =>
      steps.list(at, pipeline, false),
    ),
    withPipeline("whichPass", "Which pass changed this instruction?", (at, pipeline) =>
      steps.list(at, pipeline, true),
    ),
    command("showStep", steps.show.bind(steps)),
    command("openStepAsTest", (row?: StepItem) => steps.openAsTest(clicked(row))),
    command("stopSteps", () => steps.stop()),
    command("closeSteps", () => steps.close()),
    withPipeline("showRemarks", "Show the remarks of", remarks.show.bind(remarks)),
    command("clearRemarks", () => remarks.clear()),
    command("showAssembly", () => assembly.open()),
    command("pickTarget", () => assembly.pickTarget()),
    command("pickCpu", () => assembly.pickCpu()),
    vscode.workspace.onDidGrantWorkspaceTrust(restartIfWanted),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("irls.path")) {
        void restartIfWanted();
      } else if (change.affectsConfiguration("irls")) {
        void server.reconfigure();
      }
    }),
  );
  stopServer = () => server.stop();
  vscode.workspace.textDocuments.forEach(wakeFor);
  if (!tests) {
    void vscode.workspace.findFiles("**/*.ll", undefined, 1).then(([any]) => any && wake());
  }
}

export function deactivate(): Promise<void> | undefined {
  return stopServer?.();
}

/** While VS Code redraws a list, the button of a row gives `undefined` for it. */
function clicked<Row>(row: Row | undefined): Row {
  if (row === undefined) {
    throw new Error("The list was just changing. Click again.");
  }
  return row;
}

/** A command whose failure is shown as its message alone. */
function command<Arguments extends unknown[]>(
  name: string,
  run: (...given: Arguments) => unknown,
): vscode.Disposable {
  return vscode.commands.registerCommand(`irls.${name}`, async (...given: Arguments) => {
    try {
      await run(...given);
    } catch (error) {
      void showFailure(error);
    }
  });
}
