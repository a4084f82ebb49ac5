// Times one SQL checker in this fresh process. Reads a Job on stdin, and prints the timings that
// checkers.py describes.

import { readFileSync } from "node:fs";

/**
 * @typedef {{ name: string, columns: { name: string, type: string }[] }} Table
 * @typedef {(sql: string) => { valid: boolean }} Check
 * @typedef {{ checker: string, tables: Table[], queries: string[] }} Job
 */

/** @type {Record<string, (tables: Table[]) => Promise<Check>>} */
const checkers = {
  async validate(tables) {
    const planner = await loadPlanner(tables);
    return (sql) => planner.validate(sql);
  },
  async explain(tables) {
    const planner = await loadPlanner(tables);
    return (sql) => planner.explain(sql);
  },
  async polyglot(tables) {
    const { Dialect, validateWithSchema } = await import("@polyglot-sql/sdk");
    const options = { checkTypes: true, checkReferences: true };
    return (sql) => validateWithSchema(sql, { tables }, Dialect.DuckDB, options);
  },
  parsePostgres: () => loadParser("postgresql"),
  parseMysql: () => loadParser("mysql"),
};

/**
 * node-sql-parser has a grammar per database, and knows no schema.
 *
 * @param {string} database
 * @returns {Promise<Check>}
 */
async function loadParser(database) {
  const parser = new (await import("node-sql-parser")).default.Parser();
  return (sql) => {
    try {
      parser.astify(sql, { database });
      return { valid: true };
    } catch {
      return { valid: false };
    }
  };
}

/** @param {Table[]} tables */
async function loadPlanner(tables) {
  const { Planner } = await import("isoql");
  const statements = tables.map(({ name, columns }) => {
    return `CREATE TABLE ${name} (${columns.map((c) => `${c.name} ${c.type}`).join(", ")});`;
  });
  return Planner.fromDdl(statements.join("\n"));
}

/**
 * The median time of `work` in milliseconds, over at least five runs and `seconds`.
 *
 * @param {() => unknown} work
 * @param {number} seconds
 */
async function time(work, seconds) {
  const times = [];
  const deadline = performance.now() + seconds * 1000;
  while (times.length < 5 || performance.now() < deadline) {
    const start = performance.now();
    await work();
    times.push(performance.now() - start);
  }
  return times.sort((a, b) => a - b)[times.length >> 1];
}

/** @type {Job} */
const { checker, tables, queries } = JSON.parse(readFileSync(0, "utf8"));
const load = () => checkers[checker](tables);

const start = performance.now();
const check = await load();
const valid = queries.map((sql) => check(sql).valid);

if (process.argv[2] === "cold") {
  console.log(JSON.stringify(performance.now() - start));
} else {
  // V8 compiles hot WASM a second time, in the background. Give it time to.
  await time(() => queries.map(check), 2);
  const query_ms = [];
  for (const sql of queries) query_ms.push(await time(() => check(sql), 0.05));
  console.log(JSON.stringify({ valid, query_ms, load_ms: await time(load, 0) }));
}
