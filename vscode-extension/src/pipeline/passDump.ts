// passDump.ts - Splits the output of --mlir-print-ir-after-all into sections, each paired with its input IR.
//
// A dump interleaves modules and single functions, so the previous section often prints a different op.
// `before` is therefore the latest text of the same function, or the last module with its functions updated.

export const dumpHeader = /^\/\/ (?:-----\/\/|\*\*\*) IR Dump (After|Before) (.*?) (?:\/\/----- \/\/|\*\*\*)/;

export interface DumpSection {
  line: number;
  name: string;
  before: string;
  after: string;
}

/** Returns the symbol name of the op whose region `line` opens, as in `func.func private @f(...) {`. */
function parseSymbolName(line: string): string | undefined {
  return /^\s*\w+\.[\w.]+ (?:\w+ )*(@[\w$.-]+|@"[^"]*")(?=[ (]).*\{$/.exec(line)?.[1];
}

/** Returns `lines` with each outermost symbol op replaced by the result of `replace`, which receives it dedented. */
function mapSymbols(lines: string[], replace: (symbol: string, op: string[]) => string[]): string[] {
  const parts: string[][] = [];
  for (let index = 0; index < lines.length; index++) {
    const line = lines[index] ?? "";
    const symbol = parseSymbolName(line);
    if (!symbol) {
      parts.push([line]);
      continue;
    }
    const indent = line.slice(0, line.search(/\S/));
    const start = index;
    while (index < lines.length - 1 && !lines[index]?.startsWith(`${indent}}`)) index++;
    const op = lines.slice(start, index + 1).map((entry) => entry.slice(indent.length));
    parts.push(replace(symbol, op).map((entry) => entry && indent + entry));
  }
  return parts.flat();
}

function splitSections(text: string): { line: number; name: string; lines: string[] }[] {
  const sections: ReturnType<typeof splitSections> = [];
  text.split(/\r\n?|\n/).forEach((content, line) => {
    const [, when, title = ""] = dumpHeader.exec(content) ?? [];
    // Reduce "CSE (cse)" to the pass argument, as in pipeline text.
    const pass = title.replace(/^\S+ (Failed )?\(([\w-]+)\).*/, "$1$2");
    if (when) sections.push({ line, name: when === "After" ? pass : `Before ${pass}`, lines: [] });
    else if (content) sections.at(-1)?.lines.push(content);
  });
  return sections;
}

export function parseDump(text: string): DumpSection[] {
  const latestTextBySymbol = new Map<string, string[]>();
  let module: string[] = [];
  return splitSections(text).map(({ line, name, lines }) => {
    const symbol = parseSymbolName(lines[0] ?? "");
    const before = symbol
      ? (latestTextBySymbol.get(symbol) ?? [])
      : mapSymbols(module, (entry, op) => latestTextBySymbol.get(entry) ?? op);
    if (!symbol) module = lines;
    mapSymbols(lines, (entry, op) => {
      latestTextBySymbol.set(entry, op);
      return op;
    });
    return { line, name: symbol ? `${name} ${symbol}` : name, before: before.join("\n"), after: lines.join("\n") };
  });
}
