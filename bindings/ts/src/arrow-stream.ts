import { IncompleteResultError } from "./errors.js";

const END_OF_STREAM = [0xff, 0xff, 0xff, 0xff, 0, 0, 0, 0];

/**
 * Passes Arrow IPC bytes on, and fails unless they end with Arrow's end-of-stream marker. Arrow
 * readers take any early end for the real one, and a proxy can turn an aborted response into that.
 */
export function wholeArrowStream(
  body: ReadableStream<Uint8Array>,
  signal: AbortSignal | undefined,
): ReadableStream<Uint8Array> {
  const reader = body.getReader();
  let tail: number[] = [];
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await reader.read().catch((cause) => {
        signal?.throwIfAborted();
        throw new IncompleteResultError(cause);
      });
      if (!done) {
        tail = [...tail, ...value.subarray(-END_OF_STREAM.length)].slice(-END_OF_STREAM.length);
        controller.enqueue(value);
      } else if (END_OF_STREAM.every((byte, at) => tail[at] === byte)) {
        controller.close();
      } else {
        throw new IncompleteResultError();
      }
    },
    cancel: (reason) => reader.cancel(reason),
  });
}
