import assert from "node:assert/strict";
import { after, afterEach, before, beforeEach } from "node:test";
import { type Setup, Workbench } from "./workbench";

/** One window for the steps of the enclosing suite. */
export function inWorkbench(setup: Setup): Workbench {
  const workbench = new Workbench();
  let failed: string | undefined;
  before(() => workbench.start(setup));
  // Each step builds on the last, and would only wait in vain.
  beforeEach(() => assert.ok(!failed, `an earlier step failed: ${failed}`));
  afterEach(async (step) => {
    // What the window showed at the end of each step, for whoever looks into a failure.
    await workbench.page.screenshot({ path: `out/steps/${step.name.replace(/\W+/g, "-")}.png` });
    if (!failed && "passed" in step && !step.passed) {
      failed = step.name;
      // A log is all that remains of a run in CI.
      console.log(`${"error" in step && step.error}\n${await workbench.describe()}`);
    }
  });
  after(() => workbench.stop());
  return workbench;
}
