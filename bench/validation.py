"""Typed validation in Node, beside @polyglot-sql/sdk's validateWithSchema."""

import gzip
import json
from pathlib import Path
from statistics import geometric_mean

import duckdb

import tpcds_data
import tpch_data
from checkers import Schema, first_answer_ms, warm
from measure import show
from paths import PACKAGE

PEER = Path(__file__).parent / "node_modules/@polyglot-sql/sdk"
CHECKERS = "validate", "polyglot"


def schema_of(folder: Path) -> Schema:
    tables = {path.stem: duckdb.read_parquet(str(path)) for path in sorted(folder.iterdir())}
    return {
        name: dict(zip(table.columns, map(str, table.types), strict=True))
        for name, table in tables.items()
    }


def gzipped_kilobytes(path: Path) -> float:
    return len(gzip.compress(path.read_bytes())) / 1000


def main() -> None:
    workloads = {
        name: (schema_of(data.parquet(0.01)), list(data.queries().values()))
        for name, data in {"TPC-H": tpch_data, "TPC-DS": tpcds_data}.items()
    }
    figures: dict[str, list[float]] = {}
    verdicts = []
    for name, (schema, queries) in workloads.items():
        ours, theirs = (warm(checker, schema, queries) for checker in CHECKERS)
        verdicts.append(
            f"Of {len(queries)} {name} queries, isoql accepts {sum(ours.valid)} "
            f"and the peer {sum(theirs.valid)}."
        )
        # A refusal may come early, so only a query that both accept is the same work.
        accepted = [at for at in range(len(queries)) if ours.valid[at] and theirs.valid[at]]
        figures[f"{name}, {len(accepted)} queries: geometric mean, ms"] = [
            geometric_mean(timings.query_ms[at] for at in accepted) for timings in (ours, theirs)
        ]

    schema, queries = workloads["TPC-H"]
    figures["import to first answer, ms"] = [
        first_answer_ms(checker, schema, queries[0]) for checker in CHECKERS
    ]
    modules = PACKAGE / "dist/planner.wasm", PEER / "dist/polyglot_sql.wasm"
    figures["WASM gzipped, KB"] = [gzipped_kilobytes(module) for module in modules]

    version = json.loads((PEER / "package.json").read_text())["version"]
    show(
        f"Validation in Node beside @polyglot-sql/sdk {version}",
        ["measure", "isoql", "peer", "peer / isoql"],
        [[name, ours, theirs, theirs / ours] for name, (ours, theirs) in figures.items()],
    )
    print("", *verdicts, sep="\n")


if __name__ == "__main__":
    main()
