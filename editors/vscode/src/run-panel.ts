/** The Output panel "irls: Run". It shows the latest run, and nothing of an earlier one. */
import * as vscode from "vscode";

export interface Transcript {
  add(output: string): void;
  /** `ending` says how the run has ended, and starts on a line of its own. */
  end(ending: string): void;
}

export class RunPanel implements vscode.Disposable {
  private channel: vscode.OutputChannel | undefined;
  private current: Transcript | undefined;

  begin(heading: string): Transcript {
    this.channel ??= vscode.window.createOutputChannel("irls: Run");
    const { channel } = this;
    let isAtLineStart = true;
    const transcript: Transcript = {
      add: (output) => {
        if (this.current === transcript) {
          channel.append(output);
          isAtLineStart = output.endsWith("\n");
        }
      },
      end: (ending) => transcript.add(`${isAtLineStart ? "" : "\n"}${ending}\n`),
    };
    this.current = transcript;
    channel.replace(`${heading}\n`);
    channel.show(true);
    return transcript;
  }

  dispose(): void {
    this.channel?.dispose();
  }
}
