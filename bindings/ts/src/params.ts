import type { JsonValue } from "./generated.js";

/** A `Date` is an instant. Write a decimal, date, time or zoneless timestamp as a string. */
export type ParamValue =
  | null
  | boolean
  | number
  | bigint
  | string
  | Date
  | Uint8Array
  | readonly ParamValue[]
  | ReadonlyMap<ParamValue, ParamValue>
  | { readonly [field: string]: ParamValue };

/** By name for `:name`, or by position for `$1` and `?`. */
export type Params = readonly ParamValue[] | { readonly [name: string]: ParamValue };

/**
 * Writes a value as the sidecar reads it. `JSON.stringify` alone would turn NaN, `undefined` and
 * an invalid date into NULL, and so quietly ask another question.
 */
export function encode(value: unknown, path: string): JsonValue {
  switch (typeof value) {
    case "boolean":
    case "string":
      return value;
    case "number":
      return Number.isFinite(value) ? value : String(value);
    case "bigint":
      return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  }
  if (value === null) return null;
  if (Array.isArray(value)) return Array.from(value, (item, at) => encode(item, `${path}[${at}]`));

  // The tag, unlike `instanceof`, also knows a value from a frame or a test runner's sandbox.
  const kind = Object.prototype.toString.call(value).slice("[object ".length, -1);
  switch (kind) {
    case "Date":
      if (Number.isNaN(Number(value))) throw new TypeError(`${path} is an invalid Date`);
      return (value as Date).toISOString();
    case "Uint8Array":
      return base64(value as Uint8Array);
    case "Map":
      return Array.from(value as Map<unknown, unknown>, ([key, item], at) =>
        encode({ key, value: item }, `${path}[${at}]`),
      );
    case "Object":
      return encodeObject(value as object, path);
    default:
      throw new TypeError(`${path} has no SQL form: it is of type ${kind}`);
  }
}

function encodeObject(object: object, path: string): JsonValue {
  // Decimal and date libraries say how to write their values; their fields are internals.
  if ("toJSON" in object && typeof object.toJSON === "function") {
    return encode(object.toJSON(), path);
  }
  return Object.fromEntries(
    Object.entries(object).map(([name, item]) => [name, encode(item, `${path}.${name}`)]),
  );
}

function base64(bytes: Uint8Array): string {
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}
