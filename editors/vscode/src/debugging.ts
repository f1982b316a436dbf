/** Starts `irls --debug-adapter`, and tells VS Code what a value's name looks like. */
import { statSync } from "node:fs";
import * as vscode from "vscode";
import { DOCUMENTS } from "./editors";
import { directoryFor, runsDocument } from "./launch";
import { programIn } from "./paths";
import { program, workingFolder } from "./settings";
import { Refresher, withoutLinks } from "./support";

const EDIT_PAUSE_MS = 200;
/** The adapter serves a copy of the running text under the scheme `debug`. */
const SOURCES = [...DOCUMENTS, { language: "llvm", scheme: "debug" }];
const NAME = /[%@](?:[-\w$.]+|"[^"]*")/g;
const HEADER = /^\s*define\b/;
const LABEL = /^\s*(?:[-\w$.]+|"[^"]*"):/;
const RESULT = /^\s*%(?:[-\w$.]+|"[^"]*")\s*=/;

export function registerDebugger(findProgram: () => Promise<string>): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.debug.registerDebugConfigurationProvider("irls", {
      resolveDebugConfiguration,
      resolveDebugConfigurationWithSubstitutedVariables: withDirectory,
    }),
    vscode.debug.registerDebugAdapterDescriptorFactory("irls", {
      createDebugAdapterDescriptor: async (session) => adapterFor(session, await findProgram()),
    }),
    vscode.debug.registerDebugAdapterTrackerFactory("irls", { createDebugAdapterTracker: track }),
    vscode.languages.registerEvaluatableExpressionProvider(SOURCES, {
      provideEvaluatableExpression,
    }),
    vscode.languages.registerInlineValuesProvider(SOURCES, { provideInlineValues }),
  );
}

export function configurationFor(document: vscode.TextDocument): vscode.DebugConfiguration {
  return { type: "irls", request: "launch", name: "Debug LLVM IR", program: pathOf(document) };
}

/** As VS Code names a source to an adapter. */
function pathOf({ uri }: vscode.TextDocument): string {
  return uri.scheme === "file" ? uri.fsPath : uri.toString();
}

/** Without a launch.json, F5 gives an empty configuration. */
function resolveDebugConfiguration(
  _: unknown,
  given: vscode.DebugConfiguration,
): vscode.DebugConfiguration {
  if (given.request) {
    return given;
  }
  const document = vscode.window.activeTextEditor?.document;
  if (!document || !vscode.languages.match(DOCUMENTS, document)) {
    throw new Error("Open a .ll file first.");
  }
  return { ...given, ...configurationFor(document) };
}

/** The adapter runs in `cwd`, so that the program finds its own files there too. */
function withDirectory(
  folder: vscode.WorkspaceFolder | undefined,
  given: vscode.DebugConfiguration,
): vscode.DebugConfiguration {
  const cwd = directoryFor(given.cwd, folder);
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) {
    throw new Error(`The launch configuration's \`cwd\` is not a folder: ${cwd}`);
  }
  return { ...given, cwd };
}

function adapterFor(session: vscode.DebugSession, irls: string): vscode.DebugAdapterDescriptor {
  const llvm = program("llvm");
  const words = ["--debug-adapter", ...(llvm ? ["--llvm", programIn(workingFolder(), llvm)] : [])];
  return new vscode.DebugAdapterExecutable(irls, words, { cwd: session.configuration.cwd });
}

function track(session: vscode.DebugSession): vscode.DebugAdapterTracker {
  let hasStopped = false;
  const edits = reportEdits(session);
  return {
    onWillStopSession: () => edits.dispose(),
    onExit: () => edits.dispose(),
    onWillReceiveMessage({ command, arguments: given }) {
      if (command === "launch") {
        addEditorsText(given, session.workspaceFolder);
      } else if (command === "evaluate" && given.source?.path?.startsWith("vscode-remote:")) {
        // In a remote window, a hover names the file as the user's own machine sees it.
        given.source.path = vscode.Uri.parse(given.source.path).fsPath;
      }
    },
    onDidSendMessage({ event }) {
      hasStopped ||= event === "stopped";
      if (event === "exited" && !hasStopped && session.configuration.isFromLens) {
        void offerToStopOnEntry(session);
      }
    },
  };
}

/** The adapter sees only the disk, and must know when the lines on the screen are not those it runs. */
function reportEdits(session: vscode.DebugSession): vscode.Disposable {
  let edited: vscode.TextDocument | undefined;
  const reports = new Refresher(EDIT_PAUSE_MS, async () => {
    const sent = session.customRequest("irls/edited", { text: edited?.getText() });
    await sent.then(undefined, () => {}); // The session has just ended.
  });
  return vscode.Disposable.from(
    reports,
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (
        contentChanges.length > 0 &&
        isProgram(session.configuration, session.workspaceFolder, document)
      ) {
        edited = document;
        reports.request();
      }
    }),
  );
}

function isProgram(
  launch: Record<string, unknown>,
  folder: vscode.WorkspaceFolder | undefined,
  document: vscode.TextDocument,
): boolean {
  return vscode.languages.match(DOCUMENTS, document) > 0 && runsDocument(launch, folder, document);
}

/** In the configuration, the text would be searched for variables, and be stale on a restart. */
function addEditorsText(
  launch: Record<string, unknown>,
  folder: vscode.WorkspaceFolder | undefined,
): void {
  const document = vscode.workspace.textDocuments.find(
    (each) => (each.isDirty || each.uri.scheme !== "file") && isProgram(launch, folder, each),
  );
  if (document) {
    Object.assign(launch, { program: pathOf(document), text: document.getText() });
  }
}

/** The breakpoints were on paths that this run did not take, and so the user has seen nothing. */
async function offerToStopOnEntry({ configuration, workspaceFolder }: vscode.DebugSession) {
  const message = `${configuration.call ?? "@main"} ended without reaching a breakpoint.`;
  if (await vscode.window.showInformationMessage(withoutLinks(message), "Stop on Entry")) {
    await startDebugging(workspaceFolder, { ...configuration, stopOnEntry: true });
  }
}

/** For a lens, which runs the text in the editor and saves nothing. */
export async function startDebugging(
  folder: vscode.WorkspaceFolder | undefined,
  configuration: vscode.DebugConfiguration,
): Promise<void> {
  const options = { suppressSaveBeforeStart: true };
  // By default VS Code opens the console only for the first session, and else keeps the last output.
  const shown = {
    internalConsoleOptions: "openOnSessionStart",
    ...configuration,
    isFromLens: true,
  };
  await vscode.debug.startDebugging(folder, shown, options);
}

function provideEvaluatableExpression(
  document: vscode.TextDocument,
  position: vscode.Position,
): vscode.EvaluatableExpression | undefined {
  const session = vscode.debug.activeDebugSession;
  // For any other file VS Code sends no line, and the adapter would take the name for the frame's.
  const isRunning =
    document.uri.scheme === "debug" ||
    (session && isProgram(session.configuration, session.workspaceFolder, document));
  if (!isRunning) {
    return undefined;
  }
  const range = namesOn(document.lineAt(position)).find((each) => each.contains(position));
  return range && new vscode.EvaluatableExpression(range);
}

/** Each value of the stopped function, on the line that defines it. */
function provideInlineValues(
  document: vscode.TextDocument,
  visible: vscode.Range,
  { stoppedLocation }: vscode.InlineValueContext,
): vscode.InlineValue[] {
  let first = Math.min(stoppedLocation.start.line, document.lineCount - 1);
  while (first > 0 && !HEADER.test(document.lineAt(first).text)) {
    first -= 1;
  }
  const names: vscode.Range[] = [];
  // The rest of the stopped block has yet to run. Its values are from the round before.
  let isAhead = false;
  for (let number = first; number <= Math.min(visible.end.line, document.lineCount - 1); number++) {
    const line = document.lineAt(number);
    if (number > first && HEADER.test(line.text)) {
      break;
    }
    isAhead = number === stoppedLocation.start.line || (isAhead && !LABEL.test(line.text));
    if (number === first) {
      names.push(...namesOn(line));
    } else if (number >= visible.start.line && !isAhead && RESULT.test(line.text)) {
      names.push(...namesOn(line).slice(0, 1));
    }
  }
  // VS Code looks each up among the locals, and drops those that it does not find.
  return names.map((range) => new vscode.InlineValueVariableLookup(range));
}

function namesOn({ text, lineNumber }: vscode.TextLine): vscode.Range[] {
  return [...text.matchAll(NAME)].map(
    ({ index, 0: name }) => new vscode.Range(lineNumber, index, lineNumber, index + name.length),
  );
}
