import { type Action, linter, type Diagnostic as Squiggle } from "@codemirror/lint";
import type { EditorState, Extension } from "@codemirror/state";
import type { EditorView } from "@codemirror/view";
import type { Diagnostic, Fix, Span } from "../generated.js";
import { element } from "./dom.js";
import { draftChanged, explanationOf } from "./plan.js";

/** Long enough that a word being typed is not underlined letter by letter. */
const DELAY_MS = 200;

export const squiggles: Extension = linter(
  ({ state }) => diagnosticsOf(state).map((diagnostic) => squiggle(diagnostic, state)),
  { delay: DELAY_MS, needsRefresh: draftChanged },
);

/** Applies the first fix of the diagnostic at the cursor, or else of the nearest that has one. */
export function applyQuickFix(view: EditorView): boolean {
  const { head } = view.state.selection.main;
  const distance = (diagnostic: Diagnostic): number => {
    const { start, end } = spanOf(diagnostic);
    return Math.max(start - head, head - end, 0);
  };
  const [nearest] = diagnosticsOf(view.state)
    .filter(({ fixes }) => fixes.length > 0)
    .sort((a, b) => distance(a) - distance(b));
  return apply(view, nearest?.fixes[0]);
}

function diagnosticsOf(state: EditorState): Diagnostic[] {
  return state.doc.toString().trim() ? explanationOf(state).diagnostics : [];
}

function spanOf({ span }: Diagnostic): Span {
  return span ?? { start: 0, end: 0 };
}

function squiggle(diagnostic: Diagnostic, state: EditorState): Squiggle {
  const { severity, message, help, fixes } = diagnostic;
  const { start, end } = spanOf(diagnostic);
  return {
    from: Math.min(start, state.doc.length),
    to: Math.min(end, state.doc.length),
    severity,
    message: help ? `${message}: ${help}` : message,
    renderMessage: () => element("div", "message", message, help && element("div", "help", help)),
    actions: fixes.map((fix) => action(diagnostic, fix)),
  };
}

function action({ code }: Diagnostic, { span, text }: Fix): Action {
  const verb = span.start === span.end ? "Insert" : "Use";
  return {
    name: text.trim() ? `${verb} ${text.trim()}` : "Remove",
    // The text may have changed since the squiggle was drawn, so the fix is looked up afresh.
    apply(view, from) {
      const fix = diagnosticsOf(view.state)
        .filter((current) => current.code === code && spanOf(current).start === from)
        .flatMap(({ fixes }) => fixes)
        .find((current) => current.text === text);
      apply(view, fix);
      view.focus();
    },
  };
}

function apply(view: EditorView, fix: Fix | undefined): boolean {
  if (!fix || view.state.readOnly) return false;
  const changes = view.state.changes({ from: fix.span.start, to: fix.span.end, insert: fix.text });
  view.dispatch({
    changes,
    selection: { anchor: changes.mapPos(fix.span.end, 1) },
    scrollIntoView: true,
    userEvent: "input.fix",
  });
  return true;
}
