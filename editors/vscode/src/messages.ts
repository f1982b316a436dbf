/** What passes between the graph's panel and its webview. */

export type ToWebview =
  /** The view keeps its zoom for as long as `subject` stays the same. */
  | { kind: "graph"; subject: string; svg: string; isNeighbourhood?: boolean }
  | { kind: "notice"; text: string }
  | { kind: "cursor"; block: number };

export type FromWebview =
  { kind: "ready" } | { kind: "neighbours"; isOn: boolean } | { kind: "goTo"; block: number };
