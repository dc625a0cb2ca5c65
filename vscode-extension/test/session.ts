// session.ts - Opens a window per suite, and takes a screenshot and resets the window after each test.
import * as path from "node:path";
import { buildDirectory } from "./installation.ts";
import type { Workbench } from "./workbench.ts";

export type Session = () => Workbench;

export function useSession(open: () => Promise<Workbench>): Session {
  let workbench: Workbench;
  before(async () => {
    workbench = await open();
  });
  afterEach(async function () {
    const name = `${this.currentTest?.title.replace(/\W+/g, "-") ?? ""}.png`;
    await workbench.page.screenshot({ path: path.join(buildDirectory, "screenshots", name) });
    await workbench.reset();
  });
  after(() => workbench.close());
  return () => workbench;
}
