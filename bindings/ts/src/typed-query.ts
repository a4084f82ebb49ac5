// What the code from typegen calls at run time.

import type { Client, RequestOptions } from "./client.js";
import { ColumnsChangedError } from "./errors.js";
import type { JsonValue, Param, ResultColumn, TypeShape } from "./generated.js";
import type { Params, ParamValue } from "./params.js";
import type { ExplainOptions } from "./planner.js";
import type { Row } from "./result-json.js";
import { mapRows, type RowStream } from "./row-stream.js";

export interface ColumnDefinition extends ResultColumn {
  /** The row's property, where an earlier column has taken the name. */
  key?: string;
  shape: TypeShape;
}

export interface ParamDefinition extends Param {
  nullable: boolean;
  shape: TypeShape;
}

export interface QueryDefinition {
  name: string;
  /** By line, so that a change to it is easy to review. */
  sql: string[];
  params: ParamDefinition[];
  columns: ColumnDefinition[];
}

export type TypedQueryOptions = RequestOptions & ExplainOptions;

/** `Args` is `[params]`, or `[]` for a query that has none. */
export interface TypedQuery<Args extends unknown[], Item> {
  /** Every row, in memory. */
  (client: Client, ...args: [...Args, options?: TypedQueryOptions]): Promise<Item[]>;
  /** A result of any size, as from `Client.stream`. */
  stream(client: Client, ...args: [...Args, options?: TypedQueryOptions]): Promise<RowStream<Item>>;
  readonly sql: string;
}

export function typedQuery<Args extends unknown[], Item>(
  definition: QueryDefinition,
): TypedQuery<Args, Item> {
  const { name, params, columns } = definition;
  const sql = definition.sql.join("\n");

  async function stream(client: Client, ...args: unknown[]): Promise<RowStream<Item>> {
    const values = params.length > 0 ? paramValues(definition, args.shift()) : undefined;
    const { signal, pushdown } = (args[0] ?? {}) as TypedQueryOptions;
    const rows = await client.stream(sql, { params: values, signal, pushdown });
    const change = firstChange(columns, rows.columns);
    if (change) {
      await rows.cancel();
      throw new ColumnsChangedError(name, change, rows.columns);
    }
    return mapRows(rows, (row) => decodeRow(columns, row) as Item);
  }

  async function all(client: Client, ...args: unknown[]): Promise<Item[]> {
    const batches: Item[][] = [];
    for await (const batch of (await stream(client, ...args)).batches()) batches.push(batch);
    return batches.flat() as Item[];
  }

  return Object.assign(all, { stream, sql });
}

/** Takes only the query's own, since TypeScript lets an object have more. */
function paramValues({ name: query, params }: QueryDefinition, given: unknown): Params {
  const values = params.map(({ name, shape }, at) => {
    const value = Array.isArray(given) ? given[at] : Object(given)[name];
    if (hasRoundedInteger(shape, value)) {
      throw new RangeError(
        `the parameter ${name} of ${query} is past 2^53, so it must be a bigint`,
      );
    }
    return [name, value as ParamValue] as const;
  });
  return Object.fromEntries(values);
}

function hasRoundedInteger(shape: TypeShape, value: unknown): boolean {
  if (shape.kind === "list" && Array.isArray(value)) {
    return value.some((item) => hasRoundedInteger(shape.element, item));
  }
  const isInt64 = shape.kind === "scalar" && shape.name === "int64";
  return isInt64 && Number.isInteger(value) && !Number.isSafeInteger(value);
}

export function describeType({ type, nullable }: { type: string; nullable: boolean }): string {
  return nullable ? `${type} or NULL` : type;
}

/** A column that can no longer be NULL still fits its type, and is no change. */
function firstChange(expected: ResultColumn[], actual: ResultColumn[]): string | undefined {
  for (const [at, was] of expected.entries()) {
    const now = actual[at];
    if (!now) return `the column ${was.name} is gone`;
    if (now.name !== was.name) return `column ${at + 1} was ${was.name} and is now ${now.name}`;
    if (now.type !== was.type || (now.nullable && !was.nullable)) {
      return `the column ${was.name} was ${describeType(was)} and is now ${describeType(now)}`;
    }
  }
  const added = actual[expected.length];
  return added && `the column ${added.name} is new`;
}

// `fromEntries`, unlike assignment, makes a name such as `__proto__` an ordinary property.
function decodeRow(columns: ColumnDefinition[], row: Row): object {
  return Object.fromEntries(
    columns.map(({ name, key, shape }, at) => [key ?? name, decode(shape, row[at])]),
  );
}

/** Gives each value the type that typegen/types.ts announces for it. */
function decode(shape: TypeShape, value: JsonValue | undefined): unknown {
  if (value === null) return null;
  switch (shape.kind) {
    case "list":
      return (value as JsonValue[]).map((item) => decode(shape.element, item));
    case "map": {
      const entries = value as { key: JsonValue; value: JsonValue }[];
      return new Map(entries.map((e) => [decode(shape.key, e.key), decode(shape.value, e.value)]));
    }
    case "struct": {
      const struct = value as Record<string, JsonValue>;
      return Object.fromEntries(shape.fields.map((f) => [f.name, decode(f.shape, struct[f.name])]));
    }
  }
  switch (shape.name) {
    case "int64":
      return BigInt(value as number | string);
    case "float32":
    case "float64":
      return Number(value);
    case "binary":
      return Uint8Array.from(atob(value as string), (byte) => byte.charCodeAt(0));
    default:
      return value;
  }
}
