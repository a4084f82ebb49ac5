import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const onPath = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((folder) => [join(folder, "chromium"), join(folder, "chromium-browser")]);
const executablePath = process.env.ISOQL_CHROMIUM || onPath.find((path) => existsSync(path));
const missing = "no chromium on PATH or in ISOQL_CHROMIUM: run scripts/setup-browser.sh";

/** The `skip` option of a suite that needs the browser. In CI nothing is skipped: it fails. */
export const withoutBrowser = !executablePath && process.env.CI !== "true" && missing;

export async function launchBrowser() {
  if (!executablePath) throw new Error(missing);
  return chromium.launch({
    executablePath,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
    ],
  });
}
