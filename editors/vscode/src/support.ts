/** A notification makes a link of `[text](target)`, and a name in the user's file could be that. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "] (");
}

export function shortened(text: string, width: number): string {
  return text.length > width ? `${text.slice(0, width - 1)}…` : text;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Work that is done after a pause in the requests for it, and never twice at once. */
export class Refresher {
  private timer: NodeJS.Timeout | undefined;
  private isBusy = false;
  private isWanted = false;

  constructor(
    private readonly pauseMs: number,
    private readonly work: () => Promise<void>,
  ) {}

  request(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.run(), this.pauseMs);
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.isWanted = false;
  }

  private async run(): Promise<void> {
    this.isWanted = true;
    if (this.isBusy) {
      return;
    }
    this.isBusy = true;
    try {
      while (this.isWanted) {
        this.isWanted = false;
        await this.work();
      }
    } finally {
      this.isBusy = false;
    }
  }
}
