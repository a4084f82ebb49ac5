import { LOCAL_COLOR, SOURCE_COLORS } from "../../src/codemirror/theme.js";
import { tintOf } from "../state/catalog.js";

/** The colour that the editor tints a source's clauses with, or DuckDB's. */
export function colorOfSource(source: string | undefined): string {
  if (source === undefined) return LOCAL_COLOR;
  return SOURCE_COLORS[tintOf(source) % SOURCE_COLORS.length] as string;
}
