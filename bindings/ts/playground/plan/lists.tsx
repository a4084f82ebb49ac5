import type { VNode } from "preact";
import type { PlanNode } from "../../src/index.js";
import { type Planned, reveal } from "../state/editor.js";
import { excerpt } from "../state/text.js";
import { colorOfSource } from "./colors.js";

/** These lists are drawn again on each keystroke. */
const MOST_ITEMS = 1000;

function Rest({ total }: { total: number }): VNode | null {
  return total > MOST_ITEMS ? <p class="note">and {total - MOST_ITEMS} more</p> : null;
}

export function Place({ node: { disposition, source } }: { node: PlanNode }): VNode {
  const sent = disposition === "pushed" || disposition === "partial";
  const place = sent ? source : disposition === "residual" ? "DuckDB" : "nowhere";
  return (
    <span class="place" style={{ "--tint": colorOfSource(sent ? source : undefined) }}>
      {disposition === "partial" ? `${place}, then DuckDB` : place}
    </span>
  );
}

export function Steps({ planned: { sql, plan } }: { planned: Planned }): VNode {
  return (
    <div class="scroll">
      <ol class="reasons" aria-label="Operations, inputs first">
        {plan.nodes.slice(0, MOST_ITEMS).map((node, at) => (
          <li key={at}>
            <b>{node.operation}</b>
            <button type="button" class="link" onClick={() => reveal(sql, node.span)}>
              <code>{excerpt(sql.slice(node.span.start, node.span.end), 120) || "…"}</code>
            </button>
            <Place node={node} />
            <p>
              {node.evidence}
              {node.remedy && `. To push it: ${node.remedy}`}
            </p>
          </li>
        ))}
      </ol>
      <Rest total={plan.nodes.length} />
    </div>
  );
}

export function Requests({ planned: { plan } }: { planned: Planned }): VNode {
  const nameOf = (at: number): string => `request_${at + 1}`;
  return (
    <div class="scroll requests">
      {plan.requests.slice(0, MOST_ITEMS).map(({ source, language, text, keys_from }, at) => (
        <article
          key={at}
          id={`request-${at}`}
          tabIndex={-1}
          style={{ "--tint": colorOfSource(source) }}
        >
          <h3>
            {nameOf(at)} to {source}
            <small>
              {language}
              {keys_from.length > 0 && `, taking keys from ${keys_from.map(nameOf).join(" or ")}`}
            </small>
          </h3>
          <pre>{text}</pre>
        </article>
      ))}
      <Rest total={plan.requests.length} />
      {plan.local !== null && (
        <article style={{ "--tint": colorOfSource(undefined) }}>
          <h3>In DuckDB</h3>
          <pre>{plan.local}</pre>
        </article>
      )}
    </div>
  );
}
