import { computed, signal } from "@preact/signals";
import type { Param, Params, ParamValue } from "../../src/index.js";
import type { ParamTexts } from "./link.js";
import { stored } from "./storage.js";

/** Those of the last valid query, so that the form stays put while the next is being typed. */
export const params = signal<Param[]>([]);
export const paramTexts = stored<ParamTexts>("sessionStorage", "params", {});

export function textOf(name: string, texts = paramTexts.value): string | null {
  const text = Object.hasOwn(texts, name) ? texts[name] : undefined;
  return text === undefined ? "" : text;
}

export function setText(name: string, text: string | null): void {
  paramTexts.value = { ...paramTexts.value, [name]: text };
}

/** Without what was typed for other queries, which must not reach a link. */
export const textsInUse = computed<ParamTexts>(() =>
  Object.fromEntries(params.value.map(({ name }) => [name, textOf(name)])),
);

/** The sidecar reads text as the parameter's type, so no number passes through a float here. */
export function valuesOf(wanted: Param[]): Params {
  return Object.fromEntries(wanted.map((param) => [param.name, paramValue(param)]));
}

function paramValue({ name, type }: Param): ParamValue {
  const text = textOf(name);
  if (text === null || type === "text") return text;
  if (!text.trim()) throw new Error(`the parameter ${name} needs a value of type ${type}`);
  if (type !== "json") return text.trim();
  let value: ParamValue;
  try {
    value = JSON.parse(text);
  } catch {
    throw new Error(`the value of the parameter ${name} is not JSON`);
  }
  if (/(?:\d\.?){16}|[eE][+-]?\d{3}/.test(text.replace(/"(?:\\.|[^"\\])*"/g, ""))) {
    throw new Error(
      `a number in the parameter ${name} could be rounded: write CAST(CAST(… AS TEXT) AS JSON)`,
    );
  }
  return value;
}
