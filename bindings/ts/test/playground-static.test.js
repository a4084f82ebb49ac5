import assert from "node:assert/strict";
import { readdir, readFile } from "node:fs/promises";
import { after, before, describe, test } from "node:test";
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

const SITE = new URL("../../../dist/playground/", import.meta.url);

function catalogOf(names, source = "lake") {
  const tables = names.map((name, at) => ({
    path: [source, name],
    columns: ["id", `Field ${at}`].map((column) => ({
      name: column,
      type: "int64",
      nullable: true,
    })),
  }));
  return JSON.stringify({
    version: 1,
    views: [],
    sources: [{ name: source, kind: "file", tables }],
  });
}

describe("the playground as a static site", { skip: withoutBrowser }, () => {
  let browser;
  let host;

  before(async () => {
    const many = Array.from({ length: 5_000 }, (_, at) => `table_${at}`);
    const files = new Map([["/large/catalog.json", catalogOf(many)]]);
    for (const name of await readdir(SITE)) {
      const bytes = await readFile(new URL(name, SITE));
      files.set(`/any/path/${name}`, bytes).set(`/large/${name}`, bytes);
    }
    host = await serveFiles(files);
    browser = await launchBrowser();
  });

  after(async () => {
    host?.stop();
    await browser?.close();
  });

  async function open(t, path = "/any/path/", options = {}) {
    const page = await openPage(t, browser, host.url + path, options);
    await page.getByRole("figure").waitFor();
    return page;
  }

  const cards = (page) => page.locator(".request header b").allTextContents();
  const columns = (page) =>
    page.getByRole("list", { name: "Result columns" }).getByRole("listitem").allTextContents();

  test("it opens on a plan over three kinds of source, which follows the text", async (t) => {
    const page = await open(t);
    const requests = watchRequests(page);
    assert.deepEqual((await cards(page)).sort(), ["crm", "shop", "visits"]);
    await page.getByRole("article", { name: "Request to crm" }).locator(".sent").press("Enter");
    await eventually(() => page.locator("article:focus pre").textContent(), /FROM `customers`/);
    await page.getByRole("tab", { name: "Plan" }).click();

    await pasteSql(page, "SELECT status, count(*) AS n FROM orders GROUP BY status");
    await eventually(() => cards(page), ["shop"]);
    assert.equal(await page.getByRole("article", { name: "In DuckDB" }).count(), 0);
    assert.deepEqual(await columns(page), ["statustext not null", "nint64 not null"]);
    await page.getByRole("button", { name: "scan orders" }).press("Enter");
    assert.equal(await page.evaluate(() => String(getSelection())), "orders");
    assert.deepEqual(requests, []);
  });

  test("no two boxes of a plan overlap, and each operation is in one", async (t) => {
    const page = await open(t);
    for (const sql of [
      "SELECT 1",
      "WITH v AS (SELECT page FROM visits) SELECT * FROM v a JOIN v b USING (page)",
      "SELECT id, (SELECT max(seen_at) FROM visits) FROM orders UNION SELECT id, NULL FROM customers",
      "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT * FROM r, orders",
    ]) {
      const old = await page.locator(".fingerprint").textContent();
      await pasteSql(page, sql);
      await page.locator(".fingerprint").filter({ hasNotText: old }).waitFor();
      const boxes = await page
        .locator(".card, .outcome")
        .evaluateAll((all) => all.map((box) => box.getBoundingClientRect().toJSON()));
      for (const [at, a] of boxes.entries()) {
        const meets = (b) =>
          a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
        assert.ok(!boxes.slice(at + 1).some(meets), sql);
      }
      const steps = await page.locator("button.step").count();
      await page.getByText(new RegExp(` of ${steps} operations? pushed`)).waitFor();
    }
  });

  test("pasted DDL is checked, and travels in a link", async (t) => {
    const page = await open(t);
    await page.getByRole("button", { name: "Change" }).click();
    await page.getByLabel("paste DDL").fill("CREATE TABLE pets (id bigint,");
    await page.getByRole("button", { name: "Use this DDL" }).click();
    await page.getByRole("alert").waitFor();
    await page.getByLabel("paste DDL").fill("CREATE TABLE pets (id bigint PRIMARY KEY, born date)");
    await page.getByRole("button", { name: "Use this DDL" }).click();
    await eventually(() => columns(page), ["idint64 not null", "borndate"]);

    await pasteSql(page, "SELECT born FROM pets");
    await page.getByRole("button", { name: "Share" }).click();
    const other = await openPage(t, browser, await page.getByLabel("Link").inputValue());
    await eventually(() => columns(other), ["borndate"]);
    await other.reload();
    await eventually(() => columns(other), ["borndate"]);
  });

  test("a catalog file is picked or dropped, and a bad one changes nothing", async (t) => {
    const page = await open(t);
    await page.getByRole("button", { name: "Change" }).click();
    const buffer = Buffer.from(catalogOf(["picked"], MARKUP));
    await page
      .locator("[type=file]")
      .setInputFiles({ name: `${MARKUP}.json`, mimeType: "", buffer });
    await eventually(() => cards(page), [MARKUP]);
    await assertNoMarkup(page);

    async function drop(text) {
      const dataTransfer = await page.evaluateHandle((text) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([text], "dropped.json"));
        return transfer;
      }, text);
      await page.locator(".cm-content").dispatchEvent("drop", { dataTransfer });
    }
    const sql = await sqlOf(page);
    await drop('{"version": 99}');
    await eventually(() => page.getByRole("alert").textContent(), /version 99/);
    await page.getByRole("treeitem", { name: "picked" }).waitFor();
    await drop(catalogOf(["dropped"]));
    await page.getByRole("treeitem", { name: "dropped" }).waitFor();
    assert.equal(await sqlOf(page), sql);
  });

  test("5,000 tables beside the page are browsed and searched by keyboard", async (t) => {
    const page = await open(t, "/large/");
    const active = page.getByRole("treeitem", { selected: true });
    await page.getByRole("tree").press("End");
    await eventually(() => active.locator(".label").textContent(), "table_4999");
    assert.ok((await page.getByRole("treeitem").count()) < 100);

    await pasteSql(page, "SELECT");
    await page.keyboard.press("ControlOrMeta+k");
    await page.keyboard.type("field 4321");
    const labels = () => page.getByRole("treeitem").locator(".label").allTextContents();
    await eventually(labels, ["lake", "table_4321", "Field 4321"]);
    for (const key of ["ArrowDown", "ArrowDown", "ArrowDown", "Enter"]) {
      await page.keyboard.press(key);
    }
    assert.equal(await sqlOf(page), 'SELECT "Field 4321"');
  });

  test("the theme follows the system until it is chosen, and the choice is kept", async (t) => {
    const page = await open(t, "/any/path/", { colorScheme: "dark" });
    const scheme = () => page.evaluate(() => getComputedStyle(document.body).colorScheme);
    assert.equal(await scheme(), "dark");
    await page.getByRole("button", { name: "Use the light theme" }).press("Enter");
    await page.reload();
    await eventually(scheme, "light");
  });

  test("on a phone the page does not scroll sideways", async (t) => {
    const page = await open(t, "/any/path/", { viewport: { width: 360, height: 740 } });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  });

  test("Tab reaches every control, and is not trapped by the editor", async (t) => {
    const page = await open(t);
    const controls = page.locator(
      'button:not([tabindex="-1"]), input, [tabindex="0"], [contenteditable="true"]',
    );
    await page.evaluate(() => {
      window.reached = new Set([document.activeElement]);
      addEventListener("focusin", ({ target }) => reached.add(target));
    });
    for (let left = (await controls.count()) + 10; left > 0; left -= 1) {
      await page.keyboard.press("Tab");
    }
    const missed = await controls.evaluateAll((all) =>
      all.filter((control) => !reached.has(control)).map((control) => control.outerHTML),
    );
    assert.deepEqual(missed, []);
  });
});
