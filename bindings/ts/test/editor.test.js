import assert from "node:assert/strict";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { startSidecar } from "../../../examples/sidecar.js";
import { launchBrowser, withoutBrowser } from "./browser.js";
import {
  assertNoMarkup,
  eventually,
  MARKUP,
  openPage,
  pasteSql,
  serveFiles,
  sqlOf,
  watchRequests,
} from "./playground-page.js";

const local = (path) => fileURLToPath(new URL(path, import.meta.url));

const folding = { name: "utf8mb4_0900_ai_ci", class: "folding" };
const id = (name) => ({ name, type: "int64", nullable: false, native: "bigint" });
const text = (name) => ({ name, type: "text", nullable: true, native: "text", collation: folding });
const table = (name, columns, foreign_keys = []) => {
  return { path: ["crm", name], object: [name], columns, keys: [["id"]], foreign_keys };
};
const toCustomers = { columns: ["customer_id"], table: ["crm", "customers"], references: ["id"] };
const tables = [
  table("customers", [id("id"), text("name"), text("Home Town"), text(MARKUP)]),
  table("orders", [id("id"), id("customer_id")], [toCustomers]),
];
const CATALOG = { version: 1, views: [], sources: [{ name: "crm", kind: "mysql", tables }] };

/** The manual's example, and all that it imports. */
async function bundle() {
  const [, example] = (await readFile(local("../../../docs/editor.md"), "utf8")).match(
    /```ts\n(.*?)```/s,
  );
  const { outputFiles } = await build({
    stdin: {
      contents: `${example}
        export { EditorView, Planner };
        export * from "isoql/codemirror";
        export { completionStatus } from "@codemirror/autocomplete";`,
      loader: "ts",
      resolveDir: local("."),
    },
    alias: { isoql: local("../src/index.ts"), "isoql/codemirror": local("../src/codemirror") },
    bundle: true,
    format: "esm",
    target: "es2022",
    write: false,
  });
  return outputFiles[0].text;
}

describe("the CodeMirror extension", { skip: withoutBrowser }, () => {
  let browser;
  let site;

  before(async () => {
    browser = await launchBrowser();
    const html = '<!doctype html><link rel="icon" href="data:,"><body style="margin: 200px">';
    site = await serveFiles(
      new Map([
        ["/index.html", html],
        ["/editor.js", await bundle()],
        ["/planner.wasm", await readFile(local("../build/planner.wasm"))],
      ]),
    );
  });

  after(async () => {
    site?.stop();
    await browser?.close();
  });

  async function openEditor(t, options = {}) {
    const page = await openPage(t, browser, site.url);
    await page.evaluate(
      async ([catalog, options]) => {
        const { EditorView, Planner, isoql } = await import("./editor.js");
        const extensions = [isoql({ planner: await Planner.load(catalog), ...options })];
        window.view = new EditorView({ parent: document.body, extensions });
        view.focus();
      },
      [CATALOG, options],
    );
    return page;
  }

  const moveTo = (page, anchor) =>
    page.evaluate((anchor) => view.dispatch({ selection: { anchor } }), anchor);
  const tints = (page) =>
    page
      .locator(".cm-isoql-tint")
      .evaluateAll((marks) => marks.map((mark) => [mark.textContent, mark.dataset.place]));
  const offered = (page) => page.locator(".cm-completionLabel").allTextContents();

  test("a typo is underlined and fixed with a click, and no request leaves the page", async (t) => {
    const page = await openEditor(t);
    const requests = watchRequests(page);
    await page.keyboard.type("SELECT '😀', nmae FROM customers");
    await eventually(() => page.locator(".cm-lintRange-error").allTextContents(), ["nmae"]);
    await page.locator(".cm-lintRange-error").hover();
    await page.getByRole("button", { name: "Use name" }).click();
    assert.equal(await sqlOf(page), "SELECT '😀', name FROM customers");
    await eventually(() => page.locator(".cm-lintRange-error").count(), 0);
    assert.deepEqual(requests, []);
  });

  test("a fix that was offered before an edit still lands on its word", async (t) => {
    const page = await openEditor(t);
    await pasteSql(page, "SELECT nmae FROM customers");
    await page.keyboard.press("ControlOrMeta+Shift+m");
    await page.getByRole("button", { name: "Use name" }).evaluate((button) => {
      view.dispatch({ changes: { from: 7, insert: "id, " } });
      button.click();
    });
    assert.equal(await sqlOf(page), "SELECT id, name FROM customers");
  });

  test("completion quotes names, and offers a join's condition", async (t) => {
    const page = await openEditor(t);
    await pasteSql(page, "SELECT  FROM customers c");
    await moveTo(page, "SELECT ".length);
    await page.keyboard.type("c.ho");
    await eventually(async () => (await offered(page))[0], "Home Town");
    await page.getByRole("option").first().click();
    assert.equal(await sqlOf(page), 'SELECT c."Home Town" FROM customers c');

    await pasteSql(page, "SELECT 1 FROM customers c JOIN orders o");
    await page.keyboard.type(" ON ");
    await eventually(async () => (await offered(page))[0], /o\.customer_id/);
  });

  test("no list opens to take Enter after an alias or a finished name", async (t) => {
    const page = await openEditor(t);
    const status = () =>
      page.evaluate(async () => (await import("./editor.js")).completionStatus(view.state));
    await page.keyboard.type("SELECT 1 FROM");
    for (const text of [" customers c", " JOIN orders", " ord"]) {
      await page.keyboard.type(text);
      await eventually(status, null);
    }
    await page.keyboard.press("Control+Space");
    await eventually(async () => (await offered(page))[0], "ORDER BY");
  });

  test("each clause is tinted by where it runs, and hover says why", async (t) => {
    const page = await openEditor(t);
    const sql = "SELECT id FROM customers WHERE id > 7 AND name ILIKE 'k%'";
    await pasteSql(page, sql);
    await eventually(
      () => tints(page),
      [
        ["id", "runs in DuckDB"],
        ["customers", "runs in crm"],
        ["id > 7", "runs in crm"],
        ["name ILIKE 'k%'", "runs in DuckDB"],
      ],
    );
    await page.locator(".cm-isoql-residual").last().hover();
    const tooltip = () => page.locator(".cm-tooltip-hover").textContent();
    await eventually(tooltip, /This filter runs in DuckDB.*ILIKE differs in MySQL.*To push it/);

    await page.mouse.move(0, 0);
    await moveTo(page, sql.indexOf("id > 7"));
    await page.keyboard.press("ControlOrMeta+i");
    await eventually(tooltip, /int64 not null.*crm\.customers\.id.*This filter runs in crm/);
  });

  test("options turn off pushdown and tints", async (t) => {
    const sql = "SELECT id FROM customers WHERE id > 7";
    const plain = await openEditor(t, { pushdown: false });
    await pasteSql(plain, sql);
    await eventually(async () => (await tints(plain)).at(-1), ["id > 7", "runs in DuckDB"]);

    const untinted = await openEditor(t, { tints: false });
    await pasteSql(untinted, `${sql} AND name = NULL`);
    await untinted.locator(".cm-lintRange-warning").first().waitFor();
    assert.deepEqual(await tints(untinted), []);
  });

  test("signature help follows the argument, until the call is closed", async (t) => {
    const page = await openEditor(t);
    const parameter = page.locator(".cm-isoql-parameter");
    await page.keyboard.type("SELECT repeat(");
    await eventually(() => parameter.textContent(), /text/);
    await page.keyboard.type("'a', ");
    await eventually(() => parameter.textContent(), /int/);
    await page.keyboard.type("2)");
    await eventually(() => page.locator(".cm-isoql-signatures").count(), 0);
  });

  test("formatting keeps comments, and the cursor's place", async (t) => {
    const page = await openEditor(t);
    const sql = "select id,   name /* who */ from customers where id>7";
    await pasteSql(page, sql);
    await moveTo(page, sql.indexOf(" where"));
    await page.keyboard.press("Shift+Alt+F");
    await eventually(() => sqlOf(page), /name \/\* who \*\/\nFROM/i);
    const before = await page.evaluate(() => view.state.sliceDoc(0, view.state.selection.main.to));
    assert.match(before, /customers$/);
  });

  test("markup in names and messages stays text", async (t) => {
    const page = await openEditor(t);
    await pasteSql(page, "SELECT  FROM customers");
    await moveTo(page, "SELECT ".length);
    await page.keyboard.press("Control+Space");
    await page.getByRole("option").getByText(MARKUP).waitFor();
    await assertNoMarkup(page);
    for (const name of [MARKUP, `${MARKUP}x`]) {
      await pasteSql(page, `SELECT "${name}" FROM customers`);
      if (name !== MARKUP) await page.locator(".cm-lintRange-error").waitFor();
      await moveTo(page, 10);
      await page.keyboard.press("ControlOrMeta+i");
      await page.locator(".cm-tooltip-hover").getByText(name).first().waitFor();
      await assertNoMarkup(page);
    }
  });

  test("the manual's editor runs only the plan that it showed, and follows drift", async (t) => {
    const folder = await mkdtemp(join(tmpdir(), "isoql-"));
    const items = join(folder, "items.csv");
    await writeFile(items, "code,size\n1,2\n");
    await writeFile(join(folder, "isoql.toml"), `[server]\nallowed_origins = ["${site.url}"]\n`);
    const sidecar = await startSidecar(["-c", join(folder, "isoql.toml"), "-f", items]);
    t.after(() => sidecar.stop().then(() => rm(folder, { recursive: true })));

    const page = await openPage(t, browser, site.url);
    await page.evaluate(
      async ([url, token]) => {
        window.module = await import("./editor.js");
        window.editor = await module.sqlEditor(document.body, url, token);
      },
      [sidecar.url, sidecar.token],
    );
    const shown = () => page.evaluate(() => module.explanationOf(editor.view.state));
    const run = () =>
      page.evaluate(() =>
        editor.run().then(
          ({ rows }) => rows,
          ({ status }) => status,
        ),
      );

    await pasteSql(page, "SELECT code FROM items");
    const requests = watchRequests(page);
    assert.deepEqual(await run(), [[1]]);
    assert.equal(requests.at(-1).postDataJSON().fingerprint, (await shown()).fingerprint);

    await writeFile(items, "code,size\nA-1,2\n");
    assert.equal(await run(), 409);
    assert.equal((await shown()).columns[0].type, "text");
    assert.deepEqual(await run(), [["A-1"]]);

    // A column that the editor has not heard of: the sidecar could run it, but no plan was shown.
    await writeFile(items, "code,size,weight\nA-1,2,3\n");
    await pasteSql(page, "SELECT weight FROM items");
    await page.locator(".cm-lintRange-error").waitFor();
    assert.equal(await run(), 409);
    await eventually(() => page.locator(".cm-lintRange-error").count(), 0);
    assert.deepEqual(await run(), [[3]]);

    await writeFile(items, "code\nA-1\n");
    assert.ok([400, 409].includes(await run()));
    await eventually(() => page.locator(".cm-lintRange-error").allTextContents(), ["weight"]);
  });
});
