"""SQLite's sqllogictest corpus, with its tables in Parquet.

No allowance is made for SQLite's integer division or NULL order: in these files every quotient is
whole and no NULL is sorted.
"""

import hashlib
import sqlite3

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from paths import CORPORA
from sidecar import Sidecar, file_sources


def load(path, sqlite):
    """Runs the file's statements in SQLite and yields its queries."""
    for record in path.read_text().split("\n\n"):
        header, _, body = record.strip().partition("\n")
        if header == "statement ok":
            sqlite.execute(body)
        elif header.startswith("query"):
            sql, _, answer = body.partition("\n----")
            yield sql, header.split()[2] == "nosort", answer.strip().splitlines()


def export(sqlite, folder):
    for (name,) in sqlite.execute("SELECT name FROM sqlite_master").fetchall():
        cursor = sqlite.execute(f"SELECT * FROM {name}")
        names = [column[0] for column in cursor.description]
        arrays = [pa.array(values, pa.int32()) for values in zip(*cursor, strict=True)]
        pq.write_table(pa.table(arrays, names), folder / f"{name}.parquet")


def is_recorded(rows, ordered, answer):
    rows = [["NULL" if value is None else f"{value:.15g}" for value in row] for row in rows]
    values = [value for row in (rows if ordered else sorted(rows)) for value in row]
    digest = hashlib.md5("".join(f"{value}\n" for value in values).encode()).hexdigest()
    return answer in (values, [f"{len(values)} values hashing to {digest}"])


@pytest.mark.parametrize("name", ["select1", "select2"])
def test_corpus(name, tmp_path):
    path = CORPORA / "sqllogictest" / f"{name}.test"
    if not path.exists():
        pytest.skip(f"{path} is missing: set ISOQL_CORPORA")
    sqlite = sqlite3.connect(":memory:")
    queries = list(load(path, sqlite))
    export(sqlite, tmp_path)

    assert len(queries) == 1000
    with Sidecar(file_sources(tmp_path)) as sidecar:
        for sql, ordered, answer in queries:
            assert is_recorded(sidecar.rows(sql), ordered, answer), sql
