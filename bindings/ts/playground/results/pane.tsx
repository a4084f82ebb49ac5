import { signal } from "@preact/signals";
import type { VNode } from "preact";
import type { DownloadFormat } from "../../src/index.js";
import { hasSidecar } from "../state/catalog.js";
import { current, lastValid, reveal } from "../state/editor.js";
import {
  download,
  type Failure,
  failure,
  loadAll,
  notice,
  progress,
  type Result,
  result,
} from "../state/run.js";
import { count, duration, MOD } from "../state/text.js";
import { Empty } from "../ui/empty.js";
import { Icon } from "../ui/icon.js";
import { TabPanel, Tabs } from "../ui/tabs.js";
import { Chart } from "./chart.js";
import { Grid } from "./grid.js";

const TABS = ["Rows", "Chart"] as const;
const tab = signal<(typeof TABS)[number]>("Rows");

const FORMATS: [DownloadFormat, string][] = [
  ["csv", "CSV"],
  ["json", "JSON"],
  ["jsonl", "JSON Lines"],
  ["arrow", "Arrow"],
];

export function ResultsPane(): VNode {
  if (!hasSidecar) return <Columns />;
  const shown = result.value;
  const View = tab.value === "Rows" ? Grid : Chart;
  return (
    <section class="pane results" aria-label="Results">
      <div class="bar">
        <Tabs label="Result view" names={TABS} selected={tab} />
        <Extent />
        <span class="spacer" />
        {shown && <Downloads shown={shown} />}
        <Progress />
      </div>
      {failure.value && <Failed failure={failure.value} />}
      <TabPanel label="Result view" tab={tab.value}>
        {shown ? <View key={shown.query} result={shown} /> : !failure.value && <Waiting />}
      </TabPanel>
    </section>
  );
}

function Waiting(): VNode {
  if (progress.value) return <Empty title="Running the query…">Esc cancels it.</Empty>;
  return <Empty title="No result yet">Run the query with {MOD}+Enter.</Empty>;
}

function Progress(): VNode | null {
  const job = progress.value;
  if (!job) return null;
  return (
    <div class="progress" role="progressbar" aria-label={job.verb} aria-valuetext={job.detail} />
  );
}

function describe({ rows, extent, milliseconds }: Result): string {
  const size = count(rows.length, "row");
  if (extent === "whole") return `${size} · ${duration(milliseconds)}`;
  if (extent === "preview") return `First ${size} · ${duration(milliseconds)}`;
  return `Only the first ${size}${extent === "full" ? " fit here: download for all" : ""}`;
}

function Extent(): VNode {
  const [shown, job] = [result.value, progress.value];
  const said = job ? [`${job.verb}…`] : [shown && describe(shown), notice.value];
  return (
    <div class="extent">
      <span role="status">{said.filter(Boolean).join(" · ")}</span>
      {job && <span>{job.detail}</span>}
      {!job && shown && ["preview", "cancelled"].includes(shown.extent) && (
        <button type="button" class="link" onClick={() => loadAll(shown)}>
          Load all rows
        </button>
      )}
      {shown && shown.query.sql !== current.value?.sql && <em>of an earlier query</em>}
    </div>
  );
}

function Downloads({ shown }: { shown: Result }): VNode {
  return (
    <fieldset class="downloads" aria-label="Download every row">
      <Icon name="download" />
      {FORMATS.map(([format, name]) => (
        <button
          key={format}
          type="button"
          class="quiet"
          title={`Download every row as ${name}`}
          onClick={() => download(shown, format)}
        >
          {name}
        </button>
      ))}
    </fieldset>
  );
}

function Failed({ failure: { title, sql, message, diagnostics } }: { failure: Failure }): VNode {
  return (
    <div class="fault" role="alert">
      <strong>{title}</strong>
      {diagnostics.length === 0 && <p>{message}</p>}
      {diagnostics.map(({ code, message, help, span }, at) => (
        <p key={at}>
          <code>{code}</code> {message}
          {help && <small>{help}</small>}
          {span && (
            <button type="button" class="link" onClick={() => reveal(sql, span)}>
              Show
            </button>
          )}
        </p>
      ))}
    </div>
  );
}

/** With no sidecar there are no rows, but their types are known. */
function Columns(): VNode {
  return (
    <section class="pane results" aria-label="Results">
      <div class="bar">
        <h2>Result columns</h2>
        <span class="spacer" />
        <div class="extent">
          <span>
            To run queries, open this playground from <code>isoql serve</code>
          </span>
        </div>
      </div>
      <ol class="columns" aria-label="Result columns">
        {lastValid.value?.plan.columns.map(({ name, type, nullable }, at) => (
          <li key={at}>
            <b>{name}</b>
            <code>{nullable ? type : `${type} not null`}</code>
          </li>
        ))}
      </ol>
    </section>
  );
}
