/** The requests that irls adds to LSP. docs/editors.md describes them. */
import {
  type CodeAction,
  type Range,
  RequestType,
  type TextDocumentIdentifier,
  type TextDocumentPositionParams,
} from "vscode-languageclient/node";

export interface Graph {
  name: string;
  range: Range;
  /** Block number N is the node with the id `bN`. */
  dot: string;
  blocks: { range: Range }[];
}

export interface Site {
  transform: string;
  title: string;
  range: Range;
  within?: string;
  /** A site has exactly one of these two. */
  action?: CodeAction;
  reason?: string;
}

interface Pass {
  name: string;
  summary: string;
}

interface PassPreview {
  before: string;
  after: string;
  note?: string;
}

/** What a lens runs. `parameters` is empty if there is nothing to ask the user for. */
export interface Entry {
  function: string;
  parameters: string;
  /** The whole call, if the lens is that of a counterexample. */
  call?: string;
}

interface RunResult {
  output: string;
  summary: string;
  /** The notes of the fault, or where poison in the result comes from. */
  details: string[];
  status: number | null;
  isFault: boolean;
}

interface InDocument {
  textDocument: TextDocumentIdentifier;
}

const request = <Params, Result>(name: string) =>
  new RequestType<Params, Result | null, void>(`irls/${name}`);

export const GraphRequest = request<TextDocumentPositionParams, Graph>("graph");
export const SitesRequest = request<InDocument, Site[]>("sites");
export const ValidateRequest = request<CodeAction, { verdict: string; summary: string }>(
  "validate",
);
export const RunRequest = request<InDocument & { call?: string }, RunResult>("run");
export const PassesRequest = request<object, Pass[]>("passes");
export const RunPassesRequest = request<InDocument & { pipeline: string }, PassPreview>(
  "runPasses",
);
