// pane.ts - Stores the state of one preview: the previewed function and the latest server response.
//
// At most one request is in flight; edits made meanwhile are coalesced into the next request.
// The last successful output of a function is retained while its source has errors.
import * as vscode from "vscode";
import type { LanguageClient, Position } from "vscode-languageclient/node";
import { getErrorMessage } from "../commands";
import { findVisibleEditors, collectErrors, toDocumentIdentifier, toPosition } from "../documents";
import type { ErrorDiagnostic } from "../documents";
import { closePreview, previewRequest } from "../protocol";
import type {
  PreviewParams,
  PreviewResult,
  PreviewedFunction,
  SpirvEnvironment,
  Status,
  TargetDescriptor,
} from "../protocol";
import type { Server } from "../server";
import { findEnclosingFunction } from "./enclosingFunction";
import type { View } from "./previewUri";

// Cancellation restarts a worker process, so only requests older than this delay are cancelled.
const cancellationDelayMs = 1000;

type PreviewScope = Pick<PreviewParams, "function" | "position">;

export class Pane {
  pinned = false;
  environment?: SpirvEnvironment;
  status: Status | "waiting" = "waiting";
  errors: ErrorDiagnostic[] = [];
  /** The last successful result, unless it was invalidated. */
  output?: PreviewResult;
  function?: PreviewedFunction;

  /** The last cursor position in the source. */
  private cursor: vscode.Position;
  /** The source position to use in the next request. */
  private pendingPosition?: Position;
  private outdated = true;
  private activeRequest?: { cancellation: vscode.CancellationTokenSource; startTime: number };

  constructor(
    private readonly server: Server,
    readonly uri: vscode.Uri,
    readonly source: vscode.TextDocument,
    readonly view: View,
    readonly descriptor: TargetDescriptor,
    private readonly onChange: (pane: Pane) => void,
  ) {
    this.cursor = findVisibleEditors(source.uri)[0]?.selection.active ?? new vscode.Position(0, 0);
  }

  get text(): string {
    if (this.output) return this.output.text;
    const { label, commentToken } = this.descriptor;
    const states = { waiting: "working…", ok: "", broken: "the source has errors.", refused: "refused." };
    const heading = `${label}: ${states[this.status]}`;
    const reasons = this.errors.map(({ range, message }) => `line ${range.start.line + 1}: ${message}`);
    return [heading, ...reasons].map((line) => `${commentToken} ${line.replace(/\s*[\r\n]\s*/g, " ")}\n`).join("");
  }

  get isStale(): boolean {
    return this.output !== undefined && this.status !== "ok";
  }

  /** The request parameters that reproduce the current preview. */
  get params(): PreviewParams {
    return this.createParams(this.getCurrentScope());
  }

  /** Copies the scope and options of the pane that this pane replaces. */
  copyStateFrom({ pinned, environment, function: shown, cursor }: Pane): void {
    Object.assign(this, { pinned, environment, function: shown, cursor });
  }

  async moveCursor(cursor: vscode.Position): Promise<void> {
    if (this.pinned) return;
    this.cursor = cursor;
    const shown = this.function ? [this.function.range] : (this.output?.map.map(({ source }) => source) ?? []);
    const isInside =
      shown.some(({ start }) => start.line <= cursor.line) && shown.some(({ end }) => cursor.line <= end.line);
    if (isInside && (this.function || this.view.scope === "chunk")) return;

    const pendingPosition =
      this.view.scope === "chunk" ? undefined : await findEnclosingFunction(this.server, this.source, cursor.line);
    // Between functions, retain the previous function, so that a cursor on a blank line does not lower the whole file.
    if (cursor !== this.cursor || (!pendingPosition && (this.function || isInside))) return;
    this.pendingPosition = pendingPosition ?? toPosition(cursor);
    this.invalidate();
  }

  /** Unpins the pane and previews the function at `cursor`. */
  followCursor(cursor: vscode.Position): void {
    this.pinned = false;
    this.cursor = cursor;
    this.pendingPosition = toPosition(cursor);
  }

  /** Shifts the function's range by `changes`, so that a renamed function can be found by position. */
  handleEdits(changes: readonly vscode.TextDocumentContentChangeEvent[]): void {
    for (const { range, text } of changes) {
      const lineDelta = text.split("\n").length - 1 - (range.end.line - range.start.line);
      for (const end of this.function ? [this.function.range.start, this.function.range.end] : [])
        if (range.end.isBeforeOrEqual(new vscode.Position(end.line, end.character))) end.line += lineDelta;
    }
    this.invalidate();
  }

  invalidate(): void {
    this.outdated = true;
    if (this.activeRequest && Date.now() - this.activeRequest.startTime > cancellationDelayMs)
      this.activeRequest.cancellation.cancel();
    void this.refresh();
  }

  /** Sends requests until the pane is up to date. Does nothing while the pane is hidden. */
  async refresh(): Promise<void> {
    while (this.outdated && !this.activeRequest && findVisibleEditors(this.uri).length > 0 && !this.source.isClosed) {
      this.outdated = false;
      const cancellation = new vscode.CancellationTokenSource();
      this.activeRequest = { cancellation, startTime: Date.now() };
      this.server.status.beginTask(this.uri.toString(), "previewing");
      try {
        const result = await this.requestPreview(await this.server.getClient(), cancellation.token);
        if (!cancellation.token.isCancellationRequested) this.applyResult(result);
      } catch (error) {
        if (!cancellation.token.isCancellationRequested && !this.isOutdated())
          this.reportFailure(getErrorMessage(error));
      }
      this.server.status.endTask(this.uri.toString());
      this.activeRequest = undefined;
    }
  }

  dispose(): void {
    this.outdated = false;
    this.activeRequest?.cancellation.cancel();
    const params = { textDocument: toDocumentIdentifier(this.source), id: this.uri.toString() };
    // Ignore errors: a stopped server has no preview state to release.
    this.server
      .getClient()
      .then((client) => client.sendNotification(closePreview, params))
      .catch(() => undefined);
  }

  private isOutdated(): boolean {
    return this.outdated;
  }

  private getCurrentScope(): PreviewScope {
    if (!this.function) return { position: toPosition(this.cursor) };
    return { function: this.function.name, position: this.function.range.start };
  }

  private createParams(scope: PreviewScope): PreviewParams {
    return {
      textDocument: toDocumentIdentifier(this.source),
      ...this.view,
      ...scope,
      spirvEnvironment: this.environment,
    };
  }

  private async requestPreview(client: LanguageClient, token: vscode.CancellationToken): Promise<PreviewResult> {
    const sendRequest = (scope: PreviewScope): Promise<PreviewResult> =>
      client.sendRequest(previewRequest, { ...this.createParams(scope), id: this.uri.toString() }, token);

    const position = this.pendingPosition;
    if (position) {
      const result = await sendRequest({ position });
      if (this.pendingPosition === position && !token.isCancellationRequested) this.pendingPosition = undefined;
      return result;
    }
    const scope = this.getCurrentScope();
    const result = await sendRequest(scope);
    const wasRenamed = scope.function !== undefined && !result.function && result.status === "refused";
    return wasRenamed ? sendRequest({ position: scope.position }) : result;
  }

  private applyResult(result: PreviewResult): void {
    const [old, shown] = [this.function, result.function];
    const moved = old && shown && old.name !== shown.name && old.range.start.line !== shown.range.start.line;
    if (result.status === "ok") this.output = result;
    else if (result.status === "refused" || moved) this.output = undefined;
    if (shown || result.status === "ok") this.function = shown;
    this.status = result.status;
    this.errors = result.status === "ok" ? [] : collectErrors(result.diagnostics);
    this.onChange(this);
  }

  private reportFailure(message: string): void {
    this.status = "refused";
    this.errors = [{ message, range: new vscode.Range(this.cursor, this.cursor) }];
    this.onChange(this);
  }
}
