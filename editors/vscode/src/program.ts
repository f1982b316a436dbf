/** Finds the `irls` program, and offers to install it if there is none. */
import * as vscode from "vscode";
import which from "which";
import { install, NoPythonError } from "./installing/install";
import { Storage } from "./installing/storage";
import { programIn } from "./paths";
import { program, workingFolder } from "./settings";
import { messageOf, withoutLinks } from "./support";

const INSTALL = "Install";
const PYTHON_DOWNLOADS = "https://www.python.org/downloads/";

/** There is no program, and the setting names none. */
export class NotInstalledError extends Error {}

export class Program {
  readonly log = vscode.window.createOutputChannel("irls", { log: true });
  private readonly storage: Storage;
  private installation: Promise<boolean> | undefined;

  constructor(context: vscode.ExtensionContext) {
    this.storage = new Storage(context.globalStorageUri.fsPath, context.asAbsolutePath("dist"));
  }

  /** The one that the setting names, or else the one on the PATH, or else our own. */
  async find(): Promise<string> {
    const named = program("path");
    const found = await which(programIn(workingFolder(), named || "irls"), { nothrow: true });
    if (found) {
      return found;
    }
    if (named) {
      throw new Error(
        `Cannot find the program '${named}'. Install it with \`pipx install .\` in a clone of ` +
          "irls, or clear the setting irls.path to have the extension install its own.",
      );
    }
    const own = await this.storage.program();
    if (!own) {
      throw new NotInstalledError(
        "The irls server is not installed. Click irls in the status bar.",
      );
    }
    void this.storage.removeUnused();
    return own;
  }

  /** Returns whether it is installed now. */
  async offerInstallation(): Promise<boolean> {
    if (this.installation) {
      return false;
    }
    const need = (await this.storage.hasOtherVersion())
      ? "The irls extension has been updated, and needs its new server."
      : "The irls extension needs its server.";
    const message =
      `${need} Install it into the extension's own storage? This takes Python 3.11 or later, ` +
      "and pip downloads about 100 MB.";
    const choice = await vscode.window.showInformationMessage(message, INSTALL, "Open Settings");
    if (choice === "Open Settings") {
      await openSettings();
    }
    return choice === INSTALL && this.install();
  }

  /** Returns whether it has succeeded. A second call joins the first. */
  install(): Promise<boolean> {
    this.installation ??= this.installWithProgress()
      .finally(() => {
        this.installation = undefined;
      })
      .catch((error) => this.offerRetry(error));
    return this.installation;
  }

  dispose(): void {
    this.log.dispose();
  }

  private async installWithProgress(): Promise<boolean> {
    const location = vscode.ProgressLocation.Notification;
    const options = { location, title: "Installing irls", cancellable: true };
    return vscode.window.withProgress(options, async (progress, token) => {
      const stop = new AbortController();
      token.onCancellationRequested(() => stop.abort());
      try {
        await install(this.storage, {
          step: (message) => progress.report({ message }),
          log: (line) => this.log.info(line),
          signal: stop.signal,
        });
        return true;
      } catch (error) {
        if (stop.signal.aborted) {
          return false;
        }
        throw error;
      }
    });
  }

  private async offerRetry(error: unknown): Promise<boolean> {
    const help = error instanceof NoPythonError ? "Get Python" : "Show the Log";
    const message = withoutLinks(`irls is not installed. ${messageOf(error)}`);
    const choice = await vscode.window.showErrorMessage(message, "Try Again", help);
    if (choice === "Get Python") {
      await vscode.env.openExternal(vscode.Uri.parse(PYTHON_DOWNLOADS));
    } else if (choice === "Show the Log") {
      this.log.show();
    }
    return choice === "Try Again" && this.install();
  }
}

export async function openSettings(): Promise<void> {
  await vscode.commands.executeCommand("workbench.action.openSettings", "irls.path");
}
