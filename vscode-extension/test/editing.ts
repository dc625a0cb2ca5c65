// editing.ts - Tests diagnostics, code actions, grammars and the language configuration.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import type { Session } from "./session.ts";
import { waitUntil, readExample } from "./workbench.ts";
import type { Workbench } from "./workbench.ts";

const undefinedValueSource = "func.func @f(%x: i32) -> i32 {\n  return %y : i32\n}\n";

/** Opens `text` as the file `name`, and asserts that each token in `scopes` has the expected TextMate scope. */
async function expectScopes(workbench: Workbench, name: string, text: string, scopes: Record<string, string>) {
  await workbench.openFile(name, text);
  await workbench.executeCommand("editor.action.inspectTMScopes");
  const innermost = workbench.page.locator(".token-inspect-widget td.tiw-metadata-scopes");
  for (const [token, scope] of Object.entries(scopes)) {
    await workbench.moveCursorTo(token);
    await waitUntil(async () => assert.match(await innermost.innerText(), new RegExp(`^${scope}`), token));
  }
}

export function registerEditingTests(session: Session): void {
  it("reports an invalid loop, applies its quick fix, and previews HLS and SPIR-V", async () => {
    const workbench = session();
    await workbench.openFile("one/bad-loop.mlir", `${readExample("bad-loop.mlir")}\n${readExample("matmul.mlir")}`);
    await workbench.page.locator(".squiggly-error").first().waitFor();
    assert.match((await workbench.getDiagnosticMessages("bad-loop.mlir")).join(), /step/);

    await workbench.moveCursorTo("emithls.for");
    await workbench.applyAction(/step/i);
    await waitUntil(async () => assert.deepEqual(await workbench.getDiagnosticMessages("bad-loop.mlir"), []));
    assert.match(await workbench.getText(), /emithls.for %i = 0 to 8 step 1 \{/);

    await workbench.locateCodeLens("HLS").first().click();
    await waitUntil(async () => assert.match(await workbench.getText("mlird-preview"), /void total\([^]*i < 8/));
    await workbench.moveCursorTo("arith.mulf");
    await workbench.runFromPalette("Preview SPIR-V");
    await waitUntil(async () =>
      assert.match(await workbench.getText("mlird-preview"), /OpEntryPoint.*"matmul"[^]*OpFMul/),
    );
  });

  it("hoists an op out of a branch and preserves its comment", async () => {
    const workbench = session();
    await workbench.openFile("one/hoist-if.mlir", readExample("hoist-if.mlir"));
    await workbench.moveCursorTo("scf.if %lighten");
    await workbench.applyAction(/hoist/i);
    await waitUntil(async () =>
      assert.match(await workbench.getText(), /one copy is enough[^]*%scaled = [^]*= scf.if/),
    );
    assert.equal((await workbench.getText()).match(/arith.muli/g)?.length, 1);
  });

  it("highlights unknown dialects, RUN and CHECK lines", async () => {
    const text = [
      "// RUN: my-opt %s --fold | FileCheck %s",
      "// CHECK-NEXT: %[[SUM:.*]] = fused {{.+}}",
      "%sum = toy.add %a, @g {mode = #toy.fast} : (!toy.box<4x?xf32>) -> i17 // expected-error {{no}}",
      '"toy.jump"()[^exit] {mask = 0xf32} : () -> ()',
    ];
    await expectScopes(session(), "one/toy.mlir", text.join("\n"), {
      RUN: "keyword.control.lit",
      "--fold": "entity.other.attribute-name",
      "CHECK-NEXT": "keyword.control.filecheck",
      SUM: "variable.other.filecheck",
      "{{.+}}": "string.regexp",
      "%sum": "variable.other.value",
      "toy.add": "keyword.control.op",
      '"toy.jump"': "keyword.control.op",
      "@g": "entity.name.function.symbol",
      "#toy.fast": "variable.other.constant",
      "!toy.box": "entity.name.type",
      "4x?x": "constant.numeric",
      "0xf32": "constant.numeric",
      "f32>": "support.type",
      i17: "support.type",
      "^exit": "entity.name.label",
      "expected-error": "keyword.control.expected",
    });
  });

  it("highlights MLIR in Markdown and C++, and the previews' languages", async () => {
    const workbench = session();
    const op = { "toy.add": "keyword.control.op" };
    await expectScopes(workbench, "one/a.md", "```mlir\ntoy.add\n```\n# after\n", {
      ...op,
      after: "entity.name.section",
    });
    const cpp = 'auto ir = R"mlir(\n  toy.add\n)mlir";\nint after;\n';
    await expectScopes(workbench, "one/a.cpp", cpp, { ...op, int: "storage.type" });
    await expectScopes(workbench, "one/a.spvasm", "%x = OpIAdd %int %a %b", {
      OpIAdd: "entity.name",
      "%x": "variable",
    });
    await expectScopes(workbench, "one/a.mlird.glsl", "layout(set = 0) uvec3 v;", {
      layout: "storage",
      uvec3: "storage",
    });
    await expectScopes(workbench, "one/a.mlird.ll", "define i32 @f()", { i32: "support.type", "@f": "entity.name" });
  });

  it("does not match arrows or comparison operators as brackets", async () => {
    const workbench = session();
    const text = "#m = affine_map<(d0) -> (d0)>\n#s = affine_set<(d0) : (d0 >= 0, d0 <= 4)>\n";
    await workbench.openFile("one/brackets.mlir", text);
    for (const [line, start] of ["p<(d0)", "t<(d0)"].entries()) {
      await waitUntil(async () => {
        await workbench.moveCursorTo(start);
        await workbench.executeCommand("editor.action.jumpToBracket");
        const column = await workbench.evaluateInHost(
          (vscode) => vscode.window.activeTextEditor?.selection.active.character,
        );
        assert.equal(column, text.split("\n")[line]?.lastIndexOf(">"));
      });
    }
    assert.equal(await workbench.page.locator(".unexpected-closing-bracket").count(), 0);
  });

  it("supports snippets, line comments, and word ranges that include the sigil", async () => {
    const workbench = session();
    await workbench.openFile("one/words.mlir", "%a_1 @f.g ^bb0\n");
    const words = await workbench.evaluateInHost((vscode) => {
      const document = vscode.window.activeTextEditor?.document;
      return [2, 7, 12].map((character) =>
        document?.getText(document.getWordRangeAtPosition(new vscode.Position(0, character))),
      );
    });
    assert.deepEqual(words, ["%a_1", "@f.g", "^bb0"]);
    await workbench.executeCommand("editor.action.commentLine");
    await workbench.executeCommand("cursorBottom");
    await workbench.executeCommand("editor.action.insertSnippet", { langId: "mlir", name: "Affine loop" });
    await waitUntil(async () =>
      assert.match(await workbench.getText(), /^\/\/ %a_1.*\naffine.for %i = 0 to 8 \{\n +\n\}/),
    );
  });

  it("checks untitled buffers, other suffixes, and every workspace folder", async () => {
    const workbench = session();
    await workbench.openFile("one/kernel.ttir", undefinedValueSource);
    await workbench.openFile("two/kernel.ttgir", undefinedValueSource);
    const untitled = await workbench.evaluateInHost(async (vscode, content) => {
      const document = await vscode.workspace.openTextDocument({ language: "mlir", content });
      await vscode.window.showTextDocument(document);
      return document.uri.toString();
    }, undefinedValueSource);
    for (const name of ["one/kernel.ttir", "two/kernel.ttgir", untitled])
      await waitUntil(async () => assert.match((await workbench.getDiagnosticMessages(name)).join(), /undeclared|%y/));
    await workbench.replaceText("%y", "%x");
    await workbench.executeCommand("mlird.previewHls");
    await waitUntil(async () => assert.match(await workbench.getText("mlird-preview"), /void f\(/));

    await workbench.executeCommand("workbench.action.revertAndCloseActiveEditor");
    const getTabLabels = () =>
      workbench.evaluateInHost((vscode) => vscode.window.tabGroups.all.flatMap((it) => it.tabs.map((t) => t.label)));
    await waitUntil(async () => assert.deepEqual(await getTabLabels(), ["kernel.ttir", "kernel.ttgir"]));
  });

  it("opens bytecode as text, saves it as bytecode, and preserves the file on failure", async () => {
    const workbench = session();
    const runOpt = (args: string[], input: string | Buffer) =>
      execFileSync(workbench.installation.getExecutablePath("mlird-opt"), args, { input });
    const file = await workbench.openFile(
      "one/model é.mlirbc",
      runOpt(["--emit-bytecode"], readExample("matmul.mlir")),
    );
    fs.chmodSync(file, 0o640);
    await waitUntil(async () => assert.match(await workbench.getText("mlird-bytecode"), /func.func @matmul/));

    await workbench.replaceText("@matmul", "@product");
    await workbench.executeCommand("workbench.action.files.save");
    const saved = fs.readFileSync(file);
    assert.equal(saved.subarray(0, 4).toString("latin1"), "ML\xefR");
    assert.match(runOpt([], saved).toString(), /@product/);
    assert.equal(fs.statSync(file).mode & 0o777, 0o640);

    await workbench.replaceText("arith.mulf", "arith.mulf ,");
    await workbench.page.keyboard.press("Control+s");
    await workbench.locateNotification("The file on disk is unchanged").waitFor();
    assert.deepEqual(fs.readFileSync(file), saved);
  });

  it("registers the JSON schema of mlird.json", async () => {
    const workbench = session();
    await workbench.openFile("one/nested/mlird.json", "// Comments are fine.\n{  }");
    const getCompletionLabels = () =>
      workbench.evaluateInHost(async (vscode) => {
        const { items } = await vscode.commands.executeCommand<{ items: { label: string }[] }>(
          "vscode.executeCompletionItemProvider",
          vscode.window.activeTextEditor?.document.uri,
          new vscode.Position(1, 2),
        );
        return items.map(({ label }) => label);
      });
    await waitUntil(async () => assert.ok((await getCompletionLabels()).includes("pipelines")));
    assert.deepEqual(await workbench.getDiagnosticMessages("nested/mlird.json"), []);
  });
}
