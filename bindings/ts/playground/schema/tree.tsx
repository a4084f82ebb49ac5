import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { colorOfSource } from "../plan/colors.js";
import { catalog, loaded, planner } from "../state/catalog.js";
import { insert } from "../state/editor.js";
import { Empty } from "../ui/empty.js";
import { Icon } from "../ui/icon.js";
import { clamp, px, range, useViewport } from "../ui/viewport.js";
import { itemsOf, rowsOf, type TreeRow } from "./rows.js";

const ROW = 26;
const SPARE_ROWS = 8;

/** Draws only the rows in view, and the active one. */
export function Tree({ search }: { search: string }): VNode {
  const [ref, { top, height }] = useViewport();
  const [toggled, setToggled] = useState(new Map<string, boolean>());
  const [wanted, setActive] = useState(0);
  const items = useMemo(() => itemsOf(catalog.value), [catalog.value]);
  const rows = useMemo(() => rowsOf(items, search, toggled), [items, search, toggled]);
  const active = clamp(wanted, 0, rows.length - 1);
  useLayoutEffect(() => {
    setToggled((old) => (old.size > 0 ? new Map() : old));
    setActive(0);
    ref.current?.scrollTo(0, 0);
  }, [search]);

  function toggle({ item, open }: TreeRow): void {
    if (item.children) setToggled(new Map(toggled).set(item.id, !open));
  }
  function choose(row: TreeRow): void {
    if (row.item.path) insert(planner.spell(row.item.path));
    else toggle(row);
  }
  function moveTo(to: number): void {
    const at = clamp(to, 0, rows.length - 1);
    setActive(at);
    const node = ref.current as HTMLElement;
    node.scrollTop = clamp(node.scrollTop, (at + 1) * ROW - height, at * ROW);
  }
  function parentOf({ level }: TreeRow): number {
    let at = active;
    while (level > 1 && (rows[at]?.level ?? 0) >= level) at -= 1;
    return at;
  }
  function onKeyDown(event: KeyboardEvent): void {
    const row = rows[active];
    if (!row || event.ctrlKey || event.metaKey) return;
    const page = Math.floor(height / ROW);
    const expanded = row.item.children && row.open;
    const action = {
      ArrowDown: () => moveTo(active + 1),
      ArrowUp: () => moveTo(active - 1),
      PageDown: () => moveTo(active + page),
      PageUp: () => moveTo(active - page),
      Home: () => moveTo(0),
      End: () => moveTo(rows.length),
      ArrowRight: () => (expanded ? moveTo(active + 1) : toggle(row)),
      ArrowLeft: () => (expanded ? toggle(row) : moveTo(parentOf(row))),
      " ": () => toggle(row),
      Enter: () => choose(row),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }
  function onClick({ target }: MouseEvent): void {
    const at = Number((target as Element).closest<HTMLElement>("[data-row]")?.dataset.row);
    const row = rows[at];
    if (!row) return;
    setActive(at);
    if (!row.item.children || (target as Element).closest(".insert")) choose(row);
    else toggle(row);
  }

  const first = Math.max(Math.floor(top / ROW) - SPARE_ROWS, 0);
  const inView = range(first, Math.min(Math.ceil((top + height) / ROW) + SPARE_ROWS, rows.length));
  const drawn = rows.length > 0 && !inView.includes(active) ? [...inView, active] : inView;
  return (
    <>
      {rows.length === 0 && loaded.value && <Empty title={search ? "No match" : "No tables"} />}
      <div
        ref={ref}
        class="tree"
        role="tree"
        aria-label="Tables and columns"
        aria-activedescendant={rows.length > 0 ? `tree-row-${active}` : undefined}
        tabIndex={0}
        onKeyDown={onKeyDown}
        onClick={onClick}
      >
        <div style={{ height: px(rows.length * ROW) }} />
        {drawn.map((at) => (
          <Row key={at} row={rows[at] as TreeRow} at={at} active={at === active} />
        ))}
      </div>
    </>
  );
}

function Row({ row, at, active }: { row: TreeRow; at: number; active: boolean }): VNode {
  const { item, level, position, siblings, open } = row;
  return (
    <div
      id={`tree-row-${at}`}
      class={`tree-row${item.source ? " source" : ""}${item.fault ? " broken" : ""}`}
      role="treeitem"
      tabIndex={-1}
      aria-level={level}
      aria-posinset={position}
      aria-setsize={siblings}
      aria-expanded={item.children && open}
      aria-selected={active}
      data-row={at}
      title={item.fault ?? `${item.label} ${item.detail}`}
      style={{
        top: px(at * ROW),
        "--level": level,
        "--tint": item.source && colorOfSource(item.source),
      }}
      // The tree keeps the focus, since a row is removed when it scrolls away.
      onFocus={(event) => event.currentTarget.parentElement?.focus({ preventScroll: true })}
    >
      {item.children && <Icon name="chevron" />}
      <Icon name={item.fault ? "alert" : item.icon} />
      <span class="label">{item.label}</span>
      <span class="detail">{item.detail}</span>
      {item.children && item.path && (
        <span class="insert" aria-hidden="true">
          Insert
        </span>
      )}
    </div>
  );
}
