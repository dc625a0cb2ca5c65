// serverCommand.ts - Resolves the server executable and its arguments.
//
// In an untrusted workspace, no executable inside the workspace is selected and `--trust` is never passed.
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";

function isExecutable(file: string): boolean {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

/** Returns the paths that `setting` may resolve to, in priority order, and whether they are workspace-relative. */
function listCandidatePaths(setting: string): { files: string[]; inWorkspace: boolean } {
  const expanded = setting.replace(/^(~|\$\{userHome\})(?=\/|$)/, () => os.homedir());
  const [, folderName, rest] = /^\$\{workspaceFolder(?::([^}]*))?\}\/?(.*)$/.exec(expanded) ?? [];
  if (path.isAbsolute(expanded)) return { files: [expanded], inWorkspace: false };
  if (rest === undefined && !expanded.includes("/")) {
    const directories = (process.env.PATH ?? "")
      .split(path.delimiter)
      .filter((directory) => path.isAbsolute(directory));
    return { files: directories.map((directory) => path.join(directory, expanded)), inWorkspace: false };
  }
  const directories = (vscode.workspace.workspaceFolders ?? []).filter(({ name }) => name === (folderName ?? name));
  return { files: directories.map(({ uri }) => path.resolve(uri.fsPath, rest ?? expanded)), inWorkspace: true };
}

function findExecutable(setting: string, bundledPath: string): string {
  if (!setting) return bundledPath;
  const { files, inWorkspace } = listCandidatePaths(setting);
  // Even a user-level setting would execute whatever file a cloned repository has at that path.
  if (inWorkspace && !vscode.workspace.isTrusted) return bundledPath;
  const executable = files.find(isExecutable);
  if (!executable) throw new Error(`mlird.serverPath is "${setting}", but no such executable exists.`);
  return executable;
}

export function getServerCommand(bundledPath: string): { command: string; args: string[] } {
  const settings = vscode.workspace.getConfiguration("mlird");
  const args = settings.get<string[]>("serverArguments", []).filter((argument) => !/^--?trust\b/.test(argument));
  if (vscode.workspace.isTrusted) args.push("--trust");
  return { command: findExecutable(settings.get("serverPath", "").trim(), bundledPath), args };
}
