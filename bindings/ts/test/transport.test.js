// What a sidecar cannot be made to do on cue, played by a small server on loopback.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { inspect } from "node:util";
import { Client, IncompleteResultError, SidecarError } from "isoql";
import { bytesOf } from "./fixtures.js";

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
    await assert.rejects(client.arrow("SELECT 1").then(bytesOf), IncompleteResultError);
  });
}

test("Arrow's end marker is found when it arrives a byte at a time", async () => {
  const bytes = [7, 0xff, 0xff, 0xff, 0xff, 0, 0, 0, 0];
  const fetch = async (_, { headers }) => {
    const body = ReadableStream.from(bytes.map((byte) => Uint8Array.of(byte)));
    return new Response(body, { headers: { "content-type": headers.accept } });
  };
  const client = new Client({ url: "http://127.0.0.1", token, fetch });
  assert.deepEqual([...(await bytesOf(await client.arrow("SELECT 1")))], bytes);
});

test("cancelling or aborting a stream closes its connection", { timeout: 30_000 }, async (t) => {
  let closed;
  const client = await clientOf(t, (response) => {
    closed = once(response, "close");
    response.write("rows");
  });
  await (await client.arrow("SELECT 1")).cancel();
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
