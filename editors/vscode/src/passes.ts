/** "What would LLVM do?" */
import * as vscode from "vscode";
import type { Diffs } from "./diffs";
import { PassesRequest, RunPassesRequest } from "./protocol";
import type { Server } from "./server";

/** A key binding can give the pipeline as its argument. Otherwise the user picks one. */
export async function previewPasses(
  document: vscode.TextDocument,
  server: Server,
  diffs: Diffs,
  given?: string,
): Promise<void> {
  const client = await server.running();
  const passes = (await client.sendRequest(PassesRequest, {})) ?? [];
  const items = passes.map(({ name, summary }) => ({ label: name, description: summary }));
  const pipeline = given ?? (await pickOrType(items));
  if (!pipeline) {
    return;
  }
  const textDocument = client.code2ProtocolConverter.asTextDocumentIdentifier(document);
  const result = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Window, title: `Running ${pipeline}` },
    () => client.sendRequest(RunPassesRequest, { textDocument, pipeline }),
  );
  if (!result) {
    return;
  }
  const { before, after, note } = result;
  if (before !== after) {
    await diffs.show({ about: document, cause: pipeline, before, after });
  }
  const remark = `${before === after ? `${pipeline} changes nothing.` : ""} ${note ?? ""}`.trim();
  if (remark) {
    void vscode.window.showInformationMessage(remark);
  }
}

function pickOrType(known: vscode.QuickPickItem[]): Promise<string | undefined> {
  const picker = vscode.window.createQuickPick();
  picker.title = "What would LLVM do?";
  picker.placeholder = "Pick a pass, or type a pipeline such as sroa,instcombine";
  picker.items = known;
  picker.onDidChangeValue((typed) => {
    const isNew = typed && !known.some(({ label }) => label.startsWith(typed));
    picker.items = isNew ? [{ label: typed, description: "Run this pipeline" }, ...known] : known;
  });
  return new Promise((resolve) => {
    picker.onDidAccept(() => {
      resolve(picker.selectedItems[0]?.label ?? picker.value);
      picker.hide();
    });
    picker.onDidHide(() => {
      resolve(undefined);
      picker.dispose();
    });
    picker.show();
  });
}
