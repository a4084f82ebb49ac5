import { acceptCompletion, closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, isolateHistory } from "@codemirror/commands";
import { bracketMatching, syntaxHighlighting } from "@codemirror/language";
import { searchKeymap } from "@codemirror/search";
import { Compartment, type Extension } from "@codemirror/state";
import {
  EditorView,
  highlightActiveLineGutter,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  placeholder,
  tooltips,
} from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { batch, signal } from "@preact/signals";
import { isoql, replan } from "../../src/codemirror/index.js";
import type { Explanation, Span } from "../../src/index.js";
import { catalog, loaded, loadPlanner, origin, planner, tintOf } from "./catalog.js";
import { entries, remember } from "./history.js";
import type { SharedQuery } from "./link.js";
import { params, paramTexts, textsInUse } from "./params.js";
import { SAMPLE_QUERY } from "./sample.js";
import { stored } from "./storage.js";
import { dark } from "./theme.js";

export interface Planned {
  sql: string;
  plan: Explanation;
}

export let view: EditorView;
export const pushdown = signal(true);
export const current = signal<Planned | undefined>(undefined);
/** What the picture goes on showing while the text is broken. */
export const lastValid = signal<Planned | undefined>(undefined);
const draft = stored("sessionStorage", "sql", "");

function onExplain(plan: Explanation, sql: string): void {
  batch(() => {
    current.value = { sql, plan };
    if (!plan.valid && sql.trim()) return;
    lastValid.value = plan.valid ? current.value : undefined;
    params.value = plan.params;
  });
}

export async function openEditor(): Promise<void> {
  await loadPlanner();
  const [planning, darkness] = [new Compartment(), new Compartment()];
  const extension = (): Extension =>
    isoql({ planner, pushdown: pushdown.peek(), tintOf, onExplain });
  view = new EditorView({
    doc: draft.value,
    extensions: [
      planning.of(extension()),
      darkness.of([]),
      // At once, since the plan comes later and a reload may come sooner.
      EditorView.updateListener.of(({ docChanged, state }) => {
        if (docChanged) draft.value = state.doc.toString();
      }),
      lineNumbers(),
      highlightActiveLineGutter(),
      highlightSpecialChars(),
      EditorView.lineWrapping,
      history(),
      bracketMatching(),
      closeBrackets(),
      syntaxHighlighting(classHighlighter),
      placeholder("SELECT …"),
      tooltips({ position: "fixed" }),
      EditorView.contentAttributes.of({ "aria-label": "SQL" }),
      // Tab is otherwise left to move the focus, and Mod-Enter to run the query.
      keymap.of([
        { key: "Tab", run: acceptCompletion },
        ...closeBracketsKeymap,
        ...defaultKeymap.filter(({ key }) => key !== "Mod-Enter"),
        ...historyKeymap,
        ...searchKeymap,
      ]),
    ],
  });
  pushdown.subscribe(() => view.dispatch({ effects: planning.reconfigure(extension()) }));
  dark.subscribe((on) =>
    view.dispatch({ effects: darkness.reconfigure(EditorView.darkTheme.of(on)) }),
  );
  catalog.subscribe(() => {
    lastValid.value = undefined;
    replan(view);
  });
}

export function saveToHistory(outcome: string): void {
  const sql = view.state.doc.toString();
  if (sql.trim()) remember({ sql, params: textsInUse.value, outcome });
}

/** Puts a query in the editor, and does not run it. What was there goes to the history. */
export function openQuery({ sql, params }: SharedQuery): void {
  const old = view.state.doc.toString();
  const known = [sql, SAMPLE_QUERY, ...entries.value.map((entry) => entry.sql)];
  if (!known.includes(old)) saveToHistory("draft");
  paramTexts.value = params;
  view.dispatch({
    changes: { from: 0, to: old.length, insert: sql },
    selection: { anchor: 0 },
    scrollIntoView: true,
    annotations: isolateHistory.of("full"),
  });
  view.focus();
}

/** Gives an empty editor, or one that still has the sample, a query that fits the catalog. */
export function startingQuery(): void {
  const text = view.state.doc.toString();
  if (!loaded.value || (text.trim() && text !== SAMPLE_QUERY)) return;
  const table = catalog.value.sources.find(({ tables }) => tables.length > 0)?.tables[0];
  if (origin.value?.kind === "sample") {
    openQuery({ sql: SAMPLE_QUERY, params: { since: "2025-01-01" } });
  } else if (table) {
    openQuery({ sql: `SELECT *\nFROM ${planner.spell(table.path)}\nLIMIT 100`, params: {} });
  }
}

export function insert(text: string): void {
  const { from } = view.state.selection.main;
  const gap = /[\s(.]|^$/.test(view.state.sliceDoc(from - 1, from)) ? "" : " ";
  view.dispatch(view.state.replaceSelection(gap + text), { scrollIntoView: true });
  view.focus();
}

/** Selects a span of `sql`, if that is still what the editor holds. */
export function reveal(sql: string, { start, end }: Span): void {
  if (view.state.doc.toString() !== sql) return;
  view.dispatch({ selection: { anchor: start, head: end }, scrollIntoView: true });
  view.focus();
}
