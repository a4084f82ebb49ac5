"""Other projects' test files read right, from the disk and through S3."""

import csv
import json
import math
import shutil
import tarfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from paths import CORPORA
from sidecar import Refused
from values import broken_promise

PARQUET = sorted((CORPORA / "parquet").glob("*.parquet"))
DELTA = sorted((CORPORA / "delta").glob("*.tar.zst"))
CSV = sorted((CORPORA / "csv-spectrum/csvs").glob("*.csv"))
DELETES = "iceberg/data/persistent/equality_deletes/warehouse/mydb"
EXTRA_COLUMN = "iceberg/data/persistent/equality_delete_extra_column/warehouse/ns/t"
ICEBERG = {
    f"{DELETES}/mytable": [4, 5],
    f"{DELETES}/mytable/metadata/v7.metadata.json": [4, 5],
    f"{DELETES}/mytable_partitioned": [1, 4, 5],
    f"{EXTRA_COLUMN}/metadata/vfinal.metadata.json": [1, 3],
}

pytestmark = pytest.mark.skipif(not PARQUET, reason=f"the corpora are not in {CORPORA}")


def stem(path):
    return path.name.removesuffix(".tar.zst").removesuffix(".parquet").removesuffix(".csv")


def each(paths):
    return pytest.mark.parametrize("path", paths, ids=stem)


@pytest.fixture(scope="module")
def unpacked(lab):
    folder = lab.folder()
    for name in "parquet", "iceberg", "csv-spectrum":
        shutil.copytree(CORPORA / name, folder / name)
    for archive in DELTA:
        with tarfile.open(fileobj=pa.input_stream(archive), mode="r|") as files:
            files.extractall(folder / "delta", filter="data")
    return folder


@pytest.fixture(scope="module", params=["local", "s3"])
def read(request, lab, unpacked):
    """Reads a table of the corpora, by its path in them."""
    place = lab.place(request.param)
    for folder in unpacked.iterdir():
        place.upload(folder)
    keys = [
        *(f"parquet/{path.name}" for path in PARQUET),
        *(f"delta/{stem(path)}/delta" for path in DELTA),
        *ICEBERG,
    ]
    sources = {key: place.source(key) for key in keys}
    for key in (f"csv-spectrum/csvs/{path.name}" for path in CSV):
        sources[key] = place.source(key, all_text=True)
    names = {key: f"t{number}" for number, key in enumerate(sources)}
    sidecar = lab.serve({names[key]: source for key, source in sources.items()})

    def read(key, columns="*"):
        sql = f"SELECT {columns} FROM {names[key]}"
        table = sidecar.arrow(sql)
        assert not broken_promise(table, sidecar.validate(sql)["columns"])
        assert sidecar.rows(f"SELECT count(*) FROM {names[key]}") == [[table.num_rows]]
        return table

    return read


def comparable(type_):
    """The type with its times as counts, since Python's own stop at the year 9999."""
    if pa.types.is_timestamp(type_):
        return pa.int64()
    if pa.types.is_struct(type_):
        return pa.struct([field.with_type(comparable(field.type)) for field in type_])
    return type_


def exact(value):
    """A form in which NaN equals itself, and the two zeros differ."""
    if isinstance(value, dict):
        return {key: exact(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [exact(item) for item in value]
    if isinstance(value, float):
        return "NaN" if math.isnan(value) else value.hex()
    return value


def columns_of(table):
    return {
        name: exact(column.cast(comparable(column.type)).to_pylist())
        for name, column in zip(table.column_names, table.columns, strict=True)
    }


def assert_same_rows(table, expected):
    def sorted_rows(table):
        return sorted(zip(*columns_of(table).values(), strict=True), key=repr)

    assert table.column_names == expected.column_names
    assert sorted_rows(table) == sorted_rows(expected)


@each([p for p in PARQUET if stem(p) not in ("incorrect_map_schema", "int96_from_spark")])
def test_parquet_is_as_pyarrow_reads_it(read, path):
    expected = pq.read_table(path, coerce_int96_timestamp_unit="us")
    assert_same_rows(read(f"parquet/{path.name}"), expected)


@each([path for path in PARQUET if path.with_name(f"{stem(path)}_expect.csv").exists()])
def test_parquet_is_as_its_authors_expect(read, path):
    _, *expected = csv.reader(path.with_name(f"{stem(path)}_expect.csv").read_text().splitlines())
    found = [
        ["" if value is None else str(value) for value in row.values()]
        for row in read(f"parquet/{path.name}").to_pylist()
    ]
    assert sorted(found) == sorted(expected)


def test_int96_times_beyond_the_range_of_nanoseconds(read):
    """pyarrow wraps the last one, which is in the year 290000."""
    [microseconds] = columns_of(read("parquet/int96_from_spark.parquet")).values()
    assert microseconds == [
        *[1704141296123456, 1704070800000000, 253402225200000000, 1735599600000000],
        *[None, 9089380393200000000],
    ]


def test_a_map_with_optional_keys_is_read_or_refused_by_name(read):
    try:
        [[entries]] = columns_of(read("parquet/incorrect_map_schema.parquet")).values()
    except Refused as refusal:
        assert "incorrect_map_schema" in str(refusal)
    else:
        assert dict(entries) == {"parent": "another", "name": "report"}


@each(DELTA)
def test_delta(read, unpacked, path):
    expected = pq.read_table(unpacked / "delta" / stem(path) / "expected")
    assert_same_rows(read(f"delta/{stem(path)}/delta"), expected)


@pytest.mark.parametrize("key", ICEBERG, ids=lambda key: key.rpartition("/")[2])
def test_iceberg(read, key):
    assert sorted(read(key)["id"].to_pylist()) == ICEBERG[key]
    # The columns that the deletes compare must be read even when the query leaves them out.
    assert sorted(read(key, "id")["id"].to_pylist()) == ICEBERG[key]


@each(CSV)
def test_csv(read, path):
    expected = json.loads((path.parent.parent / f"json/{path.stem}.json").read_text())
    assert read(f"csv-spectrum/csvs/{path.name}").to_pylist() == expected
