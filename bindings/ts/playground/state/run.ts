import { batch, signal } from "@preact/signals";
import { explanationOf, runShown } from "../../src/codemirror/index.js";
import {
  type Diagnostic,
  type DownloadFormat,
  IsoqlError,
  type QueryOptions,
  type ResultColumn,
  type Row,
  SidecarError,
} from "../../src/index.js";
import { client, connect, fetchCatalog, refusedToken } from "./catalog.js";
import { view } from "./editor.js";
import { remember } from "./history.js";
import { token } from "./link.js";
import { textsInUse, valuesOf } from "./params.js";
import { count, duration, messageOf, size } from "./text.js";

interface Query {
  sql: string;
  options: QueryOptions;
}

export interface Result {
  query: Query;
  columns: ResultColumn[];
  /** Grows in place while it loads. */
  rows: Row[];
  /** Only `whole` has every row. */
  extent: "whole" | "preview" | "loading" | "cancelled" | "full";
  milliseconds: number;
}

export interface Failure {
  title: string;
  sql: string;
  message: string;
  diagnostics: Diagnostic[];
}

export const result = signal<Result | undefined>(undefined);
export const failure = signal<Failure | undefined>(undefined);
export const notice = signal<string | undefined>(undefined);
export const progress = signal<{ verb: string; detail: string } | undefined>(undefined);

/** A tab that runs out of memory loses the user's work, so the grid stops short of that. */
const MOST_BYTES = 600e6;
const TICK_MS = 100;

interface Job {
  signal: AbortSignal;
  elapsed(): number;
  /** Called on each tick, for what has arrived so far. */
  report?: () => string;
}

let running: AbortController | undefined;

export function cancel(): void {
  running?.abort();
}

/** One job runs at a time: a new one cancels the last. Rejects with whatever ended it. */
async function perform(verb: string, work: (job: Job) => Promise<void>): Promise<void> {
  cancel();
  const controller = new AbortController();
  running = controller;
  const started = performance.now();
  const job: Job = { signal: controller.signal, elapsed: () => performance.now() - started };
  function tick(): void {
    if (running !== controller) return;
    const seconds = `${(job.elapsed() / 1000).toFixed(1)} s`;
    progress.value = { verb, detail: job.report ? `${job.report()} · ${seconds}` : seconds };
  }
  const timer = setInterval(tick, TICK_MS);
  batch(() => {
    failure.value = notice.value = undefined;
    tick();
  });
  try {
    await work(job);
  } catch (error) {
    // Reading an aborted stream can fail in other words than the signal's.
    if (!controller.signal.aborted) throw error;
    if (running === controller) notice.value = "Cancelled";
    throw controller.signal.reason;
  } finally {
    clearInterval(timer);
    if (running === controller) running = progress.value = undefined;
  }
}

function isCancellation(error: unknown): boolean {
  return error instanceof DOMException && error.name === "AbortError";
}

function report(title: string, sql: string, error: unknown): void {
  if (isCancellation(error) || refusedToken(error)) return;
  const moved = error instanceof SidecarError && error.status === 409;
  failure.value = {
    title: moved ? "The schema has changed. Check the new plan, then run the query again." : title,
    sql,
    message: messageOf(error),
    diagnostics: error instanceof IsoqlError ? error.diagnostics : [],
  };
}

/** Runs the editor's query: for its first rows, or for all of them. */
export async function run(extent: "preview" | "all"): Promise<void> {
  const sql = view.state.doc.toString();
  if (!sql.trim()) return;
  if (!token.value) return connect();
  const params = textsInUse.value;
  try {
    await perform("Running", async (job) => {
      result.value = undefined;
      const { valid, params: wanted } = explanationOf(view.state);
      const values = valid ? valuesOf(wanted) : undefined;
      const { rows, milliseconds } = await runShown(view, { catalog: fetchCatalog }, (_, plan) => {
        const query = { sql, options: { ...plan, params: values } };
        return extent === "all" ? stream(query, job) : preview(query, job);
      });
      remember({
        sql,
        params,
        outcome: `${count(rows.length, "row")} · ${duration(milliseconds)}`,
      });
    });
  } catch (error) {
    const failed = !isCancellation(error);
    remember({ sql, params, outcome: failed ? "failed" : "cancelled", failed });
    report("The query failed", sql, error);
  }
}

/** Runs the query of a result again, whatever the editor holds by now. */
function again(
  { query }: Result,
  verb: string,
  title: string,
  work: (job: Job) => Promise<unknown>,
): Promise<void> {
  return perform(verb, async (job) => {
    await runShown(view, { catalog: fetchCatalog }, () => work(job));
  }).catch((error) => report(title, query.sql, error));
}

export function loadAll(first: Result): Promise<void> {
  return again(first, "Loading", "The query failed", (job) => stream(first.query, job));
}

async function preview(query: Query, job: Job): Promise<Result> {
  const options = { ...query.options, signal: job.signal };
  const { columns, rows, truncated } = await client().preview(query.sql, options);
  job.signal.throwIfAborted();
  const extent = truncated ? "preview" : "whole";
  result.value = { query, columns, rows, extent, milliseconds: job.elapsed() };
  return result.value;
}

async function stream(query: Query, job: Job): Promise<Result> {
  const source = await client().stream(query.sql, { ...query.options, signal: job.signal });
  job.signal.throwIfAborted();
  const rows: Row[] = [];
  function show(extent: Result["extent"]): Result {
    result.value = { query, columns: source.columns, rows, extent, milliseconds: job.elapsed() };
    return result.value;
  }
  show("loading");
  job.report = () => count(show("loading").rows.length, "row");
  let bytes = 0;
  try {
    for await (const arrived of source.batches()) {
      for (const row of arrived) {
        rows.push(row);
        bytes += weigh(row);
      }
      if (bytes > MOST_BYTES) break;
    }
    return show(bytes > MOST_BYTES ? "full" : "whole");
  } catch (error) {
    // A newer job may have put its own result there.
    if (result.value?.rows === rows) {
      result.value = job.signal.aborted ? show("cancelled") : undefined;
    }
    throw error;
  } finally {
    job.report = undefined;
  }
}

/** About how many bytes a value takes in memory. */
function weigh(value: unknown): number {
  if (typeof value === "string") return 20 + value.length;
  if (typeof value !== "object" || value === null) return 8;
  let bytes = 32;
  for (const part of Array.isArray(value) ? value : Object.values(value)) bytes += weigh(part);
  return bytes;
}

const EXTENSIONS: Record<DownloadFormat, string> = {
  csv: "csv",
  json: "json",
  jsonl: "jsonl",
  arrow: "arrows",
};

/** Every row. The browser is given the file only once the last byte has arrived. */
export function download(shown: Result, format: DownloadFormat): Promise<void> {
  return again(shown, "Downloading", "The download failed, and no file was saved", async (job) => {
    const { sql, options } = shown.query;
    const body = await client().download(sql, { ...options, format, signal: job.signal });
    let bytes = 0;
    job.report = () => size(bytes);
    const reader = body.getReader();
    // A browser moves blobs to disk as they pile up.
    const parts: Blob[] = [];
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      parts.push(new Blob([next.value as Uint8Array<ArrayBuffer>]));
      bytes += next.value.length;
    }
    const name = `result.${EXTENSIONS[format]}`;
    save(new Blob(parts, { type: "application/octet-stream" }), name);
    notice.value = `Downloaded ${name} (${size(bytes)})`;
  });
}

function save(file: Blob, name: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(file);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
