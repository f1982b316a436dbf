/** Writing a test's CHECK lines anew. */
import * as vscode from "vscode";
import type { Position } from "vscode-languageclient/node";
import { applyEdit } from "../editors";
import { cancellably, detailsOf, type Explorer, showFailure, tell } from "../exploring";
import { UpdateChecksRequest } from "../protocol";
import { messageOf, withoutLinks } from "../support";
import { offer, prepare, withNotes } from "./tester";

const CHANGED = "The file has changed meanwhile, so its checks stay as they are. Ask again.";
const REPLACE = "Replace Them";

/** With neither, it is the whole file. */
interface Part {
  function?: string;
  position?: Position;
}

export class Checks {
  private readonly busy = new WeakSet<vscode.TextDocument>();

  constructor(private readonly explorer: Explorer) {}

  /** With no names, it updates the whole file. */
  updateFunctions(document: vscode.TextDocument, names: string[]): Promise<void> {
    return this.update(
      document,
      names.length > 0 ? names.map((name) => ({ function: name })) : [{}],
    );
  }

  /** A request while another for the file is under way is the second click of a double click. */
  async update(document: vscode.TextDocument, parts: Part[]): Promise<void> {
    if (this.busy.has(document)) {
      return;
    }
    this.busy.add(document);
    try {
      for (const part of parts) {
        await this.updatePart(document, part);
      }
    } finally {
      this.busy.delete(document);
    }
  }

  private async updatePart(
    document: vscode.TextDocument,
    part: Part,
    replaces = false,
  ): Promise<void> {
    await prepare(document.uri);
    const asked = document.version;
    const update = await cancellably("Updating the checks", (token) =>
      this.explorer.ask(UpdateChecksRequest, document, { ...part, replaces }, token),
    ).then(undefined, async (error) => {
      if (replaces || !detailsOf(error).isHandWritten) {
        throw error;
      }
      const detail = `Nothing was changed, since ${messageOf(error)}.`;
      const question = "Replace the hand-written checks?";
      const choice = vscode.window.showWarningMessage(question, { modal: true, detail }, REPLACE);
      await this.replaceIfChosen(choice, document, asked, part);
    });
    if (!update) {
      return;
    }
    const { edit, version, notes, spared } = update;
    if (edit ? !(await applyEdit(edit, document, version)) : version !== document.version) {
      throw new Error(CHANGED);
    }
    const done = edit ? "The checks are updated" : "The checks are up to date";
    if (spared.length === 0) {
      return tell(withNotes(`${done}.`, notes));
    }
    const names =
      spared.slice(0, 5).join(", ") + (spared[5] ? ` and ${spared.length - 5} more` : "");
    const message = withNotes(`${done}, except for the hand-written ones of ${names}.`, notes);
    const choice = vscode.window.showWarningMessage(withoutLinks(message), REPLACE);
    // The user may never answer this, so nothing waits for it.
    void this.replaceIfChosen(choice, document, document.version, part).catch(showFailure);
  }

  /** After an edit that may have left the checks behind. It does not wait for the answer. */
  offerUpdate(uri: string, message: string): void {
    const buttons = { "Update the Checks": "irls.updateChecks", "Run the Test": "irls.runTest" };
    void offer(message, buttons, uri);
  }

  /** The user's consent is for the text that they were asked about. */
  private async replaceIfChosen(
    choice: Thenable<string | undefined>,
    document: vscode.TextDocument,
    version: number,
    part: Part,
  ): Promise<void> {
    if (await choice) {
      if (document.version !== version) {
        throw new Error(CHANGED);
      }
      await this.updatePart(document, part, true);
    }
  }
}
