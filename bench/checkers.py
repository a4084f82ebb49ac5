"""Times SQL checkers in Node, each in a process of its own. checkers.js names them."""

import json
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

# Each table's columns, with their SQL types.
Schema = Mapping[str, Mapping[str, str]]


@dataclass(frozen=True)
class Timings:
    valid: list[bool]
    query_ms: list[float]
    load_ms: float


def warm(checker: str, schema: Schema, queries: Sequence[str]) -> Timings:
    """Median times to check each query and to load the schema, once the code is compiled."""
    return Timings(**_run("warm", checker, schema, queries))


def first_answer_ms(checker: str, schema: Schema, sql: str) -> float:
    """From the import to the first verdict, as a median over fresh processes."""
    return median(_run("cold", checker, schema, [sql]) for _ in range(5))


def _run(mode: str, checker: str, schema: Schema, queries: Sequence[str]) -> Any:
    tables = [
        {"name": table, "columns": [{"name": name, "type": kind} for name, kind in columns.items()]}
        for table, columns in schema.items()
    ]
    job = json.dumps({"checker": checker, "tables": tables, "queries": queries})
    command = ["node", Path(__file__).with_suffix(".js"), mode]
    return json.loads(subprocess.check_output(command, input=job, text=True))
