// driver.ts - Implements an extension that evaluates test functions in the extension host, with the `vscode` API.
//
// It connects to a socket in the test's temporary directory. Each request and each response is one line of JSON.
import { connect } from "node:net";
import { createInterface } from "node:readline";
import { runInThisContext } from "node:vm";
import * as vscode from "vscode";

export function activate(): void {
  const socket = connect(process.env.MLIRD_TEST_SOCKET ?? "");
  const handleCall = async (line: string): Promise<void> => {
    const { id, code, args } = JSON.parse(line) as { id: number; code: string; args: unknown[] };
    try {
      const value = await (runInThisContext(code) as (...all: unknown[]) => unknown)(vscode, ...args);
      socket.write(`${JSON.stringify({ id, value })}\n`);
    } catch (error) {
      socket.write(`${JSON.stringify({ id, error: String(error) })}\n`);
    }
  };
  createInterface({ input: socket }).on("line", (line) => void handleCall(line));
}
