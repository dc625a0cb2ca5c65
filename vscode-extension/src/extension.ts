// extension.ts - Starts the server and registers the extension's features.
import type * as vscode from "vscode";
import { registerBytecode } from "./bytecode";
import { registerPipelines } from "./pipeline/commands";
import { PipelinePicker } from "./pipeline/picker";
import { registerPreviewCommands } from "./preview/commands";
import { registerStatusDecorations } from "./preview/statusDecorations";
import { registerSourceMap } from "./preview/sourceMap";
import { PaneManager } from "./preview/paneManager";
import { Server } from "./server";
import { registerOnboarding } from "./onboarding";

let server: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  server = new Server(context);
  const panes = new PaneManager(server);
  const picker = new PipelinePicker(server, context.workspaceState);
  context.subscriptions.push(
    panes,
    registerStatusDecorations(panes),
    registerSourceMap(panes),
    registerPreviewCommands(server, panes, picker),
    registerPipelines(server, picker),
    registerBytecode(server),
    registerOnboarding(context),
  );
}

export async function deactivate(): Promise<void> {
  await server?.stop();
}
