import { readFile } from "node:fs/promises";

export function packagedWasm(): Promise<BufferSource | Response> {
  return readFile(new URL("./planner.wasm", import.meta.url));
}
