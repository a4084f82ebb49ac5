"""Compares results: decimals as numbers, floats to nine digits and all else exactly."""

import math
import re
from decimal import Decimal

import pyarrow as pa

ARROW_TYPES = {
    "boolean": pa.bool_(),
    "int8": pa.int8(),
    "int16": pa.int16(),
    "int32": pa.int32(),
    "int64": pa.int64(),
    "float32": pa.float32(),
    "float64": pa.float64(),
    "text": pa.utf8(),
    "binary": pa.binary(),
    "date": pa.date32(),
    "time": pa.time64("us"),
    "timestamp": pa.timestamp("us"),
    "timestamptz": pa.timestamp("us", "UTC"),
    "interval": pa.month_day_nano_interval(),
}


def decode(value, type_name):
    """A comparable form of a value that is written as in a JSON result, or that DuckDB gave."""
    if value is None:
        return None
    if type_name.startswith("list<"):
        return [decode(item, type_name[5:-1]) for item in value]
    if type_name.startswith("float"):
        return float(value)
    if re.match(r"decimal|int\d", type_name):
        return Decimal(str(value))
    if type_name.startswith(("date", "time")):
        return re.sub(r"(?:(\.\d*[1-9])|\.)0*(?=Z?$)", r"\1", str(value))
    return value


def alike(a, b):
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(alike, a, b))
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(alike(a[key], b[key]) for key in a)
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, rel_tol=1e-9) or (math.isnan(a) and math.isnan(b))
    return a == b and isinstance(a, bool) == isinstance(b, bool)


def difference(result, expected, ordered=True):
    """How a JSON result differs from the expected rows, or None."""
    types = [column["type"] for column in result["columns"]]
    got, wanted = (
        [[decode(*cell) for cell in zip(row, types, strict=True)] for row in rows]
        for rows in (result["rows"], expected)
    )
    if alike(got, wanted):
        return None
    missing, extra = [], got.copy()
    for row in wanted:
        match = next((i for i, other in enumerate(extra) if alike(row, other)), None)
        if match is None:
            missing.append(row)
        else:
            del extra[match]
    if missing or extra:
        return f"{len(missing)} missing: {missing[:5]}\n{len(extra)} unexpected: {extra[:5]}"
    if ordered:
        at = next(i for i, row in enumerate(got) if not alike(row, wanted[i]))
        return f"wrong order: row {at} is {got[at]}, not {wanted[at]}"
    return None


def assert_rows(result, expected, ordered=True):
    __tracebackhide__ = True
    if found := difference(result, expected, ordered):
        raise AssertionError(found)


def arrow_type_name(arrow):
    if pa.types.is_decimal128(arrow):
        return f"decimal({arrow.precision},{arrow.scale})"
    if pa.types.is_map(arrow):
        return f"map<{arrow_type_name(arrow.key_type)},{arrow_type_name(arrow.item_type)}>"
    if pa.types.is_list(arrow):
        return f"list<{arrow_type_name(arrow.value_type)}>"
    if pa.types.is_struct(arrow):
        return f"struct<{','.join(f'{f.name}:{arrow_type_name(f.type)}' for f in arrow)}>"
    return next((name for name, known in ARROW_TYPES.items() if known == arrow), str(arrow))


def broken_promise(table, columns):
    """How an Arrow table departs from the columns that the planner announced, or None."""
    for column, field, values in zip(columns, table.schema, table.columns, strict=True):
        announced = re.sub(r"\bjson\b(?!:)", "text", re.sub(r'[ "]', "", column["type"]))
        if (field.name, arrow_type_name(field.type).replace(" ", "")) != (
            column["name"],
            announced,
        ):
            return f"{column} arrived as {field}"
        if values.null_count and not column["nullable"]:
            return f"{column} holds a NULL"
    return None
