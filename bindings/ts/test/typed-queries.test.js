// The code from typegen, compiled by strict tsc in a user's project and run on a real sidecar.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { Client } from "isoql";
import { startSidecar } from "../../../examples/sidecar.js";
import { collect } from "./fixtures.js";
import { installedProject, tool } from "./project.js";

const { folder, run, write } = installedProject();
const typegen = join(folder, "node_modules/.bin/isoql-typegen");
const users = write("users.csv", "id,email\n1,ann@example.com\n9007199254740993,\n");
const sidecar = await startSidecar(["-f", users]);
after(() => sidecar.stop());
const client = new Client(sidecar);
write("catalog.json", JSON.stringify(await client.catalog()));

// biome-ignore lint/suspicious/noTemplateCurlyInString: it must come through as text
const ODD = '`${process.exit(9)}` */ \\n \\" \u2028 </script>\n});\nexport const x = 1';
const ODD_NAMES = ["__proto__", "constructor", "class", "a b", "*/", "1", "id", "id", "id_1", ODD];
const quoted = (name) => `"${name.replaceAll('"', '""')}"`;

write(
  "sql/users.sql",
  `/* A licence. */
-- name: user_by_id
-- One user. */ process.exit(9) /*
SELECT id, email FROM users WHERE id = :id;

-- name: search
-- nullable: email
SELECT id FROM users WHERE (email = :email OR :email IS NULL) AND id IN :ids ORDER BY id;

-- name: between
SELECT count(*) AS n FROM users WHERE id BETWEEN ? AND ?;

-- name: everyType
SELECT true AS yes, 1::smallint AS small, 2::int AS medium, 3 AS big, 1.50 AS exact,
  'NaN'::double AS nan, 0.5::real AS half, :bytes::bytea AS bytes, DATE '2025-03-10' AS day,
  TIME '01:02:03' AS clock, TIMESTAMP '2025-03-10 01:02:03.000004' AS wall, :at::timestamptz AS at,
  INTERVAL '90 minutes' AS wait, '{"n": 9007199254740993}'::json AS doc, [1, NULL] AS list,
  MAP {1: 'inf'::double} AS map, {'__proto__': 1, 'a b': [{'x': 0.1}]} AS nested;
`,
);
write(
  "sql/delete.sql",
  `SELECT ${ODD_NAMES.map((name, at) => `${at} AS ${quoted(name)}`)}, '${ODD}' || :__proto__ AS text`,
);
for (const name of ["2024 top-sellers", "isoql", "then", "Uint8Array", "größe", "a*", "HTTP_log"]) {
  write(`sql/b*/${name}.sql`, "SELECT 'x'::bytea AS one");
}

write(
  "uses.mts",
  `import type { Client, JsonValue } from "isoql";
  import * as q from "./queries.mjs";

  type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
  type Values<Row> = { [Key in keyof Row]: NonNullable<Row[Key]> };
  export const user: Same<q.UserByIdRow, { id: bigint; email: string | null }> = true;
  export const count: Same<q.BetweenRow, { n: bigint }> = true;
  export const every: Same<Values<q.EveryTypeRow>, {
    yes: boolean; small: number; medium: number; big: bigint; exact: string; nan: number;
    half: number; bytes: Uint8Array; day: string; clock: string; wall: string; at: string;
    wait: string; doc: NonNullable<JsonValue>; list: (bigint | null)[];
    map: Map<bigint, number | null>;
    nested: { __proto__: bigint | null; "a b": ({ x: string | null } | null)[] | null };
  }> = true;

  export async function uses(client: Client, signal: AbortSignal): Promise<unknown> {
    await q.search(client, { email: null, ids: [1, 2n] as const }, { signal });
    await q.größe(client, { signal });
    for await (const { n } of await q.between.stream(client, [1, 2n])) n satisfies bigint;
    // @ts-expect-error: no parameters
    await q.userById(client);
    // @ts-expect-error: a missing parameter
    await q.search(client, { email: null });
    // @ts-expect-error: a misspelt parameter
    await q.userById(client, { id: 1, idd: 1 });
    // @ts-expect-error: text for an integer
    await q.userById(client, { id: "1" });
    // @ts-expect-error: not listed as nullable
    await q.userById(client, { id: null });
    // @ts-expect-error: too few
    await q.between(client, [1]);
    // @ts-expect-error: parameters for a query that has none
    await q.größe(client, { id: 1 });
    return (await q.userById(client, { id: 1 })).map((row) => [
      // @ts-expect-error: it can be NULL
      row.email.length,
      // @ts-expect-error: no such column
      row.name,
    ]);
  }`,
);
const strict = `--strict --noUncheckedIndexedAccess --exactOptionalPropertyTypes --noUnusedLocals
  --verbatimModuleSyntax --erasableSyntaxOnly --declaration --module node16 --target es2022`;

let q;
before(async () => {
  run(typegen, ["--catalog=catalog.json", "sql", "--out=queries.mts"]);
  run(tool("tsc"), [...strict.split(/\s+/), "--outDir", "built", "queries.mts"]);
  q = await import(pathToFileURL(join(folder, "built/queries.mjs")));
});

test("right uses compile under strict tsc, and wrong ones do not", () => {
  assert.equal(run(tool("tsc"), [...strict.split(/\s+/), "--noEmit", "uses.mts"]), "");
});

test("any file's name gives a function's name", () => {
  const names = `a between deleteQuery everyType größe httpLog isoqlQuery query2024TopSellers search
    thenQuery uint8Array userById`;
  assert.deepEqual(Object.keys(q), names.split(/\s+/));
});

test("parameters go by name or position, and int64 is a bigint of any size", async () => {
  const big = 9007199254740993n;
  assert.deepEqual(await q.userById(client, { id: 1 }), [{ id: 1n, email: "ann@example.com" }]);
  assert.deepEqual(await q.userById(client, { id: big, other: 1 }), [{ id: big, email: null }]);
  assert.deepEqual(await q.search(client, { email: null, ids: [big, 1] }), [
    { id: 1n },
    { id: big },
  ]);
  assert.deepEqual(await collect(await q.between.stream(client, [2, big])), [{ n: 1n }]);
});

test("a number that may have been rounded, or a missing value, is refused by name", async () => {
  const rounded = q.search(client, { email: null, ids: [2 ** 53] });
  await assert.rejects(rounded, { name: "RangeError", message: /ids of search/ });
  await assert.rejects(q.userById(client), { name: "TypeError", message: /params\.id/ });
});

test("every value has the type announced for it", async () => {
  const bytes = Uint8Array.of(0, 255);
  assert.deepEqual(await q.everyType(client, { bytes, at: new Date(1) }), [
    {
      yes: true,
      small: 1,
      medium: 2,
      big: 3n,
      exact: "1.50",
      nan: Number.NaN,
      half: 0.5,
      bytes,
      day: "2025-03-10",
      clock: "01:02:03",
      wall: "2025-03-10T01:02:03.000004",
      at: "1970-01-01T00:00:00.001Z",
      wait: "PT1H30M",
      doc: { n: "9007199254740993" },
      list: [1n, null],
      map: new Map([[1n, Number.POSITIVE_INFINITY]]),
      nested: { ["__proto__"]: 1n, "a b": [{ x: "0.1" }] },
    },
  ]);
});

test("odd SQL and odd names stay text, and a repeated name gets a suffix", async () => {
  const keys = ODD_NAMES.with(7, "id_2");
  const row = Object.fromEntries(keys.map((key, at) => [key, BigInt(at)]));
  const params = { ["__proto__"]: "!" };
  assert.deepEqual(await q.deleteQuery(client, params), [{ ...row, text: `${ODD}!` }]);
});

test("a signal aborts the call, with or without parameters", async () => {
  const signal = AbortSignal.abort(new RangeError("enough"));
  await assert.rejects(q.a(client, { signal }), RangeError);
  await assert.rejects(q.userById(client, { id: 1 }, { signal }), RangeError);
});

for (const [at, [columns, change]] of [
  ["id INT, email TEXT", /id was int32 or NULL and is now int64 or NULL/],
  ["id BIGINT NOT NULL, email TEXT", /id was int64 and is now int64 or NULL/],
  ["email TEXT, id BIGINT", /column 1 was email and is now id/],
  ["id BIGINT", /email is new/],
  ["id BIGINT, email TEXT, plan TEXT", /plan is gone/],
].entries()) {
  test(`code generated for users (${columns}) refuses today's rows`, async () => {
    write("old/schema.sql", `CREATE TABLE users (${columns})`);
    write("old/everyone.sql", "SELECT * FROM users");
    run(typegen, ["--ddl=old/schema.sql", "old", "--out=old.ts"]);
    run(tool("esbuild"), ["old.ts", "--log-level=error", `--outfile=old-${at}.mjs`]);
    const { everyone } = await import(pathToFileURL(join(folder, `old-${at}.mjs`)));
    await assert.rejects(everyone(client), { name: "ColumnsChangedError", message: change });
  });
}

test("the example is up to date, and runs on the shop's files", async (t) => {
  const example = (path) => fileURLToPath(new URL(`../../../examples/${path}`, import.meta.url));
  run(typegen, ["--ddl", "schema.sql", "sales.sql", "--check"], example("typegen"));

  const shop = await startSidecar(["-c", example("shop/isoql.toml")]);
  t.after(() => shop.stop());
  const flags = ["--bundle", "--format=esm", "--external:isoql", "--log-level=error"];
  run(tool("esbuild"), [example("typegen/report.ts"), ...flags, "--outfile=report.mjs"]);
  const env = { ...process.env, ISOQL_URL: shop.url, ISOQL_TOKEN: shop.token };
  const report = execFileSync("node", [join(folder, "report.mjs")], { env, encoding: "utf8" });
  assert.equal(report, "Stoneware cup: 8 units in 2 orders\nEspresso roast: 7 units in 2 orders\n");
});
