import { type EditorState, type Extension, type Range, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView } from "@codemirror/view";
import type { PlanNode } from "../generated.js";
import { optionsOf, planShown } from "./plan.js";
import { SOURCE_COLORS } from "./theme.js";

/** Where an operation runs, in words. */
export function placeOf({ disposition, source }: PlanNode): string {
  if (disposition === "pushed") return `runs in ${source}`;
  if (disposition === "partial") return `narrowed in ${source}, checked again in DuckDB`;
  return disposition === "residual" ? "runs in DuckDB" : "cannot run";
}

/** The CSS colour of the engine that an operation is given to. */
export function colorOf(state: EditorState, { disposition, source }: PlanNode): string {
  if (source === undefined || disposition === "residual" || disposition === "rejected") {
    return "var(--isoql-local)";
  }
  const { dealt } = state.field(tinted);
  if (!dealt.has(source)) dealt.set(source, dealt.size);
  const tint = optionsOf(state).tintOf?.(source) ?? dealt.get(source) ?? 0;
  return `var(--isoql-source-${tint % SOURCE_COLORS.length})`;
}

/** Of operations that cover one place, the one that is written there: the shortest. */
export function innermost(nodes: PlanNode[]): PlanNode | undefined {
  const length = ({ span }: PlanNode): number => span.end - span.start;
  let best: PlanNode | undefined;
  for (const node of nodes) if (!best || length(node) <= length(best)) best = node;
  return best;
}

/** Cuts nested spans into pieces that do not overlap, since tints would mix. */
function paint(state: EditorState, nodes: PlanNode[]): DecorationSet {
  const waiting = [...nodes].sort((a, b) => a.span.start - b.span.start).reverse();
  const edges = [...new Set(nodes.flatMap(({ span }) => [span.start, span.end]))];
  const pieces: Range<Decoration>[] = [];
  let open: PlanNode[] = [];
  let from = 0;
  for (const to of edges.sort((a, b) => a - b)) {
    const node = innermost(open);
    if (node) pieces.push(...trimmedLines(state, from, to, mark(state, node)));
    while (waiting.at(-1)?.span.start === to) open.push(waiting.pop() as PlanNode);
    open = open.filter(({ span }) => span.end > to);
    from = to;
  }
  return Decoration.set(pieces);
}

/** Leaves indentation bare. */
function trimmedLines(
  state: EditorState,
  from: number,
  to: number,
  decoration: Decoration,
): Range<Decoration>[] {
  return Array.from(state.sliceDoc(from, to).matchAll(/\S(?:.*\S)?/g), (match) =>
    decoration.range(from + match.index, from + match.index + match[0].length),
  );
}

function mark(state: EditorState, node: PlanNode): Decoration {
  return Decoration.mark({
    class: `cm-isoql-tint cm-isoql-${node.disposition}`,
    attributes: { style: `--isoql-tint: ${colorOf(state, node)}`, "data-place": placeOf(node) },
  });
}

interface Tinted {
  marks: DecorationSet;
  /** The text is broken, so these are the last valid plan's, faded. Dropping them would flicker. */
  stale: boolean;
  dealt: Map<string, number>;
}

const tinted = StateField.define<Tinted>({
  create: () => ({ marks: Decoration.none, stale: false, dealt: new Map() }),
  update(old, change) {
    const plan = change.effects.find((effect) => effect.is(planShown))?.value;
    if (!plan) return change.docChanged ? { ...old, marks: old.marks.map(change.changes) } : old;
    if (optionsOf(change.startState).tints === false) return { ...old, marks: Decoration.none };
    if (!plan.valid) return { ...old, stale: true };
    return { ...old, marks: paint(change.startState, plan.nodes), stale: false };
  },
  provide: (field) => [
    EditorView.outerDecorations.from(field, ({ marks }) => marks),
    EditorView.contentAttributes.from(field, ({ stale }) => ({
      class: stale ? "cm-isoql-stale" : "",
    })),
  ],
});

export const tints: Extension = tinted;
