// commands.ts - Populates the pass tree from a pipeline run on the server or from a pass dump.
import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { WorkDoneProgress } from "vscode-languageclient/node";
import { registerCommands } from "../commands";
import {
  collectErrors,
  toDocumentIdentifier,
  revealRange,
  getSourceEditor,
  sourceSelector,
  toPosition,
} from "../documents";
import { stepRequest, stepsRequest } from "../protocol";
import type { PreviewParams, StepsResult } from "../protocol";
import type { Server } from "../server";
import { dumpHeader, parseDump } from "./passDump";
import type { DumpSection } from "./passDump";
import type { PipelinePicker } from "./picker";
import { PassTree } from "./passTree";
import type { PassRow } from "./passTree";

// A dump may follow other compiler output. This limit avoids scanning large files on each edit.
const linesBeforeFirstHeader = 1000;

async function runPipeline(server: Server, params: PreviewParams): Promise<StepsResult> {
  const client = await server.getClient();
  const workDoneToken = randomUUID();
  const options = { location: vscode.ProgressLocation.Notification, title: "Running stages", cancellable: true };
  return vscode.window.withProgress(options, async (progress, cancellation) => {
    const progressListener = client.onProgress(WorkDoneProgress.type, workDoneToken, ({ message }) => {
      progress.report({ message });
      server.status.beginTask(workDoneToken, message ?? "running stages");
    });
    try {
      return await client.sendRequest(stepsRequest, { ...params, workDoneToken }, cancellation);
    } catch (error) {
      throw cancellation.isCancellationRequested ? new vscode.CancellationError() : error;
    } finally {
      progressListener.dispose();
      server.status.endTask(workDoneToken);
    }
  });
}

async function showRun(server: Server, tree: PassTree, params: PreviewParams): Promise<void> {
  const source = vscode.Uri.parse(params.textDocument.uri);
  const { run, steps, diagnostics, function: previewedFunction } = await runPipeline(server, params);
  const [firstError] = collectErrors(diagnostics);
  if (steps.length <= 1 && firstError) {
    void vscode.window.showErrorMessage(`No stage ran: ${firstError.message}`, "Show").then(async (choice) => {
      if (choice) await revealRange(source, firstError.range);
    });
    return;
  }
  const rows = steps.slice(1).map((step, inputIndex): PassRow => ({
    name: step.stage,
    status: step.status !== "ok" ? step.status : step.changed ? "changed" : "unchanged",
    milliseconds: step.milliseconds,
    errors: collectErrors(step.diagnostics),
    async getText(side) {
      const client = await server.getClient();
      return (await client.sendRequest(stepRequest, { run, index: side === "before" ? inputIndex : inputIndex + 1 }))
        .text;
    },
  }));
  const title = previewedFunction ? `@${previewedFunction.name}` : vscode.workspace.asRelativePath(source);
  await tree.show({
    title,
    source,
    rows,
    refresh: () => showRun(server, tree, { ...params, function: previewedFunction?.name }),
  });
}

function createDumpRow(section: DumpSection): PassRow {
  const status = !section.before ? "first" : section.before === section.after ? "unchanged" : "changed";
  return { name: section.name, status, errors: [], getText: (side) => `${section[side]}\n` };
}

async function showDump(tree: PassTree, dump: vscode.TextDocument): Promise<void> {
  const rows = parseDump(dump.getText()).map(createDumpRow);
  if (rows.length === 0) throw new Error("This file has no `// -----// IR Dump` sections.");
  const title = vscode.workspace.asRelativePath(dump.uri);
  await tree.show({ title, source: dump.uri, rows, refresh: () => showDump(tree, dump) });
}

function createDumpCodeLenses(document: vscode.TextDocument): vscode.CodeLens[] {
  const lenses: vscode.CodeLens[] = [];
  for (let line = 0; line < document.lineCount && (lenses.length > 0 || line < linesBeforeFirstHeader); line++) {
    const { text, range } = document.lineAt(line);
    if (!dumpHeader.test(text)) continue;
    lenses.push(
      new vscode.CodeLens(range, { title: "Diff", command: "mlird.diffDumpSection", arguments: [document.uri, line] }),
      new vscode.CodeLens(range, { title: "All passes", command: "mlird.showDumpStages", arguments: [document.uri] }),
    );
  }
  return lenses;
}

export function registerPipelines(server: Server, picker: PipelinePicker): vscode.Disposable {
  const tree = new PassTree();
  return vscode.Disposable.from(
    tree,
    vscode.languages.registerCodeLensProvider(sourceSelector, { provideCodeLenses: createDumpCodeLenses }),
    registerCommands({
      "mlird.stepPipeline": async (uri?: vscode.Uri) => {
        const { document, selection } = getSourceEditor(uri);
        const pipeline = await picker.pickPipeline(document);
        const position = toPosition(selection.active);
        if (pipeline) await showRun(server, tree, { textDocument: toDocumentIdentifier(document), pipeline, position });
      },
      "mlird.stages.run": (params: PreviewParams) => showRun(server, tree, params),
      "mlird.showDumpStages": (uri?: vscode.Uri) => showDump(tree, getSourceEditor(uri).document),
      "mlird.diffDumpSection": async (uri: vscode.Uri, line: number) => {
        const section = parseDump(getSourceEditor(uri).document.getText()).find((candidate) => candidate.line === line);
        if (section) await tree.showDiff(createDumpRow(section));
      },
    }),
  );
}
