// Asks the planner for each query's types.

import type { Diagnostic, ResultColumn } from "../generated.js";
import type { Planner } from "../planner.js";
import type { ColumnDefinition, QueryDefinition } from "../typed-query.js";
import { type Problem, place, type SourceFile } from "./problem.js";
import { type QueryText, splitQueries } from "./split.js";
import { type Names, namesFor } from "./text.js";

export interface Query extends QueryText {
  names: Names;
  /** Absent when the query is broken. */
  definition?: QueryDefinition;
}

export function analyse(
  planner: Planner,
  files: SourceFile[],
): { queries: Query[]; problems: Problem[] } {
  const queries: Query[] = [];
  const problems: Problem[] = [];
  const taken = new Map<string, Query>();
  for (const text of files.flatMap(splitQueries)) {
    const { file, offset, title, hasHeader } = text;
    const refuse = (code: string, message: string) =>
      problems.push({ file, offset, severity: "error", code, message });
    const names = title === undefined || (hasHeader && /\s/.test(title)) ? null : namesFor(title);
    const other = names && (taken.get(names.function) ?? taken.get(names.type));
    if (!names) {
      refuse("invalid_name", "a query needs a name of one word, as in `-- name: topSellers`");
    } else if (other) {
      refuse("duplicate_name", `${names.function} is also at ${place(other.file, other.offset)}`);
    } else {
      const query = { ...text, names, definition: define(planner, text, names.function, problems) };
      taken.set(names.function, query).set(names.type, query);
      queries.push(query);
    }
  }
  return { queries, problems };
}

export function problemOf(diagnostic: Diagnostic, file: SourceFile, start = 0): Problem {
  const { severity, code, message, help, span } = diagnostic;
  const details = help ? [`help: ${help}`] : [];
  return { file, offset: span && start + span.start, severity, code, message, details };
}

function define(
  planner: Planner,
  { file, offset, sql, sqlOffset, nullable }: QueryText,
  name: string,
  problems: Problem[],
): QueryDefinition | undefined {
  const { valid, diagnostics, columns, params } = planner.validate(sql);
  for (const diagnostic of diagnostics) {
    const problem = problemOf(diagnostic, file, sqlOffset);
    // With no SQL at all, the span would point at the next query.
    const at = sql ? (problem.offset ?? offset) : offset;
    problems.push({ ...problem, offset: at, message: `${name}: ${problem.message}` });
  }
  if (!valid) return undefined;

  const unknown = nullable.filter((listed) => !params.some((param) => param.name === listed.name));
  for (const listed of unknown) {
    const message = `${name}: the query has no parameter ${listed.name}`;
    const code = "invalid_parameter";
    problems.push({ file, offset: listed.offset, severity: "error", code, message });
  }
  if (unknown.length > 0) return undefined;

  return {
    name,
    sql: sql.split("\n"),
    params: params.map((param) => ({
      name: param.name,
      type: param.type,
      nullable: nullable.some((listed) => listed.name === param.name),
      shape: planner.typeShape(param.type),
    })),
    columns: defineColumns(planner, columns),
  };
}

/** A repeated name gets the key that JSON Lines gives it: `id`, `id_1`. */
function defineColumns(planner: Planner, columns: ResultColumn[]): ColumnDefinition[] {
  const taken = new Set(columns.map(({ name }) => name));
  const seen = new Set<string>();
  return columns.map(({ name, type, nullable }) => {
    const column = { name, type, nullable, shape: planner.typeShape(type) };
    if (!seen.has(name)) {
      seen.add(name);
      return column;
    }
    let repeat = 1;
    while (taken.has(`${name}_${repeat}`)) repeat += 1;
    taken.add(`${name}_${repeat}`);
    return { ...column, key: `${name}_${repeat}` };
  });
}
