// What a sidecar cannot be made to do on cue, played by a small server on loopback.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";
import { inspect } from "node:util";
import { tableFromArrays, tableToIPC } from "apache-arrow";
import { Client, IncompleteResultError, SidecarError } from "isoql";
import { recordBatches } from "isoql/arrow";
import { bytesOf, collect } from "./fixtures.js";

const token = "secret-3f9a1c";
const hidesToken = (value) => !inspect(value, { depth: null, showHidden: true }).includes(token);

/** A client of a server that answers with the content type asked for, and then calls `respond`. */
async function clientOf(t, respond, path = "") {
  const server = createServer((request, response) => {
    response.setHeader("content-type", request.headers.accept);
    respond(response, request);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return new Client({ url: `http://127.0.0.1:${server.address().port}${path}`, token });
}

async function echo(response, request) {
  response.end(JSON.stringify({ path: request.url, body: await json(request) }));
}

const cuts = {
  "a dropped connection": (response) => response.write('{"rows":[[1],', () => response.destroy()),
  "a clean early end, as from a proxy": (response) => response.end('{"rows":[[1],'),
};

for (const [name, cut] of Object.entries(cuts)) {
  test(`${name} is an IncompleteResultError`, async (t) => {
    const client = await clientOf(t, cut);
    await assert.rejects(client.query("SELECT 1"), IncompleteResultError);
    await assert.rejects(client.stream("SELECT 1").then(collect), IncompleteResultError);
    for (const format of ["csv", "jsonl", "json", "arrow"]) {
      const download = client.download("SELECT 1", { format });
      await assert.rejects(download.then(bytesOf), IncompleteResultError);
    }
  });
}

/** A client whose every answer is these bytes, in pieces of `size`, and then a clean end. */
function clientGiving(bytes, size = 1) {
  function* pieces() {
    for (let at = 0; at < bytes.length; at += size) yield bytes.slice(at, at + size);
  }
  const fetch = async (_, { headers }) =>
    new Response(ReadableStream.from(pieces()), { headers: { "content-type": headers.accept } });
  return new Client({ url: "http://127.0.0.1", token, fetch });
}

const awkward = {
  columns: [{ name: '"rows":[ \\', type: "json", nullable: true }],
  rows: [['],["\\'], [{ "🦆}": [[], {}] }], [null], [-1.5e-7]],
  truncated: false,
};
const awkwardBytes = new TextEncoder().encode(`${JSON.stringify(awkward)}\n`);

test("rows are found wherever the pieces are cut", async () => {
  for (let size = 1; size <= awkwardBytes.length; size++) {
    const stream = await clientGiving(awkwardBytes, size).stream("SELECT 1");
    assert.deepEqual([stream.columns, await collect(stream)], [awkward.columns, awkward.rows]);
  }
});

test("rows that end cleanly at any earlier byte are an error", async () => {
  for (let length = 0; length < awkwardBytes.length; length++) {
    const stream = clientGiving(awkwardBytes.slice(0, length), 7).stream("SELECT 1");
    await assert.rejects(stream.then(collect), IncompleteResultError);
  }
});

test("Arrow that ends cleanly at any earlier byte is an error, and gives no part of a batch", async () => {
  const bytes = tableToIPC(tableFromArrays({ n: Int32Array.of(1, 2, 3) }), "stream");
  assert.equal((await collect(recordBatches(clientGiving(bytes), "SELECT 1"))).length, 1);
  for (let length = 0; length < bytes.length; length++) {
    await assert.rejects(async () => {
      for await (const batch of recordBatches(clientGiving(bytes.slice(0, length), 16), "")) {
        assert.deepEqual([...batch.getChild("n")], [1, 2, 3]);
      }
    }, IncompleteResultError);
  }
});

test("CSV that ends at a line break inside quotes is an error", async () => {
  const csv = (text) =>
    clientGiving(new TextEncoder().encode(text)).download("", { format: "csv" });
  assert.equal(String(await bytesOf(await csv('a\n"one\ntwo"\n'))), 'a\n"one\ntwo"\n');
  await assert.rejects(bytesOf(await csv('a\n"one\n')), IncompleteResultError);
});

test("a stream reads little ahead of its loop, and leaving the loop cancels it", async () => {
  let [pulls, cancels] = [0, 0];
  const body = new ReadableStream({
    pull: (source) => source.enqueue(Buffer.from(pulls++ ? ",[1]" : '{"columns":[],"rows":[[1]')),
    cancel: () => void cancels++,
  });
  const fetch = async () => new Response(body, { headers: { "content-type": "application/json" } });
  let rows = 0;
  for await (const _ of await new Client({ url: "http://127.0.0.1", token, fetch }).stream("")) {
    await setImmediate();
    assert.ok(pulls < ++rows + 5);
    if (rows === 50) break;
  }
  assert.deepEqual([rows, cancels], [50, 1]);
});

test("cancelling or aborting a stream closes its connection", { timeout: 30_000 }, async (t) => {
  let closed;
  const client = await clientOf(t, (response) => {
    closed = once(response, "close");
    response.write('{"columns":[],"rows":[');
  });
  await (await client.arrow("SELECT 1")).cancel();
  await closed;
  await (await client.stream("SELECT 1")).cancel();
  await closed;

  const controller = new AbortController();
  const reading = bytesOf(await client.arrow("SELECT 1", { signal: controller.signal }));
  controller.abort(new RangeError("enough"));
  await assert.rejects(reading, RangeError);
  await closed;
});

for (const status of [200, 502]) {
  test(`a web page with status ${status} is a SidecarError`, async (t) => {
    const client = await clientOf(t, (response) => {
      response.writeHead(status, { "content-type": "text/html" }).end("<h1>Hello</h1>");
    });
    await assert.rejects(client.catalog(), (error) => {
      assert.ok(error instanceof SidecarError);
      assert.deepEqual([error.status, error.diagnostics], [status, []]);
      return hidesToken(error);
    });
  });
}

test("a URL keeps its path, for a sidecar behind a proxy", async (t) => {
  const client = await clientOf(t, echo, "/sql/");
  assert.equal((await client.validate("SELECT 1")).path, "/sql/v1/validate");
});

test("values inside lists, structs and maps are written without loss", async (t) => {
  const client = await clientOf(t, echo);
  const params = {
    list: [2n ** 53n, 2n ** 53n - 1n, Number.POSITIVE_INFINITY],
    struct: { at: new Date(0), price: { toJSON: () => "0.10" } },
    map: new Map([[1n, Buffer.from("abcd").subarray(1, 3)]]),
  };
  assert.deepEqual((await client.query("SELECT 1", { params })).body.params, {
    list: ["9007199254740992", 9007199254740991, "Infinity"],
    struct: { at: "1970-01-01T00:00:00.000Z", price: "0.10" },
    map: [{ key: 1, value: "YmM=" }],
  });
});

test("a value with no SQL form is refused by name, not sent as NULL", async (t) => {
  const client = await clientOf(t, echo);
  for (const value of [undefined, new Date("never"), () => 1, Symbol(), new Set([1])]) {
    await assert.rejects(client.query("SELECT 1", { params: { ids: [1, value] } }), {
      name: "TypeError",
      message: /^params\.ids\[1\] /,
    });
  }
});

test("the token shows in no log of a client, nor in its refusal of a bad one", () => {
  const client = new Client({ url: "http://127.0.0.1", token });
  assert.ok(hidesToken(client) && hidesToken({ ...client }) && hidesToken(JSON.stringify(client)));
  for (const options of [
    { url: "http://127.0.0.1", token: `${token}\nmore` },
    { url: "http://127.0.0.1", token: undefined },
    { url: `http://me:${token}@127.0.0.1`, token },
    { url: "localhost:7733", token },
    { url: token, token: "http://127.0.0.1" },
  ]) {
    assert.throws(
      () => new Client(options),
      (error) => error instanceof TypeError && hidesToken(error),
    );
  }
});
