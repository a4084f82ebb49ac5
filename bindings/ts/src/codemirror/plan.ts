import { type EditorState, Facet, StateEffect, StateField } from "@codemirror/state";
import { type EditorView, ViewPlugin, type ViewUpdate } from "@codemirror/view";
import type { Explanation } from "../generated.js";
import type { Planner } from "../planner.js";

export interface IsoqlOptions {
  planner: Planner;
  /** `false` plans plain scans, and `runShown` asks the sidecar for the same. */
  pushdown?: boolean;
  /** `false` leaves clauses untinted. */
  tints?: boolean;
  /** Which of the six tints a source gets. By default they are dealt in order of first use. */
  tintOf?: (source: string) => number;
  /** `false` leaves syntax colouring to another extension. */
  language?: boolean;
  /** Called with each plan that the editor shows, and the text that it is for. */
  onExplain?: (explanation: Explanation, sql: string) => void;
}

export const options = Facet.define<IsoqlOptions, IsoqlOptions>({
  // An editor without the extension has none, and `optionsOf` says so.
  combine: (values) => values[0] as IsoqlOptions,
});

export function optionsOf(state: EditorState): IsoqlOptions {
  const found = state.facet(options);
  if (!found) throw new TypeError("this editor does not have the isoql extension");
  return found;
}

/** One text under one catalog. It is planned when first asked for, and only once. */
class Draft {
  #explanation: Explanation | undefined;
  milliseconds = 0;

  explain(state: EditorState): Explanation {
    if (!this.#explanation) {
      const started = performance.now();
      this.#explanation = explainSafely(optionsOf(state), state.doc.toString());
      this.milliseconds = performance.now() - started;
    }
    return this.#explanation;
  }
}

function explainSafely({ planner, pushdown }: IsoqlOptions, sql: string): Explanation {
  try {
    return planner.explain(sql, { pushdown });
  } catch (error) {
    const message = `the planner failed: ${error instanceof Error ? error.message : error}`;
    return {
      valid: false,
      diagnostics: [{ code: "internal", severity: "error", message, fixes: [] }],
      columns: [],
      params: [],
      fingerprint: null,
      nodes: [],
      requests: [],
      local: null,
    };
  }
}

const catalogChanged = StateEffect.define();
export const planShown = StateEffect.define<Explanation>();

export const draft = StateField.define<Draft>({
  create: () => new Draft(),
  update(current, change) {
    const stale =
      change.docChanged ||
      change.effects.some((effect) => effect.is(catalogChanged)) ||
      change.startState.facet(options) !== change.state.facet(options);
    return stale ? new Draft() : current;
  },
});

export function draftChanged(update: ViewUpdate): boolean {
  return update.startState.field(draft, false) !== update.state.field(draft, false);
}

/** The diagnostics, types and plan of the editor's text. */
export function explanationOf(state: EditorState): Explanation {
  optionsOf(state);
  return state.field(draft).explain(state);
}

/** Plans the text again. Call it after `planner.reload`. */
export function replan(view: EditorView): void {
  view.dispatch({ effects: catalogChanged.of(null) });
}

const FRAME_MS = 16;

/** Shows a plan after each keystroke or, where planning takes over a frame, after each pause. */
export const planning = ViewPlugin.define((view) => {
  let timer = setTimeout(show);
  let pause = 0;

  function show(): void {
    const { state } = view;
    const explanation = explanationOf(state);
    const cost = state.field(draft).milliseconds;
    pause = cost > FRAME_MS ? Math.min(cost * 4, 1000) : 0;
    view.dispatch({ effects: planShown.of(explanation) });
    optionsOf(state).onExplain?.(explanation, state.doc.toString());
  }

  return {
    update(update: ViewUpdate): void {
      if (!draftChanged(update)) return;
      clearTimeout(timer);
      timer = setTimeout(show, pause);
    },
    destroy: () => clearTimeout(timer),
  };
});
