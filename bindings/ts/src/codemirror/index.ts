import { lintKeymap } from "@codemirror/lint";
import { type Extension, Prec } from "@codemirror/state";
import { keymap } from "@codemirror/view";
import { completion } from "./completion.js";
import { applyQuickFix, squiggles } from "./diagnostics.js";
import { formatQuery } from "./format.js";
import { hover, showHover } from "./hover.js";
import { language } from "./language.js";
import { draft, type IsoqlOptions, options, planning } from "./plan.js";
import { closeSignature, showSignature, signatures } from "./signature.js";
import { theme } from "./theme.js";
import { tints } from "./tints.js";

export { explanationOf, type IsoqlOptions, replan } from "./plan.js";
export { runShown, type ShownPlan } from "./run.js";
export { placeOf } from "./tints.js";
export { applyQuickFix, formatQuery, showHover, showSignature };

const keys = Prec.high(
  keymap.of([
    { key: "Mod-.", run: applyQuickFix },
    { key: "Mod-i", run: showHover },
    { key: "Mod-Shift-Space", run: showSignature },
    { key: "Escape", run: closeSignature },
    { key: "Shift-Alt-f", mac: "Mod-Shift-f", run: formatQuery },
    ...lintKeymap,
  ]),
);

/** Makes a CodeMirror editor check, complete and explain its SQL, with no network. */
export function isoql(settings: IsoqlOptions): Extension {
  if (typeof settings?.planner?.explain !== "function") {
    throw new TypeError("isoql() needs { planner }, from await Planner.load or Planner.fromDdl");
  }
  return [
    options.of(settings),
    settings.language === false ? [] : language,
    [draft, planning, squiggles, completion, tints, hover, signatures, keys, theme],
  ];
}
