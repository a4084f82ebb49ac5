import assert from "node:assert/strict";
import { test } from "node:test";
import { Planner, PlannerError } from "isoql";
import { ddl } from "./fixtures.js";

const planner = await Planner.fromDdl(ddl);

test("validate types the columns and the parameters", () => {
  const { valid, diagnostics, columns, params } = planner.validate(
    "SELECT id, customer, total FROM orders WHERE id > :min",
  );
  assert.deepEqual(diagnostics, []);
  assert.equal(valid, true);
  assert.deepEqual(columns, [
    { name: "id", type: "int64", nullable: false },
    { name: "customer", type: "text", nullable: true },
    { name: "total", type: "decimal(12,2)", nullable: false },
  ]);
  assert.deepEqual(
    params.map(({ name, type }) => [name, type]),
    [["min", "int64"]],
  );
});

for (const [name, text] of [
  ["ASCII", "plain"],
  ["accents and emoji", "é 🦆🦆"],
  ["half of an emoji", "🦆".slice(0, 1)],
]) {
  test(`a span indexes the JavaScript string after ${name}, and its fix applies`, () => {
    const sql = `SELECT '${text}', custmer FROM orders`;
    const { valid, diagnostics } = planner.validate(sql);
    assert.equal(valid, false);
    const [{ code, span, fixes }] = diagnostics;
    assert.equal(code, "unknown_column");
    assert.equal(sql.slice(span.start, span.end), "custmer");
    const [fix] = fixes;
    const fixed = sql.slice(0, fix.span.start) + fix.text + sql.slice(fix.span.end);
    assert.equal(planner.validate(fixed).valid, true);
  });
}

test("bad SQL is a verdict, and a value that is not SQL is a TypeError", () => {
  for (const sql of ["", "SELECT FROM WHERE", "DELETE FROM orders", "SELECT 1; SELECT 2"]) {
    assert.equal(planner.validate(sql).valid, false, sql);
    assert.equal(planner.explain(sql).valid, false, sql);
  }
  assert.throws(() => planner.validate(undefined), TypeError);
});

test("explain shows what PostgreSQL is sent, with pushdown and without", async () => {
  const columns = [{ name: "id", type: "int64", nullable: false, native: "bigint" }];
  const table = { path: ["shop", "public", "t"], object: ["public", "t"], columns, keys: [] };
  const sources = [{ name: "shop", kind: "postgres", tables: [table] }];
  const remote = await Planner.load({ version: 1, sources, views: [] });
  const sql = "SELECT id FROM t WHERE id = 4711";
  const filter = (plan) => plan.nodes.find((node) => node.operation === "filter");

  const pushed = remote.explain(sql);
  assert.equal(filter(pushed).disposition, "pushed");
  assert.match(pushed.requests[0].text, /4711/);

  const kept = remote.explain(sql, { pushdown: false });
  assert.equal(filter(kept).disposition, "residual");
  assert.doesNotMatch(kept.requests[0].text, /4711/);
  assert.notEqual(kept.fingerprint, pushed.fingerprint);
});

test("a planner's catalog loads into one that plans alike", async () => {
  const copy = await Planner.load(planner.catalog());
  const sql = "SELECT customer, sum(total) FROM orders GROUP BY customer";
  assert.equal(copy.explain(sql).valid, true);
  assert.deepEqual(copy.explain(sql), planner.explain(sql));
});

test("planners keep their own catalogs, and freeing one leaves the others", async () => {
  const other = await Planner.fromDdl("CREATE TABLE parts (id INT)");
  assert.equal(other.validate("SELECT id FROM parts").valid, true);
  assert.equal(planner.validate("SELECT id FROM parts").valid, false);

  other[Symbol.dispose]();
  other.free();
  assert.throws(() => other.validate("SELECT 1"), /freed/);
  assert.equal(planner.validate("SELECT id FROM orders").valid, true);
});

for (const [name, load] of [
  ["a catalog of an unknown version", () => Planner.load({ version: 99, sources: [], views: [] })],
  ["something that is not a catalog", () => Planner.load("orders")],
  ["broken DDL", () => Planner.fromDdl("CREATE TABLE (")],
]) {
  test(`${name} is a PlannerError`, async () => {
    await assert.rejects(load, (error) => {
      assert.ok(error instanceof PlannerError);
      assert.ok(error.message.includes(error.diagnostics[0].message));
      return true;
    });
  });
}
