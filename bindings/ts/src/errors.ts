import type { Diagnostic, ResultColumn } from "./generated.js";

/** The base of every failure that the planner, the sidecar or the network reports. */
export class IsoqlError extends Error {
  override name = "IsoqlError";
  /** Empty when the failure did not come from isoql itself, as with a lost connection. */
  readonly diagnostics: Diagnostic[];

  constructor(message: string, diagnostics: Diagnostic[] = [], options?: { cause?: unknown }) {
    super(message, options);
    this.diagnostics = diagnostics;
  }
}

/** The planner refused a catalog, DDL or a request. Bad SQL is not this: it gives `valid: false`. */
export class PlannerError extends IsoqlError {
  override name = "PlannerError";

  constructor(diagnostics: Diagnostic[]) {
    super(summarise(diagnostics), diagnostics);
  }
}

/** The sidecar, or something in front of it, answered with other than what was asked for. */
export class SidecarError extends IsoqlError {
  override name = "SidecarError";
  readonly status: number;

  constructor(status: number, diagnostics: Diagnostic[]) {
    const message = summarise(diagnostics) || `HTTP ${status}, and not an answer from isoql`;
    super(message, diagnostics);
    this.status = status;
  }
}

/** No answer came: the sidecar is down or out of reach, or a browser blocked the origin. */
export class ConnectionError extends IsoqlError {
  override name = "ConnectionError";

  constructor(url: string, cause: unknown) {
    super(`no answer from the sidecar at ${url}`, [], { cause });
  }
}

/** The answer began and then broke off. Rows that arrived before this are not the whole result. */
export class IncompleteResultError extends IsoqlError {
  override name = "IncompleteResultError";

  constructor(cause?: unknown) {
    super("the result broke off: the query failed midway or the connection was lost", [], {
      cause,
    });
  }
}

/** A function from typegen found other columns than those that it was generated for. */
export class ColumnsChangedError extends IsoqlError {
  override name = "ColumnsChangedError";
  /** What the sidecar gives now. */
  readonly columns: ResultColumn[];

  constructor(query: string, change: string, columns: ResultColumn[]) {
    super(`${query} no longer fits its types: ${change}. Run typegen with the current catalog`);
    this.columns = columns;
  }
}

export function isError(diagnostic: Diagnostic): boolean {
  return diagnostic.severity === "error";
}

function summarise(diagnostics: Diagnostic[]): string {
  return diagnostics
    .filter(isError)
    .map((diagnostic) => diagnostic.message)
    .join("\n");
}
