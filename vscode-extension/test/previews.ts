// previews.ts - Tests preview panes.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { runConvolutionScenario } from "./convolutionScenario.ts";
import type { Session } from "./session.ts";
import { waitUntil, readExample } from "./workbench.ts";
import type { Workbench } from "./workbench.ts";

const scheme = "mlird-preview";
let fileCount = 0;

async function openPreview(
  workbench: Workbench,
  command: string,
  cursorText: string,
  text = readExample("convolution.mlir"),
) {
  const file = await workbench.openFile(`one/it's file ${++fileCount}.mlir`, text);
  await workbench.moveCursorTo(cursorText);
  await workbench.executeCommand(command);
  return file;
}

function expectPreview(workbench: Workbench, pattern: RegExp, absent?: RegExp): Promise<void> {
  return waitUntil(async () => {
    const text = await workbench.getText(scheme);
    assert.match(text, pattern);
    if (absent) assert.doesNotMatch(text, absent);
  });
}

/** Returns the text of the highlighted lines in the editor whose URI has `uriScheme`. */
function getHighlightedText(workbench: Workbench, uriScheme: string): Promise<string> {
  return workbench.page.locator(`.monaco-editor[data-uri^="${uriScheme}:"]`).evaluate((editor) => {
    const marks = [...editor.querySelectorAll(".view-overlays [class*=TextEditorDecorationType]")];
    const tops = marks.map((mark) => mark.parentElement?.style.top);
    const lines = [...editor.querySelectorAll<HTMLElement>(".view-line")];
    return lines.flatMap((line) => (tops.includes(line.style.top) ? line.innerText : [])).join("\n");
  });
}

async function saveAs(workbench: Workbench, file: string): Promise<Buffer> {
  await workbench.runFromPalette("Save Preview As");
  await waitUntil(async () => assert.match(await workbench.quickInput.inputValue(), /^\/.*\.(cpp|spv)$/));
  await workbench.quickInput.fill(file);
  await workbench.page.getByRole("button", { name: "OK", exact: true }).click();
  return waitUntil(() => {
    assert.ok(fs.statSync(file).size > 0);
    return fs.readFileSync(file);
  });
}

export function registerPreviewTests(session: Session): void {
  it("opens from the editor's title, read-only, and updates while typing", async () => {
    const workbench = session();
    await workbench.openFile("one/title.mlir", readExample("convolution.mlir"));
    await workbench.moveCursorTo("0 to 30");
    await workbench.page.locator('.editor-actions [aria-label^="Open Preview"]').click();
    await workbench.selectQuickPickItem("HLS C++");
    await expectPreview(workbench, /row < 30/);
    assert.equal((await workbench.getEditorStates(scheme))[0]?.language, "cpp");

    await workbench.moveCursorTo("30 {");
    await workbench.page.keyboard.press("Backspace");
    await workbench.page.keyboard.type("2");
    await expectPreview(workbench, /row < 20/);

    await workbench.moveCursorTo("void convolve", scheme);
    await workbench.page.keyboard.type("x");
    await workbench.page.getByText("read-only").first().waitFor();
    await expectPreview(workbench, /void convolve/);
  });

  it("follows the cursor, unless it is pinned", async () => {
    const workbench = session();
    await openPreview(workbench, "mlird.previewHls", "arith.maxsi");
    await expectPreview(workbench, /void relu/, /void convolve/);
    await workbench.moveCursorTo("arith.muli");
    await expectPreview(workbench, /void convolve/);
    await workbench.moveCursorTo("arith.maxsi");
    await expectPreview(workbench, /void relu/, /void convolve/);

    await workbench.locateCodeLens("Showing @relu").click();
    await workbench.locateCodeLens("Pinned to @relu").waitFor();
    await workbench.moveCursorTo("arith.muli");
    await workbench.replaceText("// A 3x3", "\n\n\n\n\n\n// A 3x3");
    await workbench.replaceText("func.func @relu", "func.func @rectify");
    await workbench.locateCodeLens("Pinned to @rectify").waitFor();
    await expectPreview(workbench, /void rectify/, /void convolve/);

    await workbench.replaceText("call @relu", "call @rectify");
    await workbench.locateCodeLens("Pinned to @rectify").click();
    await expectPreview(workbench, /void convolve/);
  });

  it("preserves the scroll position across an update", async () => {
    const workbench = session();
    await openPreview(workbench, "mlird.previewSpirv", "arith.muli");
    await expectPreview(workbench, /OpFunctionEnd/);
    await workbench.moveCursorTo("OpFunctionEnd", scheme);
    const top = await waitUntil(async () => {
      const line = (await workbench.getEditorStates(scheme))[0]?.top;
      assert.ok(line);
      return line;
    });
    await workbench.replaceText("arith.addi", "arith.xori");
    await expectPreview(workbench, /OpBitwiseXor/);
    assert.equal((await workbench.getEditorStates(scheme))[0]?.top, top);
  });

  it("highlights mapped lines in both directions, and navigates to the source", async () => {
    const workbench = session();
    await openPreview(workbench, "mlird.previewSpirv", "@matmul", readExample("matmul.mlir"));
    await expectPreview(workbench, /OpFMul/);
    // With unsaved changes, closing the source's second tab must not prompt to save.
    await workbench.replaceText("%zero = ", "%zero  = ");
    await workbench.moveCursorTo("arith.mulf");
    await waitUntil(async () => assert.match(await getHighlightedText(workbench, scheme), /OpFMul/));
    await workbench.moveCursorTo("OpFAdd", scheme);
    await waitUntil(async () =>
      assert.match(await getHighlightedText(workbench, "vscode-remote"), /^[^\n]*arith.addf[^\n]*$/),
    );

    await workbench.page.keyboard.press("F12");
    await waitUntil(async () => {
      const lines = (await workbench.getEditorStates("file")).map(({ line }) => line);
      assert.equal(lines.length, 1);
      assert.match(lines.join(), /arith.addf/);
      await expectPreview(workbench, /OpFMul/);
    });
  });

  it("retains the last output as stale while the source has errors", async () => {
    const workbench = session();
    await openPreview(workbench, "mlird.previewHls", "arith.muli");
    await expectPreview(workbench, /void convolve/);
    const before = await workbench.getText(scheme);
    await workbench.replaceText("%wide_pixel, %wide_weight", "%wide_pixel, ?");
    await workbench.locateCodeLens(/Stale/).waitFor();
    assert.equal(await workbench.getText(scheme), before);
    await workbench.replaceText("%wide_pixel, ?", "%wide_pixel, %wide_pixel");
    await workbench.locateCodeLens(/Stale/).waitFor({ state: "hidden" });
    await waitUntil(async () => assert.notEqual(await workbench.getText(scheme), before));
  });

  it("reports why the input is unsupported, and links to the op", async () => {
    const workbench = session();
    const text = "func.func @loop(%n: i32) {\n\n  func.call @loop(%n) : (i32) -> ()\n  return\n}\n";
    await openPreview(workbench, "mlird.previewHls", "return", text);
    await expectPreview(workbench, /line 3: .*recurs/i);
    await waitUntil(async () => assert.notDeepEqual(await workbench.getDiagnosticMessages(`${fileCount}.mlir`), []));
    await workbench.page
      .locator(".detected-link")
      .first()
      .click({ modifiers: ["Control"] });
    await waitUntil(async () => assert.match((await workbench.getEditorStates("file"))[0]?.line ?? "", /func.call/));

    await workbench.executeCommand("workbench.action.closeEditorsInOtherGroups");
    await waitUntil(async () => assert.deepEqual(await workbench.getDiagnosticMessages(`${fileCount}.mlir`), []));
  });

  it("transforms a convolution from affine loops to pipelined C++", () =>
    runConvolutionScenario(session(), "one/conv.mlir"));

  it("switches target and environment, saves, and copies the command", async () => {
    const workbench = session();
    const file = await openPreview(workbench, "mlird.previewHls", "arith.muli");
    await expectPreview(workbench, /void convolve/);
    assert.equal((await saveAs(workbench, `${file}.cpp`)).toString(), await workbench.getText(scheme));

    await workbench.locateCodeLens("HLS C++").click();
    await workbench.selectQuickPickItem("GLSL");
    await expectPreview(workbench, /#version/, /void convolve/);
    await workbench.locateCodeLens("GLSL").click();
    await workbench.selectQuickPickItem("SPIR-V assembly");
    await expectPreview(workbench, /OpCapability Int64/);
    await workbench.locateCodeLens("environment").click();
    await workbench.selectQuickPickItem("minimal");
    await expectPreview(workbench, /OpEntryPoint/, /OpCapability Int64/);
    assert.equal((await saveAs(workbench, `${file}.spv`)).readUInt32LE(0), 0x07230203);

    await workbench.executeCommand("mlird.preview.copyCommand");
    const command = await workbench.evaluateInHost((vscode) => vscode.env.clipboard.readText());
    const printed = workbench.installation.writeFile("printed", "");
    await workbench.evaluateInHost(
      (vscode, line) => vscode.window.createTerminal().sendText(line),
      `${command} > ${printed}; exit`,
    );
    await waitUntil(async () => assert.equal(fs.readFileSync(printed, "utf8"), await workbench.getText(scheme)));
  });
}
