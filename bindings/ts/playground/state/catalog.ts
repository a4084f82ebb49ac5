import { computed, signal } from "@preact/signals";
import { type Catalog, Client, Planner, SidecarError } from "../../src/index.js";
import { dialog } from "./dialogs.js";
import { token } from "./link.js";
import { SAMPLE_CATALOG } from "./sample.js";
import { read, write } from "./storage.js";
import { messageOf } from "./text.js";

/** The sidecar changes this attribute as it serves the page. */
export const hasSidecar = document.documentElement.dataset.mode === "sidecar";

/** Where a catalog came from, when there is no sidecar. */
export type Origin =
  { kind: "sample" } | { kind: "ddl"; text: string } | { kind: "file"; name: string; text: string };

const EMPTY: Catalog = { version: 1, sources: [], views: [] };

export let planner: Planner;
export const catalog = signal(EMPTY);
export const origin = signal<Origin | undefined>(undefined);
export const loaded = computed(() => catalog.value !== EMPTY);
export const loading = signal(false);
export const catalogFault = signal<string | undefined>(undefined);
export const tokenFault = signal<string | undefined>(undefined);

const positions = computed(() => new Map(catalog.value.sources.map(({ name }, at) => [name, at])));

export function tintOf(source: string): number {
  return positions.value.get(source) ?? 0;
}

export async function loadPlanner(): Promise<void> {
  planner = await Planner.load(EMPTY);
}

export function client(): Client {
  return new Client({ url: new URL(".", location.href), token: token.value ?? "" });
}

function adopt(next: Catalog): void {
  planner.reload(next);
  // The planner's copy has the fields that a hand-written file may leave out.
  catalog.value = planner.catalog();
  catalogFault.value = undefined;
}

export async function fetchCatalog(): Promise<Catalog> {
  adopt(await client().catalog());
  return catalog.value;
}

/** Asks for the token if `error` says that it is wrong. */
export function refusedToken(error: unknown): boolean {
  if (!(error instanceof SidecarError) || error.status !== 401) return false;
  askForToken("The sidecar refused that token.");
  return true;
}

function askForToken(fault?: string): void {
  token.value = undefined;
  tokenFault.value = fault;
  dialog.value = "token";
}

export async function connect(): Promise<void> {
  if (!token.value) return askForToken();
  loading.value = true;
  try {
    await fetchCatalog();
    if (dialog.value === "token") dialog.value = undefined;
  } catch (error) {
    if (error instanceof TypeError) askForToken(messageOf(error));
    else if (!refusedToken(error)) catalogFault.value = tokenFault.value = messageOf(error);
  } finally {
    loading.value = false;
  }
}

/** Rejects, and keeps the catalog in use, if the new one is bad. */
export async function openCatalog(next: Origin): Promise<void> {
  adopt(await catalogOf(next));
  origin.value = next;
}

/** The same, and a reload of this tab opens it again. */
export async function chooseCatalog(next: Origin): Promise<void> {
  await openCatalog(next);
  write("sessionStorage", "catalog", next);
}

export async function originOf(file: File): Promise<Origin> {
  const text = await file.text();
  const isJson = /\.json$/i.test(file.name) || text.trimStart().startsWith("{");
  return isJson ? { kind: "file", name: file.name, text } : { kind: "ddl", text };
}

async function catalogOf(from: Origin): Promise<Catalog> {
  if (from.kind === "sample") return SAMPLE_CATALOG;
  if (from.kind === "ddl") {
    using declared = await Planner.fromDdl(from.text);
    return declared.catalog();
  }
  try {
    return JSON.parse(from.text);
  } catch (error) {
    throw new Error(`${from.name} is not JSON: ${messageOf(error)}`);
  }
}

async function besideThePage(): Promise<Origin | undefined> {
  const response = await fetch("catalog.json").catch(() => undefined);
  // Some hosts answer every unknown path with the index page.
  if (!response?.ok || response.headers.get("content-type")?.includes("html")) return undefined;
  return { kind: "file", name: "catalog.json", text: await response.text() };
}

export async function openSession(ddl: string | undefined): Promise<void> {
  if (hasSidecar) return connect();
  try {
    if (ddl !== undefined) await chooseCatalog({ kind: "ddl", text: ddl });
    else if (!loaded.value) {
      const chosen = read<Origin>("sessionStorage", "catalog");
      await openCatalog(chosen ?? (await besideThePage()) ?? { kind: "sample" });
    }
  } catch (error) {
    catalogFault.value = messageOf(error);
  }
}
