/// <reference lib="esnext.disposable" preserve="true" />

import { IncompleteResultError } from "./errors.js";
import type { ResultColumn } from "./generated.js";
import { ResultParser, type Row } from "./result-json.js";

/**
 * A result that is read once, as it arrives. A loop over it ends normally only after the last row,
 * and leaving the loop early cancels the query.
 */
export interface RowStream<Item = Row> extends AsyncIterable<Item>, AsyncDisposable {
  readonly columns: ResultColumn[];
  /** The same rows, as many at a time as have arrived. Faster than one by one. */
  batches(): AsyncIterable<Item[]>;
  /** Ends the query, for a stream that no loop will read to its end. */
  cancel(): Promise<void>;
}

/** Reads as far as the columns. */
export async function openRowStream(
  bytes: ReadableStream<Uint8Array>,
  signal: AbortSignal | undefined,
): Promise<RowStream> {
  const reader = bytes.getReader();
  const decoder = new TextDecoder();
  const parser = new ResultParser();
  // Cancelling a stream that has failed rejects with the failure, which its reader has had.
  const cancel = () => reader.cancel().catch(() => {});

  async function read(): Promise<Row[] | undefined> {
    try {
      const { done, value } = await reader.read();
      signal?.throwIfAborted();
      if (!done) return parser.push(decoder.decode(value, { stream: true }));
      parser.end();
      return undefined;
    } catch (error) {
      await cancel();
      throw error;
    }
  }

  let rows: Row[] | undefined = [];
  while (rows && !parser.columns) rows = await read();
  if (!parser.columns) throw new IncompleteResultError();

  let taken = false;
  async function* batches(): AsyncGenerator<Row[]> {
    // A second loop would see the remaining rows, and take them for all.
    if (taken) throw new TypeError("a stream can be read only once");
    taken = true;
    try {
      for (; rows; rows = await read()) if (rows.length > 0) yield rows;
    } finally {
      await cancel();
    }
  }
  return rowStream(parser.columns, batches, cancel);
}

export function mapRows<Item>(source: RowStream, convert: (row: Row) => Item): RowStream<Item> {
  async function* batches(): AsyncGenerator<Item[]> {
    for await (const rows of source.batches()) yield rows.map(convert);
  }
  return rowStream(source.columns, batches, source.cancel);
}

function rowStream<Item>(
  columns: ResultColumn[],
  batches: () => AsyncIterable<Item[]>,
  cancel: () => Promise<void>,
): RowStream<Item> {
  return {
    columns,
    batches,
    cancel,
    [Symbol.asyncDispose]: cancel,
    async *[Symbol.asyncIterator]() {
      for await (const rows of batches()) for (const row of rows) yield row;
    },
  };
}
