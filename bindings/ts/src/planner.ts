/// <reference lib="esnext.disposable" preserve="true" />

import { instantiatePackaged } from "#wasm";
import instantiate, { Host, __wbg_reset_state as resetInstance } from "../build/host.js";
import { isError, PlannerError } from "./errors.js";
import type {
  Catalog,
  Completions,
  Explanation,
  Failure,
  Hover,
  PlannerRequest,
  SignatureHelp,
  TypeShape,
  Validation,
} from "./generated.js";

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
  instantiated ??= (wasm ? instantiate({ module_or_path: wasm }) : instantiatePackaged()).catch(
    (error) => {
      instantiated = undefined;
      throw error;
    },
  );
  await instantiated;
}

/** Checks, types and explains SQL against one catalog, with no network and no credentials. */
export class Planner {
  #host: Host | undefined = newHost();
  #resets = resets;
  /** The request that loaded the catalog, kept to load it again after a reset. */
  #load = "";

  private constructor() {}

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
    const planner = new Planner();
    try {
      planner.#replace(request);
    } catch (error) {
      planner.free();
      throw error;
    }
    return planner;
  }

  /** Swaps the catalog in place. A bad one throws a `PlannerError`, and the old one stays. */
  reload(catalog: Catalog): void {
    this.#replace({ op: "load", catalog });
  }

  #replace(request: PlannerRequest): void {
    const load = JSON.stringify(request);
    const { diagnostics } = this.#send<Failure>(load);
    if (diagnostics.some(isError)) throw new PlannerError(diagnostics);
    this.#load = load;
  }

  /** The diagnostics of a query, and the types of its columns and parameters. */
  validate(sql: string): Validation {
    return this.#check<Validation>({ op: "validate", sql: wellFormed(sql) });
  }

  /** What `validate` gives, with the plan that the sidecar will run and its fingerprint. */
  explain(sql: string, { pushdown = true }: ExplainOptions = {}): Explanation {
    return this.#check<Explanation>({ op: "explain", sql: wellFormed(sql), pushdown });
  }

  /** What can be written at `offset`, the best first. Like the next two, it takes unfinished SQL. */
  complete(sql: string, offset: number): Completions {
    return this.#check({ op: "complete", sql: wellFormed(sql), offset });
  }

  /** The type and origin of the name at `offset`. */
  hover(sql: string, offset: number): Hover | null {
    return this.#check({ op: "hover", sql: wellFormed(sql), offset });
  }

  /** The signatures of the call around `offset`. */
  signatureHelp(sql: string, offset: number): SignatureHelp | null {
    return this.#check({ op: "signature_help", sql: wellFormed(sql), offset });
  }

  /** Lays SQL out, and keeps its comments. With a quote or bracket left open, nothing changes. */
  format(sql: string): string {
    return this.#check({ op: "format", sql: wellFormed(sql) });
  }

  /** A dotted name as a query must write it, quoted where it has to be. */
  spell(path: readonly string[]): string {
    return this.#check({ op: "spell", path: path.map(wellFormed) });
  }

  /** Takes apart the `type` of a column or a parameter. */
  typeShape(type: string): TypeShape {
    return this.#check({ op: "type_shape", type });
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

  #check<Reply>(request: PlannerRequest): Reply {
    const reply = this.#call<Reply & Partial<Validation>>(request);
    if (reply?.diagnostics && reply.valid === undefined) throw new PlannerError(reply.diagnostics);
    return reply;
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
