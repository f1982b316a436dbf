/** What the views of LLVM's work share: asking, and what to do about a crash or a missing pass. */
import * as vscode from "vscode";
import {
  type Range,
  type RequestParam,
  type RequestType,
  ResponseError,
} from "vscode-languageclient/node";
import { ExtractRequest, type Failure, type InDocument } from "./protocol";
import type { Server } from "./server";
import { messageOf, withoutLinks } from "./support";

export class Explorer {
  /** The user has agreed to the `opt` on the PATH, until the window closes. */
  private takesOffer = false;

  constructor(readonly server: Server) {}

  /**
   * Null if it is cancelled. The offered `opt` runs only what the embedded LLVM cannot, so that a
   * pipeline has the same steps before and after the user agrees.
   */
  async ask<Params extends InDocument, Result>(
    type: RequestType<Params, Result | null, void>,
    { uri }: { uri: vscode.Uri },
    rest: Omit<Params, "textDocument">,
    token?: vscode.CancellationToken,
  ): Promise<Result | null> {
    const client = await this.server.running();
    const textDocument = { uri: client.code2ProtocolConverter.asUri(uri) };
    const send = (more = {}) =>
      client.sendRequest(type, { textDocument, ...rest, ...more } as RequestParam<Params>, token);
    try {
      const result = await send().catch(async (error) => {
        const { opt } = detailsOf(error);
        if (!opt) {
          throw error;
        }
        return (await this.offer(opt, messageOf(error))) ? send({ takesOffer: true }) : null;
      });
      return token?.isCancellationRequested ? null : result;
    } catch (error) {
      if (token?.isCancellationRequested) {
        return null;
      }
      throw error;
    }
  }

  async extract(document: vscode.TextDocument, range: Range): Promise<void> {
    const result = await this.ask(ExtractRequest, document, { range });
    if (result) {
      await openAsNewFile(result.text);
    }
  }

  private async offer(opt: string, reason: string): Promise<boolean> {
    if (!this.takesOffer) {
      const message = `${withoutLinks(reason)} The PATH has ${opt}.`;
      const choice = await vscode.window.showWarningMessage(message, `Use ${opt}`);
      this.takesOffer ||= choice !== undefined;
    }
    return this.takesOffer;
  }
}

export function detailsOf(error: unknown): Failure {
  return (error instanceof ResponseError && error.data) || {};
}

/** After a crash, it offers the input that LLVM crashed on. */
export async function showFailure(error: unknown): Promise<void> {
  const { test } = detailsOf(error);
  const buttons = test ? ["Open Its Input"] : [];
  const choice = await vscode.window.showErrorMessage(withoutLinks(messageOf(error)), ...buttons);
  if (choice && test) {
    await openAsNewFile(test);
  }
}

export function tell(message: string): void {
  if (message.trim()) {
    void vscode.window.showInformationMessage(withoutLinks(message.trim()));
  }
}

export async function openAsNewFile(content: string): Promise<void> {
  const document = await vscode.workspace.openTextDocument({ language: "llvm", content });
  await vscode.window.showTextDocument(document, { preview: false });
}

/** Under a notification that has the button Cancel. */
export function cancellably<T>(
  title: string,
  work: (token: vscode.CancellationToken) => Promise<T>,
): Thenable<T> {
  const location = vscode.ProgressLocation.Notification;
  return vscode.window.withProgress(
    { location, title: withoutLinks(title), cancellable: true },
    (_, token) => work(token),
  );
}
