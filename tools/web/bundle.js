// Bundles the playground's editor with CodeMirror: node bundle.js FOLDER
// It writes FOLDER/editor.js, and in FOLDER/NOTICES.txt the licence of each package in it.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";

const folder = process.argv[2];
const { metafile } = buildSync({
  entryPoints: ["../../playground/editor/editor.js"],
  outdir: folder,
  nodePaths: ["node_modules"],
  bundle: true,
  minify: true,
  format: "esm",
  metafile: true,
});
const packages = new Set(Object.keys(metafile.inputs).flatMap((path) => path.match(/^node_modules\/((@[^/]+\/)?[^/]+)/)?.[1] ?? []));
const notices = [...packages].sort().map((name) => `== ${name} ==\n\n${readFileSync(join("node_modules", name, "LICENSE"), "utf8")}\n`);
writeFileSync(join(folder, "NOTICES.txt"), notices.join(""));
