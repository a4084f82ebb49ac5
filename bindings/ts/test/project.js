import { execFileSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after } from "node:test";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("../../..", import.meta.url));
const { version } = JSON.parse(readFileSync(join(root, "bindings/ts/package.json"), "utf8"));

export const tool = (name) => join(root, "node_modules/.bin", name);

/** A user's project outside the checkout, with the packed tarball installed. */
export function installedProject() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "isoql user ")));
  after(() => rmSync(folder, { recursive: true }));

  function run(program, args, cwd = folder) {
    try {
      return execFileSync(program, args, { cwd, encoding: "utf8" }).trim();
    } catch (error) {
      throw new Error(`${error.message}\n${error.stdout}`);
    }
  }

  function write(name, text) {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
    return path;
  }

  /** Adds packages from the checkout, so that the tests need no registry. */
  function link(...names) {
    for (const name of names) {
      const path = join(folder, "node_modules", name);
      if (!existsSync(path)) symlinkSync(join(root, "node_modules", name), path);
    }
  }

  write("package.json", "{}");
  run("npm", ["install", "--offline", "--no-audit", join(root, `dist/isoql-${version}.tgz`)]);
  return { folder, link, run, write };
}
