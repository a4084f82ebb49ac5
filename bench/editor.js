// Times the planner's calls on each edit that editor.py sends on stdin, and prints the samples.

import { readFileSync } from "node:fs";
import { Planner } from "isoql";

const WARM_UP_ROUNDS = 2;
const ROUNDS = 5;

/** @type {{ ddl: string, edits: { sql: string, cursor: number }[] }} */
const { ddl, edits } = JSON.parse(readFileSync(0, "utf8"));
const planner = await Planner.fromDdl(ddl);

/** @type {Record<string, (sql: string, cursor: number) => unknown>} */
const calls = {
  validate: (sql) => planner.validate(sql),
  explain: (sql) => planner.explain(sql),
  complete: (sql, cursor) => planner.complete(sql, cursor),
  hover: (sql, cursor) => planner.hover(sql, cursor - 1),
  format: (sql) => planner.format(sql),
};

const { valid, diagnostics } = planner.validate(edits[0].sql);
if (!valid) throw new Error(`the planner refused the query: ${diagnostics[0].message}`);

const samples = [];
for (let round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
  for (const [at, edit] of edits.entries()) {
    // No text comes twice, so nothing remembered from an earlier keystroke can answer.
    const sql = `${edit.sql} -- ${round} ${at}`;
    const times = Object.entries(calls).map(([name, call]) => {
      const start = performance.now();
      call(sql, edit.cursor);
      return [name, performance.now() - start];
    });
    const sample = { valid: planner.validate(sql).valid, ms: Object.fromEntries(times) };
    if (round >= 0) samples.push(sample);
  }
}
console.log(JSON.stringify(samples));
