import {
  autocompletion,
  type CompletionContext,
  type CompletionResult,
} from "@codemirror/autocomplete";
import { EditorState, type Extension } from "@codemirror/state";
import type { Completion } from "../generated.js";
import { optionsOf } from "./plan.js";

const LONGEST_ALIAS = 3;

function complete({ state, pos, explicit }: CompletionContext): CompletionResult | null {
  const { span, items } = optionsOf(state).planner.complete(state.doc.toString(), pos);
  const typed = state.sliceDoc(span.start, pos).toLowerCase();
  const wanted = explicit || isWanted(items, typed, state.sliceDoc(pos - 1, pos));
  if (!wanted || items.length === 0) return null;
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
function isWanted(items: Completion[], typed: string, before: string): boolean {
  const best = items[0]?.kind;
  if (!typed) return before === "." || (before === " " && best === "join");
  // The `c` of `FROM customers c` is an alias, and not the start of CROSS JOIN.
  if (best === "keyword" && typed.length <= LONGEST_ALIAS) return false;
  return !items.some(({ text }) => text.toLowerCase() === typed);
}

const source = [{ autocomplete: complete }];

export const completion: Extension = [autocompletion(), EditorState.languageData.of(() => source)];
