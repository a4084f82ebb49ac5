import { signal } from "@preact/signals";
import type { VNode } from "preact";
import { catalog, catalogFault, connect, hasSidecar } from "../state/catalog.js";
import { openQuery } from "../state/editor.js";
import { clearHistory, entries } from "../state/history.js";
import { count, excerpt } from "../state/text.js";
import { Empty } from "../ui/empty.js";
import { Icon, IconButton } from "../ui/icon.js";
import { Fault } from "../ui/modal.js";
import { TabPanel, Tabs } from "../ui/tabs.js";
import { Tree } from "./tree.js";

const TABS = ["Schema", "History"] as const;
const tab = signal<(typeof TABS)[number]>("Schema");
const search = signal("");

export function showHistory(): void {
  tab.value = "History";
}

export function searchSchema(): void {
  tab.value = "Schema";
  const select = (): void => document.querySelector<HTMLInputElement>(".search input")?.select();
  select();
  // The field may have yet to be drawn.
  if (!document.querySelector(".search input")) setTimeout(select);
}

export function Sidebar(): VNode {
  return (
    <aside class="pane sidebar" aria-label="Schema and history">
      <div class="bar">
        <Tabs label="Sidebar" names={TABS} selected={tab} />
        <span class="spacer" />
        {hasSidecar && tab.value === "Schema" && (
          <IconButton icon="refresh" label="Refresh the catalog" onClick={connect} />
        )}
      </div>
      <Fault message={catalogFault.value} />
      <TabPanel label="Sidebar" tab={tab.value}>
        {tab.value === "Schema" ? <Schema /> : <History />}
      </TabPanel>
    </aside>
  );
}

function Schema(): VNode {
  const { sources, views } = catalog.value;
  const tables = sources.reduce((sum, source) => sum + source.tables.length, views.length);
  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== "ArrowDown") return;
    event.preventDefault();
    document.querySelector<HTMLElement>(".tree")?.focus();
  }
  return (
    <>
      <label class="search">
        <Icon name="search" />
        <input
          type="search"
          aria-label="Search tables and columns"
          placeholder="Search"
          spellcheck={false}
          value={search.value}
          onInput={(event) => {
            search.value = event.currentTarget.value;
          }}
          onKeyDown={onKeyDown}
        />
      </label>
      <Tree search={search.value} />
      <div class="status">
        {count(sources.length, "source")} · {count(tables, "table")}
      </div>
    </>
  );
}

const times = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "2-digit",
});

function History(): VNode {
  if (entries.value.length === 0) {
    return (
      <Empty title="No queries yet">
        Those that you {hasSidecar ? "run" : "save"} are kept in this browser.
      </Empty>
    );
  }
  return (
    <>
      <ol class="history" aria-label="Past queries">
        {entries.value.map((entry, at) => (
          <li key={at}>
            <button type="button" onClick={() => openQuery(entry)}>
              <code>{excerpt(entry.sql)}</code>
              <small>
                <span class={entry.failed ? "failed" : ""}>{entry.outcome}</span>
                <span>{times.format(entry.at)}</span>
              </small>
            </button>
          </li>
        ))}
      </ol>
      <div class="status">
        <button type="button" class="link" onClick={clearHistory}>
          Clear the history
        </button>
      </div>
    </>
  );
}
