"""The command line: its outputs, its exit codes and its messages."""

import gzip
import json
import os
import re
import shutil
import signal
import socket
import subprocess
from datetime import datetime

import openpyxl
import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet as pq
import pytest

import writers
from paths import BINARY
from servers import PASSWORD
from sidecar import ENVIRONMENT, file_source, isoql, write_config

HEAVY = "SELECT name, kg FROM pets WHERE kg > 5 ORDER BY name"
HEAVY_ROWS = [["Bo", 12], ["Rex", 30]]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "pets.csv").write_text("name,kg\nRex,30\nTom,4\nBo,12\n")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def succeed(*arguments, **options):
    done = isoql(*arguments, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def rows(*arguments, **options):
    return json.loads(succeed(*arguments, "--format", "json", **options))["rows"]


def assert_one_message(done, status, *words):
    assert (done.returncode, done.stdout) == (status, ""), done.stderr
    assert len(re.findall(r"(?im)^error", done.stderr)) == 1, done.stderr
    assert all(word in done.stderr for word in words), done.stderr
    assert PASSWORD not in done.stderr


def test_query_is_the_default_command_and_sql_can_come_from_stdin():
    assert rows("-f", "pets.csv", input=HEAVY) == HEAVY_ROWS


def test_a_file_can_be_named_and_a_parameter_given():
    sql = "SELECT name FROM animals WHERE kg < :most"
    assert rows("query", "-f", "animals=pets.csv", "-q", sql, "-p", "most=10") == [["Tom"]]


@pytest.mark.parametrize(
    ("name", "text", "flags", "expected"),
    [
        (
            "a.csv",
            "a;b;c\n1,234;03/04/2025;-\n",
            "--delimiter ; --decimal-mark comma --date-order dmy --null-value - --null-value ?",
            ["1.234", "2025-04-03", None],
        ),
        (
            "a.csv",
            "x\n#y\n'1,2',3\n",
            "--skip-lines 1 --comment # --quote ' --header false",
            ["1,2", 3],
        ),
        ("a.csv", "a,b\n1,2\n", "--column b=text", [1, "2"]),
        ("a.csv", "a,b\n1,2\n", "--all-text", ["1", "2"]),
        ("a.csv", '{"x": {"y": [{"a": 1}]}}', "--input-format json --record-path x.y", [1]),
        ("a.json", '{"a": 1}', "--document", [{"a": 1}]),
        ("a.xml", '<a><b/><b/><c><d n="1"/></c></a>', "--row-tag d", [1]),
    ],
)
def test_flags_say_how_to_read_a_file(folder, name, text, flags, expected):
    (folder / name).write_text(text)
    assert rows("-f", name, *flags.split(), "-q", "FROM a") == [expected]


def test_a_table_is_named_after_its_file_folder_or_glob(folder):
    (folder / "visits/year=2025").mkdir(parents=True)
    (folder / "visits/year=2025/a.csv").write_text("n\n1\n")
    (folder / "cars.csv.gz").write_bytes(gzip.compress(b"n\n2\n"))
    assert rows("-f", "cars.csv.gz", "-q", "FROM cars") == [[2]]
    for path in "visits", "visits/", "visits/**/*.csv":
        assert rows("-f", path, "-q", "FROM visits") == [[1, 2025]]
    assert rows("-f", "all=.", "--namespace", "-q", "SELECT cars.n FROM cars, visits") == [[2]]


PETS = pa.table({"name": ["Rex", "Tom", "Bo"], "kg": [30, 4, 12]})
PIPED = {
    "csv": writers.csv(PETS).encode(),
    "gzip": gzip.compress(writers.csv(PETS).encode()),
    "jsonl": writers.jsonl(PETS).encode(),
    "xml": writers.xml(PETS).encode(),
    "parquet": writers.parquet(PETS),
}


@pytest.mark.parametrize("name", PIPED)
def test_data_from_a_pipe(name):
    assert rows("-f", "pets=-", "-q", HEAVY, input=PIPED[name], encoding=None) == HEAVY_ROWS


@pytest.mark.parametrize("flags", [[], ["-f", "-"]])
def test_piped_data_is_named_stdin_and_can_be_read_twice(flags):
    sql = "SELECT n FROM stdin WHERE n = (SELECT max(n) FROM stdin)"
    assert rows(*flags, "-q", sql, input="n\n" + "1\n" * 100_000 + "1.5\n") == [["1.5"]]


def test_a_query_that_needs_no_pipe_does_not_wait_for_one():
    silent, held_open = os.pipe()
    assert rows("-q", "SELECT 1", input=None, stdin=silent, timeout=60) == [[1]]
    os.close(silent)
    os.close(held_open)


def test_a_pipe_cannot_bring_both_data_and_sql():
    assert_one_message(isoql("-f", "-", input="n\n1\n"), 2, "-q")


def test_data_from_a_named_pipe():
    script = '"$0" -f pets=<(cat pets.csv) -q "$1" --format json'
    printed = subprocess.check_output(["bash", "-c", script, BINARY, HEAVY], timeout=60)
    assert json.loads(printed)["rows"] == HEAVY_ROWS


@pytest.mark.parametrize("name", ["table", "csv", "json", "arrow", "parquet"])
def test_a_closed_pipe_ends_the_query_quietly(folder, name):
    (folder / "temp").mkdir()
    sql = "SELECT a.n * b.n AS n FROM stdin AS a CROSS JOIN stdin AS b"
    command = [BINARY, "-q", sql, "--format", name]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, env={"TMPDIR": folder / "temp"}, **pipes) as process:
        process.stdin.write(writers.csv(pa.table({"n": range(50_000)})).encode())
        process.stdin.close()
        assert process.stdout.read(10)
        process.stdout.close()
        assert process.wait(60) in (0, -signal.SIGPIPE)
        assert process.stderr.read() == b""
    assert not [*(folder / "temp").iterdir()]


def test_a_preview_is_cut_and_says_so():
    for flag, count in ("--preview", 1000), ("--preview=3", 3):
        result = json.loads(succeed("-q", "FROM range(5000)", flag, "--format", "json"))
        assert (len(result["rows"]), result["truncated"]) == (count, True)
    assert "truncated" in isoql("-q", "FROM range(5000)", "--preview", "--format", "csv").stderr


def test_completions_for_bash_complete_a_flag(folder):
    (folder / "isoql.bash").write_text(succeed("completions", "bash"))
    script = """. isoql.bash; COMP_WORDS=(isoql query --row-t); COMP_CWORD=2
        _isoql isoql --row-t query; echo "${COMPREPLY[@]}" """
    assert subprocess.check_output(["bash", "-c", script], text=True) == "--row-tag\n"


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_completions_for_other_shells(shell):
    assert all(word in succeed("completions", shell) for word in ("explain", "row-tag"))


def test_the_table_format_shows_names_and_values():
    shown = succeed("-f", "pets.csv", "-q", HEAVY, "--format", "table")
    assert re.search(r"(?s)name.*kg.*Bo.*12.*Rex.*30", shown)


READERS = {
    "csv": pyarrow.csv.read_csv,
    "jsonl": pyarrow.json.read_json,
    "parquet": pq.read_table,
    "arrow": lambda path: pa.ipc.open_stream(
        path.read_bytes().removeprefix(b"ARROW1\0\0")
    ).read_all(),
}


@pytest.mark.parametrize("name", READERS)
def test_output_files(folder, name):
    succeed("-f", "pets.csv", "-q", HEAVY, "--format", name, "-o", "out")
    assert READERS[name](folder / "out").to_pydict() == {"name": ["Bo", "Rex"], "kg": [12, 30]}


EVERY_TYPE = """
    SELECT true AS yes, 9007199254740993 AS big, 1.50 AS price, 'NaN'::DOUBLE AS odd, 'é' AS word,
        DATE '1582-10-10' AS day, TIME '14:30:00.000001' AS clock, 'ab'::BLOB AS raw,
        TIMESTAMPTZ '2025-03-10 02:30:00.123456+01' AS seen, [1, NULL] AS list,
        {'a': [1]} AS struct, MAP {'a': 1} AS map, NULL::INTEGER AS nothing,
        '{"a":1}'::JSON AS doc"""


def test_parquet_output_keeps_every_type(folder):
    succeed("-q", EVERY_TYPE, "-o", "out.parquet")
    assert rows("-f", "out.parquet", "-q", "FROM out") == rows("-q", EVERY_TYPE)
    assert pq.read_schema(folder / "out.parquet").field("price").type.scale == 2


def sheet(sql):
    succeed("-q", sql, "-o", "out.xlsx")
    return [*openpyxl.load_workbook("out.xlsx").active.rows]


def test_text_stays_text_in_xlsx():
    texts = ["=1+1", "+1", "@SUM(A1)", "00420", "2025-03-04", "TRUE", "#N/A", " <a> & b ", "a\nb"]
    values = ", ".join(f"('{text}')" for text in texts)
    cells = [cell for [cell] in sheet(f'FROM (VALUES {values}) AS t("=A2")')]
    assert [(cell.value, cell.data_type) for cell in cells] == [(t, "s") for t in ["=A2", *texts]]


def test_xlsx_has_numbers_and_dates_where_a_spreadsheet_holds_them_exactly():
    names, cells = sheet(f"{EVERY_TYPE}, 42 AS small, DATE '2025-03-04' AS recent")
    found = {name.value: cell.value for name, cell in zip(names, cells, strict=True)}
    expected = {
        **{"yes": True, "small": 42, "price": 1.5, "recent": datetime(2025, 3, 4), "nothing": None},
        **{"big": "9007199254740993", "odd": "NaN", "day": "1582-10-10", "list": "[1,null]"},
    }
    assert {name: found[name] for name in expected} == expected


@pytest.mark.parametrize("sql", ["SELECT repeat('x', 40000)", "FROM range(1048576)"])
def test_what_a_sheet_cannot_hold_is_refused(folder, sql):
    assert_one_message(isoql("-q", sql, "-o", "out.xlsx"), 1)
    assert not (folder / "out.xlsx").exists()


@pytest.mark.parametrize("name", ["csv", "arrow", "parquet"])
@pytest.mark.parametrize("target", ["new", "pets.csv"])
def test_a_failed_query_leaves_the_output_folder_as_it_was(folder, bad_last_row, name, target):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    sql = "SELECT CAST(digit AS BIGINT) AS n FROM digits"
    done = isoql("-f", bad_last_row, "-q", sql, "--format", name, "-o", target)
    assert_one_message(done, 1, "seven")
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_the_config_has_views_variables_and_paths_relative_to_itself(folder):
    config = write_config(folder, {"pets": file_source("${STEM}.csv")}, views={"heavy": HEAVY})
    options = {"cwd": folder.parent, "env": ENVIRONMENT | {"STEM": "pets"}}
    assert rows("-c", config, "-q", "SELECT * FROM heavy ORDER BY kg", **options) == HEAVY_ROWS


def test_a_copy_of_the_distribution_works_with_an_empty_environment(folder):
    (folder / "copy/bin").mkdir(parents=True)
    shutil.copytree(BINARY.parent.parent / "lib", folder / "copy/lib")
    program = shutil.copy(BINARY, folder / "copy/bin")
    command = [program, "-f", "pets.csv", "-q", HEAVY, "--format", "json"]
    assert json.loads(subprocess.check_output(command, env={}))["rows"] == HEAVY_ROWS


def test_a_saved_catalog_explains_without_the_source(folder):
    explain = ["explain", "-q", HEAVY, "--format", "json"]
    live = json.loads(succeed(*explain, "-f", "pets.csv"))
    succeed("catalog", "-f", "pets.csv", "-o", "catalog.json")
    (folder / "pets.csv").unlink()
    assert live["valid"]
    assert json.loads(succeed(*explain, "--catalog", "catalog.json")) == live


@pytest.mark.parametrize("catalog", ["catalog.json", "schema.sql"])
def test_check_reports_the_bad_files_offline(folder, catalog):
    succeed("catalog", "-f", "pets.csv", "-o", "catalog.json")
    (folder / "pets.csv").unlink()
    (folder / "schema.sql").write_text("CREATE TABLE pets (name TEXT, kg BIGINT);")
    (folder / "good.sql").write_text(HEAVY)
    (folder / "typo.sql").write_text("SELECT kg,\n  nmae\nFROM pets")
    (folder / "lost.sql").write_text("SELECT * FROM cars")

    succeed("check", "--catalog", catalog, "good.sql")
    done = isoql("check", "--catalog", catalog, "typo.sql", "good.sql", "lost.sql")
    assert done.returncode == 1
    assert all(word in done.stderr for word in ("typo.sql:2", "nmae", "lost.sql:1", "cars"))
    assert "good.sql" not in done.stderr


def test_bad_sql_is_drawn_under_its_line():
    done = isoql("-f", "pets.csv", "-q", "SELECT 'é', nmae FROM pets")
    assert_one_message(done, 1, "name")
    line, marks = re.search(r"(.*SELECT 'é', nmae FROM pets)\n(.*)", done.stderr).groups()
    assert re.search(r"\^+", marks).span() == re.search("nmae", line).span()


def test_a_missing_file():
    assert_one_message(isoql("-f", "lost.csv", "-q", "SELECT * FROM lost"), 1, "lost.csv")


def test_an_unknown_option():
    assert_one_message(isoql("-f", "pets.csv", "--fromat", "csv"), 2, "--fromat")


@pytest.fixture
def closed_url(kind):
    # Bound but not listening: connections are refused, and nothing else can take the port.
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"{kind}://tester:{PASSWORD}@127.0.0.1:{held.getsockname()[1]}/main"


def test_an_unreachable_database(folder, kind, closed_url):
    config = write_config(folder, {"shop": {"type": kind, "url": closed_url}})
    assert_one_message(isoql("-c", config, "-q", "SELECT * FROM shop.orders"), 1, "shop")


def test_a_refused_login(lab, folder, kind):
    url = lab.database(kind).url().replace(PASSWORD, f"{PASSWORD}-old")
    config = write_config(folder, {"shop": {"type": kind, "url": url}})
    assert_one_message(isoql("-c", config, "-q", "SELECT * FROM shop.orders"), 1, "shop")


@pytest.mark.parametrize(
    ("lines", "word"),
    [
        ('type = "{kind}"\nurl = "{url}"\nuri = "{url}"', "uri"),
        ('type = "{kind}"\nurl = "{url}"\n[serve]\ntoken = "x"', "serve"),
        ('type = "oracle"\nurl = "{url}"', "oracle"),
        ('type = "{kind}"\nurl = "${{ISOQL_UNSET}}"', "ISOQL_UNSET"),
        ('type = "{kind}"\nurl = "{url}', "isoql.toml"),
    ],
    ids=["key", "section", "type", "variable", "syntax"],
)
def test_a_wrong_config(folder, kind, closed_url, lines, word):
    (folder / "isoql.toml").write_text("[sources.shop]\n" + lines.format(kind=kind, url=closed_url))
    assert_one_message(isoql("-c", "isoql.toml", "-q", "SELECT 1"), 2, word)
