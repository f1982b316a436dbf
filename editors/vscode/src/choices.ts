/** What the text that a user types into a picker means. */
import type { Choice } from "./protocol";

/** LLVM's own spelling of each name in a list, such as `sroa,O2` for `SROA, -o2`. */
export function respelt(typed: string, choices: Choice[]): string {
  return typed.trim().replace(/[^\s,()<>]+/g, (word) => {
    const bare = word.replace(/^-/, "").toLowerCase();
    const known = choices.find(({ name }) => name.toLowerCase() === bare);
    return known?.name ?? (/^o[0-3sz]$/.test(bare) ? `O${bare[1]}` : word);
  });
}

/** Whether it is the start of a choice, and not something new. */
export function beginsChoice(typed: string, choices: Choice[], bySummary: boolean): boolean {
  const start = typed.trim().toLowerCase();
  return choices.some(
    ({ name, summary }) =>
      name.toLowerCase().startsWith(start) ||
      (bySummary && ` ${summary.toLowerCase()}`.includes(` ${start}`)),
  );
}
