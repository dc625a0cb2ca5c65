// server.ts - Runs one mlird process per window, and restarts it when the configuration or workspace trust changes.
//
// One server handles all workspace folders, because it locates each file's mlird.json.
import * as path from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import * as vscode from "vscode";
import { LanguageClient, RevealOutputChannelOn, State } from "vscode-languageclient/node";
import type { LanguageClientOptions } from "vscode-languageclient/node";
import { getErrorMessage, registerCommands } from "./commands";
import { sourceSelector } from "./documents";
import { targetsRequest } from "./protocol";
import type { TargetDescriptor } from "./protocol";
import { getServerCommand } from "./serverCommand";
import { StatusItem } from "./statusItem";

function forwardLines(input: Readable, log: vscode.LogOutputChannel): void {
  createInterface({ input }).on("line", (line) => log.info(line));
}

export class Server {
  readonly status = new StatusItem();
  private readonly log = vscode.window.createOutputChannel("mlird", { log: true });
  private readonly startEmitter = new vscode.EventEmitter<void>();
  /** Fires after each start; the state of the previous server process is lost. */
  readonly onDidStart = this.startEmitter.event;
  private clientPromise: Promise<LanguageClient | undefined>;
  private readonly targetsByClient = new WeakMap<LanguageClient, TargetDescriptor[]>();

  constructor(private readonly context: vscode.ExtensionContext) {
    this.clientPromise = this.start();
    context.subscriptions.push(
      this.status,
      this.log,
      this.startEmitter,
      registerCommands({ "mlird.restart": () => this.restart(), "mlird.showLog": () => this.log.show() }),
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.restart()),
      vscode.workspace.onDidChangeConfiguration(async (change) => {
        if (change.affectsConfiguration("mlird")) await this.restart();
      }),
    );
  }

  /** Returns the client, after waiting for a pending start. Throws if the server is not running. */
  async getClient(): Promise<LanguageClient> {
    const client = await this.clientPromise;
    if (!client || client.state === State.Stopped) throw new Error("The mlird server is not running.");
    return client;
  }

  /** Returns the server's preview targets in menu order. The list is cached until the server restarts. */
  async getTargets(): Promise<TargetDescriptor[]> {
    const client = await this.getClient();
    const targets = this.targetsByClient.get(client) ?? (await client.sendRequest(targetsRequest)).targets;
    this.targetsByClient.set(client, targets);
    return targets;
  }

  async stop(): Promise<void> {
    // If the server has crashed or hangs, the shutdown request fails and the client kills the process.
    await (await this.clientPromise)?.dispose().catch((error: unknown) => this.log.warn(getErrorMessage(error)));
  }

  private async restart(): Promise<void> {
    this.clientPromise = this.stop().then(() => this.start());
    await this.clientPromise;
  }

  private async start(): Promise<LanguageClient | undefined> {
    try {
      const command = getServerCommand(this.context.asAbsolutePath("server/bin/mlird"));
      this.addToTerminalPath(command.command);
      this.log.info(`Starting ${[command.command, ...command.args].join(" ")}`);
      const client = new LanguageClient("mlird", command, this.createClientOptions());
      client.onDidChangeState(({ newState }) => {
        this.status.setState(newState);
        if (newState === State.Running) this.startEmitter.fire();
      });
      await client.start();
      return client;
    } catch (error) {
      void this.reportFailure(getErrorMessage(error));
      return undefined;
    }
  }

  /** Appends the directory of `executable` to the terminals' PATH, so that a copied `mlird preview` command runs. */
  private addToTerminalPath(executable: string): void {
    const variables = this.context.environmentVariableCollection;
    variables.description = "Adds the mlird command";
    variables.append("PATH", path.delimiter + path.dirname(executable), { applyAtProcessCreation: true });
  }

  private createClientOptions(): LanguageClientOptions {
    return {
      documentSelector: sourceSelector,
      outputChannel: this.log,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      // The server logs to stderr, which the client would otherwise show as errors.
      stdioOptions: { stdout: forwardLines, stderr: forwardLines },
      middleware: {
        ...this.status.createProgressMiddleware(),
        // Intercept preview commands: the server would open a file, whereas the extension uses preview panes.
        executeCommand: (command, args: unknown[], next): unknown =>
          command.startsWith("mlird.showPreview.")
            ? vscode.commands.executeCommand("mlird.showPreview", ...args)
            : next(command, args),
      },
    };
  }

  private async reportFailure(reason: string): Promise<void> {
    this.status.setState(State.Stopped);
    this.log.error(reason);
    const choice = await vscode.window.showErrorMessage(`mlird did not start: ${reason}`, "Open Settings", "Show Log");
    if (choice === "Show Log") this.log.show();
    if (choice === "Open Settings") await vscode.commands.executeCommand("workbench.action.openSettings", "mlird.");
  }
}
