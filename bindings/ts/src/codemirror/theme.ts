import type { Extension } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import type { SymbolKind } from "../generated.js";

export const SOURCE_COLORS = ["#2f7de1", "#12a36f", "#9a5fe8", "#e0559a", "#11a3b8", "#7d9a14"];
export const LOCAL_COLOR = "#e39412";

const ICONS: Record<SymbolKind, string> = {
  column: "•",
  field: "◦",
  table: "▦",
  view: "▤",
  namespace: "◈",
  function: "ƒ",
  keyword: "›",
  join: "⋈",
  parameter: ":",
  type: "T",
  value: "=",
};

const wash = (color: string): string =>
  `color-mix(in srgb, var(${color}) var(--isoql-strength), transparent)`;

export const theme: Extension = EditorView.baseTheme({
  "&": {
    "--isoql-local": LOCAL_COLOR,
    ...Object.fromEntries(SOURCE_COLORS.map((color, at) => [`--isoql-source-${at}`, color])),
  },
  "&light": { "--isoql-strength": "16%" },
  "&dark": { "--isoql-strength": "24%" },
  ".cm-isoql-stale": { "--isoql-strength": "7%" },
  ".cm-isoql-tint": {
    background: wash("--isoql-tint"),
    boxShadow: `0 0 0 1.5px ${wash("--isoql-tint")}`,
    borderRadius: "2px",
  },
  ".cm-isoql-partial": {
    background: `repeating-linear-gradient(135deg, ${wash("--isoql-tint")} 0 5px, ${wash("--isoql-local")} 5px 10px)`,
  },
  ".cm-isoql-symbol, .cm-isoql-place, .cm-isoql-signatures": {
    padding: "7px 10px",
    maxWidth: "min(34em, 90vw)",
    fontSize: "13px",
    lineHeight: "1.5",
    overflowWrap: "anywhere",
  },
  ".cm-isoql-symbol + .cm-isoql-place": { borderTop: "1px solid #8884" },
  ".cm-isoql-title": { display: "flex", flexWrap: "wrap", alignItems: "baseline", gap: "0 8px" },
  ".cm-isoql-name, .cm-isoql-place .cm-isoql-title": { fontWeight: "600" },
  ".cm-isoql-kind, .cm-isoql-type, .cm-isoql-help, .cm-isoql-other": { opacity: "0.75" },
  ".cm-isoql-signature": { display: "block" },
  ".cm-isoql-parameter": { textDecoration: "underline" },
  ".cm-isoql-columns": { display: "grid", gridTemplateColumns: "auto 1fr", gap: "0 16px" },
  ".cm-isoql-dot": {
    width: "9px",
    height: "9px",
    borderRadius: "50%",
    background: "var(--isoql-tint)",
  },
  ...Object.fromEntries(
    Object.entries(ICONS).map(([kind, icon]) => [
      `.cm-completionIcon-isoql-${kind}:after`,
      { content: `"${icon}"` },
    ]),
  ),
});
