// biome-ignore-all lint/a11y/useSemanticElements: a table cannot be laid out one window at a time
// biome-ignore-all lint/a11y/useFocusableInteractive: the grid keeps the focus, and names its active cell
import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { ResultColumn } from "../../src/index.js";
import type { Result } from "../state/run.js";
import { CopyButton, Modal } from "../ui/modal.js";
import { clamp, px, range, useViewport } from "../ui/viewport.js";
import { cellText, edgesOf, familyOf } from "./cells.js";

const [ROW, HEADER] = [27, 42];
/** Browsers cap an element's height. Past this, a pixel of scrolling moves the rows by more. */
const TALLEST = 8_000_000;
const LONGEST_SHOWN = 200;

interface Cell {
  row: number;
  column: number;
}

/** Draws only the cells in view, on a layer that stays put while a spacer scrolls beneath it. */
export function Grid({ result: { columns, rows, extent } }: { result: Result }): VNode {
  const [ref, { top, left, width, height }] = useViewport();
  const [cursor, setCursor] = useState<Cell>({ row: 0, column: 0 });
  const [opened, setOpened] = useState(false);
  const edges = useMemo(() => edgesOf(columns, rows), [rows, rows.length > 0, extent]);
  const families = useMemo(() => columns.map(familyOf), [columns]);
  const edge = (at: number): number => edges[at] as number;
  const columnAt = (at: number): ResultColumn => columns[at] as ResultColumn;

  const gutter = 24 + 8 * Math.max(String(rows.length).length, 2);
  const fullHeight = HEADER + rows.length * ROW;
  const stretch = fullHeight > TALLEST ? (fullHeight - height) / (TALLEST - height) : 1;
  const offset = top * stretch;
  const firstRow = Math.floor(offset / ROW);
  const rowsInView = range(firstRow, Math.min(firstRow + Math.ceil(height / ROW), rows.length));
  const columnsInView = range(0, columns.length).filter(
    (at) => edge(at + 1) > left && edge(at) < left + width,
  );
  const activeText = (indent?: number): string =>
    cellText(rows[cursor.row]?.[cursor.column], columnAt(cursor.column), indent);

  function moveTo(to: Partial<Cell>): void {
    const row = clamp(to.row ?? cursor.row, 0, rows.length - 1);
    const column = clamp(to.column ?? cursor.column, 0, columns.length - 1);
    setCursor({ row, column });
    const least = Math.ceil((HEADER + (row + 1) * ROW - height) / stretch);
    ref.current?.scrollTo(
      Math.min(Math.max(left, gutter + edge(column + 1) - width), edge(column)),
      clamp(top, least, Math.floor((row * ROW) / stretch)),
    );
  }
  function onKeyDown(event: KeyboardEvent): void {
    const mod = event.ctrlKey || event.metaKey;
    const page = Math.floor((height - HEADER) / ROW);
    const to = {
      ArrowDown: { row: mod ? rows.length : cursor.row + 1 },
      ArrowUp: { row: mod ? 0 : cursor.row - 1 },
      ArrowRight: { column: mod ? columns.length : cursor.column + 1 },
      ArrowLeft: { column: mod ? 0 : cursor.column - 1 },
      PageDown: { row: cursor.row + page },
      PageUp: { row: cursor.row - page },
      Home: { column: 0, row: mod ? 0 : cursor.row },
      End: { column: columns.length, row: mod ? rows.length : cursor.row },
    }[event.key];
    if (to) moveTo(to);
    else if (event.key === "Enter" && !mod) setOpened(rows.length > 0);
    else if (event.key === "c" && mod) void navigator.clipboard?.writeText(activeText());
    else return;
    event.preventDefault();
  }
  function onPointerDown({ target }: PointerEvent): void {
    const cell = (target as Element).closest<HTMLElement>("[data-row]")?.dataset;
    if (cell) setCursor({ row: Number(cell.row), column: Number(cell.column) });
  }

  const place = (at: number) => ({
    left: px(gutter + edge(at) - left),
    width: px(edge(at + 1) - edge(at)),
  });
  function drawCell(row: number, column: number): VNode {
    const value = rows[row]?.[column];
    const active = row === cursor.row && column === cursor.column;
    const text = cellText(value, columnAt(column));
    const shown = text.length > LONGEST_SHOWN ? `${text.slice(0, LONGEST_SHOWN)}…` : text;
    return (
      <div
        key={column}
        role="gridcell"
        id={active ? "active-cell" : undefined}
        class={families[column]}
        aria-colindex={column + 2}
        data-row={row}
        data-column={column}
        style={place(column)}
      >
        {value === null ? <i class="null">NULL</i> : shown.replace(/\r\n?|\n/g, "↵")}
      </div>
    );
  }

  return (
    <>
      <div
        ref={ref}
        class="grid"
        role="grid"
        aria-label="Result"
        aria-readonly
        aria-rowcount={rows.length + 1}
        aria-colcount={columns.length + 1}
        aria-activedescendant={rowsInView.includes(cursor.row) ? "active-cell" : undefined}
        tabIndex={0}
        onKeyDown={onKeyDown}
        onPointerDown={onPointerDown}
        onDblClick={({ target }) => setOpened((target as Element).closest("[data-row]") !== null)}
      >
        <div
          style={{
            width: px(Math.max(gutter + edge(columns.length), width)),
            height: px(Math.max(Math.min(fullHeight, TALLEST), height)),
          }}
        >
          <div class="layer" style={{ width: px(width), height: px(height) }}>
            <div role="row" class="heading" aria-rowindex={1}>
              <div
                role="columnheader"
                class="gutter"
                aria-label="Row"
                style={{ width: px(gutter) }}
              />
              {columnsInView.map((at) => (
                <div
                  key={at}
                  role="columnheader"
                  class={families[at]}
                  aria-colindex={at + 2}
                  style={place(at)}
                >
                  <b title={columnAt(at).name}>{columnAt(at).name}</b>
                  <small title={columnAt(at).type}>{columnAt(at).type}</small>
                </div>
              ))}
            </div>
            {rowsInView.map((row) => (
              <div
                key={row}
                role="row"
                aria-rowindex={row + 2}
                style={{ top: px(HEADER + row * ROW - offset) }}
              >
                <div
                  role="rowheader"
                  class="gutter"
                  aria-colindex={1}
                  style={{ width: px(gutter) }}
                >
                  {row + 1}
                </div>
                {columnsInView.map((column) => drawCell(row, column))}
              </div>
            ))}
          </div>
        </div>
      </div>
      {opened && (
        <Modal
          title={`${columnAt(cursor.column).name}, row ${cursor.row + 1}`}
          onClose={() => setOpened(false)}
        >
          <pre class="value">
            {rows[cursor.row]?.[cursor.column] === null ? <i class="null">NULL</i> : activeText(2)}
          </pre>
          <footer>
            <code>{columnAt(cursor.column).type}</code>
            <CopyButton text={activeText()} label="Copy" />
          </footer>
        </Modal>
      )}
    </>
  );
}
