/** The lenses "Run", "Debug" and "Debug this counterexample". */
import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { CodeLensRequest, CodeLensResolveRequest } from "vscode-languageclient/node";
import { configurationFor, startDebugging } from "./debugging";
import type { CurrentEditor } from "./editors";
import { cancellably, type Explorer } from "./exploring";
import { folderOf, launchOfMain, substitute } from "./launch";
import {
  type Entry,
  OutputNotification,
  ReachableRequest,
  RunRequest,
  type RunResult,
} from "./protocol";
import { RunPanel, type Transcript } from "./run-panel";
import { messageOf } from "./support";
import { fileOf } from "./uris";

interface Target {
  document: vscode.TextDocument;
  name: string;
  /** Without one, `@main` runs as a program. */
  call?: string;
}

export class Runs implements vscode.Disposable {
  private readonly panel = new RunPanel();
  /** What the user last typed for each function. */
  private readonly typed = new Map<string, string>();
  private latest: vscode.CancellationTokenSource | undefined;

  constructor(
    private readonly explorer: Explorer,
    private readonly current: CurrentEditor,
  ) {}

  async run(uri?: unknown, entry?: Entry): Promise<void> {
    const target = await this.target(uri, entry);
    if (!target) {
      return;
    }
    this.latest?.cancel();
    const ours = new vscode.CancellationTokenSource();
    this.latest = ours;
    const { document, call } = target;
    const launch = call ? undefined : launchOfMain(document);
    const subject = call ?? "@main";
    const file = vscode.workspace.asRelativePath(fileOf(document.uri).fsPath);
    const origin = launch ? `, as "${launch.name}" of launch.json` : "";
    const transcript = this.panel.begin(`Running ${subject} in ${file}${origin}`);
    try {
      const result = await cancellably(`Running ${subject}`, (button) => {
        button.onCancellationRequested(() => ours.cancel());
        return this.request(target, launch, transcript, ours.token);
      });
      const details = result?.details.map((each) => `  ${each}`) ?? [];
      transcript.end([result?.summary ?? `${subject} was cancelled`, ...details].join("\n"));
    } catch (error) {
      transcript.end(`${subject} could not run: ${messageOf(error)}`);
      throw error;
    }
  }

  async debug(uri?: unknown, entry?: Entry): Promise<void> {
    const target = await this.target(uri, entry);
    if (!target) {
      return;
    }
    const { document, call } = target;
    const launch = call ? undefined : launchOfMain(document);
    // A counterexample is to be stepped through. Any other run must at least stop somewhere.
    const stopOnEntry =
      entry?.call !== undefined ||
      launch?.stopOnEntry === true ||
      !(await this.mayReachBreakpoint(target));
    const own = configurationFor(document);
    await startDebugging(folderOf(document), {
      ...own,
      ...launch,
      program: own.program,
      call,
      stopOnEntry,
    });
  }

  dispose(): void {
    this.latest?.cancel();
    this.panel.dispose();
  }

  private async request(
    { document, call }: Target,
    launch: vscode.DebugConfiguration | undefined,
    transcript: Transcript,
    cancellation: vscode.CancellationToken,
  ): Promise<RunResult | null> {
    const token = randomUUID();
    const client = await this.explorer.server.running();
    // This takes the place of an earlier run's handler, so it needs no disposing.
    client.onNotification(OutputNotification, (output) => {
      if (output.token === token) {
        transcript.add(output.text);
      }
    });
    const args = Array.isArray(launch?.args)
      ? launch.args.map((each) => substitute(each, document))
      : launch?.args;
    const input = substitute(launch?.input, document);
    return this.explorer.ask(RunRequest, document, { call, args, input, token }, cancellation);
  }

  private async mayReachBreakpoint({ document, name }: Target): Promise<boolean> {
    const lines = vscode.debug.breakpoints.flatMap((each) =>
      each.enabled &&
      each instanceof vscode.SourceBreakpoint &&
      each.logMessage === undefined &&
      `${each.location.uri}` === `${document.uri}`
        ? each.location.range.start.line
        : [],
    );
    if (lines.length === 0) {
      return false;
    }
    const ranges = (await this.explorer.ask(ReachableRequest, document, { function: name })) ?? [];
    return ranges.some(({ start, end }) => lines.some((at) => start.line <= at && at <= end.line));
  }

  /** A lens gives both arguments, and the palette neither. Nothing comes of a cancelled prompt. */
  private async target(uri?: unknown, given?: Entry): Promise<Target | undefined> {
    const document = await this.current.document(uri);
    if (given?.call) {
      return { document, name: given.function, call: given.call };
    }
    const { function: name, parameters } = given?.function ? given : await this.atCursor(document);
    if (!parameters) {
      return { document, name, call: name === "@main" ? undefined : `${name}()` };
    }
    const key = `${document.uri} ${name}`;
    const typed = await vscode.window.showInputBox({
      title: `${name}(${parameters})`,
      prompt: "The arguments, as constants with or without their types: 1, i8 -2, null, @table",
      value: this.typed.get(key),
    });
    if (typed === undefined) {
      return undefined;
    }
    this.typed.set(key, typed);
    return { document, name, call: `${name}(${typed})` };
  }

  /** That of the nearest lens above the cursor, or else `@main`. */
  private async atCursor(document: vscode.TextDocument): Promise<Entry> {
    const client = await this.explorer.server.running();
    const textDocument = client.code2ProtocolConverter.asTextDocumentIdentifier(document);
    const line = this.current.editor?.selection.active.line ?? 0;
    const lenses = (await client.sendRequest(CodeLensRequest.type, { textDocument })) ?? [];
    const lens = lenses.filter((each) => each.data?.command && each.range.start.line <= line).pop();
    const resolved = lens && (await client.sendRequest(CodeLensResolveRequest.type, lens));
    return resolved?.command?.arguments?.[1] ?? { function: "@main", parameters: "" };
  }
}
