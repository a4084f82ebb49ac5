import type { EditorState, Extension } from "@codemirror/state";
import { activateHover, EditorView, hoverTooltip, type Tooltip } from "@codemirror/view";
import type { Hover, PlanNode, ResultColumn } from "../generated.js";
import { element } from "./dom.js";
import { explanationOf, optionsOf } from "./plan.js";
import { colorOf, innermost, placeOf } from "./tints.js";

const MOST_COLUMNS = 12;

function tooltipAt({ state }: EditorView, pos: number, side: -1 | 1): Tooltip | null {
  const offset = side < 0 ? Math.max(pos - 1, 0) : pos;
  const symbol = optionsOf(state).planner.hover(state.doc.toString(), offset);
  const node = innermost(
    explanationOf(state).nodes.filter(({ span }) => span.start <= offset && offset < span.end),
  );
  if (!symbol && !node) return null;
  // A clause is long, and the tooltip must make way for that of the next name in it.
  const word = state.wordAt(pos) ?? { from: offset, to: Math.min(offset + 1, state.doc.length) };
  return {
    pos: symbol?.span.start ?? word.from,
    end: symbol?.span.end ?? word.to,
    create: () => ({
      dom: element(
        "div",
        "hover",
        symbol ? describeSymbol(symbol) : false,
        node && describePlace(state, node),
      ),
    }),
  };
}

function describeSymbol(symbol: Hover): HTMLElement {
  const { kind, name, type, nullable, origin, help, signatures, columns } = symbol;
  const more = columns.length - MOST_COLUMNS;
  return element(
    "div",
    "symbol",
    element(
      "div",
      "title",
      element("span", "kind", kind),
      element("code", "name", name),
      type && element("code", "type", typeText({ type, nullable })),
    ),
    ...signatures.map((signature) => element("code", "signature", signature)),
    origin && origin !== name && element("div", "help", `from ${origin}`),
    help && element("div", "help", help),
    columns.length > 0 &&
      element("div", "columns", ...columns.slice(0, MOST_COLUMNS).flatMap(describeColumn)),
    more > 0 && element("div", "help", `and ${more} more`),
  );
}

function describeColumn(column: ResultColumn): HTMLElement[] {
  return [element("code", "column", column.name), element("code", "type", typeText(column))];
}

function typeText({ type, nullable }: { type: string; nullable?: boolean }): string {
  return nullable === false ? `${type} not null` : type;
}

function describePlace(state: EditorState, node: PlanNode): HTMLElement {
  const place = element(
    "div",
    "place",
    element("div", "title", element("span", "dot"), `This ${node.operation} ${verbFor(node)}`),
    node.evidence && element("div", "help", node.evidence),
    node.remedy && element("div", "help", `To push it: ${node.remedy}`),
  );
  place.style.setProperty("--isoql-tint", colorOf(state, node));
  return place;
}

function verbFor(node: PlanNode): string {
  return node.disposition === "partial" ? `is ${placeOf(node)}` : placeOf(node);
}

export const hover: Extension = hoverTooltip(tooltipAt, { hideOnChange: true });

/** Opens the tooltips at the cursor, as pointing there would, and has them read aloud. */
export function showHover(view: EditorView): boolean {
  const { head } = view.state.selection.main;
  const side = /\S/.test(view.state.sliceDoc(head, head + 1)) ? 1 : -1;
  activateHover(view, head, side, {
    until: (change) => change.docChanged || change.selection !== undefined,
  });
  // biome-ignore lint/performance/useDomNodeTextContent: the lines must not run together
  const text = view.dom.querySelector<HTMLElement>(".cm-tooltip-hover")?.innerText;
  if (text) view.dispatch({ effects: EditorView.announce.of(text) });
  return true;
}
