import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

export interface Viewport {
  top: number;
  left: number;
  width: number;
  height: number;
}

/** The visible part of a scrolling element, kept up to date. */
export function useViewport(): [RefObject<HTMLDivElement | null>, Viewport] {
  const ref = useRef<HTMLDivElement>(null);
  const [viewport, setViewport] = useState<Viewport>({ top: 0, left: 0, width: 0, height: 0 });
  useLayoutEffect(() => {
    const node = ref.current as HTMLDivElement;
    function measure(): void {
      const { scrollTop: top, scrollLeft: left, clientWidth: width, clientHeight: height } = node;
      setViewport({ top, left, width, height });
    }
    const observer = new ResizeObserver(measure);
    observer.observe(node);
    node.addEventListener("scroll", measure, { passive: true });
    measure();
    return () => observer.disconnect();
  }, []);
  return [ref, viewport];
}

export function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(value, most));
}

/** The integers from `start` up to, and without, `end`. */
export function range(start: number, end: number): number[] {
  return Array.from({ length: Math.max(end - start, 0) }, (_, at) => start + at);
}

export const px = (length: number): string => `${length}px`;
