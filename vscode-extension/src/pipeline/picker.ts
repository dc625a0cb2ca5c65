// picker.ts - Prompts for a pipeline, with completion of pass names and pass options.
import * as vscode from "vscode";
import { toDocumentIdentifier } from "../documents";
import { stagesRequest } from "../protocol";
import type { Stage } from "../protocol";
import type { Server } from "../server";

const maxRecentCount = 8;

interface PipelineItem extends vscode.QuickPickItem {
  /** The complete pipeline text after the item is accepted. */
  text: string;
  /** True if accepting the item runs `text`; false if it only updates the input box. */
  runsOnAccept: boolean;
}

function createRunItem(text: string, description: string): PipelineItem {
  return {
    label: text,
    description,
    iconPath: new vscode.ThemeIcon("play"),
    text,
    runsOnAccept: true,
    alwaysShow: true,
  };
}

function computeCompletions(input: string, stages: Stage[]): PipelineItem[] {
  const prefix = /[\w.-]*$/.exec(input)?.[0] ?? "";
  const before = input.slice(0, input.length - prefix.length);
  const passName = /([\w-]+)\{([^{}"]*\s)?$/.exec(before)?.[1];
  const options = stages.find(({ name }) => name === passName)?.options.map((name) => ({ name: `${name}=` }));
  const names: { name: string; description?: string }[] = options ?? (/(^|[,("])\s*$/.test(before) ? stages : []);
  const matches = names.filter(({ name }) => name.includes(prefix) && name !== prefix);
  matches.sort((a, b) => a.name.indexOf(prefix) - b.name.indexOf(prefix));
  return matches.map(({ name, description }) => ({
    label: name,
    description,
    text: before + name,
    runsOnAccept: false,
    alwaysShow: true,
  }));
}

function computeItems(input: string, stages: Stage[], recent: string[]): PipelineItem[] {
  const completions = computeCompletions(input, stages);
  if (!input.trim()) {
    const named = stages.filter(({ kind }) => kind === "named");
    const runnableItems = [
      ...recent.map((text) => createRunItem(text, "recent")),
      ...named.map(({ name, description }) => createRunItem(name, description)),
    ];
    return [...runnableItems, ...completions.filter(({ text }) => !named.some(({ name }) => name === text))];
  }
  const run = createRunItem(input, "Press Enter to run, or a comma to add a stage");
  const endsInStage = stages.some(({ name }) => /[\w.-]*$/.exec(input)?.[0] === name);
  return endsInStage ? [run, ...completions] : [...completions, ...(completions.length > 0 ? [] : [run])];
}

export class PipelinePicker {
  constructor(
    private readonly server: Server,
    private readonly workspaceState: vscode.Memento,
  ) {}

  async pickPipeline(source: vscode.TextDocument, initial = ""): Promise<string | undefined> {
    const client = await this.server.getClient();
    const { stages } = await client.sendRequest(stagesRequest, { textDocument: toDocumentIdentifier(source) });
    const recent = this.workspaceState.get<string[]>("recentPipelines", []);

    const quickPick = vscode.window.createQuickPick<PipelineItem>();
    const setText = (text: string): void => {
      quickPick.value = text;
      quickPick.items = computeItems(text, stages, recent);
    };
    quickPick.title = "Pipeline";
    quickPick.placeholder = "Stages as in mlir-opt, such as canonicalize,cse";
    setText(initial);
    quickPick.onDidChangeValue((text) => (quickPick.items = computeItems(text, stages, recent)));
    const pipeline = await new Promise<string | undefined>((resolve) => {
      quickPick.onDidAccept(() => {
        const [item] = quickPick.selectedItems;
        if (item?.runsOnAccept) resolve(item.text);
        else if (item) setText(item.text);
      });
      quickPick.onDidHide(() => resolve(undefined));
      quickPick.show();
    });
    quickPick.dispose();
    if (pipeline)
      await this.workspaceState.update("recentPipelines", [...new Set([pipeline, ...recent])].slice(0, maxRecentCount));
    return pipeline;
  }
}
