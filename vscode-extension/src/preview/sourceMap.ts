// sourceMap.ts - Uses a preview's source map for highlights in both directions, go-to-definition and error links.
//
// A source map is valid only for the document version that produced it.
import * as vscode from "vscode";
import type { Range } from "vscode-languageclient/node";
import { findVisibleEditors, fromRange, isSameUri } from "../documents";
import type { Mapping } from "../protocol";
import type { Pane } from "./pane";
import type { PaneManager } from "./paneManager";
import { previewScheme } from "./previewUri";

const previewSelector = { scheme: previewScheme };

/** Returns the lines of a range, excluding the last line if the range ends at its column 0. */
function toLineRange({ start, end }: Range): vscode.Range {
  return new vscode.Range(start.line, 0, end.character === 0 ? Math.max(start.line, end.line - 1) : end.line, 0);
}

function findMappings(pane: Pane, side: keyof Mapping, line: number): Mapping[] {
  if (pane.output?.version !== pane.source.version) return [];
  const position = new vscode.Position(line, 0);
  return pane.output.map.filter((mapping) => toLineRange(mapping[side]).contains(position));
}

class SourceMapHighlighter {
  readonly style = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("mlird.matchingLineBackground"),
    borderColor: new vscode.ThemeColor("mlird.matchingLineBorder"),
    borderStyle: "dotted",
    borderWidth: "1px",
    overviewRulerColor: new vscode.ThemeColor("editorOverviewRuler.rangeHighlightForeground"),
  });

  constructor(private readonly panes: PaneManager) {}

  /** Highlights the lines that map to the active editor's cursor line, and reveals them if `scroll` is set. */
  update(scroll: boolean): void {
    const rangesByEditor = new Map<vscode.TextEditor, vscode.Range[]>();
    const addHighlights = (uri: vscode.Uri, ranges: Range[]): void => {
      for (const editor of findVisibleEditors(uri)) rangesByEditor.set(editor, ranges.map(toLineRange));
    };
    const active = vscode.window.activeTextEditor;
    if (active) {
      const line = active.selection.active.line;
      const pane = this.panes.get(active.document.uri);
      if (pane)
        addHighlights(
          pane.source.uri,
          findMappings(pane, "output", line).map(({ source }) => source),
        );
      for (const other of this.panes.findBySource(active.document))
        addHighlights(
          other.uri,
          findMappings(other, "source", line).map(({ output }) => output),
        );
    }
    for (const editor of vscode.window.visibleTextEditors) {
      const ranges = rangesByEditor.get(editor) ?? [];
      editor.setDecorations(this.style, ranges);
      const isVisible = ranges.some((range) => editor.visibleRanges.some((visible) => visible.intersection(range)));
      if (scroll && ranges[0] && !isVisible) editor.revealRange(ranges[0], vscode.TextEditorRevealType.InCenter);
    }
  }
}

function findSourceLocation(pane: Pane, line: number): vscode.Location | undefined {
  // Without output, the text is a heading followed by one line per error.
  const error = pane.output ? undefined : pane.errors[line - 1];
  const range = error?.range ?? findMappings(pane, "output", line).map(({ source }) => fromRange(source))[0];
  return range && new vscode.Location(pane.source.uri, range);
}

function createErrorLinks(pane: Pane, document: vscode.TextDocument): vscode.DocumentLink[] {
  if (pane.output) return [];
  const start = pane.descriptor.commentToken.length + 1;
  return pane.errors.map(({ range }, index) => {
    const label = new vscode.Range(index + 1, start, index + 1, start + `line ${range.start.line + 1}`.length);
    const query = encodeURIComponent(JSON.stringify([document.uri, index]));
    const link = new vscode.DocumentLink(label, vscode.Uri.parse(`command:mlird.preview.revealProblem?${query}`));
    link.tooltip = "Go to the op";
    return link;
  });
}

/** Redirects go-to-definition to the source editor; VS Code would open it in the preview's editor group. */
class DefinitionRedirector {
  private lastNavigation?: { to: vscode.Location; from: vscode.ViewColumn | undefined };

  findDefinitions(pane: Pane, line: number): vscode.Location[] {
    const to = findSourceLocation(pane, line);
    this.lastNavigation = to && { to, from: findVisibleEditors(pane.uri)[0]?.viewColumn };
    return to ? [to] : [];
  }

  async redirectTab(opened: vscode.Tab): Promise<void> {
    const navigation = this.lastNavigation;
    this.lastNavigation = undefined;
    const { input, group } = opened;
    if (!(input instanceof vscode.TabInputText) || !isSameUri(input.uri, navigation?.to.uri)) return;
    const sourceEditor = findVisibleEditors(input.uri).find(({ viewColumn }) => viewColumn !== group.viewColumn);
    if (!sourceEditor || navigation?.from !== group.viewColumn) return;
    const { start } = navigation.to.range;
    await vscode.window.tabGroups.close(opened);
    const selection = new vscode.Range(start, start);
    await vscode.window.showTextDocument(input.uri, { viewColumn: sourceEditor.viewColumn, selection });
  }
}

export function registerSourceMap(panes: PaneManager): vscode.Disposable {
  const highlighter = new SourceMapHighlighter(panes);
  const redirector = new DefinitionRedirector();
  const withPane = <T>(document: vscode.TextDocument, callback: (pane: Pane) => T): T | undefined => {
    const pane = panes.get(document.uri);
    return pane && callback(pane);
  };
  return vscode.Disposable.from(
    highlighter.style,
    panes.onDidChange(() => highlighter.update(false)),
    vscode.workspace.onDidChangeTextDocument(({ document }) => withPane(document, () => highlighter.update(false))),
    vscode.window.onDidChangeActiveTextEditor(() => highlighter.update(false)),
    vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => {
      if (textEditor === vscode.window.activeTextEditor) highlighter.update(true);
    }),
    vscode.languages.registerDefinitionProvider(previewSelector, {
      provideDefinition: (document, { line }) => withPane(document, (pane) => redirector.findDefinitions(pane, line)),
    }),
    vscode.window.tabGroups.onDidChangeTabs(({ opened }) =>
      Promise.all(opened.map((tab) => redirector.redirectTab(tab))),
    ),
    vscode.languages.registerDocumentLinkProvider(previewSelector, {
      provideDocumentLinks: (document) => withPane(document, (pane) => createErrorLinks(pane, document)),
    }),
  );
}
