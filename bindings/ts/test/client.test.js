import assert from "node:assert/strict";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { tableFromIPC } from "apache-arrow";
import { Client, ConnectionError, IncompleteResultError, Planner, SidecarError } from "isoql";
import { startSidecar } from "../../../examples/sidecar.js";
import { bytesOf, repeat } from "./fixtures.js";

const COUNT = 5_000;
const ENDLESS = "SELECT a.n AS a, b.n AS b, c.n AS c FROM numbers a, numbers b, numbers c";

const folder = await mkdtemp(join(tmpdir(), "isoql-"));
const numbers = join(folder, "numbers.csv");
await writeFile(numbers, `n,name\n${repeat(COUNT, (at) => `${at},item ${at}`, "\n")}\n`);
const sidecar = await startSidecar(["-f", numbers]);
const client = new Client(sidecar);

after(async () => {
  await sidecar.stop();
  await rm(folder, { recursive: true });
});

function refusedWith(status, code) {
  return (error) => {
    assert.ok(error instanceof SidecarError, error);
    assert.equal(error.status, status);
    assert.ok(error.message.includes(error.diagnostics[0].message));
    if (code) assert.equal(error.diagnostics[0].code, code);
    return true;
  };
}

test("a query that was explained offline runs with its fingerprint", async () => {
  const planner = await Planner.load(await client.catalog());
  const sql = "SELECT n, name FROM numbers WHERE n >= :least ORDER BY n LIMIT 2";
  const { columns, fingerprint } = planner.explain(sql);
  assert.deepEqual(await client.query(sql, { params: { least: 7 }, fingerprint }), {
    columns,
    rows: [
      [7, "item 7"],
      [8, "item 8"],
    ],
    truncated: false,
  });
});

test("the sidecar validates and explains as the planner does", async () => {
  const planner = await Planner.load(await client.catalog());
  for (const sql of ["SELECT max(n) FROM numbers WHERE name <> ''", "SELECT nme FROM numbers"]) {
    assert.deepEqual(await client.validate(sql), planner.validate(sql));
    for (const pushdown of [true, false]) {
      assert.deepEqual(await client.explain(sql, { pushdown }), planner.explain(sql, { pushdown }));
    }
  }
});

test("only a preview is cut, and it says so", async () => {
  const shape = ({ rows, truncated }) => [rows.length, truncated];
  const sql = "SELECT n FROM numbers";
  assert.deepEqual(shape(await client.preview(sql)), [1_000, true]);
  assert.deepEqual(shape(await client.preview(sql, { rows: 3 })), [3, true]);
  assert.deepEqual(shape(await client.preview(`${sql} LIMIT 3`, { rows: 3 })), [3, false]);
  assert.deepEqual(shape(await client.query(sql, { pushdown: false })), [COUNT, false]);
});

for (const [type, value, expected] of [
  ["BIGINT", 2n ** 63n - 1n, "9223372036854775807"],
  ["BIGINT", -5n, -5],
  ["BIGINT", null, null],
  ["DECIMAL(38,2)", "123456789012345678901234567890.12", "123456789012345678901234567890.12"],
  ["DOUBLE", Number.NaN, "NaN"],
  ["DOUBLE", Number.NEGATIVE_INFINITY, "-Infinity"],
  ["DOUBLE", 0.1 + 0.2, 0.1 + 0.2],
  ["TIMESTAMPTZ", new Date("2024-03-10T02:30:00.125-05:00"), "2024-03-10T07:30:00.125Z"],
  ["BYTEA", new Uint8Array([0, 255, 128]), "AP+A"],
  ["TEXT", "it's \\ 🦆", "it's \\ 🦆"],
]) {
  test(`the ${type} parameter ${value} arrives whole`, async () => {
    const { rows } = await client.query(`SELECT CAST(:value AS ${type})`, { params: { value } });
    assert.deepEqual(rows, [[expected]]);
  });
}

test("parameters go by position, and a list fills IN", async () => {
  const between = "SELECT n FROM numbers WHERE n > ? AND n < ?";
  assert.deepEqual((await client.query(between, { params: [3, 5n] })).rows, [[4]]);
  const within = "SELECT n FROM numbers WHERE n IN :ids ORDER BY n";
  assert.deepEqual((await client.query(within, { params: { ids: [2n, 1] } })).rows, [[1], [2]]);
});

test("the Arrow stream holds every row", async () => {
  const table = tableFromIPC(await bytesOf(await client.arrow("SELECT * FROM numbers ORDER BY n")));
  assert.equal(table.numRows, COUNT);
  assert.equal(table.getChild("name").get(COUNT - 1), `item ${COUNT - 1}`);
});

test("a refusal carries the status and the diagnostics", async () => {
  const misspelt = "SELECT nme FROM numbers";
  await assert.rejects(client.query(misspelt), refusedWith(400, "unknown_column"));
  await assert.rejects(client.preview(misspelt), refusedWith(400, "unknown_column"));
  await assert.rejects(client.arrow(misspelt), refusedWith(400, "unknown_column"));
  await assert.rejects(client.query("SELECT n FROM numbers WHERE n = :n"), refusedWith(400));
  await assert.rejects(client.query("SELECT CAST(name AS INT) FROM numbers"), refusedWith(422));
  await assert.rejects(new Client({ ...sidecar, token: "wrong" }).catalog(), refusedWith(401));
});

test("another query's fingerprint is a 409", async () => {
  const { fingerprint } = await client.explain("SELECT n FROM numbers");
  await assert.rejects(client.query("SELECT name FROM numbers", { fingerprint }), refusedWith(409));
});

test("aborting rejects with the signal's reason, and the sidecar carries on", async () => {
  const signal = AbortSignal.timeout(200);
  const slow = `SELECT max(a * b + c) FROM (${ENDLESS}) t`;
  await assert.rejects(client.query(slow, { signal }), (error) => error === signal.reason);
  assert.deepEqual((await client.query("SELECT count(*) FROM numbers")).rows, [[COUNT]]);
});

test("a sidecar that dies in mid-stream gives an error, never a short result", async (t) => {
  const doomed = await startSidecar(["-f", numbers]);
  t.after(() => doomed.stop("SIGKILL"));
  const stream = await new Client(doomed).arrow(ENDLESS);
  await doomed.stop("SIGKILL");
  await assert.rejects(bytesOf(stream), IncompleteResultError);
  await assert.rejects(new Client(doomed).catalog(), ConnectionError);
});
