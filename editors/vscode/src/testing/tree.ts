/** The items of the Testing view: folders, tests and RUN lines, each made when its parent opens. */
import { basename } from "node:path";
import * as vscode from "vscode";
import type { RunLine } from "../protocol";
import { Refresher } from "../support";
import { Index, TOP } from "./finding";

const PAUSE_MS = 300;
const FILES = "**/*.ll";
/** By lit's custom, such a folder has what other tests read. */
const INPUTS = /(^|\/)Inputs\//;

/** The id of a folder or a test is its path. Only a RUN line has a range. */
export class TestTree implements vscode.Disposable {
  /** Nothing is searched for until VS Code asks. */
  private index: Promise<Index> | undefined;
  private top = TOP;
  /** The items whose children have been asked for. */
  private readonly opened = new WeakSet<vscode.TestItem>();
  /** The paths that have changed, and whether each is still there. */
  private readonly touched = new Map<string, boolean>();
  private readonly refresher = new Refresher(PAUSE_MS, () => this.catchUp());
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly controller: vscode.TestController,
    private readonly runLines: (uri: vscode.Uri) => Promise<RunLine[]>,
  ) {
    controller.resolveHandler = async (item) => void (await this.children(item));
    controller.refreshHandler = () => this.searchAgain();
    // A folder that comes or goes is one event, with none for its files.
    const watcher = vscode.workspace.createFileSystemWatcher("**");
    const changed = (uri: vscode.Uri) => uri.path.endsWith(".ll") && this.touch(uri, true);
    this.subscriptions = vscode.Disposable.from(
      watcher,
      this.refresher,
      watcher.onDidChange(changed),
      watcher.onDidCreate((uri) => changed(uri) || this.addFolder(uri)),
      watcher.onDidDelete((uri) => this.touch(uri, false)),
      vscode.workspace.onDidChangeTextDocument(({ document }) => changed(document.uri)),
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.index && this.searchAgain()),
    );
  }

  /** Without an item, those at the top. */
  async children(item?: vscode.TestItem): Promise<vscode.TestItem[]> {
    this.index ??= this.search();
    const index = await this.index;
    const shown = item?.children ?? this.controller.items;
    const path = item?.id ?? this.top;
    if (item && !index.isFolder(path)) {
      await this.listRunLines(item);
    } else {
      this.listPaths(shown, await index.list(path), index);
    }
    if (item) {
      this.opened.add(item);
    }
    return [...shown].map(([, child]) => child);
  }

  async isFolder(item: vscode.TestItem): Promise<boolean> {
    return (await this.index)?.isFolder(item.id) ?? false;
  }

  /** The item of a test, with its RUN lines as they are now. */
  async find(uri: vscode.Uri): Promise<vscode.TestItem | undefined> {
    this.index ??= this.search();
    const chain = uri.scheme === "file" ? (await this.index).chain(uri.fsPath) : [];
    await this.catchUp();
    let item: vscode.TestItem | undefined;
    for (const path of chain.filter((each) => each !== this.top)) {
      item = (await this.children(item)).find(({ id }) => id === path);
      if (!item) {
        return undefined;
      }
    }
    return item && this.children(item).then(() => item);
  }

  /** Takes in the changes so far, without waiting for the pause after them. */
  async catchUp(): Promise<void> {
    const index = await this.index;
    const touched = [...this.touched].filter((change) => index?.touch(...change));
    this.touched.clear();
    const stale = new Set(touched.flatMap(([path]) => index?.chain(path) ?? []));
    if (stale.size > 0) {
      await this.relist(undefined, ({ id }) => stale.has(id));
    }
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private async search(): Promise<Index> {
    const roots = (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri.fsPath);
    const index = new Index(roots);
    this.top = (roots.length === 1 && roots[0]) || TOP;
    for (const uri of (await vscode.workspace.findFiles(FILES)).filter(mayBeTest)) {
      index.touch(uri.fsPath, true);
    }
    return index;
  }

  private searchAgain(): Promise<void> {
    this.index = this.search();
    return this.relist(undefined, () => true);
  }

  private async addFolder(uri: vscode.Uri): Promise<void> {
    const status = this.index && (await vscode.workspace.fs.stat(uri).then(undefined, () => {}));
    if (status && status.type === vscode.FileType.Directory) {
      for (const file of await vscode.workspace.findFiles(new vscode.RelativePattern(uri, FILES))) {
        this.touch(file, true);
      }
    }
  }

  private touch(uri: vscode.Uri, isThere: boolean): true {
    if (this.index && uri.scheme === "file" && mayBeTest(uri)) {
      this.touched.set(uri.fsPath, isThere);
      this.refresher.request();
    }
    return true;
  }

  private async relist(
    item: vscode.TestItem | undefined,
    isStale: (item: vscode.TestItem) => boolean,
  ): Promise<void> {
    for (const child of await this.children(item)) {
      if (this.opened.has(child) && isStale(child)) {
        await this.relist(child, isStale);
      }
    }
  }

  /** The items that stay are left alone, so that they keep their children. */
  private listPaths(shown: vscode.TestItemCollection, paths: string[], index: Index): void {
    const wanted = new Set(paths);
    for (const [path] of [...shown].filter(([each]) => !wanted.has(each))) {
      shown.delete(path);
    }
    for (const path of paths.filter((each) => !shown.get(each))) {
      const [name, isFolder] = [basename(path), index.isFolder(path)];
      // A click on an item with a folder's URI would leave this view for the Explorer.
      const uri = isFolder ? undefined : vscode.Uri.file(path);
      const item = this.controller.createTestItem(path, name, uri);
      item.sortText = `${isFolder ? 0 : 1}${name}`;
      item.canResolveChildren = true;
      shown.add(item);
    }
  }

  private async listRunLines({ uri, children }: vscode.TestItem): Promise<void> {
    // Without a server nothing can run, and the status bar already says why.
    const lines = uri ? await this.runLines(uri).catch(() => []) : [];
    const items = lines.map(({ line, command }, number) => {
      const name = `RUN ${number + 1}`;
      const item = children.get(name) ?? this.controller.createTestItem(name, name, uri);
      return Object.assign(item, {
        description: command,
        range: new vscode.Range(line, 0, line, 0),
      });
    });
    children.replace(items);
  }
}

function mayBeTest(uri: vscode.Uri): boolean {
  return !INPUTS.test(vscode.workspace.asRelativePath(uri, false));
}
