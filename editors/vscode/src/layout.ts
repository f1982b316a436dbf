/** Runs Graphviz in a thread, since a tangled graph can keep it busy for minutes. */
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import type { RenderResult } from "@viz-js/viz";

export class Layout {
  private worker: Worker | undefined;
  private job: AbortController | undefined;

  constructor(private readonly script: string) {}

  /** The SVG for a graph, or nothing if the job was cancelled. A new job cancels the last. */
  async draw(dot: string): Promise<string | undefined> {
    this.cancel();
    const job = new AbortController();
    this.job = job;
    this.worker ??= new Worker(this.script);
    this.worker.postMessage(dot);
    try {
      const [result]: RenderResult[] = await once(this.worker, "message", { signal: job.signal });
      if (result?.status !== "success") {
        throw new Error(result?.errors[0]?.message);
      }
      this.job = undefined;
      return result.output;
    } catch (error) {
      if (job.signal.aborted) {
        return undefined;
      }
      this.dispose(); // After a failure its memory cannot be trusted.
      throw error;
    }
  }

  cancel(): void {
    if (this.job) {
      this.dispose();
    }
  }

  dispose(): void {
    this.job?.abort();
    void this.worker?.terminate();
    this.job = this.worker = undefined;
  }
}
