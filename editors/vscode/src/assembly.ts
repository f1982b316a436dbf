/** The assembly of the function at the cursor, in a read-only editor beside the file. */
import * as vscode from "vscode";
import type { CurrentEditor } from "./editors";
import { detailsOf, type Explorer, showFailure } from "./exploring";
import { pickOrType } from "./pickers";
import { AssemblyRequest, type Listing, type Machine, TargetsRequest } from "./protocol";
import { messageOf, Refresher } from "./support";

const PAUSE_MS = 200;
/** The manifest gives a file of this name its language. */
const URI = vscode.Uri.from({ scheme: "irls-assembly", path: "/IR Assembly" });
/** The lines above a listing that is not stale. */
const HEADING = 1;
const DEFAULT = { name: "default", summary: "As the file says" };

export class Assembly
  implements vscode.TextDocumentContentProvider, vscode.CodeLensProvider, vscode.Disposable
{
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  private readonly refresher = new Refresher(PAUSE_MS, () => this.refresh());
  private readonly subscriptions: vscode.Disposable;
  private readonly linked = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("editor.findMatchHighlightBackground"),
    overviewRulerColor: new vscode.ThemeColor("editorOverviewRuler.findMatchForeground"),
  });
  private readonly faded = vscode.window.createTextEditorDecorationType({ opacity: "0.5" });

  private machine: Machine = {};
  private shown: (Listing & Machine & { document: vscode.TextDocument }) | undefined;
  /** Why there is no listing of the text as it is now. */
  private obstacle: string | undefined;
  private asking: vscode.CancellationTokenSource | undefined;

  constructor(
    private readonly explorer: Explorer,
    private readonly current: CurrentEditor,
  ) {
    this.subscriptions = vscode.Disposable.from(
      this.changed,
      this.refresher,
      this.linked,
      this.faded,
      vscode.workspace.registerTextDocumentContentProvider(URI.scheme, this),
      vscode.languages.registerCodeLensProvider({ scheme: URI.scheme }, this),
      vscode.workspace.onDidChangeTextDocument(({ document }) => isOurs(document) && this.mark()),
      vscode.window.onDidChangeVisibleTextEditors(() =>
        this.editor ? this.followCursor() : this.suspend(),
      ),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => {
        if (textEditor === this.editor && textEditor === vscode.window.activeTextEditor) {
          this.mark();
        }
      }),
      current.onDidMoveCursor(() => this.followCursor()),
      current.onDidChangeText(() => this.restart()),
      explorer.server.onDidChange(() => this.restart()),
    );
  }

  provideTextDocumentContent(): string {
    const code = this.shown?.lines.map(({ text }) => text) ?? [];
    return [...this.heading.map((line) => `; ${line}`), ...code].join("\n");
  }

  provideCodeLenses(): vscode.CodeLens[] {
    return [
      { title: "Target…", command: "irls.pickTarget" },
      { title: "CPU…", command: "irls.pickCpu" },
    ].map((command) => new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), command));
  }

  async open(): Promise<void> {
    const viewColumn = this.editor?.viewColumn ?? vscode.ViewColumn.Beside;
    await vscode.window.showTextDocument(URI, { viewColumn, preserveFocus: true, preview: false });
    this.restart();
  }

  async pickTarget(): Promise<void> {
    const { targets } = await this.choices();
    const hint = "Pick a target, or type a triple";
    const now = this.machine.target ?? DEFAULT.name;
    const name = (
      await pickOrType("Target", hint, [DEFAULT, ...targets], now, true)
    )?.toLowerCase();
    if (name) {
      this.machine = { target: name === DEFAULT.name ? undefined : name };
      await this.open();
    }
  }

  async pickCpu(): Promise<void> {
    const { cpus } = await this.choices(this.machine.target);
    const choices = [DEFAULT, ...cpus.map((name) => ({ name, summary: "" }))];
    const hint = "Pick a CPU, or type native for this machine's";
    const name = (
      await pickOrType("CPU", hint, choices, this.machine.cpu ?? DEFAULT.name)
    )?.toLowerCase();
    if (name) {
      this.machine = { ...this.machine, cpu: name === DEFAULT.name ? undefined : name };
      await this.open();
    }
  }

  dispose(): void {
    this.asking?.cancel();
    this.subscriptions.dispose();
  }

  private get editor(): vscode.TextEditor | undefined {
    return vscode.window.visibleTextEditors.find(({ document }) => isOurs(document));
  }

  /** An obstacle is broken into lines, since the editor is narrow. */
  private get heading(): string[] {
    if (this.obstacle) {
      const message = `${this.shown ? "Stale: " : ""}${this.obstacle}`;
      return message.match(/\S.{0,55}(?= |$)|\S+/g) ?? [];
    }
    const { function: name = "Compiling…", target, cpu } = this.shown ?? {};
    return [[name, target, cpu].filter(Boolean).join(" · ")];
  }

  /** The listing, if its line numbers are those of the current text. */
  private get fresh(): Listing | undefined {
    const document = this.current.editor?.document;
    const isFresh = this.shown?.document === document && this.shown?.version === document?.version;
    return isFresh && !this.obstacle ? this.shown : undefined;
  }

  private async choices(target?: string) {
    const { document } = this.current.cursor();
    const found = await this.explorer.ask(TargetsRequest, document, { target });
    return found ?? { targets: [], cpus: [] };
  }

  private suspend(): void {
    this.asking?.cancel();
    this.mark();
  }

  private restart(): void {
    this.suspend();
    this.refresher.request();
  }

  private followCursor(): void {
    const [range, line] = [this.fresh?.range, this.current.editor?.selection.active.line ?? -1];
    this.mark();
    if (!(range && range.start.line <= line && line <= range.end.line)) {
      this.refresher.request();
    }
  }

  private async refresh(): Promise<void> {
    if (!this.editor) {
      return;
    }
    this.asking = new vscode.CancellationTokenSource();
    const { token } = this.asking;
    try {
      await this.compile(token);
    } catch (error) {
      const reason = messageOf(error).replace(/\s+/g, " ");
      if (detailsOf(error).test && reason !== this.obstacle) {
        void showFailure(error);
      }
      this.obstacle = reason;
    }
    this.changed.fire(URI);
    this.mark();
  }

  private async compile(token: vscode.CancellationToken): Promise<void> {
    const [{ document, position }, machine] = [this.current.cursor(), this.machine];
    const ask = (which: object) =>
      this.explorer.ask(AssemblyRequest, document, { ...which, ...machine }, token);
    if (this.shown?.document !== document) {
      this.shown = undefined;
    }
    let listing = await ask({ position });
    // Between functions, the view stays with the last one.
    if (!listing && this.shown && !token.isCancellationRequested) {
      const isSame = this.shown.target === machine.target && this.shown.cpu === machine.cpu;
      listing = (isSame && this.fresh) || (await ask({ function: this.shown.function }));
    }
    if (!token.isCancellationRequested) {
      this.shown = listing ? { ...listing, ...machine, document } : undefined;
      this.obstacle = listing ? undefined : "Put the cursor in a function.";
    }
  }

  /** Light up one line of the IR and its instructions, from the side that has the focus. */
  private mark(): void {
    const [ours, theirs] = [this.editor, this.current.editor];
    const lines = (ours && this.fresh?.lines) || [];
    const leads = ours && ours === vscode.window.activeTextEditor;
    const origin = leads
      ? lines[ours.selection.active.line - HEADING]?.line
      : theirs?.selection.active.line;
    const row = (line: number) => new vscode.Range(line, 0, line, 0);
    const rows = lines.flatMap(({ line }, index) =>
      line !== undefined && line === origin ? [row(index + HEADING)] : [],
    );
    const source = origin !== undefined && rows.length > 0 ? [row(origin)] : [];
    for (const editor of vscode.window.visibleTextEditors) {
      editor.setDecorations(this.linked, editor === ours ? rows : editor === theirs ? source : []);
    }
    const all = new vscode.Range(this.heading.length, 0, ours?.document.lineCount ?? 0, 0);
    ours?.setDecorations(this.faded, this.obstacle && this.shown ? [all] : []);
    const [follower, goal] = leads ? [theirs, source[0]] : [ours, this.obstacle ? row(0) : rows[0]];
    if (goal) {
      follower?.revealRange(goal, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
    }
  }
}

function isOurs(document: vscode.TextDocument): boolean {
  return document.uri.scheme === URI.scheme;
}
