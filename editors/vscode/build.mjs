// Bundles the extension into dist/, and its tests into out/.
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

for (const folder of ["dist", "out"]) {
  rmSync(folder, { recursive: true, force: true });
}

const shipped = { bundle: true, minify: true, metafile: true, outdir: "dist" };
const bundles = await Promise.all([
  build({
    ...shipped,
    entryPoints: ["src/extension.ts", "src/layout-worker.ts"],
    platform: "node",
    target: "node20",
    external: ["vscode"],
  }),
  build({ ...shipped, entryPoints: { webview: "src/webview/main.ts" } }),
]);

await build({
  entryPoints: ["test/*.test.ts", "test/screenshot.ts"],
  bundle: true,
  packages: "external",
  platform: "node",
  format: "esm",
  outdir: "out",
  outExtension: { ".js": ".mjs" },
});

// A bundle must carry the licences of what went into it.
const inputs = bundles.flatMap((bundle) => Object.keys(bundle.metafile.inputs));
const packages = inputs.flatMap(
  (path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? [],
);
const notices = ["../..", ...new Set(packages)].map((folder) => {
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  const name = folder.split("node_modules/")[1] ?? "irls";
  const text = readFileSync(`${folder}/${file ?? "package.json"}`, "utf8");
  return `# ${name}\n\n${file ? text : JSON.parse(text).license}\n`;
});
notices.push("# Inside @viz-js/viz\n\nGraphviz (Eclipse Public License) and Expat (MIT).\n");
writeFileSync("dist/LICENSES.txt", notices.join("\n"));
