// statusDecorations.ts - Shows a preview's status without modifying its text: code lenses, a tab badge and dimming.
import * as vscode from "vscode";
import { findVisibleEditors } from "../documents";
import type { Pane } from "./pane";
import type { PaneManager } from "./paneManager";
import { previewScheme } from "./previewUri";

function truncateText(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

function createControls(pane: Pane): vscode.Command[] {
  const createControl = (title: string, tooltip: string, name: string): vscode.Command => ({
    title,
    tooltip,
    command: `mlird.preview.${name}`,
    arguments: [pane.uri],
  });
  const { label, language, usesSpirvEnvironment } = pane.descriptor;
  const scopeLabel = pane.function ? `@${pane.function.name}` : "all functions";
  const controls = [
    createControl(`${truncateText(label, 40)} $(chevron-down)`, "Switch the target", "switchTarget"),
    pane.pinned
      ? createControl(`$(pinned) Pinned to ${scopeLabel}`, "Follow the cursor", "togglePin")
      : createControl(`$(pin) Showing ${scopeLabel}`, "Pin the preview to this function", "togglePin"),
    createControl("Stages", "See what each stage changes", "showStages"),
    createControl("Save", "Save the output as a file", "save"),
    createControl("Copy command", "Copy the command that produces this output", "copyCommand"),
  ];
  if (usesSpirvEnvironment) {
    const title = `${pane.environment ?? "default"} environment $(chevron-down)`;
    controls.splice(1, 0, createControl(title, "Switch the SPIR-V environment", "switchEnvironment"));
  }
  if (language === "mlir")
    controls.splice(1, 0, createControl("Edit a copy", "Open this IR in an editable buffer", "editCopy"));
  const [firstError] = pane.errors;
  if (pane.isStale && firstError) {
    const title = `$(warning) Stale: line ${firstError.range.start.line + 1}: ${truncateText(firstError.message, 60)}`;
    controls.unshift(createControl(title, firstError.message, "revealProblem"));
  }
  return controls;
}

function createBadge(pane: Pane | undefined): vscode.FileDecoration | undefined {
  if (pane?.isStale) return new vscode.FileDecoration("S", "Stale", new vscode.ThemeColor("list.warningForeground"));
  if (!pane?.errors.length) return undefined;
  return new vscode.FileDecoration("!", "No output", new vscode.ThemeColor("list.errorForeground"));
}

export function registerStatusDecorations(panes: PaneManager): vscode.Disposable {
  const dimmedDecoration = vscode.window.createTextEditorDecorationType({ opacity: "0.55" });
  const updateDimming = (uri: vscode.Uri): void => {
    for (const editor of findVisibleEditors(uri)) {
      const fullRange = new vscode.Range(0, 0, editor.document.lineCount, 0);
      editor.setDecorations(dimmedDecoration, panes.get(uri)?.isStale ? [fullRange] : []);
    }
  };
  return vscode.Disposable.from(
    dimmedDecoration,
    panes.onDidChange(updateDimming),
    vscode.window.onDidChangeVisibleTextEditors((editors) => {
      for (const { document } of editors) if (panes.get(document.uri)) updateDimming(document.uri);
    }),
    vscode.window.registerFileDecorationProvider({
      onDidChangeFileDecorations: panes.onDidChange,
      provideFileDecoration: (uri) => createBadge(panes.get(uri)),
    }),
    vscode.languages.registerCodeLensProvider(
      { scheme: previewScheme },
      {
        onDidChangeCodeLenses: (listener) => panes.onDidChange(() => void listener()),
        provideCodeLenses({ uri }) {
          const pane = panes.get(uri);
          return (
            pane && createControls(pane).map((command) => new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), command))
          );
        },
      },
    ),
  );
}
