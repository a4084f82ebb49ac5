"""A query reads only the partitions, files, row groups and columns that it can need."""

import json
import math
import random
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pytest
from pyiceberg.transforms import IdentityTransform

import test_random
import writers
from http_servers import HttpProxy
from paths import CORPORA
from reading import on, result, rows, run, work
from sidecar import Sidecar, file_source

GROUPS, GROUP_ROWS = 40, 5000


@pytest.fixture(scope="module")
def large_parquet():
    """20 MB, nearly all of it in `payload`."""
    count = GROUPS * GROUP_ROWS
    noise = pa.py_buffer(random.Random(0).randbytes(100 * count))
    payload = pa.Array.from_buffers(pa.binary(100), count, [None, noise])
    return writers.parquet({"id": range(count), "payload": payload}, row_group_size=GROUP_ROWS)


@pytest.fixture
def proxy(place):
    with HttpProxy(place.server.port) as proxy:
        proxy.source = place.through(proxy.port).source
        yield proxy


@on("s3", "azure", "sftp", "http")
def test_row_groups_and_columns_are_skipped(place, large_parquet):
    place.put("large.parquet", large_parquet)
    source, size = place.source("large.parquet"), len(large_parquet)
    lookup = work(source, "SELECT * FROM t WHERE id = 77777")
    assert lookup["row_groups"] == [1, GROUPS]
    assert size / GROUPS * 0.9 < lookup["read"] < size / 10
    assert work(source, "SELECT sum(id) FROM t")["read"] < size / 5


@on("s3")
def test_the_bytes_shown_are_those_that_were_sent(place, proxy, large_parquet):
    place.put("large.parquet", large_parquet)
    source, sql = proxy.source("large.parquet"), "SELECT * FROM t WHERE id < :most"
    read = work(source, sql, "-p", "most=50000")["read"]
    assert 0.9 * proxy.sent < read <= proxy.sent < len(large_parquet) / 3
    assert work(source, sql, "-p", "most=50000", "--no-pushdown")["row_groups"] == [GROUPS, GROUPS]


@on("s3")
def test_a_count_and_a_preview_of_parquet_read_little(place, proxy, large_parquet):
    place.put("large.parquet", large_parquet)
    source = proxy.source("large.parquet")
    assert rows(source, "SELECT count(*) FROM t") == [[GROUPS * GROUP_ROWS]]
    assert proxy.sent < len(large_parquet) / 20
    preview = result(source, "FROM t", "--preview=10")
    assert (len(preview["rows"]), preview["truncated"]) == (10, True)
    assert proxy.sent < len(large_parquet) / 3


def three_parts():
    """Every column rises from each part to the next."""
    return [
        pa.table(
            {
                "id": [n, n + 1],
                "label": [f"k{n}", f"k{n + 1}"],
                "day": [date(2025, 1, n), date(2025, 1, n + 1)],
                "at": [datetime(2025, 1, n, tzinfo=UTC) + timedelta(hours=h) for h in (0, 5)],
                "price": pa.array([Decimal(n), Decimal(n + 1)], pa.decimal128(9, 2)),
                "note": pa.array([None, "late" if n == 5 else None], pa.utf8()),
            }
        )
        for n in (1, 3, 5)
    ]


# How many of the three parts each condition can match, and the ids that it does.
CONDITIONS = {
    "id = 3": (1, [3]),
    "id > 4": (1, [5, 6]),
    "4 >= id": (2, [1, 2, 3, 4]),
    "id BETWEEN 2 AND 3": (2, [2, 3]),
    "id IN (1, 6)": (2, [1, 6]),
    "id = 1 OR label = 'k6'": (2, [1, 6]),
    "id > 6": (0, []),
    "label < 'k3'": (1, [1, 2]),
    "day = '2025-01-04'": (1, [4]),
    "\"at\" >= '2025-01-05 03:00:00+02'": (1, [6]),
    "price > 4.5": (1, [5, 6]),
    "note IS NOT NULL": (1, [6]),
}


@pytest.fixture(scope="module")
def parts(lab):
    """The same three parts as row groups, as files, and as files of each lake format."""
    place, folder = lab.place("s3"), lab.folder()
    place.put("groups", writers.parquet(pa.concat_tables(three_parts()), row_group_size=2))
    for number, part in enumerate(three_parts()):
        place.put(f"files/{number}.parquet", writers.parquet(part))
    writers.delta(folder / "delta", *three_parts())
    writers.iceberg(folder / "iceberg", *three_parts())
    for name in "delta", "iceberg":
        place.upload(folder / name)
    return place


@pytest.mark.parametrize("condition", CONDITIONS)
@pytest.mark.parametrize(
    ("name", "unit"),
    [("groups", "row_groups"), ("files", "row_groups"), ("delta", "files"), ("iceberg", "files")],
)
def test_statistics_rule_parts_out(lab, parts, name, unit, condition):
    count, ids = CONDITIONS[condition]
    sql = f"SELECT id FROM t WHERE {condition} ORDER BY id"
    sidecar = lab.once(("parts", name), lambda: lab.serve({"t": parts.source(name)}))
    assert sidecar.rows(sql) == [[id] for id in ids]
    assert work(parts.source(name), sql)[unit][0] == count


@on("local", "s3")
@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_hive_partitions_are_skipped(place, suffix):
    for year in 2023, 2024, 2025:
        for shop in "north", "south":
            data = getattr(writers, suffix)(pa.table({"sold": [year - 2000]}))
            place.put(f"sales/year={year}/shop={shop}/part.{suffix}", data)
    source, sql = place.source("sales"), "SELECT sold FROM t WHERE year > 2024 AND shop = 'south'"
    assert rows(source, sql) == [[25]]
    assert work(source, sql)["files"] == [1, 6]


@on("s3")
@pytest.mark.parametrize("lake", ["delta", "iceberg"])
def test_a_lake_never_opens_the_files_of_other_partitions(place, proxy, tmp_path, lake):
    data = pa.table({"id": [1, 2, 3], "shop": ["north", "south", None]})
    if lake == "delta":
        writers.delta(tmp_path / lake, data, partition_by=["shop"])
    else:
        table = writers.iceberg(tmp_path / lake, schema=data.schema)
        table.update_spec().add_field("shop", IdentityTransform()).commit()
        table.append(data)
    place.upload(tmp_path / lake)
    assert rows(proxy.source(lake), "SELECT id FROM t WHERE shop = 'south'") == [[2]]
    opened = {exchange.target for exchange in proxy.downloads if ".parquet" in exchange.target}
    assert ["south" in target for target in opened] == [True]
    assert rows(proxy.source(lake), "SELECT id FROM t WHERE shop IS NULL") == [[3]]


LONG = "x" * 5000
LAST_CHARACTER = "\U0010ffff"
# Writers leave NaN out of bounds, cut long text, keep milliseconds and write decimals as floats.
MISLEADING = pa.table(
    {
        "id": [1, 2, 3, 4],
        "f": [1.0, math.nan, -0.0, -0.0],
        "s": [f"{'x' * 70}a", f"{'x' * 70}z", f"{LAST_CHARACTER * 70}a", LONG],
        "ts": pa.array([1, 999, 1001, 1999], pa.timestamp("us", "UTC")),
        "d": pa.array([Decimal(10**20 + n) for n in range(1, 5)], pa.decimal128(30, 2)),
    }
)
TRAPS = {
    "f > 5": [2],
    "f <> 1 AND id < 3": [2],
    "NOT f <= 1": [2],
    "f = 'NaN'::DOUBLE": [2],
    "f IN (7, 'NaN'::DOUBLE)": [2],
    "f = 0": [3, 4],
    "f >= 0": [1, 2, 3, 4],
    f"s = '{'x' * 70}z'": [2],
    f"s > '{'x' * 70}b'": [2, 3, 4],
    f"s <> '{'x' * 64}' AND s <> '{'x' * 32}' AND s <> '{'x' * 16}'": [1, 2, 3, 4],
    f"s > '{LAST_CHARACTER * 70}'": [3],
    f"s = '{LONG}'": [4],
    "ts > '1970-01-01 00:00:00.000500Z'": [2, 3, 4],
    "ts = '1970-01-01 00:00:00.001999Z'": [4],
    f"d = {10**20 + 2}": [2],
    f"d > {10**20 + 3}": [4],
}


@on("local", "s3")
@pytest.mark.parametrize("name", ["parquet", "delta", "iceberg"])
def test_misleading_bounds_lose_no_row(place, tmp_path, name):
    if name == "parquet":
        place.put(name, writers.parquet(MISLEADING, row_group_size=2))
    else:
        getattr(writers, name)(tmp_path / name, MISLEADING[:2], MISLEADING[2:])
        place.upload(tmp_path / name)
    with Sidecar({"t": place.source(name)}) as sidecar:
        found = {
            condition: [
                id for [id] in sidecar.rows(f"SELECT id FROM t WHERE {condition} ORDER BY 1")
            ]
            for condition in TRAPS
        }
    assert found == TRAPS


@on("local", "s3")
@pytest.mark.parametrize(
    "name", ["binary_truncated_min_max", "nan_in_stats", "single_nan", "floating_orders_nan_count"]
)
def test_every_value_is_found_under_the_odd_bounds_of_other_writers(place, name):
    path = CORPORA / f"parquet/{name}.parquet"
    if not path.exists():
        pytest.skip(f"there is no {path}")
    place.put(path.name, path.read_bytes())
    with Sidecar({"t": place.source(path.name)}) as sidecar:
        everything = sidecar.query("FROM t")
        for at, column in enumerate(everything["columns"]):
            values = [row[at] for row in everything["rows"]]
            for value in set(values):
                condition = "IS NULL" if value is None else "= :value"
                sql = f'SELECT count(*) FROM t WHERE "{column["name"]}" {condition}'
                found = sidecar.rows(sql, params=None if value is None else {"value": value})
                assert found == [[values.count(value)]], (column, value)


@test_random.counts(quick=100, full=20_000)
@pytest.mark.parametrize("store", ["s3", "delta", "iceberg"])
def test_random_filters_lose_no_row(lab, store, count):
    pushed = test_random.compare_with_parquet(lab, store, count, test_random.generate_lookup)
    assert pushed["filter"] >= count // 50


PADDING = "x" * 200
HUGE_ROWS = 340_000
# Over 64 MB each. Only the last row shows that `n` is not a whole number.
HUGE_FILES = {
    "csv": lambda: "n,padding\n" + f"1,{PADDING}\n" * HUGE_ROWS + "0.5,last\n",
    "jsonl": lambda: f'{{"n":1,"padding":"{PADDING}"}}\n' * HUGE_ROWS + '{"n":0.5}\n',
    "json": lambda: "[" + f'{{"n":1,"padding":"{PADDING}"}},' * HUGE_ROWS + '{"n":0.5}]',
    "xml": lambda: "<a>" + f"<r><n>1</n><p>{PADDING}</p></r>" * HUGE_ROWS + "<r><n>0.5</n></r></a>",
}


@on("s3")
@pytest.mark.parametrize("suffix", HUGE_FILES)
def test_a_preview_of_huge_text_reads_its_head_and_says_so(place, proxy, suffix):
    place.put(f"huge.{suffix}", HUGE_FILES[suffix]())
    done = run(proxy.source(f"huge.{suffix}"), "SELECT n FROM t", "--preview=5", "--format", "json")
    assert "sampled_schema" in done.stderr
    preview = json.loads(done.stdout)
    assert (preview["rows"], preview["truncated"], preview["sampled"]) == ([[1]] * 5, True, True)
    assert proxy.sent < 20e6
    place.delete(f"huge.{suffix}")


def test_only_a_preview_judges_from_the_head(tmp_path):
    (tmp_path / "huge.csv").write_text(HUGE_FILES["csv"]())
    with Sidecar({"t": file_source(tmp_path / "huge.csv")}) as sidecar:
        preview = sidecar.post("preview", "SELECT n FROM t", rows=5)
        assert preview.json()["sampled"]
        assert "isoql-sampled" in preview.headers

        # An answer from the head alone must not pass for the whole table's.
        counted = sidecar.post("preview", "SELECT count(*) FROM t").json()
        assert counted.get("sampled") or counted["rows"] == [[HUGE_ROWS + 1]]

        least = sidecar.query("SELECT min(n) FROM t")
        assert (least["rows"], least.get("sampled", False)) == ([["0.5"]], False)

        preview = sidecar.post("preview", "SELECT n FROM t", rows=5)
        assert preview.json()["rows"] == [["1.0"]] * 5
        assert "isoql-sampled" not in preview.headers
    (tmp_path / "huge.csv").unlink()


def test_a_late_code_is_not_read_as_the_number_that_the_head_suggests(tmp_path):
    (tmp_path / "huge.csv").write_text(HUGE_FILES["csv"]().replace("0.5", "00420"))
    sql = "SELECT n FROM t WHERE padding = 'last'"
    assert rows(file_source(tmp_path / "huge.csv"), sql, "--preview") == [["00420"]]
    (tmp_path / "huge.csv").unlink()


def test_a_preview_of_a_small_file_judges_from_every_value(tmp_path):
    (tmp_path / "small.csv").write_text("n\n" + "1\n" * 300_000 + "0.5\n")
    preview = result(file_source(tmp_path / "small.csv"), "FROM t", "--preview")
    assert (preview["rows"], preview.get("sampled", False)) == ([["1.0"]] * 1000, False)
