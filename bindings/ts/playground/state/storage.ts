import { type Signal, signal } from "@preact/signals";

/** `sessionStorage` lasts as long as the tab. */
type Area = "localStorage" | "sessionStorage";

/** Playgrounds under other paths of one origin keep their own state. */
const prefix = `isoql:${new URL(".", location.href).pathname}:`;

export function read<Value>(area: Area, name: string): Value | undefined {
  try {
    return JSON.parse(window[area].getItem(prefix + name) ?? "null") ?? undefined;
  } catch {
    return undefined;
  }
}

export function write(area: Area, name: string, value: unknown): void {
  try {
    // Should the new value not fit, the old one must not pass for it.
    window[area].removeItem(prefix + name);
    if (value !== undefined) window[area].setItem(prefix + name, JSON.stringify(value));
  } catch {
    // Storage may be full or forbidden. The page works without it, until it is reloaded.
  }
}

export function stored<Value>(area: Area, name: string, initial: Value): Signal<Value> {
  const state = signal(read<Value>(area, name) ?? initial);
  state.subscribe((value) => write(area, name, value === initial ? undefined : value));
  return state;
}
