import instantiate from "../build/host.js";

export async function instantiatePackaged(): Promise<unknown> {
  // Bundlers look for exactly this form of `new URL`, and copy the file that it names.
  const url = new URL("./planner.wasm", import.meta.url);
  const response = await fetch(url);
  // The server of a single-page app answers for a missing file with the app's page.
  if (response.ok && !response.headers.get("content-type")?.startsWith("text/html")) {
    return instantiate({ module_or_path: response });
  }
  throw new Error(
    `the planner is not at ${url}: copy isoql/planner.wasm there, or pass { wasm } when loading`,
  );
}
