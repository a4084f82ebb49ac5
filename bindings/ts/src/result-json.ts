// Reads the sidecar's `{"columns": […], "rows": […], "truncated": …}`, whole or in pieces.

import { IncompleteResultError } from "./errors.js";
import type { JsonValue, QueryResult, ResultColumn } from "./generated.js";

/** The values of one row, in the order of the columns. */
export type Row = JsonValue[];

export function parseResult(text: string): QueryResult {
  const result = parseReply<QueryResult>(text);
  return mayHoldJson(result.columns) ? parseReply(quoteInexactNumbers(text)) : result;
}

export function parseReply<Value>(text: string): Value {
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new IncompleteResultError(cause);
  }
}

/** Only a `json` value can have a number that the sidecar has not made safe for JavaScript. */
function mayHoldJson(columns: ResultColumn[] | undefined): boolean {
  return columns?.some(({ type }) => type.includes("json")) ?? false;
}

/** Turns each number that `JSON.parse` would round into a string, as in other columns. */
function quoteInexactNumbers(json: string): string {
  let quoted = false;
  // Matching a whole string in one go would overflow the stack on a long one.
  return json.replace(/\\.|"|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') quoted = !quoted;
    else if (!quoted && !isExact(token)) return `"${token}"`;
    return token;
  });
}

function isExact(literal: string): boolean {
  const value = Number(literal);
  if (!/[.eE]/.test(literal)) return Number.isSafeInteger(value);
  return significantDigits(literal) === significantDigits(String(value));
}

function significantDigits(literal: string): string | undefined {
  return literal.replace(/[eE].*|[-.]/g, "").match(/[1-9](?:\d*[1-9])?/)?.[0];
}

/** How many brackets are open inside the list of columns, or of rows. */
const LIST_DEPTH = 2;

/** Takes the text in pieces cut anywhere, and keeps only the row that is not yet complete. */
export class ResultParser {
  /** Known once the rows have begun. */
  columns: ResultColumn[] | undefined;
  #pending = "";
  #depth = 0;
  #lists = 0;
  #quoted = false;
  #escaped = false;

  /** The rows that this piece completes. */
  push(piece: string): Row[] {
    const { rowsStart, rowsEnd } = this.#scan(piece);
    if (rowsStart > 0) {
      const head = `${this.#pending}${piece.slice(0, rowsStart)}]}`;
      this.columns = parseReply<QueryResult>(head).columns;
      this.#pending = "";
    }
    if (rowsEnd === 0) {
      this.#pending += piece.slice(rowsStart);
      return [];
    }
    const rows = `[${(this.#pending + piece.slice(rowsStart, rowsEnd)).replace(/^\s*,/, "")}]`;
    this.#pending = piece.slice(rowsEnd);
    return parseReply(mayHoldJson(this.columns) ? quoteInexactNumbers(rows) : rows);
  }

  /** Throws unless what follows the last row closes a result that has every row. */
  end(): void {
    const { truncated } = parseReply<QueryResult>(`{"rows":[${this.#pending}`);
    if (truncated !== false) throw new IncompleteResultError();
  }

  /** Where in the piece the rows begin and the last complete one ends, or 0 for not here. */
  #scan(piece: string): { rowsStart: number; rowsEnd: number } {
    let [rowsStart, rowsEnd] = [0, 0];
    for (let at = 0; at < piece.length; at++) {
      const letter = piece[at];
      if (this.#escaped) {
        this.#escaped = false;
      } else if (letter === '"') {
        this.#quoted = !this.#quoted;
      } else if (this.#quoted) {
        this.#escaped = letter === "\\";
      } else if (letter === "[" || letter === "{") {
        if (++this.#depth === LIST_DEPTH && ++this.#lists === 2) rowsStart = at + 1;
      } else if (letter === "]" || letter === "}") {
        if (--this.#depth === LIST_DEPTH && this.#lists === 2) rowsEnd = at + 1;
      }
    }
    return { rowsStart, rowsEnd };
  }
}
