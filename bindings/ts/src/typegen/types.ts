// The one TypeScript type of each SQL type. `decode` in typed-query.ts makes values to match.

import type { TypeShape } from "../generated.js";
import { propertyName } from "./text.js";

export type Use = "result" | "param";

const same = (type: string): Record<Use, string> => ({ result: type, param: type });

const SCALARS: Record<string, Record<Use, string>> = {
  null: same("null"),
  boolean: same("boolean"),
  int8: same("number"),
  int16: same("number"),
  int32: same("number"),
  int64: { result: "bigint", param: "bigint | number" },
  decimal: same("string"),
  float32: same("number"),
  float64: same("number"),
  text: same("string"),
  binary: same("Uint8Array"),
  date: same("string"),
  time: same("string"),
  timestamp: same("string"),
  // A `Date` has no microseconds and no infinity, so a result cannot be one.
  timestamptz: { result: "string", param: "string | Date" },
  interval: same("string"),
  json: same("isoql.JsonValue"),
};

export function typeScriptType(shape: TypeShape, nullable: boolean, use: Use): string {
  const type = valueType(shape, use);
  return nullable && type !== "null" ? `${type} | null` : type;
}

function valueType(shape: TypeShape, use: Use): string {
  // SQL's types do not say whether a part of a value can be NULL, so in a result any can.
  const part = (inner: TypeShape) => typeScriptType(inner, use === "result", use);
  const readonly = use === "param" ? "Readonly" : "";
  switch (shape.kind) {
    case "list":
      return `${readonly}Array<${part(shape.element)}>`;
    case "map":
      return `${readonly}Map<${valueType(shape.key, use)}, ${part(shape.value)}>`;
    case "struct":
      return `{ ${shape.fields.map((f) => `${propertyName(f.name)}: ${part(f.shape)}`).join("; ")} }`;
    case "scalar": {
      const type = SCALARS[shape.name]?.[use];
      if (!type) throw new TypeError(`the SQL type ${shape.name} has no TypeScript type`);
      return type;
    }
  }
}
