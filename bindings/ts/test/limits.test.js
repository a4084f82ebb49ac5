// WASM has far less stack than a native thread, and an editor needs a verdict, not a trap.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setFlagsFromString } from "node:v8";
import { Planner } from "isoql";
import { ddl, repeat } from "./fixtures.js";

// Optimised code has the largest stack frames, and an editor's planner is soon optimised.
setFlagsFromString("--no-liftoff");

const select = (value) => `SELECT ${value} FROM orders`;
const where = (condition) => `SELECT id FROM orders WHERE ${condition}`;
const nest = (depth, open, core, close) => open.repeat(depth) + core + close.repeat(depth);

const comparisons = where(repeat(10_000, (at) => `id = ${at}`, " OR "));
const flags = where(repeat(100_000, () => "paid", " OR "));
const steps = repeat(1_000, (at) => `t${at + 1} AS (SELECT id + 1 AS id FROM t${at})`, ", ");

const accepted = {
  "10,000 ORs": comparisons,
  "100,000 ORs": flags,
  "100,000 IN values": where(`id IN (${repeat(100_000, String, ",")})`),
  "1,000 chained CTEs": `WITH t0 AS (${select("id")}), ${steps} SELECT id FROM t1000`,
  "5,000 UNION ALL branches": repeat(5_000, (at) => select(`id + ${at}`), " UNION ALL "),
  "190 nested parentheses": select(nest(190, "(", "id", ")")),
  "190 nested subqueries in FROM": nest(190, "SELECT id FROM (", select("id"), ") t"),
  "190 nested scalar subqueries": nest(190, "SELECT (", select("max(id)"), ")"),
  "199 nested IN subqueries": nest(199, "SELECT id FROM orders WHERE id IN (", select("id"), ")"),
  "199 nested EXISTS": nest(
    199,
    "SELECT id FROM orders WHERE paid AND EXISTS (",
    select("id"),
    ")",
  ),
  "199 nested CTEs": nest(199, "WITH t AS (", select("id"), ") SELECT id FROM t"),
  "199 nested unions": nest(199, "SELECT 1 UNION (", select("id"), ")"),
  "199 nested casts": select(nest(199, "CAST(", "id", " AS BIGINT)")),
  "199 nested conditions": where(nest(199, "paid AND NOT (id > 1 OR ", "paid", ")")),
  "999 additions": select(nest(999, "", "id", " + id")),
  "999 IS NULL tests": select(nest(999, "", "id", " IS NULL")),
  "999 IS TRUE tests": select(nest(999, "", "paid", " IS TRUE")),
  "499 chained IN lists": select(nest(499, "", "paid", " IN (true)")),
  "600 joins": `SELECT 1 FROM ${repeat(600, (at) => `orders t${at}`, " CROSS JOIN ")}`,
  "190 nested CASEs": select(nest(190, "CASE WHEN paid THEN ", "id", " END")),
  "190 nested function calls": select(nest(190, "abs(", "id", ")")),
};

const malformed = {
  "10,000 ORs and then a syntax error": `${comparisons} OR )`,
  "100,000 ORs and then a syntax error": `${flags} OR )`,
};

const tooDeep = {
  "100,000 nested parentheses": [select(nest(100_000, "(", "id", ")")), /\b200\b/],
  "100,000 NOTs": [where(nest(100_000, "NOT ", "paid", "")), /\b1000 operators/],
  "100,000 additions": [select(nest(100_000, "", "id", "+1")), /\b1000 operators/],
  "100,000 casts": [select(nest(100_000, "", "id", "::int")), /\b1000 operators/],
};

/** Both verdicts on `sql`, from a planner that must still work afterwards. */
async function verdicts(sql) {
  const planner = await Planner.fromDdl(ddl);
  const both = [planner.validate(sql), planner.explain(sql)];
  assert.equal(planner.validate(select("id")).valid, true);
  planner.free();
  return both;
}

async function refusals(sql) {
  return (await verdicts(sql)).map(({ valid, diagnostics }) => {
    assert.equal(valid, false);
    return diagnostics.find(({ severity }) => severity === "error");
  });
}

for (const [name, sql] of Object.entries(accepted)) {
  test(`accepts ${name}`, async () => {
    for (const { valid, diagnostics } of await verdicts(sql)) {
      assert.equal(valid, true, diagnostics[0]?.message);
    }
  });
}

for (const [name, sql] of Object.entries(malformed)) {
  test(`points at the end of ${name}`, async () => {
    for (const { span } of await refusals(sql)) assert.equal(sql.slice(span.start, span.end), ")");
  });
}

for (const [name, [sql, limit]] of Object.entries(tooDeep)) {
  test(`refuses ${name}, and names the limit`, async () => {
    for (const { message } of await refusals(sql)) assert.match(message, limit);
  });
}

test("accepts 1 MiB of SQL, and refuses one byte more by name", async () => {
  const sql = select("id").padEnd(1 << 20);
  for (const { valid } of await verdicts(sql)) assert.equal(valid, true);
  for (const { message } of await refusals(`${sql} `)) assert.match(message, /1 MiB/);
});

test("every planner still works after a call that ran out of stack", async () => {
  const [trapped, bystander, unused] = await Promise.all(
    [ddl, ddl, ddl].map((text) => Planner.fromDdl(text)),
  );
  const sql = select(nest(50, "abs(", "id", ")"));
  let wasmTraps = 0;
  // Fills the stack, then tries at each depth on the way back until the query fits.
  const descend = (depth) => {
    try {
      return descend(depth + 1);
    } catch (error) {
      if (depth % 50) throw error;
      if (error.stack.includes("wasm-function")) wasmTraps += 1;
      return trapped.validate(sql);
    }
  };
  assert.equal(descend(0).valid, true);
  assert.ok(wasmTraps > 0);
  unused.free();
  assert.deepEqual(bystander.explain(sql), trapped.explain(sql));
  assert.equal(bystander.validate(sql).valid, true);
});
