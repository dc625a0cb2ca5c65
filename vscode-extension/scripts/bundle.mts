// bundle.mts - Bundles the extension, without the server, into a directory that vsce can package.
//
// Usage: node scripts/bundle.mts OUTPUT_DIRECTORY
import * as fs from "node:fs";
import * as path from "node:path";
import process from "node:process";
import { build } from "esbuild";

const outputDirectory = process.argv[2];
if (!outputDirectory) throw new Error("missing required argument OUTPUT_DIRECTORY");

const { metafile } = await build({
  bundle: true,
  platform: "node",
  // The Node.js version of the oldest VS Code that `engines` allows.
  target: "node20",
  entryPoints: ["src/extension.ts"],
  outdir: path.join(outputDirectory, "dist"),
  external: ["vscode"],
  minify: true,
  metafile: true,
});

const files = ["package.json", "README.md", "syntaxes", "walkthrough", "../docs/examples", "../docs/mlird.schema.json"];
for (const file of files) {
  const copy = path.join(outputDirectory, path.basename(file));
  fs.rmSync(copy, { recursive: true, force: true });
  fs.cpSync(file, copy, { recursive: true });
}
// The directory contains only packaged files, but vsce requires an ignore file.
fs.writeFileSync(path.join(outputDirectory, ".vscodeignore"), ".vscodeignore\n");

const packageDirectoryPattern = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;
const packages = Object.keys(metafile.inputs).flatMap((input) => packageDirectoryPattern.exec(input) ?? []);
const notices = [...new Set(packages)].sort().map((directory) => {
  const licence = fs.readdirSync(directory).find((name) => /^licen[cs]e/i.test(name));
  if (!licence) throw new Error(`${directory} has no licence file`);
  return `${path.basename(directory)}\n\n${fs.readFileSync(path.join(directory, licence), "utf8")}`;
});
fs.writeFileSync(path.join(outputDirectory, "NOTICES.txt"), notices.join(`\n${"-".repeat(80)}\n`));
