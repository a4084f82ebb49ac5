// The entry `isoql/arrow`, apart from the main one so that only its users need apache-arrow.

import { type RecordBatch, RecordBatchReader, Table } from "apache-arrow";
import type { Client, QueryOptions } from "./client.js";

/**
 * A result of any size, a batch at a time. The query starts with the loop, and leaving the loop
 * cancels it. A result with no rows is one empty batch, which has the schema.
 */
export async function* recordBatches(
  client: Client,
  sql: string,
  options: QueryOptions = {},
): AsyncGenerator<RecordBatch, void> {
  const reader = (await client.arrow(sql, options)).getReader();
  let failure: { error: unknown } | undefined;

  // apache-arrow takes an error from its source for the end, so the error is kept for later.
  async function* chunks(): AsyncGenerator<Uint8Array> {
    try {
      for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
    } catch (error) {
      failure = { error };
    }
  }

  try {
    for await (const batch of await RecordBatchReader.from(chunks())) {
      // A batch that was cut short comes out too, with values missing.
      if (failure) break;
      yield batch;
    }
  } catch (error) {
    failure ??= { error };
  } finally {
    await reader.cancel().catch(() => {});
  }
  if (failure) throw failure.error;
}

/** Every row of a result, in memory. */
export async function arrowTable(
  client: Client,
  sql: string,
  options: QueryOptions = {},
): Promise<Table> {
  const batches: RecordBatch[] = [];
  for await (const batch of recordBatches(client, sql, options)) batches.push(batch);
  return new Table(batches);
}
