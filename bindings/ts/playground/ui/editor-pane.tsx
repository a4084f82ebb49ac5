import type { VNode } from "preact";
import { applyQuickFix, formatQuery } from "../../src/codemirror/index.js";
import { showHistory } from "../schema/sidebar.js";
import { hasSidecar } from "../state/catalog.js";
import { current, reveal, saveToHistory, view } from "../state/editor.js";
import { cancel, progress, run } from "../state/run.js";
import { count, MOD } from "../state/text.js";
import { Icon } from "./icon.js";
import { ParamForm } from "./param-form.js";

/** With no sidecar there is nothing to run on, and the query is only kept. */
export function submit(extent: "preview" | "all"): void {
  if (hasSidecar) return void run(extent);
  saveToHistory("saved");
  showHistory();
}

function mount(parent: HTMLElement | null): void {
  parent?.append(view.dom);
}

export function EditorPane(): VNode {
  return (
    <section class="pane" aria-label="Query">
      <div class="bar">
        <h2>Query</h2>
        <span class="spacer" />
        <button type="button" class="quiet" onClick={() => formatQuery(view)}>
          <Icon name="format" />
          Format
        </button>
        <RunButtons />
      </div>
      <div class="editor" ref={mount} />
      <ParamForm />
      <Verdict />
    </section>
  );
}

function RunButtons(): VNode {
  return (
    <>
      {progress.value && (
        <button
          type="button"
          aria-keyshortcuts="Escape"
          onClick={() => {
            cancel();
            view.focus();
          }}
        >
          <Icon name="stop" />
          Cancel
        </button>
      )}
      <button
        type="button"
        class="primary"
        aria-keyshortcuts={MOD === "Ctrl" ? "Control+Enter" : "Meta+Enter"}
        onClick={() => submit("preview")}
      >
        {hasSidecar && <Icon name="play" />}
        {hasSidecar ? "Run" : "Save"}
        <small aria-hidden="true">{MOD} ↵</small>
      </button>
    </>
  );
}

function Verdict(): VNode {
  const { sql = "", plan } = current.value ?? {};
  if (!plan || !sql.trim()) return <div class="status">Checked in this page as you type</div>;
  const { diagnostics, columns } = plan;
  const first = diagnostics.find(({ severity }) => severity === "error") ?? diagnostics[0];
  if (!first) {
    return (
      <div class="status good">
        <Icon name="check" />
        <span>Valid · {count(columns.length, "column")}</span>
      </div>
    );
  }
  const { span, message, severity } = first;
  return (
    <div class={`status ${severity}`}>
      <Icon name="alert" />
      <button type="button" class="link" title={message} onClick={() => span && reveal(sql, span)}>
        {message}
      </button>
      {diagnostics.length > 1 && <span>+{diagnostics.length - 1}</span>}
      <span class="spacer" />
      {diagnostics.some(({ fixes }) => fixes.length > 0) && (
        <button
          type="button"
          class="link fix"
          onClick={() => {
            applyQuickFix(view);
            view.focus();
          }}
        >
          Quick fix
        </button>
      )}
    </div>
  );
}
