// onboarding.ts - Registers the walkthrough commands, and warns about a conflict with the upstream extension.
import * as fs from "node:fs";
import * as vscode from "vscode";
import { registerCommands } from "./commands";

const upstreamExtensionId = "llvm-vs-code-extensions.vscode-mlir";

/** Opens a copy of the example `name`, so that edits do not modify the installed extension. */
async function openExample(context: vscode.ExtensionContext, name: string): Promise<void> {
  const copy = vscode.Uri.file(vscode.Uri.joinPath(context.globalStorageUri, "examples", `${name}.mlir`).fsPath);
  if (!fs.existsSync(copy.fsPath))
    await vscode.workspace.fs.copy(vscode.Uri.joinPath(context.extensionUri, "examples", `${name}.mlir`), copy);
  await vscode.window.showTextDocument(copy, { viewColumn: vscode.ViewColumn.Beside });
}

async function openWalkthrough(id: string): Promise<void> {
  // VS Code loads extension walkthroughs lazily, and opens its built-in walkthrough on the first request.
  await vscode.commands.executeCommand("workbench.action.openWalkthrough", id);
  await vscode.commands.executeCommand("workbench.action.openWalkthrough", id);
}

async function warnAboutUpstreamOnce(globalState: vscode.Memento): Promise<void> {
  if (!vscode.extensions.getExtension(upstreamExtensionId) || globalState.get("mentionedUpstream")) return;
  await globalState.update("mentionedUpstream", true);
  const choice = await vscode.window.showInformationMessage(
    "LLVM's MLIR extension is also on, so errors and hovers may show twice. Keep it only for TableGen and PDLL.",
    "Show Extension",
  );
  if (choice) await vscode.commands.executeCommand("extension.open", upstreamExtensionId);
}

export function registerOnboarding(context: vscode.ExtensionContext): vscode.Disposable {
  void warnAboutUpstreamOnce(context.globalState);
  return vscode.Disposable.from(
    vscode.extensions.onDidChange(() => warnAboutUpstreamOnce(context.globalState)),
    registerCommands({
      "mlird.openExample": (name: string) => openExample(context, name),
      "mlird.openWalkthrough": () => openWalkthrough(`${context.extension.id}#tour`),
    }),
  );
}
