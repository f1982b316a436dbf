/** The requests that irls adds to LSP. docs/editors.md and docs/exploring.md describe them. */
import {
  type CodeAction,
  NotificationType,
  type Position,
  type Range,
  RequestType,
  type TextDocumentIdentifier,
  type TextDocumentPositionParams,
  type WorkspaceEdit,
} from "vscode-languageclient/node";

export interface Graph {
  name: string;
  range: Range;
  /** Block number N is the node with the id `bN`. */
  dot: string;
  blocks: { range: Range }[];
  /** If `dot` has only a neighbourhood: the number of the block in its middle. */
  centre?: number;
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

/** A pass or a target. */
export interface Choice {
  name: string;
  summary: string;
}

interface Sides {
  before: string;
  after: string;
}

/** Without a function, a result is about the whole file. */
interface Noted {
  function?: string;
  note?: string;
}

export interface Step extends Sides {
  token: string;
  number: number;
  function: string;
  version: number;
  pass: string;
  added: number;
  removed: number;
  /** What it did to the instruction that is tracked. */
  fate?: string;
}

export interface StepVerdict {
  token: string;
  number: number;
  verdict: string;
  summary: string;
}

interface Remark {
  range: Range;
  pass: string;
  kind: string;
  message: string;
}

export interface Machine {
  target?: string;
  cpu?: string;
}

export interface Listing {
  function: string;
  range: Range;
  version: number;
  /** An instruction has the line of the IR that it comes from. */
  lines: { text: string; line?: number }[];
}

/** The `data` of an error. */
export interface Failure {
  /** The input that LLVM crashed on. */
  test?: string;
  /** A program on the PATH that could run the pipeline. */
  opt?: string;
  /** The checks could be updated by replacing hand-written ones. */
  isHandWritten?: boolean;
}

/** What a lens runs. `parameters` is empty if there is nothing to ask the user for. */
export interface Entry {
  function: string;
  parameters: string;
  /** The whole call, if the lens is that of a counterexample. */
  call?: string;
}

export interface RunResult {
  output: string;
  summary: string;
  /** The notes of the fault, or where poison in the result comes from. */
  details: string[];
  status: number | null;
  isFault: boolean;
}

export interface RunLine {
  line: number;
  command: string;
}

export interface TestResult {
  status: "passed" | "failed" | "failed as expected" | "unsupported" | "could not run";
  failures: { range: Range; message: string; outputLine?: number }[];
  /** What the FileCheck that failed was given, or else what lit said. */
  output: string;
  notes: string[];
  /** The RUN line at which lit stopped. */
  runLine?: number;
  /** The checks to offer to write: those of these functions, or else of the whole file. */
  remedy?: { functions: string[]; isNew: boolean };
}

export interface Update {
  edit: WorkspaceEdit | null;
  version: number;
  notes: string[];
  /** The functions whose hand-written checks stay. */
  spared: string[];
}

export interface InDocument {
  textDocument: TextDocumentIdentifier;
}

interface InFunction extends InDocument {
  position?: Position;
  function?: string;
}

interface InPipeline extends InFunction {
  pipeline: string;
}

const request = <Params, Result>(name: string) =>
  new RequestType<Params, Result | null, void>(`irls/${name}`);

export const GraphRequest = request<TextDocumentPositionParams & { neighbours: boolean }, Graph>(
  "graph",
);
export const SitesRequest = request<InDocument, Site[]>("sites");
export const ValidateRequest = request<CodeAction, { verdict: string; summary: string }>(
  "validate",
);
export const RunRequest = request<
  InDocument & { call?: string; args?: unknown; input?: unknown; token: string },
  RunResult
>("run");
export const OutputNotification = new NotificationType<{ token: string; text: string }>(
  "irls/output",
);
export const ReachableRequest = request<InFunction, Range[]>("reachable");
export const ProveAgainRequest = request<InDocument, never>("proveAgain");
export const DisassembleRequest = request<InDocument, { text: string }>("disassemble");
export const DumpAsModuleRequest = request<InFunction, { text: string }>("dumpAsModule");
export const PassesRequest = request<object, Choice[]>("passes");
export const RunPassesRequest = request<InPipeline, Sides & Noted>("runPasses");
export const PreviewRequest = request<CodeAction, Sides>("preview");
export const ExtractRequest = request<InDocument & { range: Range }, { text: string }>("extract");
export const StepsRequest = request<InPipeline & { token: string; tracks: boolean }, Noted>(
  "steps",
);
export const ValidateStepsRequest = request<
  InPipeline & { version: number; token: string },
  { summary: string }
>("validateSteps");
export const StepVerdictNotification = new NotificationType<StepVerdict>("irls/stepVerdict");
export const StepNotification = new NotificationType<Step>("irls/step");
export const StepTestRequest = request<
  InPipeline & { version: number; number: number },
  { text: string }
>("stepTest");
export const RemarksRequest = request<InPipeline, Noted & { version: number; remarks: Remark[] }>(
  "remarks",
);
export const AssemblyRequest = request<InFunction & Machine, Listing>("assembly");
export const TargetsRequest = request<InDocument & Machine, { targets: Choice[]; cpus: string[] }>(
  "targets",
);
export const RunLinesRequest = request<InDocument, RunLine[]>("runLines");
export const RunTestRequest = request<InDocument & { line?: number }, TestResult>("runTest");
export const UpdateChecksRequest = request<InFunction & { replaces?: boolean }, Update>(
  "updateChecks",
);
export const OutdatedNotification = new NotificationType<{ uri: string; message: string }>(
  "irls/checksOutdated",
);
