import { IncompleteResultError } from "./errors.js";

export type DownloadFormat = "csv" | "jsonl" | "json" | "arrow";

/** Sees each chunk in turn, and says whether a whole result could end with it. */
type EndCheck = (chunk: Uint8Array) => boolean;

interface Format {
  mediaType: string;
  mayBeEmpty?: true;
  endCheck(): EndCheck;
}

const ascii = (text: string): number[] => Array.from(text, (letter) => letter.charCodeAt(0));
const QUOTE = 0x22;

export const FORMATS: Record<DownloadFormat, Format> = {
  csv: { mediaType: "text/csv", endCheck: endsWithCsvRow },
  jsonl: {
    mediaType: "application/x-ndjson",
    mayBeEmpty: true,
    endCheck: () => endsWith(ascii("\n")),
  },
  json: { mediaType: "application/json", endCheck: () => endsWith(ascii("}\n")) },
  arrow: {
    mediaType: "application/vnd.apache.arrow.stream",
    endCheck: () => endsWith([0xff, 0xff, 0xff, 0xff, 0, 0, 0, 0]),
  },
};

function endsWith(marker: number[]): EndCheck {
  let tail: number[] = [];
  return (chunk) => {
    tail = [...tail, ...chunk.subarray(-marker.length)].slice(-marker.length);
    return marker.every((byte, at) => tail[at] === byte);
  };
}

function endsWithCsvRow(): EndCheck {
  const endsLine = endsWith(ascii("\n"));
  let quoted = false;
  return (chunk) => {
    for (let at = chunk.indexOf(QUOTE); at >= 0; at = chunk.indexOf(QUOTE, at + 1)) {
      quoted = !quoted;
    }
    return endsLine(chunk) && !quoted;
  };
}

/**
 * Passes a result's bytes on, and fails unless they end as their format does. Many readers take an
 * early end for the real one, and a proxy can turn an aborted response into that.
 */
export function wholeStream(
  body: ReadableStream<Uint8Array>,
  format: Format,
  signal: AbortSignal | undefined,
): ReadableStream<Uint8Array> {
  const reader = body.getReader();
  const check = format.endCheck();
  let isWhole = format.mayBeEmpty ?? false;
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await reader.read().catch((cause) => {
        signal?.throwIfAborted();
        throw new IncompleteResultError(cause);
      });
      if (!done) {
        isWhole = check(value);
        controller.enqueue(value);
      } else if (isWhole) {
        controller.close();
      } else {
        throw new IncompleteResultError();
      }
    },
    cancel: (reason) => reader.cancel(reason),
  });
}
