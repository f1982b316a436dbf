/** Finds, starts and restarts the server, and shows its state in the status bar. */
import { basename, resolve } from "node:path";
import * as vscode from "vscode";
import {
  DidChangeConfigurationNotification,
  LanguageClient,
  State,
  type StaticFeature,
} from "vscode-languageclient/node";
import which from "which";
import { DOCUMENTS } from "./editors";
import { lensesInTurn } from "./lenses";
import { OutdatedNotification } from "./protocol";
import { program, serverSettings, workingFolder } from "./settings";
import { messageOf } from "./support";

const INSTALL =
  "Install it with `pipx install .` in a clone of irls, or set irls.path to where it is.";

/** Tells the server which of its optional lenses and actions have a command here. */
const COMMANDS: StaticFeature = {
  fillClientCapabilities(capabilities) {
    const irlsCommands = [
      ...["irls.run", "irls.debug", "irls.extract"],
      ...["irls.runTest", "irls.updateChecks", "irls.showTestOutput", "irls.checksOutdated"],
    ];
    capabilities.experimental = { ...capabilities.experimental, irlsCommands };
  },
  initialize() {},
  getState: () => ({ kind: "static" }),
  clear() {},
};

/** The path of `irls`. */
export async function findProgram(): Promise<string> {
  const name = program("path") || "irls";
  const wanted = basename(name) === name ? name : resolve(workingFolder(), name);
  const found = await which(wanted, { nothrow: true });
  if (!found) {
    throw new Error(`Cannot find the program '${name}'. ${INSTALL}`);
  }
  return found;
}

export class Server implements vscode.Disposable {
  readonly log = vscode.window.createOutputChannel("irls", { log: true });
  private readonly status = vscode.window.createStatusBarItem("status");
  private readonly changed = new vscode.EventEmitter<void>();
  /** The server has started or been given new settings, so that its answers may differ. */
  readonly onDidChange = this.changed.event;
  private client: LanguageClient | undefined;
  private turn = Promise.resolve();

  constructor() {
    this.status.name = "irls";
  }

  /** Restarts take turns, so that two servers never run at once. */
  restart(): Promise<void> {
    this.turn = this.turn.then(() => this.stop()).then(() => this.start());
    return this.turn;
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch((error) => this.log.warn(messageOf(error)));
  }

  /** Waits for a restart that is under way. */
  async running(): Promise<LanguageClient> {
    await this.turn;
    if (!this.client?.isRunning()) {
      throw new Error("The irls server is not running. Click irls in the status bar.");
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
    vscode.Disposable.from(this.status, this.changed, this.log).dispose();
  }

  private async start(): Promise<void> {
    const command = await findProgram().catch((error) => void this.fail(messageOf(error)));
    if (!command) {
      return;
    }
    const client = new LanguageClient(
      "irls",
      { command, args: ["--stdio"], options: { cwd: workingFolder() } },
      {
        documentSelector: DOCUMENTS,
        outputChannel: this.log,
        initializationOptions: serverSettings,
        middleware: {
          ...lensesInTurn(),
          workspace: { configuration: ({ items }) => items.map(serverSettings) },
        },
      },
    );
    client.registerFeature(COMMANDS);
    client.onNotification(OutdatedNotification, ({ uri, message }) => {
      void vscode.commands.executeCommand("irls.checksOutdated", uri, { message });
    });
    client.onDidChangeState(({ newState }) => this.report(newState, command));
    this.client = client;
    try {
      await client.start();
    } catch (error) {
      void this.fail(`'${command}' did not start: ${messageOf(error)}. ${INSTALL}`);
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

  private async fail(message: string): Promise<void> {
    this.show("error", message, "irls.restart");
    const choice = await vscode.window.showErrorMessage(message, "Open Settings", "Try Again");
    if (choice === "Open Settings") {
      await vscode.commands.executeCommand("workbench.action.openSettings", "irls.path");
    } else if (choice === "Try Again") {
      await this.restart();
    }
  }
}
