// pipelines.ts - Tests the pipeline picker, the pass tree and pass diffs.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import type { Session } from "./session.ts";
import { waitUntil, readExample } from "./workbench.ts";
import type { Workbench } from "./workbench.ts";

function locatePassRow(workbench: Workbench, text: string | RegExp) {
  return workbench.page.locator('[id="workbench.view.extension.mlird"] .monaco-list-row', { hasText: text });
}

function expectDiff(workbench: Workbench, before: RegExp, after: RegExp): Promise<void> {
  return waitUntil(async () => {
    const sides = await workbench.evaluateInHost(async (vscode) => {
      const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
      const uris = input instanceof vscode.TabInputTextDiff ? [input.original, input.modified] : [];
      return Promise.all(uris.map(async (uri) => (await vscode.workspace.openTextDocument(uri)).getText()));
    });
    assert.match(sides[0] ?? "", before);
    assert.match(sides[1] ?? "", after);
  });
}

export function registerPipelineTests(session: Session): void {
  it("completes stage names, lists the stages, and opens a diff", async () => {
    const workbench = session();
    await workbench.openFile("one/stages.mlir", readExample("matmul.mlir"));
    await workbench.moveCursorTo("arith.mulf");
    await workbench.runFromPalette("Step Through Pipeline");
    await workbench.page.locator(".quick-input-title", { hasText: "Pipeline" }).waitFor();
    await workbench.quickInput.fill("cse,lower-aff");
    await workbench.selectQuickPickItem("lower-affine");
    await waitUntil(async () => assert.equal(await workbench.quickInput.inputValue(), "cse,lower-affine"));
    await workbench.selectQuickPickItem("cse,lower-affine");

    await locatePassRow(workbench, /cse\s*unchanged, [\d.]+ ms/).waitFor();
    await locatePassRow(workbench, /lower-affine\s*changed, [\d.]+ ms/).click();
    await expectDiff(workbench, /affine.for/, /scf.for/);
  });

  it("previews a named pipeline of the workspace folder", async () => {
    const workbench = session();
    const text = "func.func @f(%x: i32) -> i32 {\n  %0 = arith.subi %x, %x : i32\n  return %0 : i32\n}\n";
    await workbench.openFile("two/named.mlir", text);
    await workbench.runFromPalette("Preview Pipeline");
    await workbench.selectQuickPickItem("tidy");
    await waitUntil(async () => assert.match(await workbench.getText("mlird-preview"), /arith.constant 0/));
    await workbench.locateCodeLens("Stages").click();
    await locatePassRow(workbench, /canonicalize\s*changed/).waitFor();
  });

  it("previews and runs a RUN line", async () => {
    const workbench = session();
    const header = "// RUN: mlird-opt %s --lower-affine | FileCheck %s\n// CHECK: scf.while\n";
    await workbench.openFile("one/lit.mlir", header + readExample("matmul.mlir"));
    await workbench.locateCodeLens("Preview pipeline").click();
    await waitUntil(async () => assert.match(await workbench.getText("mlird-preview"), /scf.for/));
    await workbench.locateCodeLens(/^Run$/).click();
    await waitUntil(async () =>
      assert.match((await workbench.getDiagnosticMessages("lit.mlir")).join(), /expected string not found/),
    );
  });

  it("diffs each section of a pass dump against the same function", async () => {
    const workbench = session();
    const pipeline = "builtin.module(symbol-dce,func.func(lower-affine,cse),convert-scf-to-cf)";
    const flags = [`--pass-pipeline=${pipeline}`, "--mlir-print-ir-after-all", "--mlir-disable-threading"];
    const input = readExample("convolution.mlir");
    const dump = spawnSync(workbench.installation.getExecutablePath("mlird-opt"), flags, { input }).stderr;
    await workbench.openFile("one/dump.mlir", dump);
    await workbench.locateCodeLens("All passes").first().click();
    await locatePassRow(workbench, /lower-affine.*@relu\s*unchanged/).waitFor();
    await locatePassRow(workbench, /lower-affine.*@convolve\s*changed/).click();
    await expectDiff(workbench, /^func.func @convolve[^@]*affine.for[^]*\n\}\n$/, /^func.func @convolve[^@]*scf.for/);
    await locatePassRow(workbench, /^convert-scf/).click();
    await expectDiff(workbench, /^module[^]*scf.for[^]*func @relu/, /^module[^]*cf.cond_br/);
    await workbench.executeCommand("mlird.stages.close");
  });
}
