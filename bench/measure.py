"""What the benchmarks share: timing, checking that both sides agree, and printing."""

import argparse
import json
import math
import os
import platform
import time
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from http import HTTPStatus
from http.client import HTTPConnection
from statistics import geometric_mean, median
from urllib.parse import urlsplit

import pyarrow as pa
from tabulate import tabulate

from sidecar import ARROW, Sidecar

Engine = Callable[[str], pa.Table]


def option(name: str, default: float, description: str | None) -> float:
    """Parses a command line that has one numeric option."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(f"--{name}", type=float, default=default)
    return getattr(parser.parse_args(), name)


def show(title: str, headers: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    table = tabulate(rows, headers, tablefmt="github", floatfmt=",.2f", intfmt=",")
    print(f"\n## {title} ({machine})\n\n{table}", flush=True)


def arrow_client(sidecar: Sidecar) -> Engine:
    """The standard library's client, since httpx takes as long as a whole lookup does."""
    connection = HTTPConnection(urlsplit(sidecar.url).netloc)
    headers = {"Authorization": f"Bearer {sidecar.token}", "Accept": ARROW}

    def query(sql: str) -> pa.Table:
        connection.request("POST", "/v1/query", json.dumps({"sql": sql}).encode(), headers)
        response = connection.getresponse()
        if response.status != HTTPStatus.OK:
            raise SystemExit(response.read().decode())
        return pa.ipc.open_stream(response.read()).read_all()

    return query


def race(title: str, queries: Mapping[str, str], isoql: Engine, peer: Engine) -> None:
    """Times each query on both engines, after an untimed run whose rows must agree."""
    rows = []
    for name, sql in queries.items():
        if not _agree(sql, isoql(sql), peer(sql)):
            raise SystemExit(f"the two engines give different rows for {name}:\n{sql}")
        # Taking turns spreads any other load on the machine over both.
        turns = [(_milliseconds(isoql, sql), _milliseconds(peer, sql)) for _ in range(5)]
        ours, theirs = map(median, zip(*turns, strict=True))
        rows.append([name, ours, theirs, theirs / ours])
    means = [geometric_mean(row[at] for row in rows) for at in (1, 2, 3)]
    headers = ["query", "isoql ms", "peer ms", "peer / isoql"]
    show(title, headers, [*rows, ["geometric mean", *means]])


def _milliseconds(engine: Engine, sql: str) -> float:
    start = time.perf_counter()
    engine(sql)
    return (time.perf_counter() - start) * 1000


def _agree(sql: str, ours: pa.Table, theirs: pa.Table) -> bool:
    if ours.shape != theirs.shape:
        return False
    # Which rows such a query keeps is the engine's choice.
    if "LIMIT" in sql.upper() and "ORDER BY" not in sql.upper():
        return True
    pairs = zip(_sorted_values(ours), _sorted_values(theirs), strict=True)
    return all(_same_value(left, right) for left, right in pairs)


def _sorted_values(table: pa.Table) -> list[object]:
    rows = zip(*(column.to_pylist() for column in table.columns), strict=True)
    ordered = sorted(rows, key=lambda row: [(value is None, value) for value in row])
    return [value for row in ordered for value in row]


def _same_value(left: object, right: object) -> bool:
    match left, right:
        case (float(), float() | Decimal()) | (Decimal(), float()):
            return math.isclose(left, right, rel_tol=1e-9)
    return left == right
