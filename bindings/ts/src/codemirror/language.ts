import { SQLDialect } from "@codemirror/lang-sql";
import type { Extension } from "@codemirror/state";

/**
 * Colouring, brackets and comments only: nothing is checked by it. The stock dialects would colour
 * everyday column names, such as `name` and `year`, as keywords.
 */
export const language: Extension = SQLDialect.define({
  keywords: [
    "all and anti any as asc at between by case cast cross cube current desc distinct else end",
    "escape except exclude exists fetch filter following from full group grouping having ilike in",
    "inner intersect interval is join lateral left like limit natural not nulls offset on or order",
    "outer over partition preceding qualify range recursive right rollup rows select semi sets then",
    "try_cast unbounded union unnest using values when where window with create table view primary",
    "references unique",
  ].join(" "),
  types: [
    "bigint blob boolean bytea date decimal double float int integer json numeric real smallint",
    "text time timestamp timestamptz tinyint uuid varchar",
  ].join(" "),
  specialVar: ":$?",
  doubleDollarQuotedStrings: true,
}).language;
