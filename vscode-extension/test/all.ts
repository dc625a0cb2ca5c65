// all.ts - Runs the end-to-end tests in VS Code. Window startup dominates the run time, so the suites share a window.
import { registerEditingTests } from "./editing.ts";
import { chromium, codeServer, Installation } from "./installation.ts";
import { registerUiIntegrationTests } from "./uiIntegration.ts";
import { registerPipelineTests } from "./pipelines.ts";
import { registerPreviewTests } from "./previews.ts";
import { useSession } from "./session.ts";
import { registerUntrustedTests } from "./untrusted.ts";
import { Workbench } from "./workbench.ts";

if (!codeServer || !chromium) {
  console.error("*** VS CODE NOT FOUND: these tests require code-server and Chromium. Run tests/editors/install. ***");
  // ctest reports 77 as a skip.
  process.exit(process.env.CI ? 1 : 77);
}

describe("a trusted workspace of two folders", () => {
  const session = useSession(() => {
    const installation = new Installation({});
    installation.writeFile("one/README", "");
    installation.writeFile("two/mlird.json", '{ "pipelines": { "tidy": "canonicalize,cse" } }');
    installation.writeFile("both.code-workspace", JSON.stringify({ folders: [{ path: "one" }, { path: "two" }] }));
    return Workbench.open(installation, "both.code-workspace");
  });
  describe("editing", () => registerEditingTests(session));
  describe("previews", () => registerPreviewTests(session));
  describe("pipelines", () => registerPipelineTests(session));
  describe("UI integration", () => registerUiIntegrationTests(session));
});

describe("an untrusted workspace", registerUntrustedTests);
