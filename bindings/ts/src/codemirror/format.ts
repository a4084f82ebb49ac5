import type { EditorView } from "@codemirror/view";
import { optionsOf } from "./plan.js";

/** Lays the text out afresh as one step to undo, with the cursor after the same token. */
export function formatQuery(view: EditorView): boolean {
  const { state } = view;
  if (state.readOnly) return false;
  const before = state.doc.toString();
  const after = optionsOf(state).planner.format(before);
  if (after === before) return true;
  let visible = before.slice(0, state.selection.main.head).replace(/\s/g, "").length;
  let anchor = 0;
  for (; visible > 0 && anchor < after.length; anchor += 1) {
    if (/\S/.test(after.charAt(anchor))) visible -= 1;
  }
  view.dispatch({
    changes: { from: 0, to: state.doc.length, insert: after },
    selection: { anchor },
    scrollIntoView: true,
    userEvent: "format",
  });
  return true;
}
