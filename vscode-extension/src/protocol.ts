// protocol.ts - Declares mlird's LSP extensions. docs/protocol.md describes each message.
import { NotificationType, RequestType, RequestType0 } from "vscode-languageclient/node";
import type { Diagnostic, Position, Range, TextDocumentIdentifier } from "vscode-languageclient/node";

export type SpirvEnvironment = "full" | "minimal";
export type Status = "ok" | "broken" | "refused";

export interface PreviewParams {
  textDocument: TextDocumentIdentifier;
  target?: string;
  pipeline?: string;
  position?: Position;
  function?: string;
  scope?: "function" | "chunk";
  spirvEnvironment?: SpirvEnvironment;
  id?: string;
}

export interface Mapping {
  source: Range;
  output: Range;
}

export interface PreviewedFunction {
  name: string;
  range: Range;
}

export interface PreviewResult {
  version: number;
  status: Status;
  text: string;
  encoding?: "base64";
  map: Mapping[];
  diagnostics: Diagnostic[];
  function?: PreviewedFunction;
}

export interface StepSummary {
  stage: string;
  status: "ok" | "elided" | "failed" | "crashed" | "timeout";
  changed: boolean;
  milliseconds: number;
  diagnostics: Diagnostic[];
}

export interface StepsResult {
  run: number;
  status: Status;
  steps: StepSummary[];
  diagnostics: Diagnostic[];
  function?: PreviewedFunction;
}

export interface Stage {
  name: string;
  kind: "pass" | "pipeline" | "named";
  description: string;
  options: string[];
}

export interface TargetDescriptor {
  name: string;
  label: string;
  /** The language identifier of the output; empty for a binary. */
  language: string;
  /** The suffix of the preview's file name, which selects its grammar. */
  fileSuffix: string;
  commentToken: string;
  usesSpirvEnvironment: boolean;
  /** The name of the target that emits the same output as a binary. */
  binaryTarget?: string;
}

interface DocumentParams {
  textDocument: TextDocumentIdentifier;
}

export const previewRequest = new RequestType<PreviewParams, PreviewResult, void>("mlird/preview");
export const closePreview = new NotificationType<DocumentParams & { id: string }>("mlird/closePreview");
export const stepsRequest = new RequestType<PreviewParams & { workDoneToken: string }, StepsResult, void>(
  "mlird/steps",
);
export const stepRequest = new RequestType<{ run: number; index: number }, { text: string }, void>("mlird/step");
export const stagesRequest = new RequestType<DocumentParams, { stages: Stage[] }, void>("mlird/stages");
export const targetsRequest = new RequestType0<{ targets: TargetDescriptor[] }, void>("mlird/targets");
export const fromBytecode = new RequestType<{ uri: string }, { output: string }, void>("mlir/convertFromBytecode");
export const toBytecode = new RequestType<{ uri: string }, { output: string }, void>("mlir/convertToBytecode");
