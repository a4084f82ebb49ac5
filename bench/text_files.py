"""CSV and JSON Lines beside DuckDB: the first query, later ones and peak memory. Linux only."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

import duckdb

from measure import option, show
from paths import BINARY, cached
from sidecar import Sidecar, file_source
from stream_memory import peak_megabytes

ROW_BYTES = {"csv": 96, "jsonl": 177}
FIRST = "SELECT region, count(*), sum(quantity), max(day)::TEXT FROM sales GROUP BY 1 ORDER BY 1"
# Each reads a column that no query before it did.
OTHERS = [
    "SELECT count(*) FROM sales WHERE price > 900",
    "SELECT paid, count(*), max(id) FROM sales GROUP BY 1 ORDER BY 1",
    "SELECT count(*) FROM sales WHERE note LIKE '%77%'",
    "SELECT customer, count(*) FROM sales GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 5",
    "SELECT id FROM sales ORDER BY seen DESC, id LIMIT 5",
]
# A child's peak counts its parent's memory up to the exec, so a small process starts it.
STARTER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""

Rows = Sequence[Sequence[object]]


class Session(NamedTuple):
    answers: list[list[list[str]]]
    # Of FIRST, and then the means of two rounds of OTHERS.
    seconds: list[float]
    peak: float


def sales(suffix: str, megabytes: float) -> Path:
    rows = int(megabytes * 1e6 / ROW_BYTES[suffix])

    def generate(folder: Path) -> None:
        duckdb.execute(f"""
            SET enable_progress_bar = false;
            COPY (SELECT i AS id, DATE '2020-01-01' + (hash(i, 1) % 2000)::INT AS day,
                    TIMESTAMP '2020-01-01' + to_seconds((hash(i, 2) % 150000000)::INT) AS seen,
                    ['north', 'south', 'east', 'west'][1 + (hash(i, 3) % 4)::INT] AS region,
                    'C' || hash(i, 4) % 50000 AS customer, hash(i, 5) % 100 AS quantity,
                    (hash(i, 6) % 100000 / 100)::DECIMAL(9, 2) AS price, hash(i, 7) % 3 > 0 AS paid,
                    'box ' || hash(i, 8) % 1000000 || ', left at the door' AS note
                  FROM range({rows}) AS numbers(i))
            TO '{folder / f"sales.{suffix}"}'""")

    return cached(f"sales-{rows}-{suffix}", generate) / f"sales.{suffix}"


def as_text(rows: Rows) -> list[list[str]]:
    return [[str(value) for value in row] for row in rows]


def session(query: Callable[[str], Rows], started: float, process: int | str) -> Session:
    answers, seconds = [], []
    for sql in FIRST, *OTHERS, *OTHERS:
        answers.append(as_text(query(sql)))
        seconds.append(time.perf_counter() - started)
        started = time.perf_counter()
    rounds = [mean(seconds[1 : -len(OTHERS)]), mean(seconds[-len(OTHERS) :])]
    return Session(answers, [seconds[0], *rounds], peak_megabytes(process))


def in_sidecar(path: Path) -> Session:
    """The clock starts before the process does, since it may begin to read at once."""
    started = time.perf_counter()
    with Sidecar({"sales": file_source(path)}) as sidecar:
        return session(sidecar.rows, started, sidecar.process.pid)


def in_command(path: Path) -> Session:
    command = [BINARY, "-f", path, "-q", FIRST, "--format", "json"]
    started = time.perf_counter()
    printed = subprocess.check_output([sys.executable, "-S", "-c", STARTER, *command], text=True)
    seconds = time.perf_counter() - started
    result, kibibytes = printed.splitlines()
    return Session([as_text(json.loads(result)["rows"])], [seconds], int(kibibytes) * 1024 / 1e6)


def in_duckdb(path: Path) -> Session:
    started = time.perf_counter()
    with duckdb.connect() as db:
        db.execute("SET enable_progress_bar = false")

        def query(sql: str) -> Rows:
            return db.execute(sql.replace("FROM sales", f"FROM '{path}'")).fetchall()

        return session(query, started, "self")


def in_fresh_duckdb(path: Path) -> Session:
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        return fresh.submit(in_duckdb, path).result()


ENGINES = {"DuckDB": in_fresh_duckdb, "isoql query": in_command, "isoql serve": in_sidecar}


def compare(path: Path, turns: int) -> list[list[object]]:
    # Taking turns spreads any other load on the machine over all three.
    runs = [[run(path) for run in ENGINES.values()] for _ in range(turns)]
    label, expected = f"{path.suffix[1:]}, {path.stat().st_size / 1e6:,.0f} MB", runs[0][0].answers
    table, peer = [], []
    for name, sessions in zip(ENGINES, zip(*runs, strict=True), strict=True):
        if any(each.answers != expected[: len(each.answers)] for each in sessions):
            raise SystemExit(f"{name} gives other rows for {path}")
        seconds = [*map(median, zip(*(each.seconds for each in sessions), strict=True))]
        peer = peer or seconds
        times = [f"{own:.3f} s, {its / own:.2f}x" for own, its in zip(seconds, peer, strict=False)]
        table.append([label, name, round(median(each.peak for each in sessions)), *times])
    return table


def main() -> None:
    most = option("megabytes", 2000, __doc__)
    table = [
        row
        for suffix in ROW_BYTES
        for megabytes, turns in [(most / 20, 5), (most, 1)]
        for row in compare(sales(suffix, megabytes), turns)
    ]
    headers = ["file", "engine", "peak MB", "first query", "other columns next", "those again"]
    show(
        f"Text files: time, and speed as a multiple of DuckDB {duckdb.__version__}'s",
        headers,
        table,
    )


if __name__ == "__main__":
    main()
