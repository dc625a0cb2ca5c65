// export.ts - Exports a preview as a file, an editable buffer or an equivalent command line.
import * as os from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";
import { findVisibleEditors, collectErrors, getFileStem } from "../documents";
import { previewRequest } from "../protocol";
import type { Server } from "../server";
import type { Pane } from "./pane";

/** Saves the current output, never a stale one. A file name with the suffix of the binary target saves the binary. */
export async function savePreview(server: Server, pane: Pane): Promise<void> {
  const { language, fileSuffix, binaryTarget } = pane.descriptor;
  const binarySuffix = (await server.getTargets()).find(({ name }) => name === binaryTarget)?.fileSuffix;
  const source = pane.source.uri;
  const directory = pane.source.isUntitled
    ? (vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? os.homedir())
    : path.dirname(source.fsPath);
  // Use the full suffix for MLIR output, so that the default name differs from the source's.
  const extension = binarySuffix ?? (language === "mlir" ? fileSuffix : path.extname(`preview${fileSuffix}`));
  const file = await vscode.window.showSaveDialog({
    title: binarySuffix ? `Save as a binary (${binarySuffix}) or, under any other name, as text` : "Save the preview",
    defaultUri: vscode.Uri.file(path.join(directory, getFileStem(source) + extension)),
  });
  if (!file) return;
  const binary = binarySuffix && file.path.endsWith(binarySuffix) ? { target: binaryTarget } : {};
  const client = await server.getClient();
  const result = await client.sendRequest(previewRequest, { ...pane.params, ...binary, id: pane.uri.toString() });
  if (result.status !== "ok")
    throw new Error(`Nothing was saved: ${collectErrors(result.diagnostics)[0]?.message ?? result.status}`);
  await vscode.workspace.fs.writeFile(file, Buffer.from(result.text, result.encoding));
  vscode.window.setStatusBarMessage(`Saved ${path.basename(file.fsPath)}`, 3000);
}

export async function editCopy(pane: Pane): Promise<void> {
  if (pane.status !== "ok") throw new Error("The preview has no current output to copy.");
  const { languageId } = await vscode.workspace.openTextDocument(pane.uri);
  const copy = await vscode.workspace.openTextDocument({ language: "plaintext", content: pane.text });
  await vscode.window.showTextDocument(copy, findVisibleEditors(pane.source.uri)[0]?.viewColumn);
  // In an editor group that last showed a read-only document, VS Code requests no code actions until the language
  // changes.
  await vscode.languages.setTextDocumentLanguage(copy, languageId);
}

function quoteShellArgument(argument: string): string {
  return /^[\w@%+=:,./-]+$/.test(argument) ? argument : `'${argument.replaceAll("'", `'\\''`)}'`;
}

export async function copyCommand(pane: Pane): Promise<void> {
  const { target, pipeline, function: name, spirvEnvironment } = pane.params;
  const environment = pane.descriptor.usesSpirvEnvironment && spirvEnvironment;
  const options = { "--target": target, "--pipeline": pipeline, "--function": name, "--spirv-env": environment };
  const commandLine = [
    ...["mlird", "preview", pane.source.isUntitled ? "-" : pane.source.uri.fsPath],
    ...Object.entries(options).flatMap(([option, value]) => (value ? [option, value] : [])),
  ];
  await vscode.env.clipboard.writeText(commandLine.map(quoteShellArgument).join(" "));
  vscode.window.setStatusBarMessage("Copied the command", 3000);
}
