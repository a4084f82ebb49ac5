"""The planner's work after each keystroke in a long query, beside one frame at 60 Hz."""

import json
import subprocess
from pathlib import Path
from statistics import median, quantiles

from measure import show

FRAME_MS = 16
TABLES = 5_000
STEPS = 22
LINES = 300
MEASURES = [f"measure_{at}" for at in range(12)]

# Text that is typed a letter at a time, each straight after the first occurrence of its anchor.
TYPING = {
    "a column, near the start": ("f.id,", " d.label AS extra,"),
    "a condition, in the middle": (f"f.measure_0 > {STEPS // 2}", " AND lower(d.label) <> 'x'"),
    "a table, at the end": (f"FROM step_{STEPS - 1} s", " JOIN table_4321 t ON t.id = s.id"),
}


def ddl() -> str:
    measures = ", ".join(f"{name} decimal(12,2)" for name in MEASURES)
    return "\n".join(
        f"CREATE TABLE area_{at % 50}.table_{at} (id bigint PRIMARY KEY, "
        f"parent_id bigint REFERENCES area_{at // 2 % 50}.table_{at // 2} (id), "
        f"label text NOT NULL, region text, created_at timestamptz, active boolean, {measures});"
        for at in range(TABLES)
    )


def step(at: int) -> str:
    """One CTE, which joins two tables to the CTE before it."""
    facts = 200 * at + 100
    previous = f"step_{at - 1}" if at else "table_0"
    return f"""step_{at} AS (
  SELECT
    f.id,
    coalesce(d.region, 'none') AS region,
    sum(f.measure_{at % 12} * (1 - d.measure_1)) AS total,
    count(*) FILTER (WHERE f.active) AS active_rows,
    max(CASE WHEN f.label LIKE 'a%' THEN f.created_at END) AS latest
  FROM table_{facts} f
  JOIN table_{facts // 2} d ON d.id = f.parent_id
  LEFT JOIN {previous} p ON p.id = f.id
  WHERE f.created_at >= :since AND f.measure_0 > {at}
  GROUP BY f.id, d.region, d.label
)"""


def query() -> str:
    steps = ",\n".join(step(at) for at in range(STEPS))
    tail = f"  s.id\nFROM step_{STEPS - 1} s\nORDER BY s.total DESC\nLIMIT 100"
    head = f"WITH {steps}\nSELECT\n"
    room = LINES - len((head + tail).splitlines())
    rank = "  rank() OVER (PARTITION BY s.region ORDER BY s.total + {0}) AS rank_{0},\n"
    return head + "".join(rank.format(at) for at in range(room)) + tail


def keystrokes(sql: str, anchor: str, typed: str) -> list[dict[str, object]]:
    start = sql.index(anchor) + len(anchor)
    return [
        {"sql": sql[:start] + typed[:length] + sql[start:], "cursor": start + length}
        for length in range(len(typed) + 1)
    ]


def main() -> None:
    sql = query()
    edits = [edit for anchor, typed in TYPING.values() for edit in keystrokes(sql, anchor, typed)]
    job = json.dumps({"ddl": ddl(), "edits": edits})
    command = ["node", Path(__file__).with_suffix(".js")]
    samples = json.loads(subprocess.check_output(command, input=job, text=True))

    # Half-typed SQL is often refused early, so the keystrokes that leave it valid cost the most.
    valid = [sample for sample in samples if sample["valid"]]
    together = "validate", "explain", "complete"
    series = {
        "validate + explain + complete, every keystroke": (samples, together),
        "the same, keystrokes that leave the query valid": (valid, together),
        **{f"{call}, valid query": (valid, [call]) for call in (*together, "hover", "format")},
    }
    rows = []
    for name, (chosen, calls) in series.items():
        times = [sum(sample["ms"][call] for call in calls) for sample in chosen]
        p95 = quantiles(times, n=20)[-1]
        rows.append([name, len(times), median(times), p95, p95 / FRAME_MS])
    show(
        f"Editing a query of {len(sql.splitlines())} lines, with {TABLES:,} tables, in Node",
        ["calls", "samples", "median ms", "p95 ms", f"p95 / {FRAME_MS} ms"],
        rows,
    )


if __name__ == "__main__":
    main()
