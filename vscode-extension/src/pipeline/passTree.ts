// passTree.ts - Shows the passes of a pipeline run or a pass dump in a tree view, and opens their diffs.
import * as vscode from "vscode";
import { registerCommands } from "../commands";
import { isSameUri } from "../documents";
import type { ErrorDiagnostic } from "../documents";

const snapshotScheme = "mlird-stage";
const failureStatuses = ["failed", "crashed", "timeout"];

export interface PassRow {
  name: string;
  status: "first" | "changed" | "unchanged" | "elided" | "failed" | "crashed" | "timeout";
  milliseconds?: number;
  errors: ErrorDiagnostic[];
  /** Returns the IR before or after the pass. Called lazily, when the diff is opened. */
  getText(side: "before" | "after"): string | Promise<string>;
}

export interface PassList {
  title: string;
  source: vscode.Uri;
  rows: PassRow[];
  /** Rebuilds the list from the current source text. */
  refresh(): unknown;
}

function getIcon({ status }: PassRow): vscode.ThemeIcon {
  if (status === "changed") return new vscode.ThemeIcon("diff-modified", new vscode.ThemeColor("charts.blue"));
  if (!failureStatuses.includes(status))
    return new vscode.ThemeIcon("dash", new vscode.ThemeColor("disabledForeground"));
  return new vscode.ThemeIcon("error", new vscode.ThemeColor("errorForeground"));
}

function createPassItem(row: PassRow): vscode.TreeItem {
  const { Expanded, None } = vscode.TreeItemCollapsibleState;
  const item = new vscode.TreeItem(row.name, row.errors.length > 0 ? Expanded : None);
  const time = row.milliseconds === undefined ? "" : `, ${row.milliseconds.toFixed(row.milliseconds < 10 ? 2 : 0)} ms`;
  item.description = row.status + time;
  item.tooltip = `${row.name}\n${item.description}`;
  item.iconPath = getIcon(row);
  item.command = { title: "Show the diff", command: "mlird.stages.diff", arguments: [row] };
  return item;
}

function createErrorItem({ message, range }: ErrorDiagnostic, source: vscode.Uri | undefined): vscode.TreeItem {
  const item = new vscode.TreeItem(`line ${range.start.line + 1}: ${message}`);
  item.command = { title: "Go to the op", command: "vscode.open", arguments: [source, { selection: range }] };
  return item;
}

export class PassTree {
  private list?: PassList;
  private readonly changeEmitter = new vscode.EventEmitter<void>();
  private readonly texts = new Map<string, string>();
  private diffCount = 0;
  private readonly view = vscode.window.createTreeView<PassRow | ErrorDiagnostic>("mlird.stages", {
    treeDataProvider: {
      onDidChangeTreeData: this.changeEmitter.event,
      getChildren: (node) => (!node ? this.list?.rows : "errors" in node ? node.errors : []),
      getTreeItem: (node) => ("errors" in node ? createPassItem(node) : createErrorItem(node, this.list?.source)),
    },
  });
  private readonly subscriptions = vscode.Disposable.from(
    this.view,
    this.changeEmitter,
    vscode.workspace.registerTextDocumentContentProvider(snapshotScheme, {
      provideTextDocumentContent: (uri) =>
        this.texts.get(uri.toString()) ?? "// This snapshot has expired. Run the pipeline again.\n",
    }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => this.texts.delete(uri.toString())),
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (contentChanges.length > 0 && isSameUri(document.uri, this.list?.source))
        this.view.message = "The source has changed. Refresh to update the list.";
    }),
    registerCommands({
      "mlird.stages.diff": (row: PassRow) => this.showDiff(row),
      "mlird.stages.refresh": () => this.list?.refresh(),
      "mlird.stages.close": () => this.show(undefined),
    }),
  );

  dispose(): void {
    this.subscriptions.dispose();
  }

  async show(list: PassList | undefined): Promise<void> {
    this.list = list;
    this.view.title = list?.title;
    this.view.message = undefined;
    this.changeEmitter.fire();
    await vscode.commands.executeCommand("setContext", "mlird.hasStages", list !== undefined);
    if (list) await vscode.commands.executeCommand("mlird.stages.focus");
  }

  /** Opens the diff of `row`, or only its input if the pass failed. */
  async showDiff(row: PassRow): Promise<void> {
    const query = `${Date.now()}-${this.diffCount++}`;
    const storeSnapshot = async (side: "before" | "after"): Promise<vscode.Uri> => {
      const uri = vscode.Uri.from({ scheme: snapshotScheme, path: `/${side}.mlir`, query });
      this.texts.set(uri.toString(), await row.getText(side));
      return uri;
    };
    const before = await storeSnapshot("before");
    const options = { preview: true, preserveFocus: true };
    if (failureStatuses.includes(row.status))
      await vscode.commands.executeCommand("vscode.open", before, options, `Input of ${row.name}`);
    else await vscode.commands.executeCommand("vscode.diff", before, await storeSnapshot("after"), row.name, options);
  }
}
