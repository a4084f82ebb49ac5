// For development servers. Older versions of Vite's move this package's code into a cache and
// leave the WASM file behind, so that no URL relative to the code finds it.

import bytes from "../build/planner.wasm";

export async function packagedWasm(): Promise<BufferSource | Response> {
  return bytes;
}
