// The packed tarball in Chromium, through each way of getting it there, with no bundler settings.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readdirSync, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { after, before, describe, test } from "node:test";
import * as vite from "vite";
import { launchBrowser, withoutBrowser } from "./browser.js";
import { installedProject, tool } from "./project.js";

const TYPES = { ".html": "text/html", ".js": "text/javascript", ".wasm": "application/wasm" };

const load = 'Planner.fromDdl("CREATE TABLE t (id BIGINT)")';
const answer = `${load}.then((planner) => planner.validate("SELECT id FROM t").columns[0].type)`;
const show = (id) => `(text) => { document.getElementById("${id}").textContent = text; }`;
const html = (script) => `<!doctype html><p id="page"></p><p id="worker"></p>${script}`;

const workerCode = (entry) => `
  import { Planner } from "${entry}";
  ${answer}.then(postMessage, (error) => postMessage(String(error)));`;

const pageCode = (entry) => `
  import { Planner } from "${entry}";
  ${answer}.catch(String).then(${show("page")});
  const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
  worker.onmessage = ({ data }) => (${show("worker")})(data);`;

const editorCode = `
  import { EditorView } from "@codemirror/view";
  import { Planner } from "isoql";
  import { isoql } from "isoql/codemirror";
  ${load}.then((planner) => new EditorView({
    doc: "SELECT idd FROM t", extensions: isoql({ planner }), parent: document.body,
  }));`;

describe("in a browser", { skip: withoutBrowser }, () => {
  const { folder, link, run, write } = installedProject();
  link("@codemirror");
  write("src/index.js", pageCode("isoql"));
  write("src/worker.js", workerCode("isoql"));
  write("src/editor.js", editorCode);
  const scripts = ["index", "editor"].map(
    (n) => `<script type="module" src="/src/${n}.js"></script>`,
  );
  write("index.html", html(scripts.join("")));

  let browser;
  before(async () => {
    browser = await launchBrowser();
  });
  after(() => browser?.close());

  async function serve(t, directory) {
    const server = createServer(async (request, response) => {
      const path = new URL(request.url, "http://127.0.0.1").pathname.replace(/\/$/, "/index.html");
      const body = await readFile(join(folder, directory, path)).catch(() => undefined);
      response.writeHead(body ? 200 : 404, { "content-type": TYPES[extname(path)] ?? "" });
      response.end(body);
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    t.after(() => server.close().closeAllConnections());
    return `http://127.0.0.1:${server.address().port}/`;
  }

  async function open(t, url) {
    const page = await browser.newPage();
    t.after(() => page.close());
    page.setDefaultTimeout(60_000);
    page.on("pageerror", (error) => t.diagnostic(error.message));
    await page.goto(url);
    return page;
  }

  const textOf = (page, id) => page.locator(`#${id}:not(:empty)`).textContent();
  const squiggleOf = (page) => page.locator(".cm-lintRange-error").textContent();

  async function assertPlansInPageAndWorker(page) {
    assert.deepEqual(
      [await textOf(page, "page"), await textOf(page, "worker")],
      ["int64", "int64"],
    );
  }

  /** A production build has the WASM as a file, which a browser compiles as it arrives and caches. */
  function assertWasmIsApart(directory) {
    const sizes = (extension) =>
      readdirSync(join(folder, directory), { recursive: true })
        .filter((name) => extname(name) === extension)
        .map((name) => statSync(join(folder, directory, name)).size);
    assert.equal(sizes(".wasm").length, 1);
    assert.ok(Math.max(...sizes(".js")) < sizes(".wasm")[0] / 2);
  }

  test("a plain module script, and its worker", async (t) => {
    const entry = "/node_modules/isoql/dist/browser.js";
    write("plain/worker.js", workerCode(entry));
    write("plain/index.html", html(`<script type="module">${pageCode(entry)}</script>`));
    await assertPlansInPageAndWorker(await open(t, `${await serve(t, ".")}plain/`));
  });

  test("vite build, with a worker and the editor", async (t) => {
    run(tool("vite"), ["build", "--logLevel=error", "--outDir=vite-build"]);
    const page = await open(t, await serve(t, "vite-build"));
    await assertPlansInPageAndWorker(page);
    assert.equal(await squiggleOf(page), "idd");
    assertWasmIsApart("vite-build");
  });

  test("Vite's development server, with a worker and the editor", async (t) => {
    const server = await vite.createServer({
      root: folder,
      logLevel: "error",
      server: { host: "127.0.0.1", port: 0 },
    });
    t.after(() => server.close());
    const page = await open(t, (await server.listen()).resolvedUrls.local[0]);
    await assertPlansInPageAndWorker(page);
    assert.equal(await squiggleOf(page), "idd");
  });

  test("a development bundle that is moved away from the WASM file, as by older Vite", async (t) => {
    const flags = ["--bundle", "--format=esm", "--conditions=development", "--log-level=error"];
    run(tool("esbuild"), ["src/index.js", "src/worker.js", ...flags, "--outdir=moved"]);
    write("moved/index.html", html('<script type="module" src="index.js"></script>'));
    await assertPlansInPageAndWorker(await open(t, await serve(t, "moved")));
  });

  test("a bundle that lacks the WASM file says what to do", async (t) => {
    const flags = ["--bundle", "--format=esm", "--log-level=error", "--outdir=lacking"];
    run(tool("esbuild"), ["src/index.js", ...flags]);
    write("lacking/index.html", html('<script type="module" src="index.js"></script>'));
    const page = await open(t, await serve(t, "lacking"));
    assert.match(await textOf(page, "page"), /planner\.wasm.*copy isoql\/planner\.wasm/);
  });

  for (const mode of ["production", "development"]) {
    test(`webpack for ${mode}, with a worker`, async (t) => {
      run(tool("webpack"), [`--mode=${mode}`, `--output-path=${mode}`]);
      write(`${mode}/index.html`, html('<script src="main.js"></script>'));
      await assertPlansInPageAndWorker(await open(t, await serve(t, mode)));
      if (mode === "production") assertWasmIsApart(mode);
    });
  }
});
