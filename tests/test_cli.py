"""The command line: its outputs, its exit codes and its messages."""

import json
import re
import shutil
import socket
import subprocess

import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import pytest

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


def test_the_table_format_shows_names_and_values():
    shown = succeed("-f", "pets.csv", "-q", HEAVY, "--format", "table")
    assert re.search(r"(?s)name.*kg.*Bo.*12.*Rex.*30", shown)


READERS = {
    "csv": pyarrow.csv.read_csv,
    "jsonl": pyarrow.json.read_json,
    "arrow": lambda path: pa.ipc.open_stream(
        path.read_bytes().removeprefix(b"ARROW1\0\0")
    ).read_all(),
}


@pytest.mark.parametrize("name", READERS)
def test_output_files(folder, name):
    succeed("-f", "pets.csv", "-q", HEAVY, "--format", name, "-o", "out")
    assert READERS[name](folder / "out").to_pydict() == {"name": ["Bo", "Rex"], "kg": [12, 30]}


@pytest.mark.parametrize("name", ["csv", "arrow"])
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
