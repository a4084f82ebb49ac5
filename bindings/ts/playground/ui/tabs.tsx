import type { Signal } from "@preact/signals";
import type { ComponentChildren, VNode } from "preact";

interface TabsProps<Name extends string> {
  /** Names the list, and ties it to its `TabPanel`. */
  label: string;
  names: readonly Name[];
  selected: Signal<Name>;
}

const idOf = (label: string, part: string): string => `${label}-${part}`.replaceAll(" ", "-");

export function Tabs<Name extends string>({ label, names, selected }: TabsProps<Name>): VNode {
  function onKeyDown({ key }: KeyboardEvent): void {
    const at = names.indexOf(selected.value);
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[key];
    if (to === undefined) return;
    selected.value = names.at(to % names.length) as Name;
    document.getElementById(idOf(label, selected.value))?.focus();
  }
  return (
    <div class="tabs" role="tablist" aria-label={label} onKeyDown={onKeyDown}>
      {names.map((name) => (
        <button
          key={name}
          type="button"
          role="tab"
          id={idOf(label, name)}
          aria-controls={idOf(label, "panel")}
          aria-selected={name === selected.value}
          tabIndex={name === selected.value ? 0 : -1}
          onClick={() => {
            selected.value = name;
          }}
        >
          {name}
        </button>
      ))}
    </div>
  );
}

export function TabPanel(props: {
  label: string;
  tab: string;
  children: ComponentChildren;
}): VNode {
  const { label, tab, children } = props;
  return (
    <div class="panel" role="tabpanel" id={idOf(label, "panel")} aria-labelledby={idOf(label, tab)}>
      {children}
    </div>
  );
}
