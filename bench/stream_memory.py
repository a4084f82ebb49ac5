"""The sidecar's peak memory while it streams a large result, beside DuckDB's. Linux only."""

import json
import re
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from http.client import HTTPConnection, HTTPResponse
from multiprocessing import get_context
from pathlib import Path
from urllib.parse import urlsplit

import duckdb
import pyarrow as pa

from measure import option, show
from paths import cached
from sidecar import ARROW, Sidecar, file_source

SQL = "SELECT id, price * 2 AS price, label FROM events"


def events(rows: int) -> Path:
    def generate(folder: Path) -> None:
        duckdb.execute(f"""
            COPY (SELECT i AS id, (i % 100000 / 100)::DECIMAL(12, 2) AS price, 'no. ' || i AS label
                  FROM range({rows}) AS numbers(i))
            TO '{folder / "events.parquet"}'""")

    return cached(f"events-{rows}", generate) / "events.parquet"


def peak_megabytes(process: int | str) -> float:
    [kibibytes] = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    return int(kibibytes) * 1024 / 1e6


def count_arrow(body: HTTPResponse) -> int:
    rows = sum(batch.num_rows for batch in pa.ipc.open_stream(body))
    body.read()
    return rows


def count_json(body: HTTPResponse) -> int:
    """No value holds a bracket, so each one closes a row, `rows` or `columns`."""
    return sum(chunk.count(b"]") for chunk in iter(lambda: body.read(1 << 20), b"")) - 2


FORMATS: dict[str, tuple[str, Callable[[HTTPResponse], int]]] = {
    "Arrow": (ARROW, count_arrow),
    "JSON": ("application/json", count_json),
}


def stream_sidecar(path: Path, format_name: str) -> tuple[int, float, float]:
    """Rows, seconds and peak MB. The sidecar is new, so the peak is this query's."""
    accept, count = FORMATS[format_name]
    with (
        Sidecar({"events": file_source(path)}) as sidecar,
        closing(HTTPConnection(urlsplit(sidecar.url).netloc)) as connection,
    ):
        headers = {
            "Authorization": f"Bearer {sidecar.token}",
            "Accept": accept,
            "Content-Type": "application/json",
        }
        start = time.perf_counter()
        connection.request("POST", "/v1/query", json.dumps({"sql": SQL}), headers)
        response = connection.getresponse()
        if response.status != 200:
            raise SystemExit(response.read().decode())
        return count(response), time.perf_counter() - start, peak_megabytes(sidecar.process.pid)


def stream_duckdb(path: Path) -> tuple[int, float, float]:
    with duckdb.connect() as db:
        db.execute("SET enable_progress_bar = false")
        db.read_parquet(str(path)).create_view("events")
        start = time.perf_counter()
        rows = sum(batch.num_rows for batch in db.sql(SQL).to_arrow_reader(65_536))
        return rows, time.perf_counter() - start, peak_megabytes("self")


def main() -> None:
    most = int(option("rows", 50_000_000, __doc__))
    table = []
    for rows in most // 10, most:
        path = events(rows)
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            peer = fresh.submit(stream_duckdb, path).result()
        runs = {f"isoql, {name} over HTTP": stream_sidecar(path, name) for name in FORMATS}
        for name, (counted, seconds, peak) in {"DuckDB in Python, Arrow": peer, **runs}.items():
            if counted != rows:
                raise SystemExit(f"{name} gave {counted} of {rows} rows")
            table.append([name, rows, seconds, peak, peak / peer[2]])
    headers = ["stream", "rows", "seconds", "peak MB", "peak / DuckDB's"]
    show(f"Peak resident memory beside DuckDB {duckdb.__version__}", headers, table)


if __name__ == "__main__":
    main()
