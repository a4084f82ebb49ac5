import type { Catalog, ResultColumn, Source, SourceKind, Table } from "../../src/index.js";
import { planner } from "../state/catalog.js";
import type { IconName } from "../ui/icon.js";

export interface Item {
  id: string;
  label: string;
  detail: string;
  icon: IconName;
  /** The source whose colour it has. */
  source?: string;
  /** The name to insert. */
  path?: string[];
  fault?: string;
  /** Its full name in lower case. */
  searched: string;
  children?: () => Item[];
}

export interface TreeRow {
  item: Item;
  level: number;
  position: number;
  siblings: number;
  open: boolean;
}

const KINDS: Partial<Record<SourceKind, string>> = {
  postgres: "PostgreSQL",
  mysql: "MySQL",
  declared: "DDL",
};

export function kindName(kind: SourceKind): string {
  return KINDS[kind] ?? kind;
}

export function iconOf(kind: SourceKind | undefined): IconName {
  return kind === "file" ? "file" : "database";
}

function once<Value>(compute: () => Value): () => Value {
  let value: Value | undefined;
  return () => (value ??= compute());
}

function relation(path: string[], columns: () => ResultColumn[], key: string[] = []): Item {
  const id = JSON.stringify(path);
  const searched = path.join(".").toLowerCase();
  const label = path.slice(path.length > 1 ? 1 : 0).join(".");
  const children = once(() =>
    columns().map(
      ({ name, type }, at): Item => ({
        id: `${id}${at}`,
        label: name,
        detail: type,
        icon: key.includes(name) ? "key" : "column",
        path: [name],
        searched: `${searched}.${name.toLowerCase()}`,
      }),
    ),
  );
  return { id, label, detail: "", icon: "table", path, searched, children };
}

function tableItem({ path, columns, keys, view }: Table): Item {
  return { ...relation(path, () => columns, keys[0]), icon: view ? "view" : "table" };
}

function sourceItem({ name, kind, tables, unavailable }: Source): Item {
  const items = tables.map(tableItem);
  const look = { detail: kindName(kind), icon: iconOf(kind), source: name, fault: unavailable };
  const [only] = items;
  if (items.length === 1 && only?.path?.length === 1 && only.label === name) {
    return { ...only, ...look };
  }
  const own = { id: `source ${name}`, label: name, searched: name.toLowerCase() };
  return { ...own, ...look, children: () => items, ...(unavailable && { detail: "unavailable" }) };
}

export function itemsOf({ sources, views }: Catalog): Item[] {
  const viewItem = (name: string): Item => {
    const columns = () => planner.validate(`SELECT * FROM ${planner.spell([name])}`).columns;
    return { ...relation([name], columns), icon: "view", detail: "view" };
  };
  return [...sources.map(sourceItem), ...views.map(({ name }) => viewItem(name))];
}

const FEW_TABLES = 4;

/**
 * The rows to show. A search keeps the items whose full name has every word, with what leads to
 * them. `toggled` has the items that the user opened or closed.
 */
export function rowsOf(items: Item[], search: string, toggled: Map<string, boolean>): TreeRow[] {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = ({ searched }: Item): boolean => words.every((word) => searched.includes(word));
  const leadsToMatch = (item: Item): boolean =>
    matches(item) || (item.children?.().some(leadsToMatch) ?? false);
  const rows: TreeRow[] = [];
  function add(list: Item[], level: number): void {
    const kept = words.length > 0 ? list.filter(leadsToMatch) : list;
    kept.forEach((item, at) => {
      const few = words.length === 0 && list.length <= FEW_TABLES;
      const open = toggled.get(item.id) ?? (!item.path || few || !matches(item));
      rows.push({ item, level, position: at + 1, siblings: kept.length, open });
      if (open && item.children) add(item.children(), level + 1);
    });
  }
  add(items, 1);
  return rows;
}
