// commands.ts - Registers the commands that open or modify a preview.
import * as vscode from "vscode";
import { registerCommands } from "../commands";
import { findVisibleEditors, revealRange, getSourceEditor } from "../documents";
import type { PipelinePicker } from "../pipeline/picker";
import type { PreviewParams } from "../protocol";
import type { Server } from "../server";
import { copyCommand, editCopy, savePreview } from "./export";
import type { Pane } from "./pane";
import type { PaneManager } from "./paneManager";
import type { View } from "./previewUri";

async function switchEnvironment(pane: Pane): Promise<void> {
  const choice = await vscode.window.showQuickPick(
    [
      { label: "default", value: undefined, description: "The file's spirv.target_env, else full" },
      { label: "full", value: "full", description: "Vulkan 1.1 with 8- to 64-bit types" },
      { label: "minimal", value: "minimal", description: "Shader alone, with a 32-bit index" },
    ] as const,
    { title: "SPIR-V environment" },
  );
  if (!choice) return;
  pane.environment = choice.value;
  pane.invalidate();
}

export function registerPreviewCommands(server: Server, panes: PaneManager, picker: PipelinePicker): vscode.Disposable {
  const pickPipeline = async (source: vscode.TextDocument, initial?: string): Promise<View | undefined> => {
    const pipeline = await picker.pickPipeline(source, initial);
    return pipeline ? { pipeline } : undefined;
  };

  const pickView = async (source: vscode.TextDocument, current?: View): Promise<View | undefined> => {
    const textTargets = (await server.getTargets()).filter(({ language }) => language !== "");
    const items = textTargets.map(({ name, label }) => ({ label, description: name, target: name }));
    const pipeline = { label: "Pipeline…", description: "any passes", target: undefined };
    const choice = await vscode.window.showQuickPick([...items, pipeline], { title: "Preview as" });
    return choice && (choice.target ? { target: choice.target } : pickPipeline(source, current?.pipeline));
  };

  const createOpenCommand =
    (selectView: (source: vscode.TextDocument) => View | Promise<View | undefined>) =>
    async (uri?: vscode.Uri): Promise<void> => {
      const { document, selection } = getSourceEditor(uri);
      const view = await selectView(document);
      if (view) await panes.show(document.uri, view, selection.active);
    };

  return registerCommands({
    "mlird.openPreview": createOpenCommand(pickView),
    "mlird.previewHls": createOpenCommand(() => ({ target: "hls" })),
    "mlird.previewSpirv": createOpenCommand(() => ({ target: "spirv-asm" })),
    "mlird.previewPipeline": createOpenCommand(pickPipeline),
    // Invoked by the server's code lenses.
    "mlird.showPreview": async ({ textDocument, position, ...view }: PreviewParams) => {
      const source = vscode.Uri.parse(textDocument.uri);
      const editor = getSourceEditor(source);
      if (position && view.scope !== "chunk") {
        const start = new vscode.Position(position.line, position.character);
        editor.selection = new vscode.Selection(start, start);
      }
      await panes.show(source, view, editor.selection.active);
    },
    "mlird.preview.switchTarget": async (uri?: vscode.Uri) => {
      const pane = panes.getActivePane(uri);
      const view = await pickView(pane.source, pane.view);
      if (view) await panes.replace(pane, view);
    },
    "mlird.preview.switchEnvironment": (uri?: vscode.Uri) => switchEnvironment(panes.getActivePane(uri)),
    "mlird.preview.togglePin": (uri?: vscode.Uri) => {
      const pane = panes.getActivePane(uri);
      pane.pinned = !pane.pinned;
      pane.invalidate();
      for (const { selection } of findVisibleEditors(pane.source.uri)) void pane.moveCursor(selection.active);
    },
    "mlird.preview.save": (uri?: vscode.Uri) => savePreview(server, panes.getActivePane(uri)),
    "mlird.preview.editCopy": (uri?: vscode.Uri) => editCopy(panes.getActivePane(uri)),
    "mlird.preview.copyCommand": (uri?: vscode.Uri) => copyCommand(panes.getActivePane(uri)),
    "mlird.preview.showStages": (uri?: vscode.Uri) =>
      vscode.commands.executeCommand("mlird.stages.run", panes.getActivePane(uri).params),
    "mlird.preview.revealProblem": async (uri: vscode.Uri, index?: number) => {
      const { source, errors } = panes.getActivePane(uri);
      const error = errors[index ?? 0];
      if (error) await revealRange(source.uri, error.range);
    },
  });
}
