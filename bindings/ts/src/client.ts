import { type DownloadFormat, FORMATS, wholeStream } from "./download.js";
import { ConnectionError, IncompleteResultError, SidecarError } from "./errors.js";
import type {
  Catalog,
  Diagnostic,
  Explanation,
  QueryRequest,
  QueryResult,
  Validation,
} from "./generated.js";
import { encode, type Params } from "./params.js";
import type { ExplainOptions } from "./planner.js";
import { parseReply, parseResult } from "./result-json.js";
import { openRowStream, type RowStream } from "./row-stream.js";

const JSON_TYPE = FORMATS.json.mediaType;

export interface ClientOptions {
  /** Where the sidecar is, without `/v1`. In a browser it may be relative to the page. */
  url: string | URL;
  token: string;
  /** Replaces the global `fetch`, to set a proxy, a certificate or longer timeouts. */
  fetch?: typeof fetch;
}

export interface RequestOptions {
  /** Aborting cancels the query on the sidecar, and rejects with the signal's reason. */
  signal?: AbortSignal;
}

export interface QueryOptions extends RequestOptions, ExplainOptions {
  params?: Params;
  /** From `explain`. The sidecar answers 409 rather than run any other plan. */
  fingerprint?: string | null;
}

export interface PreviewOptions extends QueryOptions {
  /** The most rows to return: 1,000 unless given. */
  rows?: number;
}

export interface DownloadOptions extends QueryOptions {
  format: DownloadFormat;
}

/** Talks to a sidecar over HTTP. Failures are the subclasses of `IsoqlError`. */
export class Client {
  readonly url: string;
  // A private field shows in no log, `JSON.stringify` or spread.
  readonly #token: string;
  readonly #fetch: typeof fetch | undefined;

  constructor({ url, token, fetch }: ClientOptions) {
    // `fetch` would refuse a bad token or URL too, but with the secret in its message.
    if (typeof token !== "string" || !/^[ -~]+$/.test(token)) {
      throw new TypeError("the token must be printable ASCII, with no line break");
    }
    this.url = baseUrl(url);
    this.#token = token;
    this.#fetch = fetch;
  }

  /** The tables that this token may see, for `Planner.load`. It holds no secrets. */
  catalog({ signal }: RequestOptions = {}): Promise<Catalog> {
    return this.#json("catalog", undefined, signal);
  }

  validate(sql: string, { signal }: RequestOptions = {}): Promise<Validation> {
    return this.#json("validate", { sql }, signal);
  }

  explain(sql: string, options: RequestOptions & ExplainOptions = {}): Promise<Explanation> {
    return this.#json("explain", { sql, pushdown: options.pushdown }, options.signal);
  }

  /** The first rows of a result. `truncated` says whether there are more. */
  async preview(sql: string, options: PreviewOptions = {}): Promise<QueryResult> {
    const request = { ...queryRequest(sql, options), rows: options.rows };
    return parseResult(await this.#text("preview", request, options.signal));
  }

  /** Every row of a result, in memory. */
  async query(sql: string, options: QueryOptions = {}): Promise<QueryResult> {
    return parseResult(await this.#text("query", queryRequest(sql, options), options.signal));
  }

  /** The rows of a result of any size, in bounded memory. Resolves once the columns are known. */
  async stream(sql: string, options: QueryOptions = {}): Promise<RowStream> {
    return openRowStream(await this.download(sql, { ...options, format: "json" }), options.signal);
  }

  /** A result of any size, as the bytes of a file. Cancelling the stream ends the query. */
  async download(sql: string, options: DownloadOptions): Promise<ReadableStream<Uint8Array>> {
    if (!Object.hasOwn(FORMATS, options?.format)) {
      throw new TypeError(`format must be one of ${Object.keys(FORMATS).join(", ")}`);
    }
    const { signal } = options;
    const format = FORMATS[options.format];
    const { body } = await this.#send(
      "query",
      format.mediaType,
      queryRequest(sql, options),
      signal,
    );
    if (!body) throw new IncompleteResultError();
    return wholeStream(body, format, signal);
  }

  /** `download` as an Arrow IPC stream. `isoql/arrow` gives record batches. */
  arrow(sql: string, options: QueryOptions = {}): Promise<ReadableStream<Uint8Array>> {
    return this.download(sql, { ...options, format: "arrow" });
  }

  async #json<Reply>(route: string, request?: QueryRequest, signal?: AbortSignal): Promise<Reply> {
    return parseReply(await this.#text(route, request, signal));
  }

  async #text(route: string, request?: QueryRequest, signal?: AbortSignal): Promise<string> {
    const response = await this.#send(route, JSON_TYPE, request, signal);
    return response.text().catch((cause) => {
      signal?.throwIfAborted();
      throw new IncompleteResultError(cause);
    });
  }

  async #send(route: string, accept: string, request?: QueryRequest, signal?: AbortSignal) {
    const headers = { accept, authorization: `Bearer ${this.#token}` };
    const init: RequestInit = request
      ? {
          method: "POST",
          headers: { ...headers, "content-type": JSON_TYPE },
          body: JSON.stringify(request),
        }
      : { headers };
    const send = this.#fetch ?? fetch;
    const response = await send(`${this.url}/v1/${route}`, { ...init, signal }).catch((cause) => {
      signal?.throwIfAborted();
      throw new ConnectionError(this.url, cause);
    });
    if (response.ok && response.headers.get("content-type")?.startsWith(accept)) return response;
    const diagnostics = await diagnosticsOf(response);
    signal?.throwIfAborted();
    throw new SidecarError(response.status, diagnostics);
  }
}

function baseUrl(url: string | URL): string {
  const expected = "the URL must be like http://127.0.0.1:7733, with no user name or password";
  let parsed: URL;
  try {
    parsed = new URL(url, globalThis.location?.href);
  } catch {
    throw new TypeError(expected);
  }
  if (!/^https?:$/.test(parsed.protocol) || parsed.username || parsed.password) {
    throw new TypeError(expected);
  }
  return parsed.origin + parsed.pathname.replace(/\/$/, "");
}

function queryRequest(sql: string, { params, pushdown, fingerprint }: QueryOptions): QueryRequest {
  // An invalid query explains to no fingerprint. Sending none lets the sidecar say what is wrong.
  const request = { sql, pushdown, fingerprint: fingerprint ?? undefined };
  return { ...request, params: params && (encode(params, "params") as QueryRequest["params"]) };
}

/** A proxy's error page has none. */
async function diagnosticsOf(response: Response): Promise<Diagnostic[]> {
  const body = await response.json().catch(() => undefined);
  return Array.isArray(body?.diagnostics) ? body.diagnostics : [];
}
