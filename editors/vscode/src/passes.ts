/** "What would LLVM do?" */
import type { Diffs } from "./diffs";
import type { Cursor } from "./editors";
import { cancellably, type Explorer, tell } from "./exploring";
import { RunPassesRequest } from "./protocol";

/** Of the whole file, if there is no position or no function at it. */
export async function previewPasses(
  explorer: Explorer,
  diffs: Diffs,
  { document, position }: Pick<Cursor, "document"> & Partial<Cursor>,
  pipeline: string,
): Promise<void> {
  const result = await cancellably(`Running ${pipeline}`, (token) =>
    explorer.ask(RunPassesRequest, document, { pipeline, position }, token),
  );
  if (!result) {
    return;
  }
  const { before, after, function: part, note = "" } = result;
  if (before === after) {
    return tell(`${pipeline} changes nothing${part ? ` in ${part}` : ""}. ${note}`);
  }
  await diffs.show({ about: document, part, cause: pipeline, before, after });
  tell(note);
}
