export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

const integers = new Intl.NumberFormat("en");

export function count(number: number, noun: string): string {
  return `${integers.format(number)} ${noun}${number === 1 ? "" : "s"}`;
}

export function duration(milliseconds: number): string {
  return milliseconds < 1000
    ? `${Math.round(milliseconds)} ms`
    : `${(milliseconds / 1000).toFixed(1)} s`;
}

export function size(bytes: number): string {
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** The start of a text, on one line. */
export function excerpt(text: string, length = 200): string {
  const start = text.slice(0, length).replace(/\s+/g, " ").trim();
  return text.length > length ? `${start}…` : start;
}

export const MOD = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl";
