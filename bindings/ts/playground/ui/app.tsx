import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { PlanPane } from "../plan/pane.js";
import { ResultsPane } from "../results/pane.js";
import { Sidebar, searchSchema } from "../schema/sidebar.js";
import {
  catalogFault,
  chooseCatalog,
  connect,
  hasSidecar,
  loaded,
  loading,
  origin,
  originOf,
} from "../state/catalog.js";
import { dialog } from "../state/dialogs.js";
import { startingQuery } from "../state/editor.js";
import { token } from "../state/link.js";
import { cancel, progress } from "../state/run.js";
import { stored } from "../state/storage.js";
import { messageOf } from "../state/text.js";
import { dark, toggleTheme } from "../state/theme.js";
import { Dialogs } from "./dialogs.js";
import { EditorPane, submit } from "./editor-pane.js";
import { Icon, IconButton } from "./icon.js";
import { Splitter } from "./splitter.js";

const sidebarShare = stored("localStorage", "sidebar-share", 17);
const editorShare = stored("localStorage", "editor-share", 46);
const topShare = stored("localStorage", "top-share", hasSidecar ? 64 : 78);

export function App(): VNode {
  useLayoutEffect(() => {
    addEventListener("keydown", onKeyDown);
    if (hasSidecar) return;
    // Captured, or the editor would take the file for text to insert.
    addEventListener("drop", onDrop, true);
    addEventListener("dragover", (event) => {
      if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
    });
  }, []);
  return (
    <>
      <Header />
      <main class="split" style={{ "--share": `${sidebarShare.value}%` }}>
        <Sidebar />
        <Splitter label="Width of the sidebar" share={sidebarShare} orientation="vertical" />
        <div class="split stacked" style={{ "--share": `${topShare.value}%` }}>
          <div class="split" style={{ "--share": `${editorShare.value}%` }}>
            <EditorPane />
            <Splitter label="Width of the editor" share={editorShare} orientation="vertical" />
            <PlanPane />
          </div>
          <Splitter label="Height of the editor" share={topShare} orientation="horizontal" />
          <ResultsPane />
        </div>
      </main>
      <Dialogs />
    </>
  );
}

function onKeyDown(event: KeyboardEvent): void {
  if (event.defaultPrevented || document.querySelector("dialog[open]")) return;
  const mod = event.ctrlKey || event.metaKey;
  if (event.key === "Escape" && progress.value) cancel();
  else if (mod && event.key === "Enter") submit(event.shiftKey ? "all" : "preview");
  else if (mod && event.key === "k") searchSchema();
  else return;
  event.preventDefault();
}

async function onDrop(event: DragEvent): Promise<void> {
  const file = event.dataTransfer?.files[0];
  if (!file) return;
  event.preventDefault();
  event.stopPropagation();
  try {
    await chooseCatalog(await originOf(file));
    dialog.value = undefined;
    startingQuery();
  } catch (error) {
    catalogFault.value = messageOf(error);
  }
}

const opener = (name: typeof dialog.value) => (): void => {
  dialog.value = name;
};

function Header(): VNode {
  return (
    <header class="masthead">
      <img src="icon.svg" alt="" width="24" height="24" />
      <h1>
        isoql <span>playground</span>
      </h1>
      {hasSidecar ? <Connection /> : <Origin />}
      <span class="spacer" />
      <button type="button" onClick={opener("share")}>
        <Icon name="link" />
        Share
      </button>
      <IconButton icon="keys" label="Keyboard shortcuts" onClick={opener("keys")} />
      <IconButton
        icon={dark.value ? "sun" : "moon"}
        label={dark.value ? "Use the light theme" : "Use the dark theme"}
        onClick={toggleTheme}
      />
    </header>
  );
}

function Connection(): VNode {
  if (loading.value) return <span class="pill">Reading the catalog…</span>;
  if (token.value && loaded.value) return <span class="pill live">{location.host}</span>;
  return (
    <button type="button" class="pill" onClick={() => connect().then(startingQuery)}>
      Not connected<b>Connect</b>
    </button>
  );
}

function Origin(): VNode {
  const from = origin.value;
  const names = { sample: "Sample schema", ddl: "Your DDL" };
  return (
    <button type="button" class="pill" onClick={opener("catalog")}>
      {from?.kind === "file" ? from.name : from ? names[from.kind] : "No schema"}
      <b>Change</b>
    </button>
  );
}
