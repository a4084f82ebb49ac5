import type { VNode } from "preact";
import { useId } from "preact/hooks";
import type { Param } from "../../src/index.js";
import { hasSidecar, planner } from "../state/catalog.js";
import { params, setText, textOf } from "../state/params.js";
import { run } from "../state/run.js";

const EXAMPLES: Record<string, string> = {
  text: "empty text",
  date: "2025-03-10",
  time: "14:30:00",
  timestamp: "2025-03-10T14:30:00",
  timestamptz: "2025-03-10T14:30:00Z",
  interval: "PT1H30M",
  binary: "base64",
  json: '{"a": 1}',
};

function exampleOf(type: string): string {
  const shape = planner.typeShape(type);
  if (shape.kind === "scalar") return EXAMPLES[shape.name] ?? "0";
  const element = shape.kind === "list" ? shape.element : undefined;
  return element?.kind === "scalar" && element.name in EXAMPLES ? '["a", "b"]' : "[1, 2]";
}

export function ParamForm(): VNode | null {
  if (params.value.length === 0) return null;
  return (
    <fieldset class="params" aria-label="Parameters">
      {params.value.map((param) => (
        <Field key={param.name} param={param} />
      ))}
    </fieldset>
  );
}

function Field({ param: { name, type } }: { param: Param }): VNode {
  const id = useId();
  const text = textOf(name);
  const shown = /^\d/.test(name) ? `$${name}` : `:${name}`;
  const control = {
    id,
    value: text ?? "",
    disabled: text === null,
    "aria-describedby": `${id}-type`,
    onInput: (event: Event) => setText(name, (event.currentTarget as HTMLInputElement).value),
  };
  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== "Enter" || event.isComposing || event.ctrlKey || event.metaKey) return;
    if (hasSidecar) void run("preview");
  }
  return (
    <div class="param">
      <label for={id}>{shown}</label>
      {type === "boolean" ? (
        <select {...control}>
          <option value="" />
          <option value="true">true</option>
          <option value="false">false</option>
        </select>
      ) : (
        <input
          {...control}
          autocomplete="off"
          spellcheck={false}
          placeholder={text === null ? "NULL" : exampleOf(type)}
          onKeyDown={onKeyDown}
        />
      )}
      <code id={`${id}-type`}>{type}</code>
      <label class="check">
        <input
          type="checkbox"
          aria-label={`${shown} is NULL`}
          checked={text === null}
          onChange={(event) => setText(name, event.currentTarget.checked ? null : "")}
        />
        NULL
      </label>
    </div>
  );
}
