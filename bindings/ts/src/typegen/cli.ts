#!/usr/bin/env node

import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { parseArgs } from "node:util";
import { PlannerError } from "../errors.js";
import { Planner } from "../planner.js";
import { analyse, problemOf } from "./analyse.js";
import { drift, outOfDate } from "./drift.js";
import { findSqlFiles, readSource, writeWhole } from "./files.js";
import { MARK, writeModule } from "./module.js";
import { formatProblem, type Problem, type SourceFile, UsageError } from "./problem.js";
import { printable } from "./text.js";

const USAGE = `usage: isoql-typegen (--catalog FILE | --ddl FILE) [--out FILE] [--check] FILES_OR_FOLDERS...

Turns .sql files into typed functions, offline.

  --catalog FILE  the JSON that \`isoql catalog\` writes
  --ddl FILE      CREATE TABLE statements, in place of a catalog
  --out FILE      the module to write (default: queries.generated.ts)
  --check         write nothing, and exit 1 unless the module is up to date`;

const OPTIONS = {
  catalog: { type: "string" },
  ddl: { type: "string" },
  out: { type: "string", short: "o", default: "queries.generated.ts" },
  check: { type: "boolean", default: false },
  help: { type: "boolean", short: "h" },
} as const;

interface Job {
  schema: SourceFile;
  isDdl: boolean;
  files: SourceFile[];
  out: string;
  check: boolean;
}

function readJob(args: string[]): Job | "help" {
  const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  const { catalog, ddl, out, check, help } = values;
  if (help) return "help";
  const path = catalog ?? ddl;
  if (!path || (catalog !== undefined && ddl !== undefined)) {
    throw new UsageError("give either --catalog or --ddl");
  }
  if (positionals.length === 0) throw new UsageError("name the .sql files or their folders");
  if (!/(?<!\.d)\.[cm]?ts$/.test(out)) throw new UsageError("--out must name a .ts file");
  const schema = readSource(path);
  const files = findSqlFiles(positionals, path).map(readSource);
  if (files.length === 0) throw new UsageError(`there is no query in ${positionals.join(", ")}`);
  // As `isoql check` does, --catalog takes DDL too.
  return { schema, isDdl: ddl !== undefined || !/^\s*[{[]/.test(schema.text), files, out, check };
}

async function loadPlanner({ schema, isDdl }: Job): Promise<Planner | Problem[]> {
  try {
    return await (isDdl ? Planner.fromDdl(schema.text) : Planner.load(JSON.parse(schema.text)));
  } catch (error) {
    if (error instanceof PlannerError) {
      const problems = error.diagnostics.map((diagnostic) => problemOf(diagnostic, schema));
      return isDdl ? problems : problems.map((problem) => ({ ...problem, offset: undefined }));
    }
    if (!(error instanceof SyntaxError)) throw error;
    return [{ file: schema, severity: "error", code: "invalid_catalog", message: error.message }];
  }
}

/** Prints the problems, and says whether any is an error. */
function report(problems: Problem[]): boolean {
  for (const problem of problems) console.error(formatProblem(problem));
  return problems.some(({ severity }) => severity === "error");
}

async function run(job: Job): Promise<boolean> {
  const { out, check } = job;
  const existing = existsSync(out) ? readSource(out) : undefined;
  if (existing?.text.trim() && !existing.text.includes(MARK)) {
    throw new UsageError(`${out} was not written by typegen, so choose another --out`);
  }
  const planner = await loadPlanner(job);
  if (Array.isArray(planner)) return !report(planner);

  const { queries, problems } = analyse(planner, job.files);
  const isBroken = report(problems);
  const text = writeModule(queries, dirname(out));
  const count = `${queries.length} ${queries.length === 1 ? "query" : "queries"}`;
  if (!isBroken && existing?.text === text) {
    console.log(`${printable(out)} is up to date: ${count}`);
    return true;
  }
  if (check) {
    const changes = existing ? drift(queries, existing) : [];
    const state = existing ? "is not what typegen would write" : "does not exist";
    const summary = outOfDate({ path: out, text }, `the file ${state}: run it without --check`);
    report(isBroken ? changes : [...changes, summary]);
    return false;
  }
  if (isBroken) return false;
  writeWhole(out, text);
  console.log(`wrote ${printable(out)}: ${count}`);
  return true;
}

try {
  // `npx isoql typegen` runs the package's one command, and passes that word on.
  const job = readJob(process.argv.slice(process.argv[2] === "typegen" ? 3 : 2));
  if (job === "help") console.log(USAGE);
  else process.exitCode = (await run(job)) ? 0 : 1;
} catch (error) {
  const { code, message } = error as NodeJS.ErrnoException;
  if (!(error instanceof UsageError || code?.startsWith("ERR_PARSE_ARGS"))) throw error;
  console.error(`error[usage]: ${printable(message)}\n${USAGE.split("\n")[0]}`);
  process.exitCode = 2;
}
