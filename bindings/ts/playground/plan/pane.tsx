import { signal } from "@preact/signals";
import type { VNode } from "preact";
import type { PlanNode } from "../../src/index.js";
import { current, lastValid, type Planned, pushdown } from "../state/editor.js";
import { count } from "../state/text.js";
import { Empty } from "../ui/empty.js";
import { TabPanel, Tabs } from "../ui/tabs.js";
import { Place, Requests, Steps } from "./lists.js";
import { Picture } from "./picture.js";

const TABS = ["Plan", "Reasons", "Requests"] as const;
const tab = signal<(typeof TABS)[number]>("Plan");
const pointed = signal<PlanNode | undefined>(undefined);

function point(node: PlanNode | undefined): void {
  pointed.value = node;
}

function openRequest(request: number): void {
  tab.value = "Requests";
  setTimeout(() => document.getElementById(`request-${request}`)?.focus());
}

export function PlanPane(): VNode {
  const planned = lastValid.value;
  const stale = planned !== undefined && planned !== current.value;
  return (
    <section class={stale ? "pane plan stale" : "pane plan"} aria-label="Plan">
      <div class="bar">
        <Tabs label="Plan view" names={TABS} selected={tab} />
        <span class="spacer" />
        <label class="check" title="Off, the sources only scan and DuckDB does the rest">
          <input
            type="checkbox"
            class="switch"
            checked={pushdown.value}
            onChange={(event) => {
              pushdown.value = event.currentTarget.checked;
            }}
          />
          Pushdown
        </label>
      </div>
      <TabPanel label="Plan view" tab={tab.value}>
        {planned ? (
          <Body planned={planned} />
        ) : (
          <Empty title="No plan yet">It appears as soon as the query is valid.</Empty>
        )}
      </TabPanel>
      <Summary planned={planned} stale={stale} />
    </section>
  );
}

function Body({ planned }: { planned: Planned }): VNode {
  if (tab.value === "Reasons") return <Steps planned={planned} />;
  if (tab.value === "Requests") return <Requests planned={planned} />;
  return <Picture planned={planned} onPoint={point} onOpen={openRequest} />;
}

function Summary({ planned, stale }: { planned: Planned | undefined; stale: boolean }): VNode {
  if (!planned || stale) return <div class="status">{stale && "The last valid plan"}</div>;
  const { nodes, requests, fingerprint } = planned.plan;
  if (tab.value === "Plan" && pointed.value && nodes.includes(pointed.value)) {
    return (
      <div class="status">
        <Place node={pointed.value} />
        <span>{pointed.value.evidence}</span>
      </div>
    );
  }
  const pushed = nodes.filter(({ disposition }) => disposition === "pushed").length;
  return (
    <div class="status">
      <span>
        {count(requests.length, "request")} · {pushed} of {count(nodes.length, "operation")} pushed
      </span>
      <span class="spacer" />
      <code class="fingerprint" title="The sidecar runs only the plan with this fingerprint">
        {fingerprint}
      </code>
    </div>
  );
}
