// The packed tarball, installed outside the checkout as a user would.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { installedProject, tool } from "./project.js";

const { folder, link, run, write } = installedProject();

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
  run(tool("esbuild"), ["page.js", ...flags]);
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

test("the package brings no other package, and no command that hides the isoql program", () => {
  const entries = (path) => readdirSync(join(folder, path)).filter((name) => name[0] !== ".");
  assert.deepEqual(entries("node_modules"), ["isoql"]);
  assert.deepEqual(entries("node_modules/.bin"), ["isoql-typegen"]);
});

test("npx runs typegen by the package's name and by the command's", () => {
  write("schema.sql", "CREATE TABLE t (id BIGINT)");
  write("ids.sql", "SELECT id FROM t");
  const npx = (...args) => run("npx", ["--offline", ...args, "--ddl", "schema.sql", "ids.sql"]);
  assert.equal(npx("isoql", "typegen"), "wrote queries.generated.ts: 1 query");
  assert.match(npx("isoql-typegen", "--check"), /is up to date/);
});

test("the entries with peers load by import and by require", () => {
  link("apache-arrow", "@codemirror");
  const print = "console.log(typeof arrow.recordBatches, typeof editor.isoql)";
  const esm = `import * as arrow from "isoql/arrow"; import * as editor from "isoql/codemirror";`;
  const cjs = `const arrow = require("isoql/arrow"), editor = require("isoql/codemirror");`;
  assert.equal(run("node", [write("peers.mjs", esm + print)]), "function function");
  assert.equal(run("node", [write("peers.cjs", cjs + print)]), "function function");
});

const typed = `
  import { Client, Planner, SidecarError, type Completions, type Diagnostic } from "isoql";
  import { arrowTable } from "isoql/arrow";
  import { isoql } from "isoql/codemirror";
  export async function check(client: Client, error: SidecarError): Promise<Diagnostic[]> {
    using planner = await Planner.load(await client.catalog());
    const { fingerprint, diagnostics } = planner.explain("SELECT :id");
    const { items }: Completions = planner.complete("SELECT ", 7);
    await using rows = await client.stream("SELECT :id", { params: { id: 1n }, fingerprint });
    for await (const [id] of rows) items.filter(({ label }) => label === id);
    // @ts-expect-error: undefined is not a value
    await client.query("SELECT :id", { params: { id: undefined } });
    // @ts-expect-error: a count is not text
    const count: string = (await arrowTable(client, "SELECT 1")).numRows;
    isoql({ planner });
    // @ts-expect-error: a client is not a planner
    isoql({ planner: client });
    return [...diagnostics, ...error.diagnostics];
  }`;

for (const [module, resolution, files] of [
  ["node16", "node16", ["typed.mts", "typed.cts"]],
  ["esnext", "bundler", ["typed.ts"]],
]) {
  test(`the declarations check under ${resolution} resolution`, () => {
    link("apache-arrow", "@codemirror", "@types");
    const flags = ["--noEmit", "--strict", "--target", "es2022", "--module", module];
    const paths = files.map((name) => write(name, typed));
    assert.equal(run(tool("tsc"), [...flags, "--moduleResolution", resolution, ...paths]), "");
  });
}
