// bytecode.ts - Opens .mlirbc files as text and saves them as bytecode.
//
// A save preserves the file's inode, and thus its links and attributes. A temporary copy exists until the save
// succeeds.
import { randomUUID } from "node:crypto";
import * as fs from "node:fs/promises";
import * as vscode from "vscode";
import { getErrorMessage } from "./commands";
import { bytecodeScheme, isSameUri } from "./documents";
import { fromBytecode, toBytecode } from "./protocol";
import type { Server } from "./server";

const workspaceFs = vscode.workspace.fs;
const toFileUri = (uri: vscode.Uri): vscode.Uri => uri.with({ scheme: "file" });
// "Save As" uses this file system provider for any file name, so check the extension.
const isBytecode = (uri: vscode.Uri): boolean => uri.path.endsWith(".mlirbc");

async function replaceFile(file: string, content: Uint8Array): Promise<void> {
  const target = await fs.realpath(file).catch(() => file);
  const oldStats = await fs.stat(target).catch(() => undefined);
  const temporary = `${target}.${randomUUID()}.tmp`;
  let keepsTemporary = false;
  try {
    await fs.writeFile(temporary, content, { flush: true, mode: oldStats ? 0o600 : 0o666 });
    if (!oldStats) {
      await fs.rename(temporary, target);
      return;
    }
    // The file grows first, so that a full disk is detected before anything is overwritten.
    await fs.appendFile(target, content.subarray(oldStats.size)).catch(async (error: unknown) => {
      await fs.truncate(target, oldStats.size);
      throw error;
    });
    const handle = await fs.open(target, "r+");
    try {
      keepsTemporary = true;
      await handle.writeFile(content);
      await handle.truncate(content.length);
      await handle.sync();
      keepsTemporary = false;
    } catch (error) {
      throw new Error(`${getErrorMessage(error)}; the new contents are in ${temporary}`, { cause: error });
    } finally {
      await handle.close();
    }
  } finally {
    if (!keepsTemporary) await fs.rm(temporary, { force: true });
  }
}

class BytecodeFileSystem implements vscode.FileSystemProvider {
  private readonly changeEmitter = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  readonly onDidChangeFile = this.changeEmitter.event;

  constructor(private readonly server: Server) {}

  async readFile(uri: vscode.Uri): Promise<Uint8Array> {
    if (!isBytecode(uri) || (await this.stat(uri)).size === 0) return workspaceFs.readFile(toFileUri(uri));
    const client = await this.server.getClient();
    return Buffer.from((await client.sendRequest(fromBytecode, { uri: toFileUri(uri).toString() })).output);
  }

  async writeFile(uri: vscode.Uri, content: Uint8Array): Promise<void> {
    const convert = isBytecode(uri) && content.length > 0;
    await replaceFile(uri.fsPath, convert ? await this.encode(uri, Buffer.from(content).toString()) : content);
  }

  /** Returns `text` as bytecode. Finds the open document by content, because after "Save As" its URI is not `uri`. */
  private async encode(uri: vscode.Uri, text: string): Promise<Uint8Array> {
    const matchingDocuments = vscode.workspace.textDocuments.filter((document) => document.getText() === text);
    const document = matchingDocuments.find((candidate) => isSameUri(candidate.uri, uri)) ?? matchingDocuments[0];
    if (!document) throw new Error("The text changed while it was being saved. Save it again.");
    try {
      const client = await this.server.getClient();
      return Buffer.from((await client.sendRequest(toBytecode, { uri: document.uri.toString() })).output, "base64");
    } catch (error) {
      throw new Error(`The file on disk is unchanged: ${getErrorMessage(error)}`, { cause: error });
    }
  }

  watch(uri: vscode.Uri): vscode.Disposable {
    const watcher = vscode.workspace.createFileSystemWatcher(new vscode.RelativePattern(toFileUri(uri), "*"));
    const notify = (): void => this.changeEmitter.fire([{ type: vscode.FileChangeType.Changed, uri }]);
    return vscode.Disposable.from(watcher, watcher.onDidChange(notify), watcher.onDidCreate(notify));
  }

  stat(uri: vscode.Uri): Thenable<vscode.FileStat> {
    return workspaceFs.stat(toFileUri(uri));
  }

  readDirectory(uri: vscode.Uri): Thenable<[string, vscode.FileType][]> {
    return workspaceFs.readDirectory(toFileUri(uri));
  }

  createDirectory(uri: vscode.Uri): Thenable<void> {
    return workspaceFs.createDirectory(toFileUri(uri));
  }

  delete(uri: vscode.Uri, options: { recursive: boolean }): Thenable<void> {
    return workspaceFs.delete(toFileUri(uri), options);
  }

  rename(from: vscode.Uri, to: vscode.Uri, options: { overwrite: boolean }): Thenable<void> {
    return workspaceFs.rename(toFileUri(from), toFileUri(to), options);
  }
}

// Only a custom editor can register for a binary file. This provider immediately redirects to the text editor.
const redirectingEditorProvider: vscode.CustomReadonlyEditorProvider = {
  openCustomDocument: (uri) => ({ uri, dispose: () => undefined }),
  resolveCustomEditor({ uri }, panel) {
    const text = uri.with({ scheme: bytecodeScheme });
    void vscode.commands
      .executeCommand("vscode.openWith", text, "default", { viewColumn: panel.viewColumn, preview: false })
      .then(() => void panel.dispose());
  },
};

export function registerBytecode(server: Server): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.workspace.registerFileSystemProvider(bytecodeScheme, new BytecodeFileSystem(server), {
      isCaseSensitive: true,
    }),
    vscode.window.registerCustomEditorProvider("mlird.bytecode", redirectingEditorProvider),
  );
}
