// Results that are read as they arrive, from a real sidecar.

import assert from "node:assert/strict";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { tableFromIPC } from "apache-arrow";
import { Client, IncompleteResultError, SidecarError } from "isoql";
import { arrowTable, recordBatches } from "isoql/arrow";
import { startSidecar } from "../../../examples/sidecar.js";
import { bytesOf, collect, repeat } from "./fixtures.js";

const COUNT = 5_000;
const MANY = "SELECT a.n * 100 + b.n AS n, a.name FROM numbers a, numbers b WHERE b.n < 40";
const ENDLESS = "SELECT a.n AS a, b.n AS b, c.n AS c FROM numbers a, numbers b, numbers c";
const FAILS_LATE = "SELECT CAST(amount AS BIGINT) AS amount FROM amounts";

const folder = await mkdtemp(join(tmpdir(), "isoql-"));
const [numbers, amounts] = [join(folder, "numbers.csv"), join(folder, "amounts.csv")];
await writeFile(numbers, `n,name\n${repeat(COUNT, (at) => `${at},"é ""[${at}"`, "\n")}\n`);
await writeFile(amounts, `amount\n${"123456789\n".repeat(1_500_000)}many\n`);
const sidecar = await startSidecar(["-f", numbers, "-f", amounts]);
const client = new Client(sidecar);

after(async () => {
  await sidecar.stop();
  await rm(folder, { recursive: true });
});

test("a stream has the columns and rows of the whole result", async () => {
  const sql = `${MANY} ORDER BY 1`;
  const { columns, rows } = await client.query(sql);
  const stream = await client.stream(sql);
  assert.deepEqual(stream.columns, columns);
  const batches = await collect(stream.batches());
  assert.ok(batches.length > 1 && batches.every((batch) => batch.length > 0));
  assert.equal(rows.length, 40 * COUNT);
  assert.equal(JSON.stringify(batches.flat()), JSON.stringify(rows));
});

test("a result with no rows still has its columns", async () => {
  const sql = "SELECT n FROM numbers WHERE n < :least";
  const options = { params: { least: 0 } };
  const stream = await client.stream(sql, options);
  assert.deepEqual([stream.columns[0].name, await collect(stream)], ["n", []]);
  assert.equal(
    (await bytesOf(await client.download(sql, { ...options, format: "jsonl" }))).length,
    0,
  );
  const table = await arrowTable(client, sql, options);
  assert.deepEqual([table.schema.names, table.numRows], [["n"], 0]);
});

/** The one row of a query, which `query`, `preview` and `stream` must agree on. */
async function rowOf(sql, params) {
  const { rows } = await client.query(sql, { params });
  assert.deepEqual((await client.preview(sql, { params })).rows, rows);
  assert.deepEqual(await collect(await client.stream(sql, { params })), rows);
  return rows[0];
}

test("columns with the same name all arrive", async () => {
  const sql = "SELECT 1 AS a, 2 AS a, 3 AS a_1";
  assert.deepEqual(await rowOf(sql), [1, 2, 3]);
  const table = await arrowTable(client, sql);
  assert.deepEqual(
    [0, 1, 2].map((at) => table.getChildAt(at).get(0)),
    [1n, 2n, 3n],
  );
});

test("a number in a json value becomes a string rather than lose a digit", async () => {
  const exact = "9007199254740991, -0.5, 1.50, 1e3, 0.30000000000000004, 0.0";
  const inexact = ["9007199254740993", "-12345678901234567890", "0.12345678901234567891", "1e999"];
  const text = `{"exact": [${exact}], "inexact": [${inexact}], "9007199254740993": "\\\\\\" 1e999"}`;
  const value = {
    exact: JSON.parse(`[${exact}]`),
    inexact,
    "9007199254740993": '\\" 1e999',
  };
  const sql = `SELECT j, [j] AS list, 1e300 AS big, 9007199254740992::double AS round
    FROM (SELECT CAST(CAST(:text AS TEXT) AS JSON) AS j) t`;
  assert.deepEqual(await rowOf(sql, { text }), [value, [value], 1e300, 2 ** 53]);
});

test("int64 and decimals lose nothing on the way out and back", async () => {
  const [least, price] = [-(2n ** 63n), "1234567890123456789012345678.0123456789"];
  const sql = "SELECT CAST(:least AS BIGINT) AS least, CAST(:price AS DECIMAL(38,10)) AS price";
  assert.deepEqual(await rowOf(sql, { least, price }), [String(least), price]);
  const table = await arrowTable(client, sql, { params: { least, price } });
  assert.equal(table.getChild("least").get(0), least);
  assert.equal(String(table.getChild("price").get(0)), price.replace(".", ""));
});

test("a download is the file in the format asked for", async () => {
  const sql = "SELECT n, name FROM numbers WHERE n = 7";
  const file = async (format) => bytesOf(await client.download(sql, { format }));
  assert.equal(String(await file("csv")), 'n,name\n7,"é ""[7"\n');
  assert.equal(String(await file("jsonl")), '{"n":7,"name":"é \\"[7"}\n');
  assert.deepEqual(JSON.parse(await file("json")), await client.query(sql));
  assert.equal(
    tableFromIPC(await file("arrow"))
      .getChild("n")
      .get(0),
    7n,
  );
  await assert.rejects(file("constructor"), { name: "TypeError", message: /csv, jsonl/ });
});

test("record batches hold every row", async () => {
  const batches = await collect(recordBatches(client, MANY));
  assert.ok(batches.length > 1);
  assert.equal(
    batches.reduce((sum, batch) => sum + batch.numRows, 0),
    40 * COUNT,
  );
});

const readers = {
  rows: (sql, options) => client.stream(sql, options),
  "record batches": async (sql, options) => recordBatches(client, sql, options),
  ...Object.fromEntries(
    ["csv", "jsonl", "json", "arrow"].map((format) => [
      `${format} bytes`,
      (sql, options) => client.download(sql, { ...options, format }),
    ]),
  ),
};

for (const [name, open] of Object.entries(readers)) {
  test(`${name}: bad SQL is refused, and a query that fails midway is an error`, async () => {
    await assert.rejects(open("SELECT nme FROM numbers").then(collect), SidecarError);
    let items = 0;
    await assert.rejects(async () => {
      for await (const _ of await open(FAILS_LATE)) items += 1;
    }, IncompleteResultError);
    assert.ok(items > 0);
  });

  test(`${name}: an endless result can be begun, left and aborted`, async () => {
    for await (const _ of await open(ENDLESS)) break;
    const controller = new AbortController();
    await assert.rejects(async () => {
      for await (const _ of await open(ENDLESS, { signal: controller.signal })) {
        controller.abort(new RangeError("enough"));
      }
    }, RangeError);
  });
}

test("a stream that was left or cancelled never passes for the whole result", async () => {
  const left = await client.stream(MANY);
  for await (const _ of left) break;
  await assert.rejects(collect(left), { name: "TypeError", message: /only once/ });

  const cancelled = await client.stream(ENDLESS);
  await cancelled.cancel();
  await assert.rejects(collect(cancelled), IncompleteResultError);
});
