// The packed tarball, installed outside the checkout as a user would.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("../../..", import.meta.url));
const { version } = JSON.parse(readFileSync(join(root, "bindings/ts/package.json"), "utf8"));

const project = mkdtempSync(join(tmpdir(), "isoql user "));
after(() => rmSync(project, { recursive: true }));

function run(program, args, cwd = project) {
  return execFileSync(program, args, { cwd, encoding: "utf8" }).trim();
}

function write(name, text) {
  writeFileSync(join(project, name), text);
  return join(project, name);
}

write("package.json", "{}");
run("npm", ["install", "--offline", "--no-audit", join(root, `dist/isoql-${version}.tgz`)]);

const printType = (options = "{}") => `
  Planner.fromDdl("CREATE TABLE t (id BIGINT)", ${options})
    .then((planner) => console.log(planner.validate("SELECT id FROM t").columns[0].type));`;

test("import works from any working folder", () => {
  const script = write("import.mjs", `import { Planner } from "isoql"; ${printType()}`);
  assert.equal(run("node", [script], tmpdir()), "int64");
});

test("require gets CommonJS, which works from any working folder", () => {
  const script = write(
    "require.cjs",
    `const isoql = require("isoql"), { Planner } = isoql;
     console.log(require("node:util").types.isModuleNamespaceObject(isoql)); ${printType()}`,
  );
  assert.equal(run("node", [script], tmpdir()), "false\nint64");
});

test("a caller can supply the WASM, and a failed load can be tried again", () => {
  const script = write(
    "supplied.mjs",
    `import { readFileSync } from "node:fs";
     import { Planner } from "isoql";
     await Planner.fromDdl("", { wasm: new Uint8Array(4) }).catch((e) => console.log(e.name));
     const wasm = readFileSync(new URL(import.meta.resolve("isoql/planner.wasm")));
     ${printType("{ wasm }")}`,
  );
  assert.equal(run("node", [script]), "CompileError\nint64");
});

test("a browser bundle needs nothing of Node, and fetches the WASM from beside itself", () => {
  write("page.js", `import { Planner } from "isoql"; ${printType()}`);
  const bundle = "--outfile=node_modules/isoql/dist/page.mjs";
  const flags = ["--bundle", "--platform=browser", "--format=esm", "--log-level=warning", bundle];
  run(join(root, "node_modules/.bin/esbuild"), ["page.js", ...flags]);
  const script = write(
    "browser.mjs",
    `import { readFileSync } from "node:fs";
     const headers = { "content-type": "application/wasm" };
     globalThis.fetch = async (url) => {
       console.log(url.pathname.split("/").pop());
       return new Response(readFileSync(url), { headers });
     };
     await import("./node_modules/isoql/dist/page.mjs");`,
  );
  assert.equal(run("node", [script]), "planner.wasm\nint64");
});

test("the declarations check from ES modules and from CommonJS", () => {
  const source = `
    import { Client, Planner, SidecarError, type Diagnostic } from "isoql";
    export async function check(client: Client, error: SidecarError): Promise<Diagnostic[]> {
      using planner = await Planner.load(await client.catalog());
      const { fingerprint, diagnostics } = planner.explain("SELECT :id");
      await client.query("SELECT :id", { params: { id: 1n }, fingerprint });
      // @ts-expect-error: undefined is not a value
      await client.query("SELECT :id", { params: { id: undefined } });
      return [...diagnostics, ...error.diagnostics];
    }`;
  const files = [write("typed.mts", source), write("typed.cts", source)];
  const flags = ["--noEmit", "--strict", "--module", "node16", "--target", "es2022"];
  assert.equal(run(join(root, "node_modules/.bin/tsc"), [...flags, ...files]), "");
});
