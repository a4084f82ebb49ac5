import assert from "node:assert/strict";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { tableFromIPC } from "apache-arrow";
import { startSidecar } from "../../../examples/sidecar.js";
import { launchBrowser, withoutBrowser } from "./browser.js";
import { repeat } from "./fixtures.js";
import {
  assertNoMarkup,
  eventually,
  MARKUP,
  openPage,
  pasteSql,
  sqlOf,
  watchRequests,
} from "./playground-page.js";

const COUNT = 400_000;
const ENDLESS = "SELECT max(a.n % (b.n + c.n + 1)) FROM numbers a, numbers b, numbers c";
const FAILS_LATE = "SELECT CAST(amount AS bigint) FROM spoilt";

describe("the playground on a sidecar", { skip: withoutBrowser }, () => {
  let browser;
  let folder;
  let sidecar;

  before(async () => {
    folder = await mkdtemp(join(tmpdir(), "isoql-"));
    const files = {
      "items.csv": "id,name,stock\n1,tea,4\n2,pot,0\n3,cup,9\n",
      "numbers.csv": `n\n${repeat(COUNT, String, "\n")}\n`,
      "marked.csv": `${MARKUP},size\n${MARKUP},1\n`,
      // Longer than DuckDB reads ahead, or the query would fail before its first row.
      "spoilt.csv": `amount\n${"123456789\n".repeat(1_500_000)}many\n`,
      "drifting.csv": "code\n1\n",
    };
    for (const [name, text] of Object.entries(files)) await writeFile(join(folder, name), text);
    sidecar = await startSidecar(Object.keys(files).flatMap((name) => ["-f", join(folder, name)]));
    browser = await launchBrowser();
  });

  after(async () => {
    await browser?.close();
    await sidecar?.stop();
    await rm(folder, { recursive: true });
  });

  async function open(t) {
    const page = await openPage(t, browser, `${sidecar.url}/#token=${sidecar.token}`);
    await page.getByRole("figure").waitFor();
    return page;
  }

  async function run(page, sql, keys = "ControlOrMeta+Enter") {
    await pasteSql(page, sql);
    await page.keyboard.press(keys);
  }

  const button = (page, name) => page.getByRole("button", { name, exact: true });
  const cells = (page) => page.getByRole("gridcell").allTextContents();
  const status = (page) => page.getByRole("status").textContent();
  const alert = (page) => page.getByRole("alert").textContent();

  test("type, see the squiggle, take the fix, watch the plan change, and run", async (t) => {
    const page = await open(t);
    const requests = watchRequests(page);
    await page.keyboard.press("ControlOrMeta+a");
    await page.keyboard.type("SELECT nmae FROM items");
    await eventually(() => page.locator(".cm-lintRange-error").allTextContents(), ["nmae"]);
    await page.keyboard.press("ControlOrMeta+.");
    assert.equal(await sqlOf(page), "SELECT name FROM items");

    const request = page.getByRole("article", { name: "Request to items" });
    const steps = (card) => card.locator(".step").allTextContents();
    await eventually(() => steps(request), ["scanitems"]);
    await page.keyboard.press("End");
    await page.keyboard.type(" WHERE stock > 1 ORDER BY id");
    await eventually(() => steps(request), ["scanitems", "filterstock > 1"]);
    assert.match(await request.locator(".sent").textContent(), /WHERE t1\."stock" > 1/);
    const local = page.getByRole("article", { name: "In DuckDB" });
    await eventually(async () => (await steps(local)).join(), /sort/);
    assert.deepEqual(requests, []);

    await button(page, "Run").click();
    await eventually(() => cells(page), ["tea", "cup"]);
    const shown = await page.locator(".fingerprint").textContent();
    assert.deepEqual(
      requests.map((sent) => sent.postDataJSON().fingerprint),
      [shown],
    );

    await page.getByLabel("Pushdown").uncheck();
    await eventually(() => steps(request), ["scanitems"]);
    await button(page, "Run").click();
    await eventually(() => requests.at(-1).postDataJSON().pushdown, false);
    await eventually(() => cells(page), ["tea", "cup"]);
  });

  test("a query is cancelled by its button or by Escape, and the next one runs", async (t) => {
    const page = await open(t);
    for (const stop of [
      () => button(page, "Cancel").click(),
      () => page.keyboard.press("Escape"),
    ]) {
      const sent = page.waitForRequest("**/v1/preview");
      await run(page, ENDLESS);
      await page.getByRole("progressbar").waitFor();
      const request = await sent;
      await stop();
      await eventually(() => request.failure()?.errorText, "net::ERR_ABORTED");
      await eventually(() => status(page), "Cancelled");
    }
    await run(page, "SELECT count(*) FROM items");
    await eventually(() => cells(page), ["3"]);
  });

  test("markup in data, names and messages stays text", async (t) => {
    const page = await open(t);
    await page.getByRole("searchbox").fill("img");
    await page.getByRole("treeitem", { name: MARKUP }).waitFor();
    await run(page, "SELECT * FROM marked");
    await eventually(() => cells(page), [MARKUP, "1"]);
    await page.getByRole("columnheader", { name: MARKUP }).waitFor();
    await page.getByRole("gridcell").first().dblclick();
    assert.equal(await page.getByRole("dialog").locator("pre").textContent(), MARKUP);
    await assertNoMarkup(page);
    await page.keyboard.press("Escape");

    await pasteSql(page, `SELECT "${MARKUP}" FROM marked`);
    for (const name of ["Reasons", "Requests", "Plan", "Chart", "History"]) {
      await page.getByRole("tab", { name }).click();
      await assertNoMarkup(page);
    }
    await run(page, `SELECT CAST("${MARKUP}" AS integer) FROM marked`);
    await page.getByRole("alert").getByText(MARKUP).waitFor();
    await page.getByRole("list", { name: "Past queries" }).getByText(MARKUP).first().waitFor();
    await assertNoMarkup(page);
  });

  test("values and parameters lose nothing, and NULL is unlike text", async (t) => {
    const page = await open(t);
    await pasteSql(page, "SELECT :big::bigint, :exact::decimal(38,10), :a, :b, '', 2 IN :list");
    await button(page, "Run").click();
    await eventually(() => alert(page), /the parameter big needs a value of type int64/);
    const field = (name) => page.getByLabel(name, { exact: true });
    await field(":big").fill("9223372036854775807");
    await field(":exact").fill("1234567890123456789012345678.0123456789");
    await field(":a").fill("NULL");
    await field(":b is NULL").check();
    await field(":list").fill("[1, 2]");
    await field(":list").press("Enter");
    await eventually(
      () => cells(page),
      [
        "9223372036854775807",
        "1234567890123456789012345678.0123456789",
        "NULL",
        "NULL",
        "",
        "true",
      ],
    );
    const marked = page.getByRole("gridcell").filter({ has: page.locator(".null") });
    assert.equal(await marked.getAttribute("data-column"), "3");
  });

  test("the grid draws a window, and the keyboard reaches the last of all cells", async (t) => {
    const page = await open(t);
    const grid = page.getByRole("grid");
    async function lastCell() {
      await grid.press("ControlOrMeta+End");
      const [cell, frame] = [
        await page.locator("#active-cell").boundingBox(),
        await grid.boundingBox(),
      ];
      assert.ok(cell.y + cell.height <= frame.y + frame.height + 1);
      assert.ok((await page.getByRole("gridcell").count()) < 400);
      return page.locator("#active-cell").textContent();
    }
    await run(page, "SELECT n FROM numbers ORDER BY n");
    await eventually(() => status(page), /^First 1,000 rows/);
    await button(page, "Load all rows").click();
    await eventually(() => status(page), /^400,000 rows/);
    await eventually(lastCell, String(COUNT - 1));

    const wide = repeat(300, (at) => `id + ${at}`, ",");
    await page.locator(".cm-content").fill(`SELECT ${wide} FROM items ORDER BY id`);
    await page.keyboard.press("ControlOrMeta+Enter");
    await eventually(() => grid.getAttribute("aria-colcount"), "301");
    await eventually(lastCell, "302");
  });

  test("the chart suits the columns, and says what it leaves out", async (t) => {
    const page = await open(t);
    await page.getByRole("tab", { name: "Rows" }).press("ArrowRight");
    await run(page, "SELECT name, stock FROM items");
    await page.getByRole("img", { name: "Bars of stock by name, for 3 rows" }).waitFor();
    const filled = await page.locator("canvas").evaluate((canvas) => {
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      return data.filter((alpha, at) => at % 4 === 3 && alpha === 255).length;
    });
    assert.ok(filled > 5_000);
    await run(page, "SELECT DATE '2025-01-01' + n::integer AS day, n FROM numbers");
    await page.getByRole("img", { name: "Line of n by day, for the first 1,000 rows" }).waitFor();
  });

  test("a download has every row, in each format", async (t) => {
    const page = await open(t);
    await run(page, "SELECT n FROM numbers WHERE n < 2500 ORDER BY n");
    const lines = (bytes) => String(bytes).trim().split(/\r?\n/);
    const readers = {
      CSV: (bytes) => lines(bytes).slice(1).map(Number),
      JSON: (bytes) => JSON.parse(bytes).rows.flat(),
      "JSON Lines": (bytes) => lines(bytes).map((line) => JSON.parse(line).n),
      Arrow: (bytes) => Array.from(tableFromIPC(bytes).getChild("n"), Number),
    };
    for (const [name, read] of Object.entries(readers)) {
      const [file] = await Promise.all([page.waitForEvent("download"), button(page, name).click()]);
      assert.deepEqual(read(await readFile(await file.path())), [...Array(2500).keys()], name);
    }
  });

  test("a result that fails midway leaves no file and no rows", async (t) => {
    const page = await open(t);
    const files = [];
    page.on("download", (file) => files.push(file));
    await run(page, FAILS_LATE);
    await eventually(() => status(page), /^First 1,000 rows/);
    const started = page.waitForResponse("**/v1/query");
    await button(page, "CSV").click();
    assert.equal((await started).status(), 200);
    await eventually(() => alert(page), /no file was saved/);
    await button(page, "Load all rows").click();
    await eventually(() => alert(page), /^The query failed/);
    assert.deepEqual(await cells(page), []);
    assert.deepEqual(files, []);
  });

  test("after drift the new schema is shown, and nothing runs unasked", async (t) => {
    const page = await open(t);
    await pasteSql(page, "SELECT code FROM drifting");
    await page.getByRole("searchbox").fill("code");
    await page.getByRole("treeitem", { name: "code int64" }).waitFor();
    await writeFile(join(folder, "drifting.csv"), "code\nA-1\n");
    await button(page, "Run").click();
    await eventually(() => alert(page), /The schema has changed/);
    await page.getByRole("treeitem", { name: "code text" }).waitFor();
    assert.deepEqual(await cells(page), []);
    await button(page, "Run").click();
    await eventually(() => cells(page), ["A-1"]);
  });

  test("the token leaves the address, lasts for the tab, and is stored nowhere else", async (t) => {
    const page = await open(t);
    assert.equal(page.url(), `${sidecar.url}/`);
    await run(page, "SELECT name FROM items WHERE id = 2");
    await eventually(() => cells(page), ["pot"]);
    await page.reload();
    await page.getByRole("figure").waitFor();
    assert.equal(await sqlOf(page), "SELECT name FROM items WHERE id = 2");
    assert.ok(!JSON.stringify(await page.context().storageState()).includes(sidecar.token));
  });

  test("a link has the query but no token, and does not run", async (t) => {
    const page = await open(t);
    const sql = "SELECT name || :mark\nFROM items WHERE id = 1 + 1 -- 100% & #é";
    await pasteSql(page, "SELECT :secret");
    await page.getByLabel(":secret", { exact: true }).fill("hidden");
    await pasteSql(page, sql);
    await page.getByLabel(":mark", { exact: true }).fill("+ &=");
    await button(page, "Share").click();
    const link = await page.getByLabel("Link").inputValue();
    assert.ok(!link.includes(sidecar.token) && !link.includes("hidden"));
    assert.equal(new URL(link).search, "");

    const other = await openPage(t, browser, link);
    const requests = watchRequests(other);
    for (const token of ["wrong", sidecar.token]) {
      await other.getByLabel("Token").fill(token);
      await other.keyboard.press("Enter");
      if (token === "wrong") await eventually(() => alert(other), /refused that token/);
    }
    await other.getByRole("figure").waitFor();
    assert.equal(await sqlOf(other), sql);
    assert.ok(requests.every((request) => request.method() === "GET"));
    await button(other, "Run").click();
    await eventually(() => cells(other), ["pot+ &="]);
  });

  test("history brings back a query with its parameters, and keeps the draft", async (t) => {
    const page = await open(t);
    await pasteSql(page, "SELECT name FROM items WHERE id = :id");
    await page.getByLabel(":id", { exact: true }).fill("3");
    await page.keyboard.press("Enter");
    await eventually(() => cells(page), ["cup"]);
    await page.getByLabel(":id", { exact: true }).fill("1");
    await pasteSql(page, "SELECT 'unfinished");
    await page.getByRole("tab", { name: "History" }).click();
    await page.getByRole("button", { name: /id = :id 1 row/ }).press("Enter");
    await eventually(() => sqlOf(page), "SELECT name FROM items WHERE id = :id");
    await eventually(() => page.getByLabel(":id", { exact: true }).inputValue(), "3");
    await page.getByRole("button", { name: /unfinished draft/ }).waitFor();
  });
});
