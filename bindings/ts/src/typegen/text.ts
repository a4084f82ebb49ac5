// Every way that a user's text enters generated code or the terminal, each of which keeps it text.

/** Characters that end a line for some reader, or that hide or reorder the text around them. */
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** One line that is both JSON and TypeScript. */
export function literal(value: unknown): string {
  return printable(JSON.stringify(value));
}

export function propertyName(name: string): string {
  return /^[A-Za-z_$][\w$]*$/.test(name) ? name : literal(name);
}

export function docComment(lines: string[]): string {
  const safe = lines.map((line) => printable(line).replaceAll("*/", "*\\/"));
  if (safe.length === 1) return `/** ${safe[0]} */`;
  return ["/**", ...safe.map((line) => ` * ${line}`.trimEnd()), " */"].join("\n");
}

/** JavaScript's own words, and names that a module's loader or the generated code relies on. */
const RESERVED = new Set(
  `arguments await break case catch class const continue debugger default delete do else enum eval
  export extends false finally for function if implements import in instanceof interface let new
  null package private protected public return static super switch this throw true try typeof var
  void while with yield exports globalThis isoql module require then undefined`.split(/\s+/),
);

export interface Names {
  function: string;
  /** What the names of its types begin with. */
  type: string;
}

/** `top-sellers` gives `topSellers` and `TopSellers`. Nothing comes of a name with no letter or digit. */
export function namesFor(text: string): Names | undefined {
  const words = text.normalize().match(/(?:(?=\p{ID_Continue})[\p{L}\p{M}\p{Nd}])+/gu);
  if (!words) return undefined;
  const joined = words.map((word) => word.replace(/^./u, (first) => first.toUpperCase())).join("");
  const type = /^\p{ID_Start}/u.test(joined) ? joined : `Query${joined}`;
  const camel = type.replace(/^[A-Z]+(?![a-z])|^./u, (first) => first.toLowerCase());
  return { function: RESERVED.has(camel) ? `${camel}Query` : camel, type };
}
