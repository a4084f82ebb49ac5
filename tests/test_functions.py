"""Every example on the function reference page gives its value and its signature's type."""

import json
import re

import pytest

from paths import ROOT
from values import ARROW_TYPES, alike, broken_promise, decode

PAGE = ROOT / "docs/functions.md"
ROW = re.compile(r"\| `(.+? -> .+?)` \| `(.+?)` \| `(.+?)` \|")
CONCRETE_TYPE = re.compile(rf"(list<)*({'|'.join(ARROW_TYPES)}|json|decimal\(\d+,\d+\))>*")

LINES = PAGE.read_text().splitlines() if PAGE.exists() else []
EXAMPLES = [
    [cell.replace(r"\|", "|") for cell in row.groups()] for row in map(ROW.match, LINES) if row
]


def test_every_signature_has_an_example():
    assert [line for line in LINES if re.match(r"\| `.* -> ", line) and not ROW.match(line)] == []
    assert len(EXAMPLES) >= 200


@pytest.mark.parametrize(("signature", "example", "value"), EXAMPLES, ids=[e[0] for e in EXAMPLES])
def test_example(lab, signature, example, value):
    sidecar = lab.store("parquet")
    sql = example if example.startswith("SELECT") else f"SELECT {example}"
    result = sidecar.query(sql)
    got, announced = result["rows"][0][0], result["columns"][0]["type"]
    assert alike(decode(got, announced), decode(json.loads(value), announced)), (
        f"{sql} gave {got!r}"
    )
    promised = signature.rpartition(" -> ")[2]
    # A value that changes from run to run is shown inside a comparison.
    if CONCRETE_TYPE.fullmatch(promised) and not ("()" in signature and "OVER" not in example):
        assert announced == promised
    assert broken_promise(sidecar.arrow(sql), result["columns"]) is None
