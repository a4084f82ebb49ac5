export function packagedWasm(): Promise<BufferSource | Response> {
  // Bundlers look for exactly this form of `new URL`, and copy the file that it names.
  return fetch(new URL("./planner.wasm", import.meta.url));
}
