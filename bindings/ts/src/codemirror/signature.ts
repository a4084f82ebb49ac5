import { type EditorState, type Extension, StateEffect, StateField } from "@codemirror/state";
import { type EditorView, showTooltip, type Tooltip } from "@codemirror/view";
import type { SignatureHelp } from "../generated.js";
import { element } from "./dom.js";
import { optionsOf } from "./plan.js";

const setOpen = StateEffect.define<boolean>();

/** Opens when `(` or `,` is typed in a call, and follows the cursor until that leaves every call. */
const tooltip = StateField.define<Tooltip | null>({
  create: () => null,
  update(current, change) {
    const asked = change.effects.find((effect) => effect.is(setOpen));
    if (asked) return asked.value ? tooltipAtCursor(change.state) : null;
    if (!change.docChanged && !change.selection) return current;
    const { head } = change.newSelection.main;
    const opens =
      change.isUserEvent("input.type") && /[(,]/.test(change.newDoc.sliceString(head - 1, head));
    return current || opens ? tooltipAtCursor(change.state) : null;
  },
  provide: (field) => showTooltip.from(field),
});

function tooltipAtCursor(state: EditorState): Tooltip | null {
  const { planner } = optionsOf(state);
  const help = planner.signatureHelp(state.doc.toString(), state.selection.main.head);
  return help && { pos: help.span.start, above: true, create: () => ({ dom: describe(help) }) };
}

function describe({ signatures, active, help }: SignatureHelp): HTMLElement {
  const lines = signatures.map(({ label, parameter }, at) => {
    if (at !== active) return element("code", "signature cm-isoql-other", label);
    const { start, end } = parameter ?? { start: 0, end: 0 };
    const current = parameter && element("b", "parameter", label.slice(start, end));
    return element("code", "signature", label.slice(0, start), current, label.slice(end));
  });
  const dom = element("div", "signatures", ...lines, element("div", "help", help));
  dom.setAttribute("role", "tooltip");
  return dom;
}

export const signatures: Extension = tooltip;

/** Shows the signatures of the call around the cursor. */
export function showSignature(view: EditorView): boolean {
  view.dispatch({ effects: setOpen.of(true) });
  return true;
}

export function closeSignature(view: EditorView): boolean {
  if (!view.state.field(tooltip)) return false;
  view.dispatch({ effects: setOpen.of(false) });
  return true;
}
