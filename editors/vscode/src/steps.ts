/**
 * The list of the passes that change a function, or one instruction. It fills as they run,
 * and then each step gets its verdict.
 */
import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { Diffs } from "./diffs";
import type { Cursor } from "./editors";
import { cancellably, type Explorer, openAsNewFile } from "./exploring";
import {
  type Step,
  StepNotification,
  StepsRequest,
  StepTestRequest,
  type StepVerdict,
  StepVerdictNotification,
  ValidateStepsRequest,
} from "./protocol";
import { messageOf } from "./support";

const ICONS: Record<string, vscode.ThemeIcon> = {
  proved: new vscode.ThemeIcon("pass", new vscode.ThemeColor("testing.iconPassed")),
  bounded: new vscode.ThemeIcon("pass", new vscode.ThemeColor("testing.iconQueued")),
  wrong: new vscode.ThemeIcon("error", new vscode.ThemeColor("testing.iconFailed")),
  unchanged: new vscode.ThemeIcon("dash"),
};

export class StepItem extends vscode.TreeItem {
  constructor(
    readonly step: Step,
    readonly document: vscode.TextDocument,
    readonly pipeline: string,
    token: string,
  ) {
    super(`${step.number}. ${step.pass}`);
    const size = step.added || step.removed ? `+${step.added} −${step.removed}` : "metadata only";
    this.id = `${token} ${step.number}`;
    // The side bar is narrow, so the new operation comes first.
    this.description = step.fate?.replace(/^changed it to: (%\S+ = )?/, "→ ") ?? size;
    this.tooltip = `${step.pass}: ${size}${step.fate ? `\nIt ${step.fate}` : ""}`;
    this.command = { command: "irls.showStep", title: "Show the Diff", arguments: [this] };
    this.iconPath = new vscode.ThemeIcon("circle-small");
  }

  judge({ verdict, summary }: StepVerdict): void {
    this.description = `${this.description} · ${verdict}`;
    this.tooltip = `${this.tooltip}\n${summary}`;
    this.iconPath = ICONS[verdict] ?? new vscode.ThemeIcon("question");
  }
}

export class Steps implements vscode.TreeDataProvider<StepItem>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<StepItem | undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = vscode.window.createTreeView("irls.steps", { treeDataProvider: this });
  private readonly subscriptions: vscode.Disposable;
  private items: StepItem[] = [];
  private running: vscode.CancellationTokenSource | undefined;

  constructor(
    private readonly explorer: Explorer,
    private readonly diffs: Diffs,
  ) {
    this.subscriptions = vscode.Disposable.from(
      this.view,
      this.changed,
      this.view.onDidChangeVisibility(({ visible }) => visible || this.stop()),
      // Another `opt` would number the steps differently.
      explorer.server.onDidChange(() => this.close()),
    );
  }

  getTreeItem(item: StepItem): vscode.TreeItem {
    return item;
  }

  getChildren(): StepItem[] {
    return this.items;
  }

  /** With `tracks`, only the steps that touch the instruction at the cursor are listed. */
  async list({ document, position }: Cursor, pipeline: string, tracks: boolean): Promise<void> {
    const client = await this.explorer.server.running();
    this.stop();
    const [token, ours] = [randomUUID(), new vscode.CancellationTokenSource()];
    const instruction = tracks ? `line ${position.line + 1}` : undefined;
    this.running = ours;
    this.setItems([]);
    this.report(`Running ${pipeline}…`, "running");

    // The client has one handler for a notification, so the latest list takes it over.
    client.onNotification(StepNotification, (step) => {
      if (step.token === token && this.running === ours && (step.fate || !tracks)) {
        this.setItems([...this.items, new StepItem(step, document, pipeline, token)]);
      }
    });
    await vscode.commands.executeCommand("irls.steps.focus");
    let ending = "Stopped.";
    try {
      const params = { pipeline, position, token, tracks };
      const result = await vscode.window.withProgress({ location: { viewId: "irls.steps" } }, () =>
        this.explorer.ask(StepsRequest, document, params, ours.token),
      );
      if (result) {
        const count = this.items.length;
        const passes = count > 1 ? `${count} passes` : count ? "1 pass" : "No pass";
        const what = `change${count > 1 ? "" : "s"} ${instruction ?? result.function}`;
        const listed = `${passes} of ${pipeline} ${what}. ${result.note ?? ""}`.trim();
        ending = `${listed} ${await this.validate(listed, ours)}`;
      }
    } catch (error) {
      ending = messageOf(error);
      throw error;
    } finally {
      if (this.running === ours) {
        this.running = undefined;
        this.report(ending, "done");
      }
    }
  }

  /** Gives what the verdicts add up to, or why there are none. */
  private async validate(listed: string, ours: vscode.CancellationTokenSource): Promise<string> {
    const [client, items] = [await this.explorer.server.running(), this.items];
    if (!items[0] || this.running !== ours) {
      return "";
    }
    const { step, document, pipeline } = items[0];
    this.report(`${listed} Proving…`, "running");
    client.onNotification(StepVerdictNotification, (verdict) => {
      const item = items.find((each) => each.step.number === verdict.number);
      if (item && verdict.token === step.token && this.running === ours) {
        item.judge(verdict);
        this.changed.fire(item);
      }
    });
    const params = { pipeline, function: step.function, version: step.version, token: step.token };
    try {
      const result = await vscode.window.withProgress({ location: { viewId: "irls.steps" } }, () =>
        this.explorer.ask(ValidateStepsRequest, document, params, ours.token),
      );
      return result?.summary ?? "Stopped.";
    } catch (error) {
      return messageOf(error);
    }
  }

  show({ step, document }: StepItem): Promise<void> {
    const { before, after, function: part } = step;
    const cause = `${step.pass} (step ${step.number})`;
    return this.diffs.show({ about: document, part, cause, before, after }, true);
  }

  async openAsTest({ step, document, pipeline }: StepItem): Promise<void> {
    const params = { pipeline, function: step.function, version: step.version };
    const result = await cancellably(`Getting the input of ${step.pass}`, (token) =>
      this.explorer.ask(StepTestRequest, document, { ...params, number: step.number }, token),
    );
    if (result) {
      await openAsNewFile(result.text);
    } else if (document.isClosed) {
      throw new Error("The file of these steps is closed. Ask for them again.");
    }
  }

  /** The steps so far stay. */
  stop(): void {
    if (this.running) {
      this.running.cancel();
      this.running = undefined;
      this.report("Stopped.", "done");
    }
  }

  close(): void {
    this.stop();
    this.setItems([]);
    this.report(undefined, undefined);
  }

  dispose(): void {
    this.running?.cancel();
    this.subscriptions.dispose();
  }

  /** The manifest shows the view and its buttons by the state. */
  private report(message: string | undefined, state: "running" | "done" | undefined): void {
    void vscode.commands.executeCommand("setContext", "irls.stepsState", state);
    this.view.message = message;
  }

  private setItems(items: StepItem[]): void {
    this.items = items;
    this.changed.fire(undefined);
  }
}
