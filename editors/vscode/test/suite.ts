import { after, afterEach, before } from "node:test";
import { type Setup, Workbench } from "./workbench";

/** One window for the steps of the enclosing suite. */
export function inWorkbench(setup: Setup): Workbench {
  const workbench = new Workbench();
  before(() => workbench.start(setup));
  afterEach(async (step) => {
    // What the window showed at the end of each step, for whoever looks into a failure.
    await workbench.page.screenshot({ path: `out/steps/${step.name.replace(/\W+/g, "-")}.png` });
  });
  after(() => workbench.stop());
  return workbench;
}
