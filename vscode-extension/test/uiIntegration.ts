// uiIntegration.ts - Tests the status item, server selection, the walkthrough and themes.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import type { Session } from "./session.ts";
import { waitUntil, readExample } from "./workbench.ts";
import type { Workbench } from "./workbench.ts";

export function setSetting(workbench: Workbench, name: string, value: unknown): Promise<void> {
  return workbench.evaluateInHost(
    (vscode, key, to) => vscode.workspace.getConfiguration().update(key, to, true),
    name,
    value,
  );
}

/**
 * Writes a wrapper `name` that logs its arguments and runs the bundled server. Returns a function that reads the log.
 */
export function installSpyServer(workbench: Pick<Workbench, "installation">, name: string): () => string {
  const invocationLog = workbench.installation.writeFile(`${name}.log`, "");
  const server = workbench.installation.getExecutablePath("mlird");
  const script = `#!/bin/sh\necho "started $*" >> '${invocationLog}'\nexec '${server}' "$@"\n`;
  workbench.installation.writeFile(name, script, 0o755);
  return () => fs.readFileSync(invocationLog, "utf8");
}

export function registerUiIntegrationTests(session: Session): void {
  it("runs the server that mlird.serverPath specifies, and restarts it from the status item", async () => {
    const workbench = session();
    await workbench.openFile("one/setting.mlir", "func.func @f() -> i32 {\n  return %x : i32\n}\n");
    const settingsByFile = { "two/tools/a": "${workspaceFolder}/tools/a", b: "~/b", "bin/my-mlird": "my-mlird" };
    let invocationLog = (): string => "";
    for (const [file, setting] of Object.entries(settingsByFile)) {
      invocationLog = installSpyServer(workbench, file);
      await setSetting(workbench, "mlird.serverPath", setting);
      await waitUntil(() => assert.equal(invocationLog(), "started --trust\n"));
    }
    await workbench.status.click();
    await workbench.selectQuickPickItem("Restart Server");
    await waitUntil(() => assert.equal(invocationLog(), "started --trust\n".repeat(2)));
    await workbench.status.locator(".codicon-check").waitFor();
    await waitUntil(async () => assert.equal((await workbench.getDiagnosticMessages("setting.mlir")).length, 1));
  });

  it("reports a missing server executable, and shows the log", async () => {
    const workbench = session();
    await workbench.openFile("one/missing.mlir", "");
    await setSetting(workbench, "mlird.serverPath", "/no/such/mlird");
    await workbench.locateNotification("/no/such/mlird").waitFor();
    await workbench.status.getByText("stopped").waitFor();
    await workbench.executeCommand("mlird.showLog");
    await waitUntil(async () => assert.match(await workbench.getText("output"), /no such executable/));
    await setSetting(workbench, "mlird.serverPath", "");
    await workbench.status.locator(".codicon-check").waitFor();
  });

  it("opens an example from the walkthrough", async () => {
    const workbench = session();
    await workbench.runFromPalette("mlird: Get Started");
    await workbench.page.getByText("Open bad-loop.mlir").click();
    await waitUntil(async () =>
      assert.match((await workbench.getDiagnosticMessages("examples/bad-loop.mlir")).join(), /step/),
    );
  });

  it("highlights mapped lines in light, dark and high-contrast themes", async () => {
    const workbench = session();
    await workbench.openFile("one/themes.mlir", readExample("matmul.mlir"));
    await workbench.moveCursorTo("affine.store");
    await workbench.executeCommand("mlird.previewHls");
    const highlight = workbench.page.locator(".view-overlays [class*=TextEditorDecorationType]").first();
    const seenColors = new Set<string>();
    const themes = {
      "Default High Contrast": "hc-black",
      "Visual Studio Dark": "vs-dark",
      "Visual Studio Light": "vs",
    };
    for (const [theme, kind] of Object.entries(themes)) {
      await setSetting(workbench, "workbench.colorTheme", theme);
      await workbench.page.locator(`.monaco-workbench.${kind}`).waitFor();
      await waitUntil(async () => {
        const property = kind === "hc-black" ? "border-top-color" : "background-color";
        const color = await highlight.evaluate((it, name) => getComputedStyle(it).getPropertyValue(name), property);
        assert.ok(color && color !== "rgba(0, 0, 0, 0)" && !seenColors.has(color), color);
        seenColors.add(color);
      });
    }
  });
}
