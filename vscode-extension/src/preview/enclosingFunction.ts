// enclosingFunction.ts - Finds the function that encloses a line, using the server's document symbols.
import type * as vscode from "vscode";
import { DocumentSymbolRequest, SymbolKind } from "vscode-languageclient/node";
import type { DocumentSymbol, Position } from "vscode-languageclient/node";
import { toDocumentIdentifier } from "../documents";
import type { Server } from "../server";

const outlineCache = new WeakMap<vscode.TextDocument, { version: number; symbols: Promise<DocumentSymbol[]> }>();

async function fetchOutline(server: Server, document: vscode.TextDocument): Promise<DocumentSymbol[]> {
  const client = await server.getClient();
  const symbols = await client.sendRequest(DocumentSymbolRequest.type, {
    textDocument: toDocumentIdentifier(document),
  });
  return (symbols ?? []) as DocumentSymbol[];
}

function findFunction(symbols: DocumentSymbol[], line: number): Position | undefined {
  const symbol = symbols.find(({ range }) => range.start.line <= line && line <= range.end.line);
  if (symbol?.kind === SymbolKind.Function) return symbol.selectionRange.start;
  return symbol && findFunction(symbol.children ?? [], line);
}

/** Returns the position of the name of the function that encloses `line`, or undefined if there is none. */
export async function findEnclosingFunction(
  server: Server,
  source: vscode.TextDocument,
  line: number,
): Promise<Position | undefined> {
  let outline = outlineCache.get(source);
  if (outline?.version !== source.version) {
    outline = { version: source.version, symbols: fetchOutline(server, source).catch(() => []) };
    outlineCache.set(source, outline);
  }
  return findFunction(await outline.symbols, line);
}
