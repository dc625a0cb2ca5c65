// documents.ts - Defines the document selector, and converts between LSP and VS Code types.
import * as path from "node:path";
import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";

export const bytecodeScheme = "mlird-bytecode";

// Excludes previews and diffs: they are generated, so diagnostics and definitions belong to the source document.
export const sourceSelector = ["file", "untitled", bytecodeScheme].map((scheme) => ({ language: "mlir", scheme }));

export function isSource(document: vscode.TextDocument): boolean {
  return vscode.languages.match(sourceSelector, document) > 0;
}

/** Returns the editor of `uri`, else the active source editor, else any visible one. Throws if there is none. */
export function getSourceEditor(uri?: vscode.Uri): vscode.TextEditor {
  const { activeTextEditor, visibleTextEditors } = vscode.window;
  const editors = [activeTextEditor ?? [], visibleTextEditors].flat().filter(({ document }) => isSource(document));
  const editor = editors.find(({ document }) => isSameUri(document.uri, uri)) ?? editors[0];
  if (!editor) throw new Error("Open an MLIR file first.");
  return editor;
}

export function isSameUri(a: vscode.Uri, b: vscode.Uri | undefined): boolean {
  return a.toString() === b?.toString();
}

export function findVisibleEditors(uri: vscode.Uri): vscode.TextEditor[] {
  return vscode.window.visibleTextEditors.filter((editor) => isSameUri(editor.document.uri, uri));
}

/** Selects `range` in the document `uri`, reusing a visible editor if there is one. */
export async function revealRange(uri: vscode.Uri, range: vscode.Range): Promise<void> {
  await vscode.window.showTextDocument(uri, { viewColumn: findVisibleEditors(uri)[0]?.viewColumn, selection: range });
}

export function getFileStem(uri: vscode.Uri): string {
  return path.posix.parse(uri.path).name;
}

export function toDocumentIdentifier(document: vscode.TextDocument): lsp.TextDocumentIdentifier {
  return { uri: document.uri.toString() };
}

export function toPosition({ line, character }: vscode.Position): lsp.Position {
  return { line, character };
}

export function fromRange({ start, end }: lsp.Range): vscode.Range {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}

export interface ErrorDiagnostic {
  message: string;
  range: vscode.Range;
}

export function collectErrors(diagnostics: lsp.Diagnostic[]): ErrorDiagnostic[] {
  return diagnostics
    .filter(({ severity }) => severity === lsp.DiagnosticSeverity.Error)
    .map(({ message, range }) => ({
      message: typeof message === "string" ? message : message.value,
      range: fromRange(range),
    }));
}
