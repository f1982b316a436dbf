/** Lists that also take what the user types. */
import * as vscode from "vscode";
import { beginsChoice, respelt } from "./choices";
import { type Choice, PassesRequest } from "./protocol";
import type { Server } from "./server";

let lastPipeline = "O2";

/** A key binding can give the pipeline as its argument. Otherwise the user picks one. */
export async function pickPipeline(
  server: Server,
  title: string,
  given: unknown,
): Promise<string | undefined> {
  if (typeof given === "string") {
    return given;
  }
  const passes = (await (await server.running()).sendRequest(PassesRequest, {})) ?? [];
  const hint = "Pick a pass, or type a pipeline such as sroa,instcombine";
  const pipeline = await pickOrType(title, hint, passes, lastPipeline);
  lastPipeline = pipeline || lastPipeline;
  return pipeline;
}

/**
 * It starts on `current`, which need not be among the choices. With `bySummary`, a choice is also
 * found by the words of its summary.
 */
export function pickOrType(
  title: string,
  placeholder: string,
  choices: Choice[],
  current: string,
  bySummary = false,
): Promise<string | undefined> {
  const known = choices.map(({ name, summary }) => ({ label: name, description: summary }));
  if (!choices.some(({ name }) => name === current)) {
    known.unshift({ label: current, description: "Your last choice" });
  }
  const picker = vscode.window.createQuickPick();
  Object.assign(picker, { title, placeholder, items: known, matchOnDescription: bySummary });
  picker.activeItems = known.filter(({ label }) => label === current);
  picker.onDidChangeValue((typed) => {
    const isNew = !beginsChoice(typed, choices, bySummary);
    picker.items = isNew ? [{ label: typed, description: "As typed" }, ...known] : known;
  });
  return new Promise((resolve) => {
    picker.onDidAccept(() => {
      resolve(respelt(picker.selectedItems[0]?.label ?? picker.value, choices));
      picker.hide();
    });
    picker.onDidHide(() => {
      resolve(undefined);
      picker.dispose();
    });
    picker.show();
  });
}
