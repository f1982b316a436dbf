/**
 * The copies of irls in the extension's storage. Each is a virtual environment whose folder is named
 * after the hash of its wheel, so an upgraded extension never starts the server of an older one.
 */
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, readFile, rm, stat, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { inEnvironment } from "../paths";

const PREFIX = "server-";
/** The file that is written last, so that an interrupted installation is never used. */
const COMPLETE = "complete";
/** A window that has not been reloaded since an upgrade still runs the older copy. */
const KEPT_MS = 7 * 24 * 60 * 60 * 1000;

export class Storage {
  constructor(
    readonly root: string,
    private readonly wheelFolder: string,
  ) {}

  async wheel(): Promise<string> {
    const name = (await readdir(this.wheelFolder)).find((each) => each.endsWith(".whl"));
    if (!name) {
      throw new Error("This package of the extension has no wheel. Build it with `make vsix`.");
    }
    return join(this.wheelFolder, name);
  }

  /** The `irls` of this extension's wheel, if that is installed and its Python is still there. */
  async program(): Promise<string | undefined> {
    const stem = await this.stem();
    const folder = (await this.folders()).findLast(
      (each) =>
        each.startsWith(stem) &&
        [join(each, COMPLETE), inEnvironment(each, "python")].every(existsSync),
    );
    if (folder) {
      await utimes(folder, new Date(), new Date()); // It counts as used.
    }
    return folder && inEnvironment(folder, "irls");
  }

  /** Whether another version of the extension has installed its server. */
  async hasOtherVersion(): Promise<boolean> {
    const stem = await this.stem();
    const others = (await this.folders()).filter((each) => !each.startsWith(stem));
    return others.some((each) => existsSync(join(each, COMPLETE)));
  }

  /** `fill` gets a new folder, since two windows may install at the same time. */
  async add(fill: (folder: string) => Promise<void>): Promise<void> {
    await mkdir(this.root, { recursive: true });
    const folder = await mkdtemp(`${await this.stem()}${Date.now().toString(36)}`);
    try {
      await fill(folder);
      await writeFile(join(folder, COMPLETE), "");
    } catch (error) {
      await remove(folder);
      throw error;
    }
  }

  async removeUnused(): Promise<void> {
    for (const folder of await this.folders()) {
      const status = await stat(folder).catch(() => undefined);
      if (status && Date.now() - status.mtimeMs > KEPT_MS) {
        await remove(folder);
      }
    }
  }

  private async stem(): Promise<string> {
    const hash = createHash("sha256").update(await readFile(await this.wheel()));
    return join(this.root, `${PREFIX}${hash.digest("hex").slice(0, 8)}-`);
  }

  /** Of those for one wheel, the newest comes last. */
  private async folders(): Promise<string[]> {
    const names = (await readdir(this.root).catch(() => [])).sort();
    return names.filter((each) => each.startsWith(PREFIX)).map((each) => join(this.root, each));
  }
}

/** Windows cannot remove a program that is running. A later start tries again. */
async function remove(folder: string): Promise<void> {
  await rm(folder, { recursive: true, force: true, maxRetries: 3 }).catch(() => {});
}
