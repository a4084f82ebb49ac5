// The typegen command: what it says, what it writes, and how it exits.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

const program = fileURLToPath(new URL("../dist/typegen.js", import.meta.url));
const OUT = "queries.generated.ts";
const SCHEMA = "CREATE TABLE users (id INT PRIMARY KEY, email TEXT NOT NULL, left_on DATE);";
const USERS = `-- name: everyone
SELECT * FROM users;

-- name: byEmail
SELECT id FROM users WHERE email = :email;

-- name: leavers
SELECT count(*) AS n FROM users WHERE left_on IS NOT NULL;
`;

function project(t, files) {
  const folder = mkdtempSync(join(tmpdir(), "isoql-"));
  t.after(() => rmSync(folder, { recursive: true }));
  function write(more) {
    for (const [name, text] of Object.entries(more)) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), text);
    }
  }
  function run(args, cwd = ".") {
    const options = { cwd: join(folder, cwd), encoding: "utf8" };
    const { status, stderr } = spawnSync("node", [program, ...args], options);
    return [status, ...stderr.split("\n").filter(Boolean)];
  }
  const read = (name) => existsSync(join(folder, name)) && readFileSync(join(folder, name), "utf8");
  write({ "schema.sql": SCHEMA, ...files });
  return { write, read, run, typegen: (...more) => run(["--ddl", "schema.sql", "sql", ...more]) };
}

const STALE = `${OUT}: error[out_of_date]: the file is not what typegen would write: run it without --check`;

test("--check writes nothing, and passes only once the module is current", (t) => {
  const { typegen, read, write } = project(t, { "sql/users.sql": USERS });
  assert.match(typegen("--check").join(" "), /^1 .*does not exist/);
  assert.equal(read(OUT), false);
  assert.deepEqual([typegen(), typegen("--check")], [[0], [0]]);

  write({ "schema.sql": `${SCHEMA} CREATE TABLE unrelated (id INT);` });
  assert.deepEqual(typegen("--check"), [0]);
  write({ [OUT]: read(OUT).replace("id: number", "id: string") });
  assert.deepEqual(typegen("--check"), [1, STALE]);
});

test("--check names each query that a new schema breaks or changes, and how", (t) => {
  const { typegen, read, write } = project(t, { "sql/users.sql": USERS });
  typegen();
  const before = read(OUT);
  write({ "schema.sql": "CREATE TABLE users (id BIGINT PRIMARY KEY, email TEXT, plan TEXT);" });
  const [status, broken, ...changed] = typegen("--check");
  assert.equal(status, 1);
  assert.match(broken, /^sql\/users.sql:8:39: error\[unknown_column\]: leavers: .*left_on/);
  assert.deepEqual(
    changed.filter((line) => !line.startsWith("  help")),
    [
      "sql/users.sql:1:1: error[out_of_date]: everyone has changed",
      "  the column id was int32 and is now int64",
      "  the column email was text and is now text or NULL",
      "  the column left_on is gone",
      "  the column plan is new: text or NULL",
      "sql/users.sql:4:1: error[out_of_date]: byEmail has changed",
      "  the column id was int32 and is now int64",
    ],
  );
  assert.equal(typegen()[0], 1);
  assert.equal(read(OUT), before);
});

test("--check names the queries that were edited, added and removed", (t) => {
  const { typegen, write } = project(t, { "sql/users.sql": USERS });
  typegen();
  write({ "sql/users.sql": USERS.replace(":email", ":address").replace("leavers", "gone") });
  assert.deepEqual(
    typegen("--check").map((line) => String(line).replace(/ts:\d+/, "ts:N")),
    [
      "1",
      "sql/users.sql:4:1: error[out_of_date]: byEmail has changed",
      "  its SQL was edited",
      "  the parameter email is gone",
      "  the parameter address is new: text",
      "sql/users.sql:7:1: error[out_of_date]: gone is new",
      `${OUT}:N:1: error[out_of_date]: leavers is in no SQL file any more`,
      STALE,
    ],
  );
});

test("the module does not depend on line ends, the working folder or the order of arguments", (t) => {
  const files = { "sql/users.sql": USERS, "sql/deep/one.sql": "SELECT 1\nAS one" };
  const { typegen, run, read, write } = project(t, { ...files, "sql/node_modules/x.sql": "no" });
  assert.deepEqual(typegen(), [0]);
  for (const name of [...Object.keys(files), OUT]) {
    write({ [name]: `\uFEFF${read(name).replaceAll("\n", "\r\n")}` });
  }
  const args = ["--catalog", "../../schema.sql", "../users.sql", "../..", "--out", `../../${OUT}`];
  assert.deepEqual(run([...args, "--check"], "sql/deep"), [0]);
});

for (const [name, sql, expected] of [
  [
    "a wrong column",
    "\n-- é\nSELECT '🦆', emial FROM users",
    /:3:13: error\[unknown_column\]: q: /,
  ],
  ["a write", "DELETE FROM users", /:1:1: error\[read_only\]/],
  ["two queries with no names", "SELECT 1;\nSELECT 2", /error\[multiple_statements\]/],
  ["SQL above the first name", "SELECT 1;\n-- name: two\nSELECT 2", /:1:1: error\[invalid_name\]/],
  ["a name of two words", "-- name: one :many\nSELECT 1", /:1:1: error\[invalid_name\]/],
  ["a name with no SQL", "-- name: one\n\n-- name: two\nSELECT 2", /:1:1: error\[\w+\]: one: /],
  [
    "a name used twice",
    "-- name: get_one\nSELECT 1;\n-- name: GetOne\nSELECT 1",
    /:3:1: error\[duplicate_name\]: getOne is also at sql\/q.sql:1:1/,
  ],
  ["a nullable that is no parameter", "-- nullable: a, b\nSELECT :a", /:1:17: .* no parameter b$/],
  ["a terminal's escape code", 'SELECT "\x1b[2J" FROM users', /\\u001b\[2J|\\u\{1b\}/],
]) {
  test(`${name} is reported in its place, and nothing is written`, (t) => {
    const { typegen, read } = project(t, { "sql/q.sql": sql });
    const [status, first] = typegen();
    assert.deepEqual([status, read(OUT)], [1, false]);
    assert.match(first, /^sql\/q.sql:\d+:\d+: /);
    assert.match(first, expected);
  });
}

test("a warning is shown, and does not fail", (t) => {
  const { typegen } = project(t, { "sql/q.sql": "SELECT id FROM users WHERE left_on = NULL" });
  const [status, first] = typegen();
  assert.equal(status, 0);
  assert.match(first, /^sql\/q.sql:1:28: warning\[null_comparison\]/);
});

test("a bad schema is reported by its file", (t) => {
  const { run, typegen } = project(t, {
    "sql/users.sql": USERS,
    "schema.sql": "CREATE TABLE a (id INT);\nCREATE TABLE b (id INT,,);",
    "cut.json": '{"version": 1, "sou',
    "other.json": '{"sources": 1}',
  });
  assert.match(typegen().join(" "), /^1 schema.sql:2:\d+: error\[/);
  for (const name of ["cut.json", "other.json"]) {
    assert.match(run(["--catalog", name, "sql"]).join(" "), RegExp(`^1 ${name}: error\\[`));
  }
});

test("bad usage exits 2, and a file of the user's is never overwritten", (t) => {
  const { run, read } = project(t, {
    "sql/users.sql": USERS,
    "app.ts": "export const mine = 1;",
    "latin1/q.sql": Buffer.from("SELECT 'é'", "latin1"),
    "empty/notes.txt": "",
  });
  for (const [args, expected] of [
    ["sql", /either --catalog or --ddl/],
    ["--ddl schema.sql --catalog schema.sql sql", /either --catalog or --ddl/],
    ["--ddl schema.sql", /name the .sql files/],
    ["--ddl schema.sql --watch sql", /--watch/],
    ["--ddl missing.sql sql", /cannot read missing.sql/],
    ["--ddl schema.sql missing", /cannot read missing/],
    ["--ddl schema.sql latin1", /cannot read latin1\/q.sql/],
    ["--ddl schema.sql empty", /no query in empty/],
    ["--ddl schema.sql sql --out sql/users.sql", /must name a .ts file/],
    ["--ddl schema.sql sql --out app.ts", /app.ts was not written by typegen/],
    ["--ddl schema.sql sql --out app.ts/q.ts", /cannot write app.ts\/q.ts/],
  ]) {
    const [status, first] = run(args.split(" "));
    assert.equal(status, 2, args);
    assert.match(first, expected);
  }
  assert.equal(read("app.ts"), "export const mine = 1;");
});
