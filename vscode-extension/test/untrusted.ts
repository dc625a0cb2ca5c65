// untrusted.ts - Tests an untrusted workspace, with the upstream extension installed.
import assert from "node:assert/strict";
import { Installation } from "./installation.ts";
import { setSetting, installSpyServer } from "./uiIntegration.ts";
import { useSession } from "./session.ts";
import { waitUntil, readExample, Workbench } from "./workbench.ts";

const upstream = {
  name: "vscode-mlir",
  publisher: "llvm-vs-code-extensions",
  version: "0.0.12",
  engines: { vscode: "^1.67.0" },
};

export function registerUntrustedTests(): void {
  let readWorkspaceServerLog: () => string;
  const session = useSession(() => {
    const installation = new Installation({}, [upstream]);
    readWorkspaceServerLog = installSpyServer({ installation }, "clone/server");
    const settings = { "mlird.serverPath": "./server", "mlird.serverArguments": ["--trust", "--log=verbose"] };
    installation.writeFile("clone/.vscode/settings.json", JSON.stringify(settings));
    return Workbench.open(installation, "clone", false);
  });

  it("warns about the upstream extension once", async () => {
    const workbench = session();
    await workbench.openFile("clone/matmul.mlir", readExample("matmul.mlir"));
    await workbench.locateNotification("LLVM's MLIR extension is also on").waitFor();
    await workbench.locateCodeLens("HLS").click();
    await waitUntil(async () => assert.match(await workbench.getText("mlird-preview"), /void matmul/));
    await workbench.reload();
    await workbench.openFile("clone/again.mlir", readExample("matmul.mlir"));
    await workbench.locateCodeLens("HLS").waitFor();
    assert.equal(await workbench.locateNotification("also on").count(), 0);
  });

  it("runs no workspace executable until the workspace is trusted", async () => {
    const workbench = session();
    await workbench.openFile("clone/bad-loop.mlir", readExample("bad-loop.mlir"));
    await workbench.status.getByText("limited").waitFor();

    // A user-level setting must not select an executable in the workspace either.
    await setSetting(workbench, "mlird.serverPath", "${workspaceFolder}/server");
    await workbench.executeCommand("mlird.restart");
    await waitUntil(async () => assert.match((await workbench.getDiagnosticMessages("bad-loop.mlir")).join(), /step/));
    const readUserServerLog = installSpyServer(workbench, "mine");
    await setSetting(workbench, "mlird.serverPath", "~/mine");
    await waitUntil(() => assert.equal(readUserServerLog(), "started \n"));
    assert.equal(readWorkspaceServerLog(), "");

    await workbench.status.click();
    await workbench.selectQuickPickItem("Manage Workspace Trust");
    await workbench.page.getByRole("button", { name: /^Trust\b/ }).first().click();
    await waitUntil(() => assert.match(readWorkspaceServerLog(), /^started --log=verbose --trust\n/));
  });
}
