import type { Signal } from "@preact/signals";
import type { VNode } from "preact";
import { clamp } from "./viewport.js";

interface SplitterProps {
  label: string;
  /** The percentage of the parent that lies before it. */
  share: Signal<number>;
  orientation: "vertical" | "horizontal";
}

const [LEAST, MOST, STEP] = [10, 85, 2];

export function Splitter({ label, share, orientation }: SplitterProps): VNode {
  function moveTo(percentage: number): void {
    share.value = clamp(percentage, LEAST, MOST);
  }
  function onPointerMove(event: PointerEvent): void {
    const handle = event.currentTarget as HTMLElement;
    if (!handle.hasPointerCapture(event.pointerId)) return;
    const box = (handle.parentElement as HTMLElement).getBoundingClientRect();
    const along =
      orientation === "vertical"
        ? (event.clientX - box.left) / box.width
        : (event.clientY - box.top) / box.height;
    moveTo(along * 100);
  }
  function onKeyDown({ key }: KeyboardEvent): void {
    const step = { ArrowLeft: -STEP, ArrowUp: -STEP, ArrowRight: STEP, ArrowDown: STEP }[key];
    if (step) moveTo(share.value + step);
  }
  return (
    <hr
      class={`splitter ${orientation}`}
      tabIndex={0}
      aria-label={label}
      aria-orientation={orientation}
      aria-valuenow={Math.round(share.value)}
      aria-valuemin={LEAST}
      aria-valuemax={MOST}
      onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
      onPointerMove={onPointerMove}
      onKeyDown={onKeyDown}
    />
  );
}
