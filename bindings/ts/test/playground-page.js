import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { extname } from "node:path";

const TYPES = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
  ".json": "application/json",
  ".wasm": "application/wasm",
};

/** Serves `files`, a Map from path to contents, as any static host would. */
export async function serveFiles(files) {
  const server = createServer(({ url }, response) => {
    const path = url.endsWith("/") ? `${url}index.html` : url;
    response.writeHead(files.has(path) ? 200 : 404, {
      "content-type": TYPES[extname(path)] ?? "text/plain",
    });
    response.end(files.get(path));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}`, stop };
}

/** A page with storage of its own. An uncaught error or a breach of the CSP fails the test. */
export async function openPage(t, browser, url, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, ...options });
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => {
    const text = message.text();
    if (message.type() === "error" && !text.startsWith("Failed to load resource"))
      faults.push(text);
  });
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

/** Every request that the page makes from now on. */
export function watchRequests(page) {
  const requests = [];
  page.context().on("request", (request) => requests.push(request));
  page.on("websocket", (socket) => requests.push(socket));
  return requests;
}

/** Reads again until the page catches up. */
export async function eventually(read, expected) {
  for (let tries = 600; ; tries -= 1) {
    try {
      const value = await read();
      if (expected instanceof RegExp) return assert.match(value, expected);
      return assert.deepEqual(value, expected);
    } catch (error) {
      if (tries === 0) throw error;
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
  }
}

export async function sqlOf(page) {
  return (await page.locator(".cm-line").allTextContents()).join("\n");
}

/** Replaces the editor's text, as pasting does. */
export async function pasteSql(page, sql) {
  await page.locator(".cm-content").focus();
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.insertText(sql);
  await eventually(() => sqlOf(page), sql);
}

/** Text that would add an element, and run a script, wherever it was read as markup. */
export const MARKUP = "<img src=x id=injected onerror=alert(1)>";

export async function assertNoMarkup(page) {
  assert.equal(await page.locator("#injected").count(), 0);
}
