/** `npm run screenshot [-- FILE [THEME]]` makes the picture in the README. */
import { readFileSync } from "node:fs";
import { realTools, shows, Workbench } from "./workbench";

const [path = "../../docs/images/vscode.png", theme = "Dark Modern"] = process.argv.slice(2);
const text = readFileSync("test/picture.ll", "utf8");
const line = text.split("\n").findIndex((each) => each.includes("%wide = ")) + 1;

const workbench = new Workbench();
try {
  await workbench.start({
    files: { "scale.ll": text },
    settings: {
      "workbench.colorTheme": theme,
      "workbench.activityBar.location": "hidden",
      "breadcrumbs.enabled": false,
      "irls.tools": realTools(),
      "editor.fontSize": 13,
    },
    scale: 1.5,
  });
  const { page, editor } = workbench;
  await workbench.open("scale.ll");
  await workbench.serverIsRunning();
  await shows(editor.locator(".codelens-decoration"), "wrong");
  await workbench.run("irls: Run This Test");
  await shows(page.locator(".notification-toast"), "failed");
  await workbench.goTo(line, 4);
  await workbench.run("irls: Show the Passes That Change This Function");
  await page.getByText("The pipeline of -O2").click();
  await shows(page.locator(".part.sidebar"), "of O2 change");
  await workbench.run("irls: Show Assembly");
  const listing = page.locator('.monaco-editor[data-uri^="irls-assembly"]');
  await shows(listing, "retq");
  for (const [sash, x] of [
    [".part.editor", 915],
    [".monaco-grid-view", 220],
  ] as const) {
    await page.locator(`${sash} .monaco-sash.vertical:not(.disabled)`).first().hover();
    await page.mouse.down();
    await page.mouse.move(x, 400, { steps: 4 });
    await page.mouse.up();
  }
  await workbench.goTo(line, 4);
  await workbench.run("Notifications: Clear All Notifications");
  await shows(listing, "; @scale");
  await listing.locator("[class*=TextEditorDecoration]").first().waitFor({ state: "attached" });
  await page.mouse.move(0, 0);
  await page.screenshot({ path, animations: "disabled" });
} finally {
  await workbench.stop();
}
