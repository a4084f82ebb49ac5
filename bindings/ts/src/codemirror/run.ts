import type { EditorView } from "@codemirror/view";
import type { Client } from "../client.js";
import type { SidecarError } from "../errors.js";
import { explanationOf, optionsOf, replan } from "./plan.js";

/** Pass these on among the options of `preview`, `query`, `stream` or `download`. */
export interface ShownPlan {
  fingerprint: string;
  pushdown: boolean;
}

/** No plan has it, so a text that the editor refused cannot run on a catalog that it has not seen. */
const NO_PLAN = "none";

/**
 * Runs the editor's text, bound to the plan that the editor shows. When the sidecar's catalog has
 * moved on, this loads it and shows the new plan, then rejects: running that is the user's choice.
 */
export async function runShown<Result>(
  view: EditorView,
  client: Pick<Client, "catalog">,
  run: (sql: string, plan: ShownPlan) => Promise<Result>,
): Promise<Result> {
  const { planner, pushdown = true } = optionsOf(view.state);
  const { fingerprint, valid } = explanationOf(view.state);
  try {
    return await run(view.state.doc.toString(), { fingerprint: fingerprint ?? NO_PLAN, pushdown });
  } catch (error) {
    const { status, diagnostics = [] } = (error ?? {}) as Partial<SidecarError>;
    // A dropped table or column is a 400, for text that the editor found no fault in.
    const disagrees = status === 400 && valid && diagnostics.some(namesSchema);
    if (status === 409 || disagrees) {
      planner.reload(await client.catalog());
      replan(view);
    }
    throw error;
  }
}

function namesSchema({ code }: SidecarError["diagnostics"][number]): boolean {
  return code !== "invalid_parameter" && code !== "bad_request";
}
