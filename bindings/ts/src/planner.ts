/// <reference lib="esnext.disposable" preserve="true" />

import { packagedWasm } from "#wasm";
import instantiate, { Host, __wbg_reset_state as resetInstance } from "../build/host.js";
import { isError, PlannerError } from "./errors.js";
import type { Catalog, Explanation, Failure, PlannerRequest, Validation } from "./generated.js";

/** A URL to fetch, a response, the file's bytes, or a compiled `WebAssembly.Module`. */
export type WasmSource = string | URL | Response | ArrayBuffer | Uint8Array | object;

export interface LoadOptions {
  /** Stands in for the packaged `isoql/planner.wasm`. Only the first load's is read. */
  wasm?: WasmSource;
}

export interface ExplainOptions {
  /** `false` plans plain scans, and leaves all other work to the sidecar. */
  pushdown?: boolean;
}

let instantiated: Promise<unknown> | undefined;
/** How often the shared instance has been replaced. A host from before a reset is gone. */
let resets = 0;
let resetPending = false;

/** Resets here rather than at the trap, where there may be no stack left to do it. */
function newHost(): Host {
  if (resetPending) resetInstance();
  resetPending = false;
  return new Host();
}

/** Every planner shares one WASM instance. A failed download is tried again by the next load. */
async function instantiateOnce(wasm: WasmSource | undefined): Promise<void> {
  instantiated ??= instantiate({ module_or_path: wasm ?? packagedWasm() }).catch((error) => {
    instantiated = undefined;
    throw error;
  });
  await instantiated;
}

/** Checks, types and explains SQL against one catalog, with no network and no credentials. */
export class Planner {
  #host: Host | undefined = newHost();
  #resets = resets;
  /** The request that loaded the catalog, kept to load it again after a reset. */
  #load: string;

  private constructor(load: string) {
    this.#load = load;
  }

  /** Takes what `Client.catalog()` or `isoql catalog` gives. Rejects with a `PlannerError`. */
  static load(catalog: Catalog, options: LoadOptions = {}): Promise<Planner> {
    return Planner.#start({ op: "load", catalog }, options);
  }

  /** Takes `CREATE TABLE` statements. Rejects with a `PlannerError`. */
  static fromDdl(ddl: string, options: LoadOptions = {}): Promise<Planner> {
    return Planner.#start({ op: "load_ddl", ddl: wellFormed(ddl) }, options);
  }

  static async #start(request: PlannerRequest, options: LoadOptions): Promise<Planner> {
    await instantiateOnce(options.wasm);
    const planner = new Planner(JSON.stringify(request));
    const { diagnostics } = planner.#send<Failure>(planner.#load);
    if (diagnostics.some(isError)) {
      planner.free();
      throw new PlannerError(diagnostics);
    }
    return planner;
  }

  /** The diagnostics of a query, and the types of its columns and parameters. */
  validate(sql: string): Validation {
    return this.#check<Validation>({ op: "validate", sql: wellFormed(sql) });
  }

  /** What `validate` gives, with the plan that the sidecar will run and its fingerprint. */
  explain(sql: string, { pushdown = true }: ExplainOptions = {}): Explanation {
    return this.#check<Explanation>({ op: "explain", sql: wellFormed(sql), pushdown });
  }

  catalog(): Catalog {
    return this.#call<Catalog>({ op: "catalog" });
  }

  /** Releases the catalog's memory now, rather than when the planner is garbage collected. */
  free(): void {
    if (this.#resets === resets) this.#host?.free();
    this.#host = undefined;
    this.#load = "";
  }

  [Symbol.dispose](): void {
    this.free();
  }

  #check<Reply extends Validation | Explanation>(request: PlannerRequest): Reply {
    const reply = this.#call<Reply | Failure>(request);
    if ("valid" in reply) return reply;
    throw new PlannerError(reply.diagnostics);
  }

  #call<Reply>(request: PlannerRequest): Reply {
    return this.#send<Reply>(JSON.stringify(request));
  }

  #send<Reply>(request: string): Reply {
    if (!this.#host) throw new TypeError("this planner has been freed");
    try {
      if (this.#resets !== resets) {
        this.#host = newHost();
        this.#host.call(this.#load);
        this.#resets = resets;
      }
      return JSON.parse(this.#host.call(request));
    } catch (trap) {
      // A trap, such as a stack overflow, must cost one call and not every planner on the page.
      resets += 1;
      resetPending = true;
      throw trap;
    }
  }
}

/** Rust's text cannot hold half of a surrogate pair. Its stand-in is as long, so spans still fit. */
function wellFormed(text: string): string {
  if (typeof text !== "string") throw new TypeError(`SQL must be a string, not ${typeof text}`);
  return text.replace(/\p{Surrogate}/gu, "\uFFFD");
}
