import {
  BarController,
  BarElement,
  CategoryScale,
  type ChartConfiguration,
  Chart as Drawing,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  Tooltip,
} from "chart.js";
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ResultColumn, Row } from "../../src/index.js";
import type { Result } from "../state/run.js";
import { count, excerpt } from "../state/text.js";
import { dark } from "../state/theme.js";
import { Empty } from "../ui/empty.js";
import { range } from "../ui/viewport.js";
import { cellText, type Family, familyOf } from "./cells.js";

Drawing.register(BarController, BarElement, LineController, LineElement, PointElement);
Drawing.register(CategoryScale, LinearScale, Tooltip);

const KINDS = ["Bars", "Line", "Points"] as const;
const MOST_ROWS = { Bars: 200, Line: 10_000, Points: 10_000 };

interface Choice {
  kind: (typeof KINDS)[number];
  x: number;
  y: number;
}

function firstChoice(families: Family[]): Choice {
  const y = families.lastIndexOf("number");
  const label = families.findIndex((family) => family !== "number");
  if (label < 0) return { kind: "Points", x: 0, y };
  return { kind: families[label] === "time" ? "Line" : "Bars", x: label, y };
}

/** NaN, which leaves a gap, for what has no place on an axis. */
function position(value: Row[number] | undefined, family: Family): number {
  if (value === null || value === undefined) return Number.NaN;
  const text = String(value);
  // A timestamp with no zone would be read in the browser's.
  const instant = text.includes("T") && !text.endsWith("Z") ? `${text}Z` : text;
  const number = family === "time" ? Date.parse(instant) : Number(value);
  return Number.isFinite(number) ? number : Number.NaN;
}

function timeText(milliseconds: number, span: number): string {
  const [day = "", time = ""] = new Date(milliseconds).toISOString().split("T");
  return span > 10 * 86_400_000 ? day : `${day} ${time.slice(0, 8)}`;
}

function configure(
  columns: ResultColumn[],
  rows: Row[],
  { kind, x, y }: Choice,
): ChartConfiguration {
  const [across, up] = [columns[x], columns[y]] as [ResultColumn, ResultColumn];
  const family = familyOf(across);
  const continuous = kind !== "Bars" && family !== "other";
  let points = rows.map((row, at) => ({
    x: continuous ? position(row[x], family) : at,
    y: position(row[y], "number"),
    row,
  }));
  if (continuous) points = points.filter((p) => !Number.isNaN(p.x)).sort((a, b) => a.x - b.x);
  const span = (points.at(-1)?.x ?? 0) - (points[0]?.x ?? 0);
  const style = getComputedStyle(document.body);
  const [ink, muted, rule] = dark.value
    ? ["#8d93ff", "#9aa1b2", "#ffffff14"]
    : ["#4f57dd", "#5d6475", "#00000012"];
  Drawing.defaults.font.family = style.fontFamily;
  Drawing.defaults.color = muted;
  const axis = { grid: { color: rule }, border: { display: false } };
  const time = { callback: (value: unknown) => timeText(Number(value), span), maxTicksLimit: 8 };
  const rowOf = (at: number | undefined): Row => points[at ?? 0]?.row ?? [];
  return {
    type: kind === "Bars" ? "bar" : "line",
    data: {
      labels: continuous ? undefined : rows.map((row) => excerpt(cellText(row[x], across), 24)),
      datasets: [
        {
          data: continuous ? points : points.map((point) => point.y),
          backgroundColor: ink,
          borderColor: ink,
          ...(kind === "Bars"
            ? { borderRadius: 3, maxBarThickness: 64 }
            : {
                showLine: kind === "Line",
                borderWidth: 2,
                pointRadius: rows.length > 200 ? 1 : 3,
              }),
        },
      ],
    },
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "nearest", intersect: false, axis: kind === "Points" ? "xy" : "x" },
      scales: {
        x: continuous
          ? { ...axis, type: "linear", bounds: "data", ticks: family === "time" ? time : {} }
          : { ...axis, type: "category", grid: { display: false }, ticks: { maxRotation: 0 } },
        y: { ...axis, beginAtZero: kind === "Bars", ticks: { maxTicksLimit: 6 } },
      },
      plugins: {
        tooltip: {
          displayColors: false,
          // The exact values, where the drawing has only the nearest floats.
          callbacks: {
            title: ([item]) => excerpt(cellText(rowOf(item?.dataIndex)[x], across), 80),
            label: ({ dataIndex }) => `${up.name}: ${cellText(rowOf(dataIndex)[y], up)}`,
          },
        },
      },
    },
  };
}

export function Chart({ result: { columns, rows, extent } }: { result: Result }): VNode {
  const families = columns.map(familyOf);
  const [choice, setChoice] = useState(firstChoice(families));
  const canvas = useRef<HTMLCanvasElement>(null);
  const drawn = Math.min(rows.length, MOST_ROWS[choice.kind]);
  useLayoutEffect(() => {
    if (!canvas.current) return;
    const drawing = new Drawing(canvas.current, configure(columns, rows.slice(0, drawn), choice));
    return () => drawing.destroy();
  }, [rows, drawn, choice, dark.value]);
  if (choice.y < 0)
    return <Empty title="Nothing to draw">A chart needs a column of numbers.</Empty>;

  function axisPicker(label: string, axis: "x" | "y", offered: number[]): VNode {
    return (
      <label>
        {label}
        <select
          aria-label={label}
          value={choice[axis]}
          onChange={(event) => setChoice({ ...choice, [axis]: Number(event.currentTarget.value) })}
        >
          {offered.map((at) => (
            <option key={at} value={at}>
              {columns[at]?.name}
            </option>
          ))}
        </select>
      </label>
    );
  }
  const all = range(0, columns.length);
  const numbers = all.filter((at) => families[at] === "number");
  const covered = `${drawn < rows.length || extent !== "whole" ? "the first " : ""}${count(drawn, "row")}`;
  const title = `${choice.kind} of ${columns[choice.y]?.name} by ${columns[choice.x]?.name}`;
  return (
    <div class="chart">
      <div class="choices">
        <label>
          Kind
          <select
            aria-label="Kind"
            value={choice.kind}
            onChange={(event) =>
              setChoice({ ...choice, kind: event.currentTarget.value as Choice["kind"] })
            }
          >
            {KINDS.map((kind) => (
              <option key={kind}>{kind}</option>
            ))}
          </select>
        </label>
        {axisPicker("X axis", "x", all)}
        {axisPicker("Y axis", "y", numbers)}
        <small>Shows {covered}</small>
      </div>
      <div class="canvas" role="img" aria-label={`${title}, for ${covered}`}>
        <canvas ref={canvas} />
      </div>
    </div>
  );
}
