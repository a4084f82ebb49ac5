import { signal } from "@preact/signals";
import type { ParamTexts } from "./link.js";
import { read, write } from "./storage.js";

export interface Entry {
  sql: string;
  params: ParamTexts;
  /** Milliseconds since 1970. */
  at: number;
  outcome: string;
  failed?: boolean;
}

const MOST_ENTRIES = 200;
/** Browsers give an origin about five million characters. */
const MOST_CHARACTERS = 2_000_000;

const saved = (): Entry[] => read<Entry[]>("localStorage", "history") ?? [];

export const entries = signal(saved());

// Other tabs add to the same list.
addEventListener("storage", () => {
  entries.value = saved();
});

export function remember(entry: Omit<Entry, "at">): void {
  const identity = ({ sql, params }: Omit<Entry, "at">): string => JSON.stringify([sql, params]);
  const own = identity(entry);
  let characters = 0;
  const others = entries.value.filter((other) => identity(other) !== own);
  keep(
    [{ ...entry, at: Date.now() }, ...others].slice(0, MOST_ENTRIES).filter((kept) => {
      characters += identity(kept).length;
      return characters <= MOST_CHARACTERS;
    }),
  );
}

export function clearHistory(): void {
  keep([]);
}

function keep(list: Entry[]): void {
  entries.value = list;
  write("localStorage", "history", list);
}
