import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { placeOf } from "../../src/codemirror/index.js";
import type { PlanNode } from "../../src/index.js";
import { iconOf, kindName } from "../schema/rows.js";
import { catalog } from "../state/catalog.js";
import { type Planned, reveal } from "../state/editor.js";
import { count, excerpt } from "../state/text.js";
import { Empty } from "../ui/empty.js";
import { Icon } from "../ui/icon.js";
import { clamp, px, useViewport } from "../ui/viewport.js";
import { colorOfSource } from "./colors.js";
import { below, type Card, type Layout, layOut, MOST_STEPS, middle } from "./layout.js";

interface PictureProps {
  planned: Planned;
  /** Called with the operation that the pointer or the focus is on. */
  onPoint: (node: PlanNode | undefined) => void;
  onOpen: (request: number) => void;
}

const MARGIN = 16;
/** Below this the text cannot be read, so the picture scrolls. */
const SMALLEST_SCALE = 0.75;
const MOST_CARDS = 300;

export function Picture(props: PictureProps): VNode {
  const { plan } = props.planned;
  const [ref, viewport] = useViewport();
  const room = viewport.width - 2 * MARGIN;
  const layout = useMemo(() => layOut(plan, room), [plan, room]);
  const { cards, roots, width, height } = layout;
  const fit = Math.min(room / width, (viewport.height - 2 * MARGIN) / height);
  const scale = clamp(fit, SMALLEST_SCALE, 1);
  return (
    <div class="picture" ref={ref}>
      {cards.length > MOST_CARDS ? (
        <Empty title="This plan is too large to draw">The other tabs list it.</Empty>
      ) : (
        <figure
          aria-label="The plan, from its sources to the result"
          style={{ width: px(width * scale), height: px(height * scale) }}
        >
          <div style={{ width: px(width), height: px(height), scale: String(scale) }}>
            <Lines layout={layout} planned={props.planned} />
            {cards.map((card, at) => (
              <Box key={at} {...props} card={card} />
            ))}
            {roots.map((root, at) => (
              <div
                key={at}
                class="outcome"
                style={{ left: px(middle(root)), top: px(below(root)) }}
              >
                <Icon name="table" />
                <b>{root === roots.at(-1) ? "Result" : "Shared CTE"}</b>
                {root === roots.at(-1) && count(plan.columns.length, "column")}
              </div>
            ))}
          </div>
        </figure>
      )}
    </div>
  );
}

function Lines({ layout, planned }: { layout: Layout; planned: Planned }): VNode {
  const { cards, roots, keys, width, height } = layout;
  function flow(from: Card, x: number, y: number): VNode {
    const bend = y - 26;
    const path = `M${middle(from)} ${from.y + from.height}V${bend}C${middle(from)} ${y - 6} ${x} ${bend + 2} ${x} ${y - 5}`;
    return (
      <g style={{ color: colorOfSource(planned.plan.requests[from.request ?? -1]?.source) }}>
        <path class="flow" d={path} />
        <path class="head" d={`M${x - 4} ${y - 6}h8l-4 6z`} />
      </g>
    );
  }
  /** Spreads a card's inputs along its top. */
  const portOf = (card: Card, at: number): number =>
    card.x + (card.width * (at + 1)) / (card.inputs.length + 1);
  function keyArc({ from, to }: Layout["keys"][number]): VNode {
    // Always drawn from the left, so that the dashes of a pair that goes both ways coincide.
    const [left, right] = from.x < to.x ? [from, to] : [to, from];
    const [start, end] = [middle(left) + left.width / 5, middle(right) - right.width / 5];
    const top = Math.min(from.y, to.y) - (Math.abs(to.x - from.x) > from.width * 1.5 ? 26 : 14);
    return (
      <g class="keys">
        <path
          class="flow"
          d={`M${start} ${left.y}V${top + 8}q0 -8 8 -8H${end - 8}q8 0 8 8V${right.y}`}
        />
        <path class="head" d={`M${(to === left ? start : end) - 4} ${to.y - 6}h8l-4 6z`} />
        <text x={(start + end) / 2} y={top + 3.5}>
          join keys
        </text>
      </g>
    );
  }
  return (
    <svg width={width} height={height} aria-hidden="true">
      {cards.map((card) => card.inputs.map((input, at) => flow(input, portOf(card, at), card.y)))}
      {roots.map((root) => flow(root, middle(root), below(root)))}
      {keys.map(keyArc)}
    </svg>
  );
}

function Box(props: PictureProps & { card: Card }): VNode {
  const { planned, card, onPoint, onOpen } = props;
  const { sql, plan } = planned;
  const request = plan.requests[card.request ?? -1];
  const kind = catalog.value.sources.find(({ name }) => name === request?.source)?.kind;
  const fitting = card.steps.length > MOST_STEPS ? MOST_STEPS - 1 : MOST_STEPS;
  const steps = card.steps.slice(0, fitting).map((at) => plan.nodes[at] as PlanNode);
  const box = { left: px(card.x), top: px(card.y), width: px(card.width), height: px(card.height) };
  return (
    <article
      class={request ? "card request" : "card local"}
      aria-label={request ? `Request to ${request.source}` : "In DuckDB"}
      style={{ ...box, "--tint": colorOfSource(request?.source) }}
    >
      <header>
        <Icon name={request ? iconOf(kind) : "engine"} />
        <b>{request?.source ?? "DuckDB"}</b>
        <small>{kind ? kindName(kind) : "in the sidecar"}</small>
      </header>
      <div class="steps">
        {steps.map((node, at) => (
          <button
            key={at}
            type="button"
            class={`step ${node.disposition}`}
            aria-description={`${placeOf(node)}: ${node.evidence}`}
            onPointerEnter={() => onPoint(node)}
            onPointerLeave={() => onPoint(undefined)}
            onFocus={() => onPoint(node)}
            onBlur={() => onPoint(undefined)}
            onClick={() => reveal(sql, node.span)}
          >
            <span>{node.operation}</span>
            <code>{excerpt(sql.slice(node.span.start, node.span.end), 80)}</code>
            {node.disposition === "partial" && <em>partial</em>}
          </button>
        ))}
        {card.steps.length > fitting && <p class="step">and {card.steps.length - fitting} more</p>}
      </div>
      {request && (
        <button
          type="button"
          class="sent"
          title="Show all of the text that it receives"
          onClick={() => onOpen(card.request as number)}
        >
          <code>{excerpt(request.text, 240)}</code>
        </button>
      )}
    </article>
  );
}
