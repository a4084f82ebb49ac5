import { stored } from "./storage.js";

/** What was typed for each parameter, with `null` for NULL. */
export type ParamTexts = Record<string, string | null>;

export interface SharedQuery {
  sql: string;
  params: ParamTexts;
  ddl?: string;
}

export const token = stored<string | undefined>("sessionStorage", "token", undefined);

/** Reads the address's fragment and clears it. A token in it is kept for this tab alone. */
export function takeFragment(): SharedQuery | undefined {
  const fragment = location.hash.slice(1);
  if (!fragment) return undefined;
  history.replaceState(null, "", location.pathname + location.search);
  const fields = new URLSearchParams(fragment);
  // A token may hold a plus sign, which is not a space here.
  token.value = new URLSearchParams(fragment.replaceAll("+", "%2B")).get("token") ?? token.value;
  const sql = fields.get("sql");
  if (sql === null) return undefined;
  const params = Object.fromEntries([
    ...[...fields].flatMap(([key, text]) => (key.startsWith("p.") ? [[key.slice(2), text]] : [])),
    ...fields.getAll("null").map((name) => [name, null]),
  ]);
  return { sql, params, ddl: fields.get("ddl") ?? undefined };
}

/** All of it is in the fragment, which browsers send to no server. */
export function linkTo({ sql, params, ddl }: SharedQuery): string {
  const fields = new URLSearchParams({ sql });
  for (const [name, text] of Object.entries(params)) {
    if (text === null) fields.append("null", name);
    else fields.append(`p.${name}`, text);
  }
  if (ddl !== undefined) fields.append("ddl", ddl);
  return `${location.origin}${location.pathname}#${fields}`;
}
