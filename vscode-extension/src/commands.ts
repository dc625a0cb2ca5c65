// commands.ts - Registers commands and reports their exceptions as error notifications.
import * as vscode from "vscode";

export function getErrorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function registerCommands(commands: Record<string, (...args: never[]) => unknown>): vscode.Disposable {
  return vscode.Disposable.from(
    ...Object.entries(commands).map(([name, handler]) =>
      vscode.commands.registerCommand(name, async (...args: never[]) => {
        try {
          await handler(...args);
        } catch (error) {
          if (!(error instanceof vscode.CancellationError)) void vscode.window.showErrorMessage(getErrorMessage(error));
        }
      }),
    ),
  );
}
