import type { Explanation } from "../../src/index.js";

/** One box of the picture: a request, or a run of operations in DuckDB. */
export interface Card {
  /** Positions in the plan's `nodes`, in the order that they run. */
  steps: number[];
  /** Its position in the plan's `requests`. */
  request?: number;
  inputs: Card[];
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Layout {
  cards: Card[];
  /** The cards that feed no other: shared CTEs, and last the one that gives the result. */
  roots: Card[];
  /** Each pair of requests of which one may send the other its join keys. */
  keys: { from: Card; to: Card }[];
  width: number;
  height: number;
}

// plan.css sizes the parts of a card to match.
const [HEADER, STEP, PADDING, TEXT, RESULT] = [30, 22, 8, 62, 28];
const [GAP_X, GAP_Y, KEYS_MARGIN] = [16, 26, 30];
const [NARROWEST, WIDEST] = [196, 340];
export const MOST_STEPS = 8;

/** Where what a card feeds can start. */
export function below({ y, height }: Card): number {
  return y + height + GAP_Y;
}

export function middle({ x, width }: Card): number {
  return x + width / 2;
}

/** Loops throughout, since a plan can be a thousand operations deep. */
function cardsOf({ nodes, requests }: Explanation): Card[] {
  const requestOf = new Map(requests.map(({ node }, request) => [node, request]));
  for (let at = nodes.length - 1; at >= 0; at -= 1) {
    const request = requestOf.get(at);
    if (request === undefined) continue;
    for (const input of nodes[at]?.inputs ?? []) {
      if (!requestOf.has(input)) requestOf.set(input, request);
    }
  }
  const blank = (request?: number): Card => ({
    request,
    steps: [],
    inputs: [],
    x: 0,
    y: 0,
    width: 0,
    height: 0,
  });
  const sent = requests.map((_, request) => blank(request));
  const cardOf: Card[] = [];
  for (const [at, node] of nodes.entries()) {
    const inputs = [...new Set(node.inputs.map((input) => cardOf[input] as Card))];
    const continued = inputs.length === 1 && inputs[0]?.request === undefined && inputs[0];
    const card = sent[requestOf.get(at) ?? -1] ?? (continued || blank());
    card.steps.push(at);
    card.inputs.push(...inputs.filter((input) => input !== card));
    cardOf.push(card);
  }
  // By last step, so that each comes after its inputs.
  return [...new Set(cardOf.reverse())].reverse();
}

/** The cards that nothing feeds, in an order in which no lines cross. */
function leavesOf(roots: Card[]): Card[] {
  const waiting = [...roots].reverse();
  const leaves = new Set<Card>();
  for (let card = waiting.pop(); card; card = waiting.pop()) {
    if (card.inputs.length === 0) leaves.add(card);
    waiting.push(...[...card.inputs].reverse());
  }
  return [...leaves];
}

function widen(card: Card, room: number): void {
  const centre = middle(card);
  card.width = Math.min(WIDEST, 2 * centre, 2 * (room - centre));
  card.x = centre - card.width / 2;
}

/** Sources along the top, and each other card centred below its inputs. */
export function layOut(plan: Explanation, room: number): Layout {
  const cards = cardsOf(plan);
  const fed = new Set(cards.flatMap(({ inputs }) => inputs));
  const roots = cards.filter((card) => !fed.has(card));
  const leaves = leavesOf(roots);
  const share = (room + GAP_X) / leaves.length - GAP_X;
  const cardWidth = Math.floor(Math.max(NARROWEST, Math.min(share, WIDEST)));
  const sent = new Map(cards.map((card) => [card.request, card]));
  const keys = plan.requests.flatMap(({ keys_from }, request) =>
    keys_from.flatMap((sender) => {
      const [from, to] = [sent.get(sender), sent.get(request)];
      return from && to ? [{ from, to }] : [];
    }),
  );
  for (const [at, leaf] of leaves.entries()) {
    leaf.x = at * (cardWidth + GAP_X);
    leaf.y = keys.length > 0 ? KEYS_MARGIN : 0;
  }
  let bottom = 0;
  for (const card of cards) {
    const steps = Math.min(card.steps.length, MOST_STEPS);
    card.height = HEADER + steps * STEP + PADDING + (card.request === undefined ? 0 : TEXT);
    card.width = cardWidth;
    const [first, final] = [card.inputs[0], card.inputs.at(-1)];
    if (first && final) card.x = (first.x + final.x) / 2;
    for (const input of card.inputs) card.y = Math.max(card.y, below(input));
    bottom = Math.max(bottom, below(card));
  }
  const width = Math.max(leaves.length, 1) * (cardWidth + GAP_X) - GAP_X;
  // A sole root is below every other card, so it has its row to itself.
  if (roots[0] && roots.length === 1) widen(roots[0], width);
  return { cards, roots, keys, width, height: bottom + RESULT };
}
