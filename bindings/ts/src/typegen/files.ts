import {
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { type SourceFile, UsageError } from "./problem.js";

function attempt<Value>(verb: string, path: string, work: () => Value): Value {
  try {
    return work();
  } catch (error) {
    throw new UsageError(`cannot ${verb} ${path}: ${(error as Error).message}`);
  }
}

/** Line ends become `\n`, so that a Windows checkout generates the same code. */
export function readSource(path: string): SourceFile {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  const text = attempt("read", path, () => decoder.decode(readFileSync(path)));
  return { path, text: text.replaceAll("\r\n", "\n") };
}

/** The named files and the folders' `.sql` files, once each, in an order that is the same anywhere. */
export function findSqlFiles(paths: string[], schema: string): string[] {
  const real = (path: string) => attempt("read", path, () => realpathSync(path));
  const found = new Map(paths.flatMap(expand).map((path) => [real(path), path]));
  found.delete(real(schema));
  const key = (path: string) => resolve(path).split(sep).join("/");
  return [...found.values()].sort((a, b) => (key(a) < key(b) ? -1 : 1));
}

function expand(path: string): string[] {
  if (!attempt("read", path, () => statSync(path)).isDirectory()) return [path];
  return attempt("read", path, () => readdirSync(path, { withFileTypes: true }))
    .filter(({ name }) => !name.startsWith(".") && name !== "node_modules")
    .filter((entry) => entry.isDirectory() || /\.sql$/i.test(entry.name))
    .flatMap(({ name }) => expand(join(path, name)));
}

export function portablePath(from: string, path: string): string {
  return relative(from, path).split(sep).join("/");
}

/** The file changes all at once, so a watcher never compiles half of it. */
export function writeWhole(path: string, text: string): void {
  const draft = `${path}.${process.pid}.tmp`;
  attempt("write", path, () => {
    mkdirSync(dirname(path), { recursive: true });
    try {
      writeFileSync(draft, text);
      renameSync(draft, path);
    } finally {
      rmSync(draft, { force: true });
    }
  });
}
