// Checks and explains a query in WASM, with no credentials, then runs that very plan on a sidecar.
// Run it with `make demo`. Give it another config that has the same two tables, such as one with
// `orders` in PostgreSQL, to see the plan change and the rows stay: `node examples/demo.js CONFIG`.

import { fileURLToPath } from "node:url";
import { Client, Planner } from "isoql";
import { startSidecar } from "./sidecar.js";

const config = process.argv[2] ?? fileURLToPath(new URL("shop/isoql.toml", import.meta.url));

const draft = `SELECT p.category, sum(o.quantty) AS items, sum(o.quantity * p.price) AS revenue
FROM orders o JOIN products p ON p.sku = o.sku
WHERE o.ordered_on >= :since
GROUP BY p.category
ORDER BY revenue DESC`;

const sidecar = await startSidecar(["-c", config]);
try {
  const client = new Client(sidecar);

  heading("1. Load the catalog: names and types, no secrets");
  const catalog = await client.catalog();
  const planner = await Planner.load(catalog);
  for (const table of catalog.sources.flatMap((source) => source.tables)) {
    console.log(`${table.path.join(".")}(${describe(table.columns)})`);
  }

  heading("2. Validate a draft, offline");
  console.log(`${draft}\n`);
  const [problem] = planner.validate(draft).diagnostics;
  const fix = problem?.fixes?.[0];
  if (!fix) throw new Error(`expected a misspelt column, but got: ${problem?.message}`);
  console.log(`${problem.severity}[${problem.code}]: ${problem.message}`);
  console.log(`fix: replace "${draft.slice(fix.span.start, fix.span.end)}" with "${fix.text}"`);
  const sql = draft.slice(0, fix.span.start) + fix.text + draft.slice(fix.span.end);

  heading("3. Explain the fixed query, still offline");
  const plan = planner.explain(sql);
  console.log(`columns:     ${describe(plan.columns)}`);
  console.log(`parameters:  ${describe(plan.params)}`);
  console.log(`fingerprint: ${plan.fingerprint}`);
  console.table(plan.nodes, ["operation", "source", "disposition", "reason"]);
  for (const request of plan.requests) console.log(`to ${request.source}: ${request.text}`);

  heading("4. Run it: the sidecar refuses any plan but the one with this fingerprint");
  const params = { since: "2025-02-01" };
  const { columns, rows } = await client.query(sql, { params, fingerprint: plan.fingerprint });
  console.table(rows.map((row) => Object.fromEntries(columns.map((c, at) => [c.name, row[at]]))));
} finally {
  await sidecar.stop();
}

/** @param {string} text */
function heading(text) {
  console.log(`\n${text}\n${"-".repeat(text.length)}`);
}

/** @param {{ name: string, type: string }[]} fields */
function describe(fields) {
  return fields.map(({ name, type }) => `${name} ${type}`).join(", ");
}
