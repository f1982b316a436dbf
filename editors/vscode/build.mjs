// Bundles the extension and the wheel of irls into dist/, and the tests into out/.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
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

// The project's environment has the build backend. With any other Python, pip has to fetch it.
const isWindows = process.platform === "win32";
const own = `../../.venv/${isWindows ? "Scripts/python.exe" : "bin/python"}`;
const [python, ...flags] = existsSync(own)
  ? [own, "--no-build-isolation"]
  : [process.env.PYTHON ?? (isWindows ? "python" : "python3")];
execFileSync(
  python,
  ["-m", "pip", "wheel", "--quiet", "--no-deps", ...flags, "-w", "dist", "../.."],
  {
    stdio: "inherit",
  },
);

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
