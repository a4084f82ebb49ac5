import { readFile } from "node:fs/promises";
import { initSync } from "../build/host.js";

export async function instantiatePackaged(): Promise<unknown> {
  const bytes = await readFile(new URL("./planner.wasm", import.meta.url));
  // The asynchronous loader looks at `Response`, which makes Node load its whole HTTP client.
  return initSync({ module: await WebAssembly.compile(bytes) });
}
