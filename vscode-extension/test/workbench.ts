// workbench.ts - Drives a VS Code window through the browser page, and reads its state through the extension API.
import { EventEmitter, once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:net";
import type { Socket } from "node:net";
import * as path from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium as playwright } from "playwright-core";
import type { Browser, Locator, Page } from "playwright-core";
import type * as Api from "vscode";
import { repositoryRoot, chromium } from "./installation.ts";
import type { Installation } from "./installation.ts";

const timeoutMs = Number(process.env.MLIRD_TEST_TIMEOUT ?? 60) * 1000;

/** Retries `check` until it does not throw, and returns its result. Rethrows the last error on timeout. */
export async function waitUntil<T>(check: () => T | Promise<T>): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(100);
    }
  }
}

export function readExample(name: string): string {
  return fs.readFileSync(path.join(repositoryRoot, "docs/examples", name), "utf8");
}

export class Workbench {
  private readonly replies = new EventEmitter();
  private driver?: Socket;
  private callCount = 0;
  private readonly listener = createServer((socket) => {
    this.driver = socket.on("error", () => undefined);
    createInterface({ input: socket }).on("line", (line) => {
      const reply = JSON.parse(line) as { id: number };
      this.replies.emit(String(reply.id), reply);
    });
  });

  readonly installation: Installation;
  readonly page: Page;
  private readonly browser: Browser;

  private constructor(installation: Installation, browser: Browser, page: Page) {
    this.installation = installation;
    this.browser = browser;
    this.page = page;
  }

  /** Opens `workspace`, a directory or .code-workspace file relative to the root of `installation`. */
  static async open(installation: Installation, workspace: string, disableWorkspaceTrust = true): Promise<Workbench> {
    const args = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
    const [address, browser] = await Promise.all([
      installation.startServer(disableWorkspaceTrust),
      playwright.launch({ executablePath: chromium, args }),
    ]);
    const page = await browser.newPage({
      viewport: { width: 1280, height: 720 },
      permissions: ["clipboard-read", "clipboard-write"],
      reducedMotion: "reduce",
    });
    page.setDefaultTimeout(timeoutMs);
    const workbench = new Workbench(installation, browser, page);
    workbench.listener.listen(installation.socket);
    const kind = workspace.endsWith(".code-workspace") ? "workspace" : "folder";
    const url = `${address}/?${kind}=${encodeURIComponent(path.join(installation.root, workspace))}`;
    await workbench.loadPage(() => page.goto(url, { timeout: 0 }));
    return workbench;
  }

  async reload(): Promise<void> {
    await this.loadPage(() => this.runFromPalette("Reload Window"));
  }

  async close(): Promise<void> {
    await this.browser.close();
    this.driver?.destroy();
    this.listener.close();
    this.installation.remove();
  }

  private async loadPage(navigate: () => Promise<unknown>): Promise<void> {
    await Promise.all([once(this.listener, "connection"), navigate()]);
  }

  /** Evaluates `code` in the extension host. It cannot capture variables; `args` and the result are sent as JSON. */
  async evaluateInHost<Args extends unknown[], Result>(
    code: (vscode: typeof Api, ...args: Args) => Result,
    ...args: Args
  ): Promise<Awaited<Result>> {
    const id = ++this.callCount;
    this.driver?.write(`${JSON.stringify({ id, code: `(${code.toString()})`, args })}\n`);
    const [reply] = (await once(this.replies, String(id))) as [{ value: Awaited<Result>; error?: string }];
    if (reply.error) throw new Error(reply.error);
    return reply.value;
  }

  async executeCommand(name: string, ...args: unknown[]): Promise<void> {
    await this.evaluateInHost(
      (vscode, id, all) => vscode.commands.executeCommand(id, ...all).then(() => null),
      name,
      args,
    );
  }

  /** Runs the command `title` from the command palette. */
  async runFromPalette(title: string): Promise<void> {
    await this.page.keyboard.press("F1");
    await this.quickInput.fill(`>${title}`);
    await this.selectQuickPickItem(title);
  }

  get quickInput(): Locator {
    return this.page.locator(".quick-input-box input");
  }

  async selectQuickPickItem(label: string): Promise<void> {
    await this.page.locator(".quick-input-list .label-name", { hasText: label }).first().click();
  }

  /** Writes `content` to the file `name`, opens it in the first editor group, and returns its path. */
  async openFile(name: string, content: string | Uint8Array): Promise<string> {
    const file = this.installation.writeFile(name, content);
    await this.evaluateInHost(async (vscode, filePath) => {
      await vscode.commands.executeCommand("vscode.open", vscode.Uri.file(filePath), { viewColumn: 1, preview: false });
    }, file);
    return file;
  }

  /** Focuses the editor whose URI has `scheme`, and moves the cursor one character into the first match of `text`. */
  async moveCursorTo(text: string, scheme = "file"): Promise<void> {
    await this.evaluateInHost(
      async (vscode, expected, uriScheme) => {
        const editor = vscode.window.visibleTextEditors.find(({ document }) => document.uri.scheme === uriScheme);
        const offset = editor?.document.getText().indexOf(expected) ?? -1;
        if (!editor || offset < 0) throw new Error(`no ${uriScheme} editor shows ${expected}`);
        const position = editor.document.positionAt(offset + 1);
        const options = {
          viewColumn: editor.viewColumn,
          selection: new vscode.Range(position, position),
          preview: false,
        };
        await vscode.window.showTextDocument(editor.document, options);
      },
      text,
      scheme,
    );
  }

  /** Replaces the first occurrence of `old` with `text` in the first editor group. */
  async replaceText(old: string, text: string): Promise<void> {
    await this.evaluateInHost(
      async (vscode, before, after) => {
        const document = vscode.window.visibleTextEditors.find(({ viewColumn }) => Number(viewColumn) === 1)?.document;
        const offset = document?.getText().indexOf(before) ?? -1;
        if (!document || offset < 0) throw new Error(`the source does not contain ${before}`);
        const edit = new vscode.WorkspaceEdit();
        const range = new vscode.Range(document.positionAt(offset), document.positionAt(offset + before.length));
        edit.replace(document.uri, range, after);
        await vscode.workspace.applyEdit(edit);
      },
      old,
      text,
    );
  }

  /** Returns the state of each visible editor whose URI has `scheme`. */
  getEditorStates(scheme: string): Promise<{ text: string; language: string; top: number; line: string }[]> {
    return this.evaluateInHost(
      (vscode, expected) =>
        vscode.window.visibleTextEditors
          .filter(({ document }) => document.uri.scheme === expected)
          .map(({ document, visibleRanges, selection }) => ({
            text: document.getText(),
            language: document.languageId,
            top: visibleRanges[0]?.start.line ?? 0,
            line: document.lineAt(selection.active).text,
          })),
      scheme,
    );
  }

  async getText(scheme = "file"): Promise<string> {
    return (await this.getEditorStates(scheme)).map(({ text }) => text).join("\n");
  }

  /** Returns the error and warning messages of the files whose URI ends with `uriSuffix`. */
  getDiagnosticMessages(uriSuffix: string): Promise<string[]> {
    return this.evaluateInHost(
      (vscode, end) =>
        vscode.languages
          .getDiagnostics()
          .flatMap(([uri, diagnostics]) => (uri.toString().endsWith(end) ? diagnostics : []))
          .filter(({ severity }) => severity <= vscode.DiagnosticSeverity.Warning)
          .map(({ message }) => message),
      uriSuffix,
    );
  }

  locateCodeLens(title: string | RegExp): Locator {
    return this.page.locator(".codelens-decoration a:visible", { hasText: title });
  }

  locateNotification(text: string | RegExp): Locator {
    return this.page.locator(".notification-list-item-message", { hasText: text });
  }

  get status(): Locator {
    return this.page.locator('[id="mlird.mlird.mlird.status"]');
  }

  /** Opens the lightbulb menu and applies the code action `title`. */
  async applyAction(title: string | RegExp): Promise<void> {
    const row = this.page.locator(".action-widget .monaco-list-row.action", { hasText: title }).first();
    const lightbulb = this.page.locator(".lightBulbWidget:visible, .glyph-margin-widgets [class*=lightbulb]").first();
    await waitUntil(async () => {
      await this.page.keyboard.press("Escape");
      // VS Code requests code actions on cursor moves, and may discard the response while the editor is opening.
      await this.page.keyboard.press("ArrowRight");
      await this.page.keyboard.press("ArrowLeft");
      await lightbulb.click({ timeout: 5000 });
      await row.waitFor({ timeout: 5000 });
    });
    // An overlay blocks pointer events on the list until the mouse moves.
    await row.hover({ force: true });
    await row.click();
  }

  /** Discards unsaved changes and closes all editors, notifications and panels. */
  async reset(): Promise<void> {
    await this.page.keyboard.press("Escape");
    await this.evaluateInHost(async (vscode) => {
      for (const document of vscode.workspace.textDocuments.filter(({ isDirty }) => isDirty)) {
        await vscode.window.showTextDocument(document, vscode.ViewColumn.One);
        await vscode.commands.executeCommand("workbench.action.revertAndCloseActiveEditor");
      }
      await vscode.commands.executeCommand("workbench.action.closeAllEditors");
      await vscode.commands.executeCommand("notifications.clearAll");
      await vscode.commands.executeCommand("workbench.action.closePanel");
    });
  }
}
