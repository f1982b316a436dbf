/** The panel with the control-flow graph of the function at the cursor. */
import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { Range } from "vscode-languageclient/node";
import type { CurrentEditor } from "./editors";
import { Layout } from "./layout";
import type { FromWebview, ToWebview } from "./messages";
import { type Graph, GraphRequest } from "./protocol";
import type { Server } from "./server";
import { messageOf, Refresher } from "./support";

const PAUSE_MS = 150;
/** A layout that takes longer than this is announced. */
const SLOW_MS = 500;
/** A larger function is shown only by neighbourhoods. */
const MOST_BLOCKS = 2000;

interface Shown {
  graph: Graph;
  document: vscode.TextDocument;
  version: number;
}

export class GraphPanel {
  private static open: GraphPanel | undefined;

  private readonly panel: vscode.WebviewPanel;
  private readonly layout: Layout;
  private readonly refresher = new Refresher(PAUSE_MS, () => this.refresh());
  /** What the server said last, and of that what the user sees, which a click refers to. */
  private latest: Shown | undefined;
  private drawn: Shown | undefined;
  private wantsNeighbours = false;

  static show(root: vscode.Uri, server: Server, current: CurrentEditor): GraphPanel {
    GraphPanel.open?.panel.reveal(undefined, true);
    GraphPanel.open ??= new GraphPanel(root, server, current);
    return GraphPanel.open;
  }

  private constructor(
    root: vscode.Uri,
    private readonly server: Server,
    private readonly current: CurrentEditor,
  ) {
    const file = (path: string) => vscode.Uri.joinPath(root, path);
    this.layout = new Layout(file("dist/layout-worker.js").fsPath);
    this.panel = vscode.window.createWebviewPanel(
      "irls.graph",
      "Graph",
      { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
      { enableScripts: true, localResourceRoots: [file("dist"), file("media")] },
    );
    const { webview } = this.panel;
    webview.html = page(webview, file("dist/webview.js"), file("media/graph.css"));
    const subscriptions = vscode.Disposable.from(
      this.layout,
      this.refresher,
      webview.onDidReceiveMessage((message) => this.receive(message)),
      current.onDidMoveCursor(() => this.followCursor()),
      current.onDidChangeText(() => this.refresher.request()),
      server.onDidChange(() => this.refresher.request()),
    );
    this.panel.onDidDispose(() => {
      GraphPanel.open = undefined;
      subscriptions.dispose();
    });
  }

  showNeighbours(isOn: boolean): void {
    this.wantsNeighbours = isOn;
    this.refresher.request();
  }

  private get isVisible(): boolean {
    return GraphPanel.open === this && this.panel.visible;
  }

  private post(message: ToWebview): void {
    if (this.isVisible) {
      void this.panel.webview.postMessage(message);
    }
  }

  private async receive(message: FromWebview): Promise<void> {
    if (message.kind === "ready") {
      // A webview starts afresh each time that its tab comes to the front.
      this.latest = this.drawn = undefined;
      this.refresher.request();
      return;
    }
    if (message.kind === "neighbours") {
      const count = this.latest?.graph.blocks.length ?? 0;
      if (!message.isOn && count > MOST_BLOCKS) {
        const text = `This function has ${count} blocks. A whole graph can have ${MOST_BLOCKS}.`;
        return this.post({ kind: "notice", text });
      }
      return this.showNeighbours(message.isOn);
    }
    const start = this.drawn?.graph.blocks[message.block]?.range.start;
    if (this.drawn && start) {
      await this.current.goTo(
        this.drawn.document,
        new vscode.Position(start.line, start.character),
      );
    }
  }

  private followCursor(): void {
    const graph = this.latest?.graph;
    const range = graph?.centre === undefined ? graph?.range : graph.blocks[graph.centre]?.range;
    if (range && this.hasCursor(range)) {
      this.markCursor();
    } else {
      this.refresher.request();
    }
  }

  private markCursor(): void {
    const block =
      this.drawn?.graph.centre ??
      this.drawn?.graph.blocks.findIndex(({ range }) => this.hasCursor(range));
    this.post({ kind: "cursor", block: block ?? -1 });
  }

  private hasCursor({ start, end }: Range): boolean {
    const line = this.current.editor?.selection.active.line ?? -1;
    return start.line <= line && line <= end.line;
  }

  private async refresh(): Promise<void> {
    const editor = this.current.editor;
    if (!this.isVisible) {
      return;
    }
    if (!editor) {
      return this.clear("Open a .ll file.");
    }
    const { document } = editor;
    const { version } = document;
    try {
      const client = await this.server.running();
      const cursor = client.code2ProtocolConverter.asTextDocumentPositionParams(
        document,
        editor.selection.active,
      );
      const ask = (neighbours: boolean) =>
        client.sendRequest(GraphRequest, { ...cursor, neighbours });
      let graph = await ask(this.wantsNeighbours);
      if (graph && graph.centre === undefined && graph.blocks.length > MOST_BLOCKS) {
        graph = await ask(true);
      }
      if (graph) {
        void this.draw({ graph, document, version });
      } else if (this.latest?.document === document && this.latest.version === version) {
        this.markCursor(); // Between two functions, the last graph is more use than none.
      } else {
        this.clear("Put the cursor in a function.");
      }
    } catch (error) {
      this.clear(messageOf(error));
    }
  }

  private async draw(shown: Shown): Promise<void> {
    const { name, dot, centre } = shown.graph;
    if (!this.isVisible) {
      return;
    }
    this.latest = shown;
    this.panel.title = `Graph of ${name}`;
    const announce = () => this.post({ kind: "notice", text: `Laying out ${name}...` });
    const slow = setTimeout(announce, SLOW_MS);
    try {
      const svg = await this.layout.draw(dot);
      if (svg) {
        this.drawn = shown;
        const subject = `${shown.document.uri} ${name} ${centre}`;
        this.post({ kind: "graph", subject, svg, isNeighbourhood: centre !== undefined });
        this.markCursor();
      }
    } catch (error) {
      this.clear(`Graphviz could not lay out ${name}: ${messageOf(error)}`);
    } finally {
      clearTimeout(slow);
    }
  }

  private clear(text: string): void {
    this.layout.cancel();
    this.latest = this.drawn = undefined;
    this.post({ kind: "graph", subject: "", svg: "" });
    this.post({ kind: "notice", text });
  }
}

/** Nothing from the user's file is ever part of this text. */
function page(webview: vscode.Webview, script: vscode.Uri, style: vscode.Uri): string {
  const nonce = randomUUID();
  const policy = `default-src 'none'; style-src ${webview.cspSource}; script-src 'nonce-${nonce}'`;
  return `<!DOCTYPE html>
    <html lang="en">
      <head>
        <meta charset="utf-8">
        <meta http-equiv="Content-Security-Policy" content="${policy}">
        <link rel="stylesheet" href="${webview.asWebviewUri(style)}">
      </head>
      <body>
        <svg id="canvas"><g id="drawing"></g></svg>
        <p id="notice" role="status"></p>
        <nav>
          <button id="neighbours" aria-pressed="false"
            title="Show only the block at the cursor, its predecessors and its successors"
          >Neighbours</button>
          <button id="zoom-out" aria-label="Zoom out">&minus;</button>
          <button id="zoom-in" aria-label="Zoom in">+</button>
          <button id="fit">Fit</button>
        </nav>
        <script nonce="${nonce}" src="${webview.asWebviewUri(script)}"></script>
      </body>
    </html>`;
}
