import type { Severity } from "../generated.js";
import { printable } from "./text.js";

export interface SourceFile {
  /** As the user would type it. */
  path: string;
  text: string;
}

export interface Problem {
  file: SourceFile;
  /** In UTF-16 units. Absent when the fault is the whole file's. */
  offset?: number;
  severity: Severity;
  code: string;
  message: string;
  details?: string[];
}

/** The command line is wrong, or names a file that cannot be used. */
export class UsageError extends Error {}

/** `path:line:column`, which editors and CI logs link. Columns count characters. */
export function place({ path, text }: SourceFile, offset: number | undefined): string {
  if (offset === undefined) return path;
  const lines = text.slice(0, offset).split("\n");
  return `${path}:${lines.length}:${Array.from(lines.at(-1) ?? "").length + 1}`;
}

export function formatProblem(problem: Problem): string {
  const { file, offset, severity, code, message, details = [] } = problem;
  const first = `${place(file, offset)}: ${severity}[${code}]: ${message}`;
  return [first, ...details.map((detail) => `  ${detail}`)].map(printable).join("\n");
}
