// The editor services, as far as the package carries them. The planner's own tests go deeper.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Planner, PlannerError } from "isoql";

const planner = await Planner.fromDdl(`
  CREATE TABLE customers (id BIGINT PRIMARY KEY, "Full Name" TEXT, address STRUCT(city TEXT));
  CREATE TABLE orders (
    id BIGINT PRIMARY KEY, customer_id BIGINT REFERENCES customers (id), total DECIMAL(12,2) NOT NULL
  );`);

/** The SQL without its `|`, and where that was. */
const atBar = (marked) => [marked.replace("|", ""), marked.indexOf("|")];
const textOf = (sql, { start, end }) => sql.slice(start, end);

function completed(marked) {
  const [sql, offset] = atBar(marked);
  const { span, items } = planner.complete(sql, offset);
  return sql.slice(0, span.start) + items[0].text + sql.slice(span.end);
}

for (const [marked, expected] of [
  ["SELECT '🦆', o.tot| FROM orders o", "SELECT '🦆', o.total FROM orders o"],
  ["SELECT ful| FROM customers WHERE", 'SELECT "Full Name" FROM customers WHERE'],
  ["SELECT address.| FROM customers", "SELECT address.city FROM customers"],
  ["SELECT * FROM cus|", "SELECT * FROM customers"],
]) {
  test(`the best completion of ${marked}`, () => assert.equal(completed(marked), expected));
}

test("a foreign key completes a join", () => {
  const sql = completed("SELECT 1 FROM orders o JOIN customers c ON |");
  assert.match(sql, /ON (o\.customer_id = c\.id|c\.id = o\.customer_id)$/);
});

test("hover gives a column's type and origin, and nothing between words", () => {
  const [sql, offset] = atBar("SELECT '🦆',   o.to|tal FROM orders o");
  const { span, kind, type, nullable, origin } = planner.hover(sql, offset);
  assert.deepEqual([kind, type, nullable], ["column", "decimal(12,2)", false]);
  assert.match(textOf(sql, span), /^(o\.)?total$/);
  assert.match(origin, /orders\.total$/);
  assert.equal(planner.hover(sql, sql.indexOf("   ") + 1), null);
});

test("signature help follows the cursor through an unfinished call", () => {
  const parameterAt = (marked) => {
    const [sql, offset] = atBar(marked);
    const { span, signatures, active } = planner.signatureHelp(sql, offset);
    assert.equal(textOf(sql, span), "round");
    return signatures[active].parameter;
  };
  assert.ok(parameterAt("SELECT '🦆', round(|").end < parameterAt("SELECT round(1.5, |").start);
  assert.equal(planner.signatureHelp("SELECT 1", 8), null);
});

test("formatting keeps the comments and the plan, and a second time changes nothing", () => {
  const sql = "select id, /* é */ total from orders -- 🦆\nwhere total>1";
  const formatted = planner.format(sql);
  assert.notEqual(formatted, sql);
  assert.match(formatted, /\/\* é \*\/.*-- 🦆\n/s);
  assert.equal(planner.explain(formatted).fingerprint, planner.explain(sql).fingerprint);
  assert.equal(planner.format(formatted), formatted);
  assert.equal(planner.format("select 'open"), "select 'open");
});

test("no service throws, wherever the text stops or the cursor is", () => {
  const whole = `SELECT c."Full Name", round(total, 2), '🦆' /* é */ FROM orders JOIN customers c ON (`;
  for (let at = 0; at <= whole.length + 1; at++) {
    for (const sql of [whole, whole.slice(0, at)]) {
      const { span } = planner.complete(sql, at);
      assert.ok(span.start <= span.end && span.end <= sql.length, `${at} in ${sql}`);
      planner.hover(sql, at);
      planner.signatureHelp(sql, at);
      assert.equal(typeof planner.format(sql), "string");
    }
  }
});

test("a name is quoted only where it must be", () => {
  assert.equal(planner.spell(["shop", "order", 'a "b"']), 'shop."order"."a ""b"""');
});

test("a type comes apart", () => {
  assert.deepEqual(planner.typeShape("list<struct<price: decimal(12,2)>>"), {
    kind: "list",
    element: {
      kind: "struct",
      fields: [{ name: "price", shape: { kind: "scalar", name: "decimal" } }],
    },
  });
});

test("reload swaps the catalog, and a bad one leaves the old in place", async () => {
  const other = await Planner.fromDdl("CREATE TABLE notes (body TEXT)");
  const knows = (table) => other.validate(`SELECT * FROM ${table}`).valid;
  assert.throws(() => other.reload({ version: 999, sources: 1 }), PlannerError);
  assert.deepEqual([knows("notes"), knows("orders")], [true, false]);
  other.reload(planner.catalog());
  assert.deepEqual([knows("notes"), knows("orders")], [false, true]);
});
