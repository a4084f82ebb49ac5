import {
  autocompletion,
  type CompletionContext,
  type CompletionResult,
} from "@codemirror/autocomplete";
import { EditorState, type Extension } from "@codemirror/state";
import type { Completion } from "../generated.js";
import { optionsOf } from "./plan.js";

function complete({ state, pos, explicit }: CompletionContext): CompletionResult | null {
  const { span, items } = optionsOf(state).planner.complete(state.doc.toString(), pos);
  const typed = state.sliceDoc(span.start, pos).toLowerCase();
  const [best] = items;
  if (!best || (!explicit && !isWanted(best, typed, state.sliceDoc(pos - 1, pos)))) return null;
  return {
    from: span.start,
    to: span.end,
    // The planner has filtered and ranked them.
    filter: false,
    options: items.map(({ label, kind, text, detail, help }) => ({
      label,
      type: `isoql-${kind}`,
      apply: text,
      detail,
      info: help,
    })),
    getMatch({ label }) {
      const at = label.toLowerCase().indexOf(typed);
      return typed && at >= 0 ? [at, at + typed.length] : [];
    },
  };
}

/** An open list takes Enter, so it opens unasked only where a new line is unlikely to be meant. */
function isWanted(best: Completion, typed: string, before: string): boolean {
  if (typed) return best.text.toLowerCase() !== typed;
  return before === "." || (before === " " && best.kind === "join");
}

const source = [{ autocomplete: complete }];

export const completion: Extension = [autocompletion(), EditorState.languageData.of(() => source)];
