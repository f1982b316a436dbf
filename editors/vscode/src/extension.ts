/** Puts the extension together. */
import * as vscode from "vscode";
import { registerDebugger } from "./debugging";
import { Diffs } from "./diffs";
import { CurrentEditor } from "./editors";
import { GraphPanel } from "./graph";
import { previewPasses } from "./passes";
import { Runs } from "./running";
import { Server } from "./server";
import { SiteItem, Sites } from "./sites";
import { messageOf } from "./support";

let stopServer: (() => Promise<void>) | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server = new Server();
  const current = new CurrentEditor();
  const diffs = new Diffs();
  const sites = new Sites(server, current, diffs);
  const runs = new Runs(server, current);

  context.subscriptions.push(
    server,
    current,
    diffs,
    sites,
    runs,
    registerDebugger(),
    command("run", runs.run.bind(runs)),
    command("debug", runs.debug.bind(runs)),
    command("restart", () => server.restart()),
    command("showLog", () => server.log.show()),
    command("showGraph", () => GraphPanel.show(context.extensionUri, server, current)),
    command("listSites", () => vscode.commands.executeCommand("irls.sites.focus")),
    command("showSites", sites.peek.bind(sites)),
    command("goToSite", sites.goTo.bind(sites)),
    command("previewSite", sites.preview.bind(sites)),
    command("applySite", (from: unknown) =>
      from instanceof SiteItem ? sites.apply(from) : diffs.accept(),
    ),
    command("previewPasses", (given: unknown) => {
      if (!current.editor) {
        throw new Error("Open a .ll file first.");
      }
      const pipeline = typeof given === "string" ? given : undefined;
      return previewPasses(current.editor.document, server, diffs, pipeline);
    }),
    vscode.workspace.onDidGrantWorkspaceTrust(() => server.restart()),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("irls.path")) {
        void server.restart();
      } else if (change.affectsConfiguration("irls")) {
        void server.reconfigure();
      }
    }),
  );
  stopServer = () => server.stop();
  void server.restart();
  void vscode.commands.executeCommand("setContext", "irls.isActive", true);
}

export function deactivate(): Promise<void> | undefined {
  return stopServer?.();
}

/** A command whose failure is shown as its message alone. */
function command<Arguments extends unknown[]>(
  name: string,
  run: (...given: Arguments) => unknown,
): vscode.Disposable {
  return vscode.commands.registerCommand(`irls.${name}`, async (...given: Arguments) => {
    try {
      await run(...given);
    } catch (error) {
      void vscode.window.showErrorMessage(messageOf(error));
    }
  });
}
