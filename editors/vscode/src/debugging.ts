/** Starts `irls --debug-adapter`, and tells VS Code what a value's name looks like. */
import * as vscode from "vscode";
import { DOCUMENTS } from "./editors";
import { findProgram } from "./server";
import { program, workingFolder } from "./settings";

const NAME = /[%@](?:[-\w$.]+|"[^"]*")/g;
const HEADER = /^\s*define\b/;
const LABEL = /^\s*(?:[-\w$.]+|"[^"]*"):/;
const RESULT = /^\s*%(?:[-\w$.]+|"[^"]*")\s*=/;

export function registerDebugger(): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.debug.registerDebugConfigurationProvider("irls", { resolveDebugConfiguration }),
    vscode.debug.registerDebugAdapterDescriptorFactory("irls", { createDebugAdapterDescriptor }),
    vscode.debug.registerDebugAdapterTrackerFactory("irls", {
      createDebugAdapterTracker: () => ({ onWillReceiveMessage: addUnsavedText }),
    }),
    vscode.languages.registerEvaluatableExpressionProvider(DOCUMENTS, {
      provideEvaluatableExpression,
    }),
    vscode.languages.registerInlineValuesProvider(DOCUMENTS, { provideInlineValues }),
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

async function createDebugAdapterDescriptor(
  session: vscode.DebugSession,
): Promise<vscode.DebugAdapterDescriptor> {
  const llvm = program("llvm");
  const words = ["--debug-adapter", ...(llvm ? ["--llvm", llvm] : [])];
  const cwd = session.workspaceFolder?.uri.fsPath ?? workingFolder();
  return new vscode.DebugAdapterExecutable(await findProgram(), words, { cwd });
}

/** In the configuration, the text would be searched for variables, and be stale on a restart. */
function addUnsavedText(message: { command?: string; arguments?: Record<string, unknown> }): void {
  const launch = message.command === "launch" ? message.arguments : undefined;
  const document = vscode.workspace.textDocuments.find((each) => pathOf(each) === launch?.program);
  if (launch && document && (document.isDirty || document.isUntitled)) {
    launch.text = document.getText();
  }
}

function provideEvaluatableExpression(
  document: vscode.TextDocument,
  position: vscode.Position,
): vscode.EvaluatableExpression | undefined {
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
