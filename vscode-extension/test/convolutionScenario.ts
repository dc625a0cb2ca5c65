// convolutionScenario.ts - Defines an end-to-end scenario shared by a test and a screenshot.
import assert from "node:assert/strict";
import { waitUntil, readExample } from "./workbench.ts";
import type { Workbench } from "./workbench.ts";

/** Transforms the convolution example, saved as `file`, from affine loops to pipelined C++ through the UI. */
export async function runConvolutionScenario(workbench: Workbench, file: string): Promise<void> {
  await workbench.openFile(file, readExample("convolution.mlir"));
  await workbench.locateCodeLens("HLS").first().click();
  await workbench.locateCodeLens("HLS C++").click();
  await workbench.selectQuickPickItem("emithls dialect");
  await waitUntil(async () => assert.match(await workbench.getText("mlird-preview"), /emithls.for %col/));
  await workbench.locateCodeLens("Edit a copy").click();

  await waitUntil(() => workbench.moveCursorTo("emithls.for %col", "untitled"));
  await workbench.applyAction("Add a pipeline pragma");
  await waitUntil(async () => assert.match((await workbench.getDiagnosticMessages("Untitled-1")).join(), /%image/));
  await workbench.moveCursorTo("emithls.pragma.pipeline", "untitled");
  await workbench.applyAction(/^Partition/);
  await waitUntil(async () => assert.deepEqual(await workbench.getDiagnosticMessages("Untitled-1"), []));

  await workbench.moveCursorTo("emithls.pragma.pipeline", "untitled");
  await workbench.executeCommand("mlird.previewHls");
  await waitUntil(async () =>
    assert.match(await workbench.getText("mlird-preview"), /ARRAY_PARTITION[^]*PIPELINE II=1/),
  );
}
