/** The list of the current file's candidate sites, each with a preview of its change. */
import * as vscode from "vscode";
import { CodeActionResolveRequest, type Location } from "vscode-languageclient/node";
import { requireWritable } from "./bitcode";
import type { Diffs } from "./diffs";
import { applyEdit, type CurrentEditor } from "./editors";
import { PreviewRequest, type Site, SitesRequest, ValidateRequest } from "./protocol";
import type { Server } from "./server";
import { messageOf, Refresher, shortened, withoutLinks } from "./support";

const PAUSE_MS = 500;
const WIDEST_NAME = 16;
/** The two clicks of a double click are at most this far apart. */
const DOUBLE_CLICK_MS = 700;
const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;

export class SiteItem extends vscode.TreeItem {
  constructor(
    readonly site: Site,
    readonly document: vscode.TextDocument,
    readonly version: number,
  ) {
    // A narrow view cuts a row off at its end, so the place comes first.
    const line = `line ${site.range.start.line + 1}`;
    super(site.within ? `${shortened(site.within, WIDEST_NAME)}, ${line}` : line);
    this.description = site.reason ? `${site.transform}: ${site.reason}` : site.title;
    const place = site.within ? `${site.within}, ${line}` : line;
    this.tooltip = [site.title, site.reason, place].filter(Boolean).join("\n");
    this.iconPath = new vscode.ThemeIcon(site.reason ? "circle-slash" : "lightbulb");
    this.contextValue = site.reason ? "refused" : "eligible";
    this.command = { command: "irls.goToSite", title: "Go to the Site", arguments: [this] };
  }
}

class Group extends vscode.TreeItem {
  constructor(
    name: string,
    readonly items: SiteItem[],
  ) {
    super(name, items[0]?.site.reason ? Collapsed : Expanded);
    this.id = name;
    this.description = String(items.length);
  }
}

export class Sites implements vscode.TreeDataProvider<Group | SiteItem>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = vscode.window.createTreeView("irls.sites", { treeDataProvider: this });
  private readonly refresher = new Refresher(PAUSE_MS, () => this.refresh());
  private readonly subscriptions: vscode.Disposable;
  private groups: Group[] = [];
  private lastApplied: { item: SiteItem; at: number } | undefined;

  constructor(
    private readonly server: Server,
    private readonly current: CurrentEditor,
    private readonly diffs: Diffs,
  ) {
    const refresh = () => this.refresher.request();
    this.subscriptions = vscode.Disposable.from(
      this.view,
      this.changed,
      this.refresher,
      this.view.onDidChangeVisibility(refresh),
      current.onDidChangeText(refresh),
      server.onDidChange(refresh),
    );
  }

  getTreeItem(item: Group | SiteItem): vscode.TreeItem {
    return item;
  }

  getChildren(parent?: Group | SiteItem): (Group | SiteItem)[] {
    return parent instanceof Group ? parent.items : this.groups;
  }

  goTo({ site, document }: SiteItem): Promise<void> {
    const { line, character } = site.range.start;
    return this.current.goTo(document, new vscode.Position(line, character));
  }

  async preview(item: SiteItem): Promise<void> {
    const { site, document } = item;
    const client = await this.server.running();
    const sides = site.action && (await client.sendRequest(PreviewRequest, site.action));
    if (sides) {
      const apply = () => this.apply(item);
      await this.diffs.show({ about: document, cause: site.transform, ...sides, apply });
      void this.showVerdict(site);
    }
  }

  /** A proof or a run may take seconds, so the diff does not wait for it. */
  private async showVerdict({ action, transform }: Site): Promise<void> {
    const client = await this.server.running();
    const asked = action && client.sendRequest(ValidateRequest, action);
    const found = await asked?.catch(() => null); // The user has applied it, or typed on.
    if (found) {
      const { showErrorMessage, showInformationMessage } = vscode.window;
      const show = found.verdict === "wrong" ? showErrorMessage : showInformationMessage;
      await show(`${transform}: ${withoutLinks(found.summary)}`);
    }
  }

  async apply(item: SiteItem): Promise<void> {
    // The second click of a double click may also land on the row that has moved up meanwhile.
    const last = this.lastApplied;
    if (last && (last.item === item || Date.now() - last.at < DOUBLE_CLICK_MS)) {
      return;
    }
    this.lastApplied = { item, at: Date.now() };
    try {
      await this.applyOnce(item);
    } catch (error) {
      this.lastApplied = undefined;
      throw error;
    }
  }

  private async applyOnce(item: SiteItem): Promise<void> {
    const { site, document, version } = item;
    requireWritable(document);
    await this.goTo(item);
    const client = await this.server.running();
    const action =
      site.action && (await client.sendRequest(CodeActionResolveRequest.type, site.action));
    if (!(await applyEdit(action?.edit, document, version))) {
      throw new Error("The file has changed since this site was listed. Choose it again.");
    }
    if (action?.command) {
      const { command, arguments: given = [] } = action.command;
      await vscode.commands.executeCommand(command, ...given);
    }
  }

  /** What a code lens runs. */
  async peek(uri: string, locations: Location[]): Promise<void> {
    const converter = (await this.server.running()).protocol2CodeConverter;
    const places = locations.map(converter.asLocation);
    const from = this.current.editor?.selection.active ?? places[0]?.range.start;
    const command = "editor.action.goToLocations";
    await vscode.commands.executeCommand(command, converter.asUri(uri), from, places, "peek");
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  /** Searching a whole file takes a while, so it is done only while the list can be seen. */
  private async refresh(): Promise<void> {
    if (!this.view.visible) {
      return;
    }
    const document = this.current.editor?.document;
    try {
      this.groups = document ? await this.search(document) : [];
      const why = document ? "No transformation applies in this file." : "Open a .ll file.";
      this.view.message = this.groups.length > 0 ? undefined : why;
    } catch (error) {
      this.groups = [];
      this.view.message = messageOf(error);
    }
    this.changed.fire();
  }

  private async search(document: vscode.TextDocument): Promise<Group[]> {
    const client = await this.server.running();
    const textDocument = client.code2ProtocolConverter.asTextDocumentIdentifier(document);
    const version = document.version;
    const sites = (await client.sendRequest(SitesRequest, { textDocument })) ?? [];
    const groupOf = (site: Site) => (site.reason ? "refused" : site.transform);
    const names = new Set([...sites.filter((site) => site.action), ...sites].map(groupOf));
    return [...names].map((name) => {
      const members = sites.filter((site) => groupOf(site) === name);
      return new Group(
        name,
        members.map((site) => new SiteItem(site, document, version)),
      );
    });
  }
}
