// screenshots.ts - Captures the manual's screenshots from the packaged extension.
import * as path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { runConvolutionScenario } from "./convolutionScenario.ts";
import { repositoryRoot, Installation } from "./installation.ts";
import { readExample, Workbench } from "./workbench.ts";

async function captureScreenshot(workbench: Workbench, name: string, height: number): Promise<void> {
  await sleep(2000);
  const clip = { x: 0, y: 35, width: 1280, height };
  await workbench.page.screenshot({ path: path.join(repositoryRoot, "docs/images", name), clip });
}

async function captureAllScreenshots(workbench: Workbench): Promise<void> {
  await workbench.executeCommand("workbench.action.closeSidebar");
  await workbench.openFile("examples/bad-loop.mlir", readExample("bad-loop.mlir"));
  await workbench.page.locator(".squiggly-error").first().waitFor();
  await workbench.moveCursorTo("-1");
  await workbench.executeCommand("editor.action.showHover");
  await workbench.page.locator(".monaco-hover:visible").first().waitFor();
  await captureScreenshot(workbench, "quick-fix.png", 260);
  await workbench.reset();

  await runConvolutionScenario(workbench, "examples/convolution.mlir");
  await captureScreenshot(workbench, "preview.png", 620);
  await workbench.reset();

  await workbench.openFile("examples/matmul.mlir", readExample("matmul.mlir"));
  await workbench.moveCursorTo("arith.mulf");
  await workbench.runFromPalette("Step Through Pipeline");
  await workbench.page.locator(".quick-input-title", { hasText: "Pipeline" }).waitFor();
  await workbench.quickInput.fill("canonicalize,affine-loop-unroll{unroll-factor=2},lower-affine,cse");
  await workbench.selectQuickPickItem("lower-affine,cse");
  await workbench.page.locator(".monaco-list-row", { hasText: /affine-loop-unroll.*changed/ }).click();
  await captureScreenshot(workbench, "stages.png", 480);
}

async function main(): Promise<void> {
  const installation = new Installation({ "editor.fontSize": 12, "editor.hover.above": false });
  installation.writeFile("examples/mlird.json", "{}");
  const workbench = await Workbench.open(installation, "examples");
  await captureAllScreenshots(workbench).finally(() => workbench.close());
}

void main();
