/** Which files and folders hold lit tests. It reads as little text as will do, and runs nothing. */
import { createReadStream } from "node:fs";
import { dirname } from "node:path";

const RUN = "RUN:";
const CHUNK_BYTES = 4096;
const READS_AT_ONCE = 16;

/** The parent of the workspace's folders. */
export const TOP = "";

/** `count` calls are under way at a time. */
export async function inParallel<T>(count: number, all: T[], work: (one: T) => Promise<unknown>) {
  const queue = all.values();
  const worker = async () => {
    for (const one of queue) {
      await work(one);
    }
  };
  await Promise.all(Array.from({ length: count }, worker));
}

/** It stops at the first, which is nearly always in the first chunk. */
async function hasRunLine(path: string): Promise<boolean> {
  let text = "";
  try {
    const options = { encoding: "latin1", highWaterMark: CHUNK_BYTES } as const;
    for await (const chunk of createReadStream(path, options)) {
      text = text.slice(-RUN.length) + chunk;
      if (text.includes(RUN)) {
        return true;
      }
    }
  } catch {
    // It is gone, or may not be read.
  }
  return false;
}

/** The names of a workspace's .ll files, as a tree. A file is read only when someone asks. */
export class Index {
  private readonly entries = new Map<string, Set<string>>([[TOP, new Set()]]);
  private readonly verdicts = new Map<string, Promise<boolean>>();

  constructor(
    private readonly roots: string[],
    private readonly isTest = hasRunLine,
  ) {}

  /** A file is new, changed or gone, or a folder is gone. Returns whether that is in the tree. */
  touch(path: string, isThere: boolean): boolean {
    const chain = this.chain(path);
    if (chain.length === 0 || !(isThere || this.entries.get(chain.at(-2) ?? TOP)?.has(path))) {
      return false;
    }
    let parent = TOP;
    for (const each of chain) {
      this.entries.set(parent, (this.entries.get(parent) ?? new Set()).add(each));
      this.verdicts.delete(each);
      parent = each;
    }
    if (!isThere) {
      this.entries.get(chain.at(-2) ?? TOP)?.delete(path);
      this.entries.get(path)?.forEach((each) => void this.touch(each, false));
      this.entries.delete(path);
    }
    return true;
  }

  /** From its folder of the workspace down to the path. Empty if it is in none. */
  chain(path: string): string[] {
    const chain = [path];
    for (let at = path; !this.roots.includes(at); at = dirname(at)) {
      if (dirname(at) === at) {
        return [];
      }
      chain.unshift(dirname(at));
    }
    return chain;
  }

  isFolder(path: string): boolean {
    return this.entries.has(path);
  }

  /** The tests that are right in a folder, and the folders there that hold any. */
  async list(folder: string): Promise<string[]> {
    const found: string[] = [];
    await inParallel(READS_AT_ONCE, [...(this.entries.get(folder) ?? [])], async (path) => {
      if (await this.holdsTest(path)) {
        found.push(path);
      }
    });
    return found;
  }

  private holdsTest(path: string): Promise<boolean> {
    const entries = this.entries.get(path);
    const verdict = this.verdicts.get(path) ?? (entries ? this.any(entries) : this.isTest(path));
    this.verdicts.set(path, verdict);
    return verdict;
  }

  private async any(paths: Iterable<string>): Promise<boolean> {
    for (const path of paths) {
      if (await this.holdsTest(path)) {
        return true;
      }
    }
    return false;
  }
}
