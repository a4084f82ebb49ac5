// Finds the queries in a file, by their `-- name:` lines.

import { basename } from "node:path";
import type { SourceFile } from "./problem.js";

export interface QueryText {
  file: SourceFile;
  /** Where its header is, or 0. */
  offset: number;
  /** As written in the header, or the file's name. Absent for SQL above the first header. */
  title: string | undefined;
  hasHeader: boolean;
  /** The comment lines that it starts with. */
  doc: string[];
  /** The parameters that its `-- nullable:` lines list. */
  nullable: { name: string; offset: number }[];
  sql: string;
  sqlOffset: number;
}

const HEADER = /(?<=^|\n)[ \t]*--[ \t]*name:([^\n]*)/g;
const COMMENTS = /--[^\n]*|\/\*.*?\*\//gs;

export function splitQueries(file: SourceFile): QueryText[] {
  const { text, path } = file;
  const headers = [...text.matchAll(HEADER)];
  if (!headers[0]) {
    const title = basename(path).replace(/\.sql$/i, "");
    return [{ file, offset: 0, title, hasHeader: false, ...body(text, 0, text.length) }];
  }
  const queries = headers.map(({ 0: line, 1: title = "", index }, at): QueryText => {
    const rest = body(text, index + line.length, headers[at + 1]?.index ?? text.length);
    return { file, offset: index, title: title.trim(), hasHeader: true, ...rest };
  });
  const above = body(text, 0, headers[0].index);
  if (above.sql.replace(COMMENTS, "").trim()) {
    queries.unshift({
      file,
      offset: above.sqlOffset,
      title: undefined,
      hasHeader: false,
      ...above,
    });
  }
  return queries;
}

type Body = Pick<QueryText, "doc" | "nullable" | "sql" | "sqlOffset">;

function body(text: string, start: number, end: number): Body {
  const section = text.slice(start, end);
  const doc: string[] = [];
  const nullable: Body["nullable"] = [];
  let length = 0;
  for (const { 0: whole, 1: comment = "" } of section.matchAll(/\s*-- ?([^\n]*)/gy)) {
    length += whole.length;
    const listed = comment.match(/^\s*nullable:(.*)/)?.[1];
    if (listed === undefined) doc.push(comment.trimEnd());
    for (const { 0: name, index } of listed?.matchAll(/[^\s,:$][^\s,]*/g) ?? []) {
      nullable.push({ name, offset: start + length - (listed?.length ?? 0) + index });
    }
  }
  const sql = section.slice(length).trimStart();
  return { doc, nullable, sql: sql.trimEnd(), sqlOffset: end - sql.length };
}
