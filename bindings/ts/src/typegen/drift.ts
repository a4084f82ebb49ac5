// Says how the queries of today differ from those in a module generated earlier.

import { type ColumnDefinition, describeType, type QueryDefinition } from "../typed-query.js";
import type { Query } from "./analyse.js";
import { readModule } from "./module.js";
import type { Problem, SourceFile } from "./problem.js";

export function outOfDate(file: SourceFile, message: string, offset?: number): Problem {
  return { file, offset, severity: "error", code: "out_of_date", message };
}

/** Passes over broken queries, which have their own diagnostics. */
export function drift(queries: Query[], module: SourceFile): Problem[] {
  const earlier = readModule(module.text);
  const problems: Problem[] = [];
  for (const { names, definition, file, offset } of queries) {
    const name = names.function;
    const before = earlier.get(name);
    const isNew = !earlier.delete(name);
    if (!definition) continue;
    const details = before ? changes(before, definition) : [];
    if (isNew) problems.push(outOfDate(file, `${name} is new`, offset));
    else if (details.length > 0) {
      problems.push({ ...outOfDate(file, `${name} has changed`, offset), details });
    }
  }
  for (const name of earlier.keys()) {
    const offset = module.text.indexOf(`\nexport const ${name} =`) + 1;
    problems.push(outOfDate(module, `${name} is in no SQL file any more`, offset));
  }
  return problems;
}

function changes(before: QueryDefinition, now: QueryDefinition): string[] {
  return [
    ...(before.sql.join("\n") === now.sql.join("\n") ? [] : ["its SQL was edited"]),
    ...memberChanges("parameter", before.params, now.params),
    ...memberChanges("column", before.columns, now.columns),
  ];
}

function memberChanges(
  kind: string,
  before: ColumnDefinition[],
  now: ColumnDefinition[],
): string[] {
  const types = (members: ColumnDefinition[]) =>
    new Map(members.map((member) => [member.key ?? member.name, describeType(member)]));
  const [oldTypes, newTypes] = [types(before), types(now)];
  const found = [...new Set([...oldTypes.keys(), ...newTypes.keys()])].flatMap((name) => {
    const [was, is] = [oldTypes.get(name), newTypes.get(name)];
    if (was === is) return [];
    if (!is) return `the ${kind} ${name} is gone`;
    return `the ${kind} ${name} ${was ? `was ${was} and is now ${is}` : `is new: ${is}`}`;
  });
  const newOrder = [...newTypes.keys()];
  const moved = [...oldTypes.keys()].some((name, at) => name !== newOrder[at]);
  return found.length === 0 && moved ? [`its ${kind}s are in another order`] : found;
}
