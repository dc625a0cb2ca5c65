// installation.ts - Creates a VS Code installation with the packaged extension in a temporary directory.
//
// code-server provides the real workbench and extension host, rendered in headless Chromium.
import { execFileSync, spawn } from "node:child_process";
import type { ChildProcess } from "node:child_process";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { createInterface } from "node:readline";
import { buildSync } from "esbuild";

export const repositoryRoot = path.resolve(import.meta.dirname, "../..");
export const buildDirectory = process.env.MLIRD_BUILD ?? path.join(repositoryRoot, "build");

function findExecutable(name: string, ...extraDirectories: string[]): string | undefined {
  const directories = [...extraDirectories, ...(process.env.PATH ?? "").split(path.delimiter)];
  return directories.map((directory) => path.join(directory, name)).find((file) => fs.existsSync(file));
}

const cache = process.env.XDG_CACHE_HOME ?? path.join(os.homedir(), ".cache");
export const codeServer = findExecutable("code-server", path.join(cache, "mlird/code-server/bin"));
export const chromium = findExecutable("chromium");

const quietSettings = {
  "workbench.startupEditor": "none",
  "workbench.tips.enabled": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "editor.stickyScroll.enabled": false,
  "editor.cursorBlinking": "solid",
  "files.autoSave": "off",
  "git.enabled": false,
  "json.schemaDownload.enable": false,
  "security.workspace.trust.startupPrompt": "never",
};

export class Installation {
  readonly root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "mlird-")));
  readonly socket = path.join(this.root, "driver");
  private readonly extensions = path.join(this.root, "extensions");
  private readonly directories = ["--user-data-dir", path.join(this.root, "data"), "--extensions-dir", this.extensions];
  private readonly env = {
    ...process.env,
    // The code-server launcher requires its bundled Node.js.
    PATH: [path.dirname(codeServer ?? ""), process.env.PATH].join(path.delimiter),
    HOME: this.root,
    SHELL: "/bin/sh",
    XDG_CONFIG_HOME: path.join(this.root, "config"),
    XDG_DATA_HOME: path.join(this.root, "share"),
    XDG_CACHE_HOME: path.join(this.root, "cache"),
    EXTENSIONS_GALLERY: "{}",
    MLIRD_TEST_SOCKET: this.socket,
  };
  private server?: ChildProcess;

  /** `extraManifests` describes empty extensions to install in addition to mlird. */
  constructor(settings: object, extraManifests: object[] = []) {
    const driver = path.join(repositoryRoot, "vscode-extension/test/driver");
    this.writeFile("extensions/driver/package.json", fs.readFileSync(path.join(driver, "package.json")));
    const options = { bundle: true, platform: "node" as const, external: ["vscode"] };
    buildSync({ ...options, entryPoints: [`${driver}/driver.ts`], outdir: path.join(this.extensions, "driver") });
    extraManifests.forEach((manifest, index) =>
      this.writeFile(`extensions/${index}/package.json`, JSON.stringify(manifest)),
    );
    this.writeFile("data/User/settings.json", JSON.stringify({ ...quietSettings, ...settings }));
    // VS Code reads PATH from a login shell.
    this.writeFile(".profile", "PATH=$HOME/bin:$PATH\n");
    const vsix = this.writeFile("mlird.vsix", fs.readFileSync(path.join(buildDirectory, "mlird.vsix")));
    execFileSync(codeServer ?? "", [...this.directories, "--install-extension", vsix], {
      env: this.env,
      stdio: "pipe",
    });
  }

  writeFile(name: string, content: string | Uint8Array, mode?: number): string {
    const file = path.join(this.root, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, content, { mode });
    return file;
  }

  /** Returns the path of the executable `name` in the installed extension. */
  getExecutablePath(name: string): string {
    const directory = fs.readdirSync(this.extensions).find((entry) => entry.startsWith("mlird.mlird")) ?? "";
    return path.join(this.extensions, directory, "server/bin", name);
  }

  /** Starts code-server and returns its URL. */
  async startServer(disableWorkspaceTrust: boolean): Promise<string> {
    const flags = ["--bind-addr", "127.0.0.1:0", "--auth", "none", "--disable-telemetry", "--disable-update-check"];
    flags.push("--reconnection-grace-time", "1", ...(disableWorkspaceTrust ? ["--disable-workspace-trust"] : []));
    const server = spawn(codeServer ?? "", [...this.directories, ...flags], {
      env: this.env,
      detached: true,
      stdio: ["ignore", "pipe", "ignore"],
    });
    this.server = server;
    return new Promise((resolve, reject) => {
      server.on("exit", () => reject(new Error("code-server exited before listening")));
      createInterface({ input: server.stdout }).on("line", (line) => {
        const address = /listening on (http:\/\/127\.0\.0\.1:\d+)/.exec(line)?.[1];
        if (address) resolve(address);
      });
    });
  }

  remove(): void {
    // The launcher is a shell script, so kill its process group.
    if (this.server?.pid && this.server.exitCode === null) process.kill(-this.server.pid, "SIGKILL");
    fs.rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }
}
