import type { JsonValue, ResultColumn, Row } from "../../src/index.js";
import { planner } from "../state/catalog.js";

export type Family = "number" | "time" | "other";

export function familyOf({ type }: ResultColumn): Family {
  const shape = planner.typeShape(type);
  if (shape.kind !== "scalar") return "other";
  if (/^(int\d|float|decimal)/.test(shape.name)) return "number";
  return /^(date|timestamp)/.test(shape.name) ? "time" : "other";
}

/** Decimals and large integers arrive as strings, and stay so. */
export function cellText(value: JsonValue | undefined, { type }: ResultColumn, indent = 0): string {
  if (value === null || value === undefined) return "NULL";
  if (typeof value === "string" && type !== "json") return value;
  return Object.is(value, -0) ? "-0" : JSON.stringify(value, null, indent);
}

const [LETTER, PADDING, NARROWEST, WIDEST] = [7.6, 26, 84, 420];
const SAMPLED_ROWS = 100;

/** The left edge of each column, and then the right edge of the last. */
export function edgesOf(columns: ResultColumn[], rows: Row[]): number[] {
  // Values often grow down a result, so its end is sampled too.
  const sample = [...rows.slice(0, SAMPLED_ROWS), ...rows.slice(-SAMPLED_ROWS)];
  const edges = [0];
  for (const [at, column] of columns.entries()) {
    const lengths = sample.map((row) => cellText(row[at], column).length);
    const letters = Math.max(column.name.length + 1, column.type.length - 1, ...lengths);
    const width = Math.max(NARROWEST, Math.min(letters * LETTER + PADDING, WIDEST));
    edges.push((edges[at] as number) + Math.ceil(width));
  }
  return edges;
}
