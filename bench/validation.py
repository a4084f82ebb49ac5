"""Typed validation in Node, beside @polyglot-sql/sdk's validateWithSchema and node-sql-parser."""

import gzip
import json
from pathlib import Path
from statistics import geometric_mean

import duckdb

import tpcds_data
import tpch_data
from checkers import Schema, Timings, first_answer_ms, warm
from measure import show
from paths import PACKAGE

MODULES = Path(__file__).parent / "node_modules"
POLYGLOT = "@polyglot-sql/sdk"
# Each checker's package, and what it does.
PEERS = {
    "polyglot": (POLYGLOT, "validateWithSchema"),
    "parsePostgres": ("node-sql-parser", "parse only, as PostgreSQL"),
    "parseMysql": ("node-sql-parser", "parse only, as MySQL"),
}


def schema_of(folder: Path) -> Schema:
    tables = {path.stem: duckdb.read_parquet(str(path)) for path in sorted(folder.iterdir())}
    return {
        name: dict(zip(table.columns, map(str, table.types), strict=True))
        for name, table in tables.items()
    }


def gzipped_kilobytes(path: Path) -> float:
    return len(gzip.compress(path.read_bytes())) / 1000


def versioned(package: str) -> str:
    return f"{package} {json.loads((MODULES / package / 'package.json').read_text())['version']}"


def compare(ours: Timings, theirs: Timings) -> list[object]:
    # A refusal may come early, so only a query that both accept is the same work.
    both = [at for at, valid in enumerate(ours.valid) if valid and theirs.valid[at]]
    our_ms, their_ms = (geometric_mean(side.query_ms[at] for at in both) for side in (ours, theirs))
    accepted = [f"{sum(side.valid)} of {len(side.valid)}" for side in (ours, theirs)]
    return [*accepted, our_ms, their_ms, their_ms / our_ms]


def main() -> None:
    workloads = {
        name: (schema_of(data.parquet(0.01)), list(data.queries().values()))
        for name, data in {"TPC-H": tpch_data, "TPC-DS": tpcds_data}.items()
    }
    rows = []
    for name, (schema, queries) in workloads.items():
        ours = warm("validate", schema, queries)
        for checker, (package, work) in PEERS.items():
            theirs = warm(checker, schema, queries)
            rows.append([name, f"{versioned(package)}: {work}", *compare(ours, theirs)])
    show(
        "Typed validation in Node: geometric mean over the queries that both accept",
        ["queries", "peer", "isoql accepts", "peer accepts", "isoql ms", "peer ms", "peer / isoql"],
        rows,
    )

    schema, queries = workloads["TPC-H"]
    modules = PACKAGE / "dist/planner.wasm", MODULES / POLYGLOT / "dist/polyglot_sql.wasm"
    figures = {
        "import to first answer, ms": [
            first_answer_ms(checker, schema, queries[0]) for checker in ("validate", "polyglot")
        ],
        "WASM gzipped, KB": [gzipped_kilobytes(module) for module in modules],
    }
    show(
        f"Starting in Node beside {versioned(POLYGLOT)}",
        ["measure", "isoql", "peer", "peer / isoql"],
        [[name, ours, theirs, theirs / ours] for name, (ours, theirs) in figures.items()],
    )


if __name__ == "__main__":
    main()
