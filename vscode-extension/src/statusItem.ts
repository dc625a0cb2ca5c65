// statusItem.ts - Shows the server's state and current task in the status bar while an MLIR editor is visible.
import * as vscode from "vscode";
import { State } from "vscode-languageclient/node";
import type { Middleware } from "vscode-languageclient/node";
import { registerCommands } from "./commands";
import { isSource } from "./documents";

// Most tasks finish within this delay; without it the spinner would flicker on each keystroke.
const spinnerDelayMs = 400;

async function showMenu(): Promise<void> {
  const trust = { label: "$(shield) Manage Workspace Trust", command: "workbench.trust.manage" };
  const choice = await vscode.window.showQuickPick(
    [
      { label: "$(debug-restart) Restart Server", command: "mlird.restart" },
      { label: "$(output) Show Log", command: "mlird.showLog" },
      { label: "$(rocket) Get Started", command: "mlird.openWalkthrough" },
      ...(vscode.workspace.isTrusted ? [] : [trust]),
    ],
    { title: "mlird" },
  );
  if (choice) await vscode.commands.executeCommand(choice.command);
}

export class StatusItem {
  private readonly item = vscode.window.createStatusBarItem("mlird.status", vscode.StatusBarAlignment.Left);
  private readonly subscriptions = vscode.Disposable.from(
    this.item,
    registerCommands({ "mlird.showMenu": showMenu }),
    vscode.window.onDidChangeVisibleTextEditors(() => this.render()),
    vscode.workspace.onDidOpenTextDocument(() => this.render()),
  );
  private readonly activeTasks = new Map<string, string>();
  private state = State.Starting;
  private timer?: NodeJS.Timeout;

  constructor() {
    this.item.name = "mlird";
    this.item.command = "mlird.showMenu";
    this.render();
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.subscriptions.dispose();
  }

  setState(state: State): void {
    this.state = state;
    this.activeTasks.clear();
    this.render();
  }

  /** Starts the task `key`, or updates its `title`. */
  beginTask(key: string, title: string): void {
    this.activeTasks.set(key, title);
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.render();
    }, spinnerDelayMs);
  }

  endTask(key: string): void {
    if (!this.activeTasks.delete(key) || this.activeTasks.size > 0) return;
    clearTimeout(this.timer);
    this.timer = undefined;
    this.render();
  }

  /** Returns middleware that tracks a "checking" task from each document change until its diagnostics arrive. */
  createProgressMiddleware(): Middleware {
    return {
      didOpen: (document, next) => {
        this.beginTask(document.uri.toString(), "checking");
        return next(document);
      },
      didChange: (change, next) => {
        this.beginTask(change.document.uri.toString(), "checking");
        return next(change);
      },
      didClose: (document, next) => {
        this.endTask(document.uri.toString());
        return next(document);
      },
      handleDiagnostics: (uri, diagnostics, next) => {
        this.endTask(uri.toString());
        next(uri, diagnostics);
      },
    };
  }

  private render(): void {
    const { icon, label, tooltip } = this.getPresentation();
    this.item.text = `$(${icon}) mlird${label && `: ${label}`}`;
    this.item.tooltip = tooltip;
    const stopped = icon === "error";
    this.item.backgroundColor = stopped ? new vscode.ThemeColor("statusBarItem.errorBackground") : undefined;
    if (vscode.window.visibleTextEditors.some(({ document }) => isSource(document))) this.item.show();
    else this.item.hide();
  }

  private getPresentation(): { icon: string; label: string; tooltip: string } {
    const taskTitle = this.state === State.Starting ? "starting" : [...this.activeTasks.values()].at(-1);
    if (this.state !== State.Starting && this.state !== State.Running)
      return { icon: "error", label: "stopped", tooltip: "The server is not running. Click to restart it." };
    if (taskTitle) return { icon: "sync~spin", label: taskTitle, tooltip: "The server is working." };
    if (!vscode.workspace.isTrusted)
      return {
        icon: "shield",
        label: "limited",
        tooltip: "The workspace is not trusted, so workspace code is not executed.",
      };
    return { icon: "check", label: "", tooltip: "The server is ready." };
  }
}
