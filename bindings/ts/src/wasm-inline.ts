// For development servers. Older versions of Vite's move this package's code into a cache and
// leave the WASM file behind, so that no URL relative to the code finds it.

import instantiate from "../build/host.js";
import bytes from "../build/planner.wasm";

export function instantiatePackaged(): Promise<unknown> {
  return instantiate({ module_or_path: bytes });
}
