"""Faults that users of similar tools run into."""

import json

import pytest
from bson import json_util

from hosts import WasmPlanner, errors, underlined
from paths import CASES
from sidecar import Refused, isoql
from values import assert_rows

FIELD_CASES = json.loads((CASES / "field-cases.json").read_text())


def cases(*stores):
    return [case for case in FIELD_CASES if case["store"] in stores]


def each_case(*stores):
    return pytest.mark.parametrize("case", cases(*stores), ids=lambda case: case["id"])


@each_case("editor")
def test_editor(case):
    validation = WasmPlanner("load_ddl", ddl=case["ddl"]).call("validate", sql=case["sql"])
    assert validation["valid"] == case["valid"], validation
    marked = [underlined(case["sql"], e["span"]) for e in errors(validation["diagnostics"])]
    assert marked == ([case["at"]] if "at" in case else [])
    if "nullable" in case:
        assert [column["nullable"] for column in validation["columns"]] == case["nullable"]


@each_case("files")
def test_file(case, tmp_path, pushdown):
    options = ["--format", "json"] + ([] if pushdown else ["--no-pushdown"])
    for name, content in case["files"].items():
        pieces = [(content, 1)] if isinstance(content, str) else content
        (tmp_path / name).write_bytes("".join(text * times for text, times in pieces).encode())
        options += ["-f", name]
    done = isoql("query", *options, "-q", case["sql"], cwd=tmp_path)
    assert done.returncode == (1 if "error" in case else 0), done.stderr
    if "error" in case:
        assert case["error"] in done.stderr
    else:
        assert json.loads(done.stdout)["rows"] == case["rows"]


@each_case("postgres", "mysql")
def test_database(lab, case, pushdown):
    def set_up():
        database = lab.database(case["store"])
        for each in cases(case["store"]):
            database.execute(*each["setup"])
        return lab.serve({"field": database.source()})

    sidecar = lab.once(("field cases", case["store"]), set_up)
    if "unfit" in case and not pushdown:
        # Only a pushed filter can skip the value that the column's type cannot hold.
        with pytest.raises(Refused, match=case["unfit"]):
            sidecar.query(case["sql"], pushdown=False)
    else:
        assert_rows(sidecar.query(case["sql"], pushdown=pushdown), case["rows"])


@each_case("mongodb")
def test_documents(lab, case, pushdown):
    def set_up():
        database = lab.database("mongodb")
        for each in cases("mongodb"):
            for name, documents in each["documents"].items():
                database.db[name].insert_many(json_util.loads(json.dumps(documents)))
        return lab.serve({"field": database.source()})

    sidecar = lab.once(("field cases", "mongodb"), set_up)
    assert_rows(sidecar.query(case["sql"], pushdown=pushdown), case["rows"])
