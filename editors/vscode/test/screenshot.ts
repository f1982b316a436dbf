/** `npm run screenshot [-- FILE [THEME]]` makes the picture in the README. */
import { readFileSync } from "node:fs";
import { Workbench } from "./workbench";

const [path = "../../docs/images/vscode.png", theme = "Dark Modern"] = process.argv.slice(2);
const text = readFileSync("test/checksum.ll", "utf8");
const line = text.split("\n").findIndex((each) => each.includes("%weight = phi")) + 1;

const workbench = new Workbench();
try {
  await workbench.start({
    files: { "checksum.ll": text },
    settings: {
      "workbench.colorTheme": theme,
      "workbench.activityBar.location": "hidden",
      "breadcrumbs.enabled": false,
      "editor.hover.above": false,
      "editor.fontSize": 13,
    },
    scale: 1.5,
  });
  const { page, graph } = workbench;
  await workbench.open("checksum.ll");
  await workbench.serverIsRunning();
  await workbench.run("View: Toggle Primary Side Bar Visibility");
  await workbench.goTo(line, 4);
  await workbench.run("irls: Show Control-Flow Graph");
  await graph.locator(".block.current").waitFor();
  await page.locator(".codelens-decoration a").first().waitFor();
  await workbench.run("Show or Focus Hover");
  await page.locator(".monaco-hover", { hasText: "fold-phi" }).waitFor();
  await page.mouse.move(0, 0);
  await page.screenshot({ path, animations: "disabled" });
} finally {
  await workbench.stop();
}
