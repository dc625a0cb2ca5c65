// paneManager.ts - Owns one Pane per preview tab, provides its content, and forwards edits and cursor moves.
//
// VS Code applies new content as a minimal edit, so an update neither flickers nor scrolls.
import * as vscode from "vscode";
import { findVisibleEditors, isSameUri } from "../documents";
import type { TargetDescriptor } from "../protocol";
import type { Server } from "../server";
import { Pane } from "./pane";
import { getTargetDescriptor, parsePreviewUri, previewScheme, buildPreviewUri } from "./previewUri";
import type { View } from "./previewUri";

function findTabs(uri: vscode.Uri): vscode.Tab[] {
  return vscode.window.tabGroups.all
    .flatMap((group) => group.tabs)
    .filter(({ input }) => input instanceof vscode.TabInputText && isSameUri(input.uri, uri));
}

export class PaneManager {
  private readonly panes = new Map<string, Pane>();
  private readonly changeEmitter = new vscode.EventEmitter<vscode.Uri>();
  /** Fires with a preview's URI when its text or state has changed. */
  readonly onDidChange = this.changeEmitter.event;
  private readonly subscriptions: vscode.Disposable;

  constructor(private readonly server: Server) {
    this.subscriptions = vscode.Disposable.from(
      this.changeEmitter,
      vscode.workspace.registerTextDocumentContentProvider(previewScheme, {
        onDidChange: this.onDidChange,
        provideTextDocumentContent: async (uri) => (await this.getOrCreatePane(uri)).text,
      }),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (contentChanges.length > 0) for (const pane of this.findBySource(document)) pane.handleEdits(contentChanges);
      }),
      vscode.workspace.onDidCloseTextDocument(async (document) => {
        await vscode.window.tabGroups.close(
          this.findBySource(document).flatMap(({ uri }) => findTabs(uri)),
          true,
        );
      }),
      vscode.workspace.onDidSaveTextDocument(({ uri }) => {
        if (uri.path.endsWith("/mlird.json")) this.invalidateAll();
      }),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => {
        for (const pane of this.findBySource(textEditor.document)) void pane.moveCursor(textEditor.selection.active);
      }),
      vscode.window.onDidChangeVisibleTextEditors(() => this.refreshVisible()),
      vscode.window.tabGroups.onDidChangeTabs(({ closed }) => {
        for (const { input } of closed) if (input instanceof vscode.TabInputText) this.releasePane(input.uri);
      }),
      server.onDidStart(() => this.invalidateAll()),
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  get(uri: vscode.Uri | undefined): Pane | undefined {
    return uri && this.panes.get(uri.toString());
  }

  findBySource(source: vscode.TextDocument): Pane[] {
    return [...this.panes.values()].filter((pane) => pane.source === source);
  }

  /** Returns the pane of `uri`, else the active pane, else any visible one. Throws if there is none. */
  getActivePane(uri?: vscode.Uri): Pane {
    const { activeTextEditor, visibleTextEditors } = vscode.window;
    const uris = [uri, activeTextEditor?.document.uri, ...visibleTextEditors.map(({ document }) => document.uri)];
    const pane = uris.map((candidate) => this.get(candidate)).find(Boolean);
    if (!pane) throw new Error("Open a preview first.");
    return pane;
  }

  /** Opens a preview of `source` in the adjacent editor group, without moving the focus. */
  async show(source: vscode.Uri, view: View, cursor: vscode.Position): Promise<void> {
    const pane = await this.getOrCreatePane(await this.createPreviewUri(source, view));
    pane.followCursor(cursor);
    const sourceColumn = findVisibleEditors(source)[0]?.viewColumn;
    const right = vscode.window.tabGroups.all.find(
      ({ viewColumn }) => sourceColumn !== undefined && viewColumn > sourceColumn,
    );
    await this.showPane(pane, (findTabs(pane.uri)[0]?.group ?? right)?.viewColumn ?? vscode.ViewColumn.Beside);
  }

  /** Replaces `old` with a pane that shows the same function through `view`, in the same editor group. */
  async replace(old: Pane, view: View): Promise<void> {
    const pane = await this.getOrCreatePane(await this.createPreviewUri(old.source.uri, view));
    if (pane === old) return;
    pane.copyStateFrom(old);
    await this.showPane(pane, findTabs(old.uri)[0]?.group.viewColumn);
    await vscode.window.tabGroups.close(findTabs(old.uri), true);
  }

  private async createPreviewUri(source: vscode.Uri, view: View): Promise<vscode.Uri> {
    return buildPreviewUri(source, view, (await this.fetchDescriptor(view)).fileSuffix);
  }

  /** Returns the descriptor of `view`. If the server is unavailable, the pane's own request reports the error. */
  private async fetchDescriptor(view: View): Promise<TargetDescriptor> {
    const targets = view.target === undefined ? [] : await this.server.getTargets().catch(() => []);
    return getTargetDescriptor(targets, view);
  }

  private async showPane(pane: Pane, viewColumn: vscode.ViewColumn | undefined): Promise<void> {
    await vscode.window.showTextDocument(pane.uri, { viewColumn, preserveFocus: true, preview: false });
    pane.invalidate();
  }

  private async getOrCreatePane(uri: vscode.Uri): Promise<Pane> {
    const { source, view } = parsePreviewUri(uri);
    const descriptor = await this.fetchDescriptor(view);
    const open = vscode.workspace.textDocuments.find((candidate) => isSameUri(candidate.uri, source));
    // Opening a closed untitled document would recreate it as an empty buffer.
    if (!open && source.scheme === "untitled") throw new Error("The preview's source was closed.");
    const document = open ?? (await vscode.workspace.openTextDocument(source));
    const existing = this.get(uri);
    if (existing?.source === document) return existing;
    const pane = new Pane(this.server, uri, document, view, descriptor, () => this.changeEmitter.fire(uri));
    this.panes.set(uri.toString(), pane);
    this.publishContext();
    this.changeEmitter.fire(uri);
    return pane;
  }

  private releasePane(uri: vscode.Uri): void {
    const pane = this.get(uri);
    if (!pane || findTabs(uri).length > 0) return;
    pane.dispose();
    this.panes.delete(uri.toString());
    this.publishContext();
  }

  private async refreshVisible(): Promise<void> {
    const previews = vscode.window.visibleTextEditors.filter(({ document }) => document.uri.scheme === previewScheme);
    await Promise.allSettled(
      previews.map(async ({ document }) => (await this.getOrCreatePane(document.uri)).refresh()),
    );
  }

  private invalidateAll(): void {
    for (const pane of this.panes.values()) pane.invalidate();
  }

  private publishContext(): void {
    void vscode.commands.executeCommand("setContext", "mlird.hasPreview", this.panes.size > 0);
  }
}
