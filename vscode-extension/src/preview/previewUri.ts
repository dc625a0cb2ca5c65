// previewUri.ts - Defines preview views and encodes them as URIs.
//
// The URI contains all parameters of the preview, so that a closed tab can be reopened.
import * as vscode from "vscode";
import { getFileStem } from "../documents";
import type { PreviewParams, TargetDescriptor } from "../protocol";

export const previewScheme = "mlird-preview";

export type View = Pick<PreviewParams, "target" | "pipeline" | "scope">;

/** Returns the descriptor of `view` among `targets`, or that of MLIR text for a pipeline or an unknown target. */
export function getTargetDescriptor(targets: TargetDescriptor[], view: View): TargetDescriptor {
  return (
    targets.find(({ name }) => name === view.target) ?? {
      name: view.target ?? "",
      label: view.pipeline ?? view.target ?? "",
      language: "mlir",
      fileSuffix: ".pipeline.mlir",
      commentToken: "//",
      usesSpirvEnvironment: false,
    }
  );
}

export function buildPreviewUri(source: vscode.Uri, { target, pipeline, scope }: View, fileSuffix: string): vscode.Uri {
  return vscode.Uri.from({
    scheme: previewScheme,
    path: `/${getFileStem(source)}${fileSuffix}`,
    query: JSON.stringify({ source: source.toString(), view: { target, pipeline, scope } }),
  });
}

export function parsePreviewUri(uri: vscode.Uri): { source: vscode.Uri; view: View } {
  const { source, view } = JSON.parse(uri.query) as { source: string; view: View };
  return { source: vscode.Uri.parse(source), view };
}
