import assert from "node:assert/strict";
import { it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { lensesInTurn } from "../src/lenses";

const ANY = {} as never;

for (const fails of [false, true]) {
  it(`gives new lenses after an old one's ${fails ? "failure" : "command"}`, async () => {
    const { provideCodeLenses, resolveCodeLens } = lensesInTurn();
    const order: string[] = [];
    const old = resolveCodeLens(ANY, ANY, () =>
      sleep(20).then(() => (fails ? Promise.reject(new Error("cancelled")) : ANY)),
    );
    await Promise.allSettled([
      Promise.resolve(old).finally(() => order.push("old")),
      Promise.resolve(provideCodeLenses(ANY, ANY, () => [])).then(() => order.push("new")),
    ]);
    assert.deepEqual(order, ["old", "new"]);
  });
}
