/** Starts and restarts the server, and shows its state in the status bar. */
import * as vscode from "vscode";
import {
  DidChangeConfigurationNotification,
  LanguageClient,
  State,
  type StaticFeature,
} from "vscode-languageclient/node";
import { DOCUMENTS } from "./editors";
import { lensesInTurn } from "./lenses";
import { howToStart } from "./paths";
import { NotInstalledError, openSettings, type Program } from "./program";
import { OutdatedNotification } from "./protocol";
import { serverSettings, workingFolder } from "./settings";
import { messageOf } from "./support";
import { snippetsFirst } from "./typing";
import { fromServer, toServer } from "./uris";
import { Verdicts } from "./verdicts";

/** Tells the server which of its optional lenses and actions have a command here. */
const COMMANDS: StaticFeature = {
  fillClientCapabilities(capabilities) {
    const irlsCommands = [
      ...["irls.run", "irls.debug", "irls.extract", "irls.openDump", "irls.proveAgain"],
      ...["irls.runTest", "irls.updateChecks", "irls.showTestOutput", "irls.checksOutdated"],
    ];
    capabilities.experimental = { ...capabilities.experimental, irlsCommands };
  },
  initialize() {},
  getState: () => ({ kind: "static" }),
  clear() {},
};

export class Server implements vscode.Disposable {
  private readonly verdicts = new Verdicts();
  private readonly status = vscode.window.createStatusBarItem("status");
  private readonly changed = new vscode.EventEmitter<void>();
  /** The server has started or been given new settings, so that its answers may differ. */
  readonly onDidChange = this.changed.event;
  private client: LanguageClient | undefined;
  /** Undefined until the server is first wanted. */
  private turn: Promise<void> | undefined;
  /** Why there is no server, if that is known. */
  private obstacle: string | undefined;

  constructor(private readonly program: Program) {
    this.status.name = "irls";
  }

  get isWanted(): boolean {
    return this.turn !== undefined;
  }

  /** Starts it, unless that has been tried before. */
  wake(): Promise<void> {
    return this.turn ?? this.restart();
  }

  /** Restarts take turns, so that two servers never run at once. */
  restart(): Promise<void> {
    this.turn = (this.turn ?? Promise.resolve()).then(() => this.stop()).then(() => this.start());
    return this.turn;
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch((error) => this.program.log.warn(messageOf(error)));
  }

  /** Waits for a restart that is under way. */
  async running(): Promise<LanguageClient> {
    await this.wake();
    if (!this.client?.isRunning()) {
      throw new Error(
        this.obstacle ?? "The irls server is not running. Click irls in the status bar.",
      );
    }
    return this.client;
  }

  async reconfigure(): Promise<void> {
    await this.turn;
    if (this.client?.isRunning()) {
      const settings = { irls: serverSettings() };
      await this.client.sendNotification(DidChangeConfigurationNotification.type, { settings });
      this.changed.fire();
    }
  }

  dispose(): void {
    vscode.Disposable.from(this.status, this.changed, this.verdicts).dispose();
  }

  private async start(): Promise<void> {
    this.obstacle = undefined;
    const path = await this.program.find().catch((error) => {
      this.obstacle = messageOf(error);
      void (error instanceof NotInstalledError
        ? this.offerInstallation()
        : this.fail(this.obstacle));
    });
    if (!path) {
      return;
    }
    const { command, shell } = howToStart(path);
    const client = new LanguageClient(
      "irls",
      { command, args: ["--stdio"], options: { cwd: workingFolder(), shell } },
      {
        documentSelector: DOCUMENTS,
        outputChannel: this.program.log,
        uriConverters: { code2Protocol: toServer, protocol2Code: fromServer },
        initializationOptions: serverSettings,
        middleware: {
          ...lensesInTurn(this.verdicts.label.bind(this.verdicts)),
          ...snippetsFirst(),
          workspace: { configuration: ({ items }) => items.map(serverSettings) },
        },
      },
    );
    client.registerFeature(COMMANDS);
    client.onNotification(OutdatedNotification, ({ uri, message }) => {
      void vscode.commands.executeCommand("irls.checksOutdated", uri, { message });
    });
    client.onDidChangeState(({ newState }) => this.report(newState, path));
    this.client = client;
    try {
      await client.start();
    } catch (error) {
      void this.fail(
        `'${path}' did not start: ${messageOf(error)}. Install it anew, or set irls.path.`,
      );
    }
  }

  private report(state: State, command: string): void {
    if (state === State.Starting) {
      this.show("loading~spin", "irls is starting", "irls.showLog");
    } else if (state === State.Running) {
      this.show("check", `irls is running (${command})`, "irls.showLog");
      this.changed.fire();
    } else {
      this.show("error", "irls has stopped. Click to start it again.", "irls.restart");
    }
  }

  private show(icon: string, tooltip: string, command: string): void {
    Object.assign(this.status, { text: `$(${icon}) irls`, tooltip, command });
    this.status.show();
  }

  private async offerInstallation(): Promise<void> {
    this.show("cloud-download", "irls is not installed. Click to install it.", "irls.restart");
    if (await this.program.offerInstallation()) {
      await this.restart();
    }
  }

  private async fail(message: string): Promise<void> {
    this.show("error", message, "irls.restart");
    const choice = await vscode.window.showErrorMessage(message, "Open Settings", "Try Again");
    if (choice === "Open Settings") {
      await openSettings();
    } else if (choice === "Try Again") {
      await this.restart();
    }
  }
}
