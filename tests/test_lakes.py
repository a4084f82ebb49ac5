"""Delta Lake and Iceberg tables, as delta-rs and pyiceberg write them."""

import json
import os
import time
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa
import pytest
from deltalake import DeltaTable
from pyiceberg.manifest import FileFormat
from pyiceberg.types import DoubleType, LongType, StringType

import writers
from iceberg_deletes import data_files, delete_by_vector, delete_equal, delete_positions
from reading import assert_refused, on, rows, typed
from sidecar import Sidecar, file_source, isoql

IN_ORDER = "FROM t ORDER BY id"
PARTS = [{"id": [1, 2]}, {"id": [3]}, {"id": [4]}]

each_lake = pytest.mark.parametrize("write", [writers.delta, writers.iceberg])


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "table"


def ids(source, condition="true", **settings):
    source = file_source(source) if isinstance(source, Path) else source
    return [
        id for [id] in rows(source | settings, f"SELECT id FROM t WHERE {condition} ORDER BY 1")
    ]


def metadata_file(table):
    return Path(table.metadata_location.removeprefix("file://"))


@on("local", "s3", "azure", "sftp")
@each_lake
def test_a_table_that_was_moved_to_any_storage(place, folder, write):
    write(folder, *PARTS)
    (folder / "stray.parquet").write_bytes(writers.parquet({"id": [99]}))
    place.upload(folder)
    folder.rename(folder.with_name("gone"))
    assert ids(place.source("table")) == [1, 2, 3, 4]


@each_lake
def test_nested_values(folder, write):
    table = pa.table(
        {
            "id": [1, 2],
            "tags": [["a", None], None],
            "size": [{"w": 1.5, "h": 2}, None],
            "stock": pa.array([[("red", 3)], []], pa.map_(pa.utf8(), pa.int32())),
            "raw": [b"\x00\xff", None],
        }
    )
    write(folder, table)
    assert rows(file_source(folder), IN_ORDER) == [
        [1, ["a", None], {"w": 1.5, "h": 2}, [{"key": "red", "value": 3}], "AP8="],
        [2, None, None, [], None],
    ]


@each_lake
@pytest.mark.parametrize("damage", [Path.unlink, lambda path: os.truncate(path, 100)])
def test_a_lost_or_truncated_data_file_is_an_error(folder, write, damage):
    write(folder, *PARTS)
    victim = next(folder.rglob("*.parquet"))
    damage(victim)
    assert_refused(file_source(folder), victim.name)


def test_a_running_sidecar_sees_new_commits_and_columns(tmp_path):
    writers.delta(tmp_path / "delta", {"id": [1]})
    iceberg = writers.iceberg(tmp_path / "iceberg", {"id": [1]})
    names = "delta", "iceberg"
    with Sidecar({name: file_source(tmp_path / name) for name in names}) as sidecar:

        def assert_both(expected):
            for name in names:
                assert sidecar.rows(f"FROM {name} ORDER BY id") == expected, name

        assert_both([[1]])
        writers.delta(tmp_path / "delta", {"id": [2]})
        iceberg.append(pa.table({"id": [2]}))
        assert_both([[1], [2]])

        wider = pa.table({"id": [3], "note": ["new"]})
        writers.delta(tmp_path / "delta", wider, schema_mode="merge")
        iceberg.update_schema().add_column("note", StringType()).commit()
        iceberg.append(wider)
        assert_both([[1, None], [2, None], [3, "new"]])


def test_delta_after_updates_deletes_and_a_checkpoint(folder):
    table = DeltaTable(writers.delta(folder, *PARTS))
    table.delete("id = 2")
    table.create_checkpoint()
    for commit in sorted((folder / "_delta_log").glob("*.json"))[:-1]:
        commit.unlink()
    DeltaTable(folder).update({"id": "40"}, predicate="id = 4")
    assert ids(folder) == [1, 3, 40]


def test_delta_partition_values(folder):
    part = {"id": [1, 2, 3], "city": ["a/b=c %20é", None, "007"], "open": [True, False, None]}
    writers.delta(folder, part, partition_by=["city", "open"])
    assert typed(file_source(folder), IN_ORDER) == (
        "id int64, city text, open boolean",
        [[1, "a/b=c %20é", True], [2, None, False], [3, "007", None]],
    )
    assert rows(file_source(folder), "SELECT city FROM t WHERE city < 'a'") == [["007"]]


def test_delta_travel(folder):
    writers.delta(folder, *PARTS)
    writers.delta(folder, {"id": [5], "note": ["new"]}, schema_mode="merge")
    # A version's time is that of its file in the log.
    for day, commit in enumerate(sorted((folder / "_delta_log").glob("*.json")), 1):
        moment = datetime(2025, 3, day, 12, tzinfo=UTC).timestamp()
        os.utime(commit, (moment, moment))
    source = file_source(folder)
    assert typed(source | {"version": 0}, IN_ORDER) == ("id int64", [[1], [2]])
    assert ids(folder, as_of="2025-03-02T12:00:00Z") == [1, 2, 3]
    assert ids(folder, as_of="2025-03-02T12:59:59+01:00") == [1, 2]
    assert_refused(source | {"version": 9}, "version 9")
    assert_refused(source | {"as_of": "2020-01-01T00:00:00Z"}, "as_of")
    assert_refused(source | {"version": 0, "as_of": "2025-03-03"}, "as_of", status=(1, 2))

    sql = "SELECT max(id) FROM t"
    done = isoql("-f", f"t={folder}", "--table-version", 1, "-q", sql, "--format", "json")
    assert json.loads(done.stdout)["rows"] == [[3]]


def test_a_delta_feature_that_is_not_known_is_refused_by_name(folder):
    writers.delta(folder, PARTS[0])
    features = {"readerFeatures": ["foldedSpace"], "writerFeatures": ["foldedSpace"]}
    protocol = {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **features}}
    (folder / f"_delta_log/{1:020}.json").write_text(json.dumps(protocol))
    assert_refused(file_source(folder), "foldedSpace")


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: os.truncate(path, 60)])
def test_a_damaged_delta_log_is_an_error(folder, damage):
    writers.delta(folder, *PARTS)
    damage(folder / f"_delta_log/{1:020}.json")
    assert_refused(file_source(folder), "table")


def test_iceberg_travel(folder):
    table = writers.iceberg(folder, PARTS[0])
    first, first_file = table.current_snapshot(), metadata_file(table)
    time.sleep(0.01)
    table.update_schema().add_column("note", StringType()).commit()
    table.overwrite(pa.table({"id": [3], "note": ["new"]}))
    source = file_source(folder)
    then = datetime.fromtimestamp(first.timestamp_ms / 1000, UTC).isoformat()
    assert rows(source) == [[3, "new"]]
    assert typed(source | {"snapshot_id": first.snapshot_id}, IN_ORDER) == ("id int64", [[1], [2]])
    assert ids(folder, as_of=then) == [1, 2]
    assert ids(first_file) == [1, 2]
    assert_refused(source | {"snapshot_id": 12345}, "12345")
    assert_refused(source | {"as_of": "2020-01-01T00:00:00Z"}, "as_of")

    table.manage_snapshots().rollback_to_snapshot(first.snapshot_id).commit()
    assert rows(source, IN_ORDER) == [[1, None], [2, None]]


def test_iceberg_columns_go_by_id_and_not_by_name(folder):
    old = {
        "id": pa.array([1], pa.int32()),
        "a": ["was a"],
        "b": ["was b"],
        "dropped": ["old"],
        "kg": pa.array([0.5], pa.float32()),
        "size": [{"w": 1, "h": 2}],
    }
    table = writers.iceberg(folder, old)
    for before, after in ("a", "spare"), ("b", "a"), ("spare", "b"), ("size.w", "width"):
        table.update_schema().rename_column(before, after).commit()
    table.update_schema().delete_column("dropped").delete_column("size.h").commit()
    with table.update_schema() as change:
        change.add_column("dropped", StringType()).add_column(("size", "h"), LongType())
        change.update_column("id", LongType()).update_column("kg", DoubleType())
    sql = "SELECT id, a, b, dropped, kg, size FROM t WHERE a = 'was b' AND id = 1 AND kg = 0.5"
    columns, found = typed(file_source(folder), sql)
    assert columns.startswith("id int64, a text, b text, dropped text, kg float64")
    assert found == [[1, "was b", "was a", None, 0.5, {"width": 1, "h": None}]]


def test_iceberg_files_that_were_added_without_ids(folder):
    table = writers.iceberg(folder, schema=pa.schema({"id": pa.int64(), "note": pa.utf8()}))
    assert typed(file_source(folder)) == ("id int64, note text", [])
    (folder / "added.parquet").write_bytes(writers.parquet({"note": ["kept"], "id": [1]}))
    table.add_files([(folder / "added.parquet").as_uri()])
    table.update_schema().rename_column("note", "remark").commit()
    assert rows(file_source(folder), "SELECT id, remark FROM t") == [[1, "kept"]]


def test_iceberg_version_1(folder):
    writers.iceberg(folder, *PARTS, properties={"format-version": "1"})
    assert ids(folder) == [1, 2, 3, 4]


def test_iceberg_position_deletes_count_the_rows_of_skipped_row_groups(folder):
    small_groups = {"write.parquet.row-group-limit": "10"}
    table = writers.iceberg(folder, {"id": range(100)}, properties=small_groups)
    [file] = data_files(table)
    table.append(pa.table({"id": range(100, 200)}))
    delete_positions(table, file, [0, 95, 99])
    deletes = delete_positions(table, file, [95, 97])
    assert ids(folder, "id BETWEEN 94 AND 100") == [94, 96, 98, 100]
    assert ids(folder) == sorted(table.scan().to_arrow()["id"].to_pylist())
    assert rows(file_source(folder), "SELECT count(*) FROM t") == [[196]]

    deletes.unlink()
    assert_refused(file_source(folder), deletes.name)


def test_iceberg_version_3_has_deletion_vectors_and_defaults(folder):
    table = writers.iceberg(folder, {"id": range(6)})
    vector = delete_by_vector(table, data_files(table)[0], [0, 2, 5])
    table.update_schema().add_column("note", StringType()).commit()
    metadata = json.loads(metadata_file(table).read_text()) | {
        "format-version": 3,
        "next-row-id": 0,
    }
    metadata["schemas"][-1]["fields"][-1]["initial-default"] = "old"
    metadata_file(table).write_text(json.dumps(metadata))
    sql = "SELECT * FROM t WHERE note = 'old' ORDER BY id"
    assert rows(file_source(folder), sql) == [[1, "old"], [3, "old"], [4, "old"]]

    vector.write_bytes(vector.read_bytes().replace(b"\x02\x00\x05\x00", b"\x03\x00\x05\x00"))
    assert_refused(file_source(folder), vector.name)


def test_iceberg_equality_deletes_spare_later_rows_and_match_null(folder):
    table = writers.iceberg(
        folder, {"id": [1, 2, 3, 4], "a": ["x", "x", None, "X"], "b": [1, 2, 1, 1]}
    )
    delete_equal(table, a=["x", None], b=[1, 1])
    table.append(pa.table({"id": [5], "a": ["x"], "b": [1]}))
    assert ids(folder) == [2, 4, 5]
    assert rows(file_source(folder), "SELECT count(*) FROM t") == [[3]]
    table.update_schema().delete_column("a").commit()
    assert ids(folder) == [2, 4, 5]


def test_an_iceberg_file_format_that_is_not_read_is_refused_by_name(folder):
    table = writers.iceberg(folder, PARTS[0])
    delete_positions(table, data_files(table)[0], [0], FileFormat.ORC)
    assert "orc" in assert_refused(file_source(folder)).lower()


def test_an_iceberg_version_that_is_not_known_is_refused(folder):
    path = metadata_file(writers.iceberg(folder, PARTS[0]))
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format-version": 77}))
    assert_refused(file_source(folder), "version", "77")


@pytest.mark.parametrize("pattern", ["snap-*.avro", "*-m0.avro", "00001-*.metadata.json"])
def test_truncated_iceberg_metadata_is_an_error(folder, pattern):
    writers.iceberg(folder, PARTS[0])
    [victim] = (folder / "metadata").glob(pattern)
    data = victim.read_bytes()
    # An Avro file that ends at the marker after its header is well formed, and has no entries.
    victim.write_bytes(
        data[: data.index(data[-16:]) + 16] if victim.suffix == ".avro" else data[:99]
    )
    assert_refused(file_source(folder), str(folder))
