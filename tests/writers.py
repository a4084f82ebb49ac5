"""Writes Arrow tables in each file format, with none of isoql's code."""

import io
import json
import math
from datetime import date
from decimal import Decimal
from xml.sax.saxutils import escape

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import write_deltalake
from pyiceberg.catalog.memory import InMemoryCatalog


def parquet(table, **options):
    """The bytes of a Parquet file, from an Arrow table or a dict of columns."""
    file = io.BytesIO()
    pq.write_table(pa.table(table), file, **options)
    return file.getvalue()


def spelled(value):
    if isinstance(value, bool | float):
        return json.dumps(value)
    if isinstance(value, Decimal):
        return f"{value:f}"
    return value.isoformat() if isinstance(value, date) else str(value)


def csv(table):
    def field(value):
        if isinstance(value, str):
            return '"' + value.replace('"', '""') + '"'
        return "" if value is None else spelled(value)

    rows = [",".join(map(field, row.values())) for row in table.to_pylist()]
    return "\n".join([",".join(table.column_names), *rows, ""])


def jsonl(table):
    def member(name, value):
        if isinstance(value, date) or (isinstance(value, float) and not math.isfinite(value)):
            value = spelled(value)
        return f'"{name}":{spelled(value) if isinstance(value, Decimal) else json.dumps(value)}'

    return "".join(f"{{{','.join(map(member, row, row.values()))}}}\n" for row in table.to_pylist())


def xml(table):
    def element(name, value):
        return "" if value is None else f"<{name}>{escape(spelled(value))}</{name}>"

    rows = (f"  <row>{''.join(map(element, row, row.values()))}</row>" for row in table.to_pylist())
    return "\n".join(["<rows>", *rows, "</rows>", ""])


def delta(folder, *parts, **options):
    """Appends each part as a version of its own, with its own files."""
    for part in parts:
        write_deltalake(folder, pa.table(part), mode="append", **options)
    return folder


def iceberg(folder, *parts, schema=None, **options):
    """Makes a table with a snapshot for each part, and gives pyiceberg's handle on it."""
    catalog = InMemoryCatalog("tests", warehouse=folder.parent.as_uri())
    catalog.create_namespace("lake")
    schema = schema or pa.table(parts[0]).schema
    table = catalog.create_table("lake.t", schema, folder.as_uri(), **options)
    for part in parts:
        table.append(pa.table(part))
    return table
