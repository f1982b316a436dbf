/** The thread that holds Graphviz: DOT comes in, and its result goes out. */
import { parentPort } from "node:worker_threads";
import { instance } from "@viz-js/viz";

const graphviz = instance();

parentPort?.on("message", async (dot: string) => {
  parentPort?.postMessage((await graphviz).render(dot, { format: "svg" }));
});
