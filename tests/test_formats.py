"""CSV, JSON, XML and Parquet as people and programs save them: exact, or refused with a remedy."""

import gzip
import json
import random
import re
from decimal import Decimal

import pyarrow as pa
import pytest

import writers
from http_servers import FileServer
from reading import arrow, assert_refused, on, rows, run, typed
from sidecar import file_source


@pytest.fixture
def saved(tmp_path):
    """Saves a file, and gives its source."""

    def save(name, content, **settings):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return file_source(tmp_path / name) | settings

    return save


def each(names, cases):
    return pytest.mark.parametrize(names, cases.values(), ids=cases)


SALES = (
    "item text, kg decimal, day date",
    [["tea, green", "1234.50", "2025-03-14"], ["café", "0.25", "2025-11-02"]],
)
PLAIN = 'item,kg,day\n"tea, green",1234.50,2025-03-14\ncafé,0.25,2025-11-02\n'
SEMICOLONS = "item;kg;day\ntea, green;{};{}\ncafé;{};{}\n"


def spelled(kg=("1234.50", "0.25"), day=("2025-03-14", "2025-11-02")):
    return SEMICOLONS.format(kg[0], day[0], kg[1], day[1])


def assert_sales(source):
    columns, found = typed(source)
    assert (re.sub(r"\(.*?\)", "", columns), found) == SALES


@each(
    "content",
    {
        "plain": PLAIN,
        "no last newline": PLAIN.strip(),
        "crlf": PLAIN.replace("\n", "\r\n"),
        "cr": PLAIN.replace("\n", "\r"),
        "mixed line ends": PLAIN.replace("\n", "\r\n", 2),
        "byte order mark": PLAIN.encode("utf-8-sig"),
        "utf-16": PLAIN.encode("utf-16"),
        "tabs": spelled().replace(";", "\t"),
        "pipes": spelled().replace(";", "|"),
        "separator line": "sep=;\n" + spelled(),
        "title rows": "Sales by day\nExported on 3 December\n\n" + PLAIN,
        "padded title row": "Sales by day,,\n,,\n" + PLAIN,
        "comments": "# Sales\n# by day, in kg, net\n" + PLAIN,
        "dos end mark": PLAIN + "\x1a",
        "blank rows": "\n" + PLAIN.replace("\n", "\n\n"),
        "spaces": 'item, kg, day\n"tea, green", 1234.50, 2025-03-14\ncafé, 0.25, 2025-11-02\n',
        "all quoted": re.sub(r"[^;\n]+", r'"\g<0>"', spelled()),
        "decimal commas": spelled(kg=("1234,50", "0,25")),
        "thousands": spelled(kg=("1,234.50", "0.25")),
        "thousands in points": spelled(kg=("1.234,50", "0,25")),
        "thousands in spaces": spelled(kg=("1\xa0234,50", "0,25")),
        "day first": spelled(day=("14/03/2025", "02/11/2025")),
        "month first": spelled(day=("3/14/2025", "11/2/2025")),
        "dotted days": spelled(day=("14.03.2025", "02.11.2025")),
        "named months": spelled(day=("14 March 2025", "2 November 2025")),
    },
)
def test_csv_needs_no_options(saved, content):
    assert_sales(saved("sales.csv", content))


@each(
    ("content", "settings"),
    {
        "encoding": (PLAIN.encode("cp1252"), {"encoding": "windows-1252"}),
        "delimiter": (spelled().replace(";", "^"), {"delimiter": "^"}),
        "quote": (PLAIN.replace('"', "'"), {"quote": "'"}),
        "comment": (PLAIN.replace("\ncafé", "\n# a, b, c\ncafé"), {"comment": "#"}),
        "skip_lines": ("a,b,c\nd,e,f\n" + PLAIN, {"skip_lines": 2}),
        "date_format": (spelled(day=("14~03~25", "02~11~25")), {"date_format": "%d~%m~%y"}),
    },
)
def test_csv_with_an_option(saved, content, settings):
    assert_sales(saved("sales.csv", content, **settings))


def test_names_of_column_groups_above_the_header(saved):
    source = saved("a.csv", "Goods,,,Money,\nid,item,kg,price,tax\n1,tea,2,3,4\n")
    assert rows(source, "SELECT item, tax FROM t") == [["tea", 4]]


def test_csv_escapes_nulls_and_a_missing_header(saved):
    escaped = 'a,b\n"say \\"hi\\"","c:\\\\"\n'
    assert rows(saved("a.csv", escaped, escape="\\")) == [['say "hi"', "c:\\"]]
    marked = "code,n\nNA,1\nDE,NA\n\\N,\\N\n"
    assert rows(saved("a.csv", marked)) == [["NA", "1"], ["DE", "NA"], ["\\N", "\\N"]]
    assert rows(saved("a.csv", marked, null_values=["NA", "\\N"])) == [
        [None, 1],
        ["DE", None],
        [None, None],
    ]
    assert typed(saved("a.csv", "x,1\ny,2\n", header=False)) == (
        "column1 text, column2 int64",
        [["x", 1], ["y", 2]],
    )
    assert rows(saved("a.csv", "a,b\n1.50,true\n", all_text=True)) == [["1.50", "true"]]


@each(
    ("content", "words", "settings", "value"),
    {
        "date": (
            "id,a\n1,03/04/2025\n",
            ["line 2", "03/04/2025", "date_order"],
            {"date_order": "mdy"},
            "2025-03-04",
        ),
        "short year": (
            "id,a\n1,25/04/70\n",
            ["line 2", "25/04/70", "date_order"],
            {"date_order": "dmy"},
            "1970-04-25",
        ),
        "header": ("1,7.25\n", ["line 1", "header"], {"header": False}, "7.25"),
        "number": (
            "id;a\n1;1,234\n",
            ["line 2", "1,234", "decimal_mark"],
            {"decimal_mark": "comma"},
            "1.234",
        ),
        "encoding": (
            "id,a\n1,café\n".encode("cp1252"),
            ["line 2", "encoding"],
            {"encoding": "latin1"},
            "café",
        ),
    },
)
def test_an_ambiguous_file_names_its_line_and_the_option(saved, content, words, settings, value):
    assert_refused(saved("a.csv", content), "a.csv", *words)
    assert rows(saved("a.csv", content, **settings)) == [[1, value]]


@each(
    ("name", "text", "option", "value", "count"),
    {
        "no header": ("a.csv", "Ann,30\nBo,40\n", "header", False, 2),
        "one column": ("a.csv", "name\nSmith, Jo\nDoe, Al\n", "delimiter", ";", 2),
        "two kinds of row": (
            "a.xml",
            "<r><cat><n>1</n></cat><dog><n>2</n></dog><cat><n>3</n></cat></r>",
            "row_tag",
            "dog",
            1,
        ),
    },
)
def test_no_guess_drops_a_row(saved, name, text, option, value, count):
    assert_refused(saved(name, text), name, "line", option)
    assert len(rows(saved(name, text, **{option: value}))) == count


def test_a_year_can_name_a_column(saved):
    assert typed(saved("a.csv", "land,2023\nDE,40\n")) == ("land text, 2023 int64", [["DE", 40]])


def test_the_ways_to_write_a_negative_amount(saved):
    assert rows(saved("a.csv", "id,n\n1,−0.75\n")) == [[1, "-0.75"]]
    source = saved("a.csv", "id,n\n1,(0.75)\n2,0.75-\n", columns={"n": "decimal(9,2)"})
    assert rows(source) == [[1, "-0.75"], [2, "-0.75"]]


def test_a_late_day_settles_the_order_of_every_date(saved):
    source = saved("a.csv", "id,day\n" + "1,03/04/2025\n" * 30_000 + "2,25/04/2025\n")
    assert rows(source, "SELECT min(day), max(day) FROM t") == [["2025-04-03", "2025-04-25"]]


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "xml"])
def test_types_come_from_every_value(saved, suffix):
    count, long_number = 30_000, 12345678901234567890123
    usual = {"kg": 7, "serial": 1, "zip": 98100, "day": "2025-03-14"}
    late = {"kg": 7.25, "serial": long_number, "zip": "00420", "day": "soon"}

    def line(row):
        if suffix == "csv":
            return ",".join(map(str, row.values())) + "\n"
        if suffix == "jsonl":
            return json.dumps(row | {"zip": str(row["zip"])}) + "\n"
        return f"<row>{''.join(f'<{name}>{value}</{name}>' for name, value in row.items())}</row>"

    head, foot = {"csv": (",".join(usual) + "\n", ""), "xml": ("<a>", "</a>")}.get(suffix, ("", ""))
    source = saved(f"a.{suffix}", head + line(usual) * count + line(late) + foot)
    [[kg, *others]] = rows(source, "SELECT sum(kg), max(serial), min(zip), max(day) FROM t")
    assert [float(kg), *others] == [7 * count + 7.25, str(long_number), "00420", "soon"]


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "xml"])
@pytest.mark.parametrize("declared", ["int64", "decimal(9,1)", "date"])
def test_a_value_that_does_not_fit_its_declared_type_is_an_error(saved, suffix, declared):
    text = getattr(writers, suffix)(pa.table({"id": [1, 2], "weight": [None, Decimal("7.25")]}))
    source = saved(f"a.{suffix}", text, columns={"weight": declared})
    assert_refused(source, f"a.{suffix}", "weight", "line 2" if suffix == "jsonl" else "line 3")


def test_a_bad_row_is_named_by_its_line_even_when_compressed(saved):
    text = "a,b\n" + '1,"two\nlines"\n' * 20_000 + "1,2,3\n"
    assert_refused(saved("a.csv.gz", gzip.compress(text.encode())), "a.csv.gz", "40002")


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "json", "xml"])
def test_text_that_looks_like_rows_survives_a_read_in_pieces(saved, suffix):
    """The file is of several megabytes, which are split among threads."""
    pieces = [
        '"',
        '""',
        ",",
        "\n",
        "\n7,x\n",
        "\\",
        '"},{"',
        "]",
        "</row>",
        "é",
        "😀",
        " ",
        "x" * 90,
    ]
    choose = random.Random(0).choices
    texts = ["".join(choose(pieces, k=12)) for _ in range(30_000)]
    texts[15_000] = "7,x\n" * 600_000
    table = pa.table({"id": range(len(texts)), "body": texts})
    text = json.dumps(table.to_pylist()) if suffix == "json" else getattr(writers, suffix)(table)
    assert arrow(saved(f"a.{suffix}", text), "FROM t ORDER BY id").equals(table)


def test_files_with_no_rows(saved):
    assert typed(saved("a.csv", "a,b\n")) == ("a text, b text", [])
    assert typed(saved("a.json", "[]", schema={"a": "int64"})) == ("a int64", [])


@on("local", "s3")
@pytest.mark.parametrize("suffix", ["csv", "jsonl", "xml", "parquet"])
def test_files_unite_by_column_name_and_so_does_a_declared_schema(place, suffix):
    write = getattr(writers, suffix)
    place.put(f"d/a.{suffix}", write(pa.table({"id": pa.array([1], pa.int32()), "name": ["Bo"]})))
    place.put(f"d/b.{suffix}", write(pa.table({"note": ["new"], "name": ["Rex"], "id": [2**40]})))
    assert typed(place.source("d"), "FROM t ORDER BY id") == (
        "id int64, name text, note text",
        [[1, "Bo", None], [2**40, "Rex", "new"]],
    )
    declared = {"note": "text", "id": "decimal(20,1)", "absent": "date"}
    assert typed(place.source("d", schema=declared), "FROM t ORDER BY id") == (
        "note text, id decimal(20,1), absent date",
        [[None, "1.0", None], ["new", f"{2**40}.0", None]],
    )


def test_one_files_codes_keep_anothers_as_text(saved, tmp_path):
    saved("a.csv", "zip,kg\n98100,7\n")
    saved("b.csv", "kg;zip\n7,25;00420\n")
    assert rows(file_source(tmp_path), "FROM t ORDER BY zip") == [
        ["00420", "7.25"],
        ["98100", "7.00"],
    ]


@on("local", "s3")
def test_parquet_that_would_be_rounded_or_mixed_is_refused(place):
    place.put("d/a.parquet", writers.parquet({"code": [1]}))
    place.put("d/b.parquet", writers.parquet({"code": [["x"]]}))
    assert_refused(place.source("d"), "b.parquet", "code")
    place.put("fine.parquet", writers.parquet({"seen": pa.array([1001], pa.timestamp("ns"))}))
    assert_refused(place.source("fine.parquet"), "seen")
    place.put("kg.parquet", writers.parquet({"weight": [7.25]}))
    assert_refused(place.source("kg.parquet", columns={"weight": "int64"}), "weight", status=(1, 2))


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "xml", "parquet"])
def test_a_name_that_says_nothing_leaves_the_format_to_the_content(saved, suffix):
    content = getattr(writers, suffix)(pa.table({"id": [1, 2], "name": ["Bo", "Rex"]}))
    assert rows(saved("export", content)) == [[1, "Bo"], [2, "Rex"]]


def test_a_stated_format_outranks_the_name(saved):
    assert rows(saved("a.csv", '{"a": 1, "b": 2}', format="json")) == [[1, 2]]


ORDERS = [
    {"id": 1, "buyer": {"name": "Ann"}, "lines": [{"sku": "A", "n": 2}, {"sku": "B"}], "any": 1},
    {"id": 2, "buyer": {"name": "Bo", "vip": True}, "lines": [], "any": {"k": ["v"]}},
]


@each(
    ("content", "settings"),
    {
        "array": (json.dumps(ORDERS, indent=2), {}),
        "lines": ("\r\n\r\n".join(map(json.dumps, ORDERS)), {}),
        "indented documents": ("".join(json.dumps(order, indent=2) for order in ORDERS), {}),
        "byte order mark": (json.dumps(ORDERS).encode("utf-8-sig"), {}),
        "record path": (
            json.dumps({"items": [{"id": 9}], "data": {"n": "]", "items": ORDERS}, "next": None}),
            {"record_path": "data.items"},
        ),
        "record path in each page": (
            "\n".join(json.dumps({"items": [order]}) for order in ORDERS),
            {"record_path": "items"},
        ),
    },
)
def test_nested_json(saved, content, settings):
    assert rows(saved("orders.json", content, **settings)) == [
        [1, {"name": "Ann", "vip": None}, [{"sku": "A", "n": 2}, {"sku": "B", "n": None}], 1],
        [2, {"name": "Bo", "vip": True}, [], {"k": ["v"]}],
    ]


def test_a_record_path_that_leads_nowhere_is_named(saved):
    source = saved("a.json", json.dumps({"data": {"items": ORDERS}}), record_path="data.itmes")
    assert_refused(source, "a.json", "itmes")


def test_whole_documents(saved):
    source = saved("a.jsonl", "\n".join(map(json.dumps, ORDERS)), document=True)
    assert typed(source) == ("document json", [[order] for order in ORDERS])
    assert rows(source, "SELECT document -> 'buyer' ->> 'name' FROM t") == [["Ann"], ["Bo"]]


def test_json_numbers_keep_every_digit(saved):
    text = '{"price": 0.1234567890123456789012, "inner": {"id": 12345678901234567890123}}'
    assert rows(saved("a.json", text)) == [
        ["0.1234567890123456789012", {"id": "12345678901234567890123"}]
    ]


def test_json_with_the_bare_floats_that_python_writes(saved):
    text = json.dumps([{"f": float(f), "s": "NaN, NaN"} for f in ("1.5", "nan", "-inf")])
    assert rows(saved("a.json", text)) == [[f, "NaN, NaN"] for f in (1.5, "NaN", "-Infinity")]


def test_bad_json_is_named_by_its_line(saved):
    assert_refused(saved("a.jsonl", '{"a": 1}\n' * 76 + '{"a": }\n{"a": 1}\n'), "a.jsonl", "77")


LIBRARY = """<?xml version="1.0" encoding="ISO-8859-1"?>
<!DOCTYPE library>
<library xmlns="urn:library">
  <opened>1901</opened>
  <shelf>
    <book id="007" year="1999">
      <title>Café &amp; <![CDATA[<tea>]]> &#x263A;</title><!-- <book id="0"/> -->
      <author>Ann</author><author>Bo</author>
      <price currency="EUR">12.50</price>
      <size><w>10</w><h>20</h></size>
    </book>
  </shelf>
  <shelf><book id="8"><author>Cy</author></book></shelf>
</library>
"""


def test_xml_attributes_nesting_and_repeats(saved):
    source = saved("library.xml", LIBRARY.encode("latin1"), row_tag="book")
    sql = "SELECT id, year, title, author, price.currency, price.value, size.h FROM t"
    assert rows(source, sql) == [
        ["007", 1999, "Café & <tea> ☺", ["Ann", "Bo"], "EUR", "12.50", 20],
        ["8", None, None, ["Cy"], None, None, None],
    ]
    assert_refused(source | {"row_tag": "bok"}, "bok")


def test_an_xml_attribute_and_child_of_one_name_are_both_kept(saved):
    [row] = rows(saved("a.xml", '<a><r id="x"><id>y</id></r></a>', row_tag="r"))
    assert '"x"' in json.dumps(row)
    assert '"y"' in json.dumps(row)


def test_xml_fetches_no_external_entity(saved, tmp_path):
    private = saved("private.txt", "private-71c2")["path"]
    with FileServer(tmp_path) as server:
        for address in f"file://{private}", f"http://127.0.0.1:{server.port}/private.txt":
            text = f'<!DOCTYPE a [<!ENTITY leak SYSTEM "{address}">]><a><r><v>&leak;</v></r></a>'
            assert "private-71c2" not in assert_refused(saved("a.xml", text), "leak")
        text = f'<!DOCTYPE a SYSTEM "http://127.0.0.1:{server.port}/a.dtd"><a><r><v>1</v></r></a>'
        assert rows(saved("a.xml", text, row_tag="r")) == [[1]]
    assert not server.exchanges


def test_xml_entities_cannot_multiply(saved):
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    text = f'<!DOCTYPE a [<!ENTITY e0 "ha">{levels}]><a><r><v>&e9;</v></r></a>'
    assert_refused(saved("a.xml", text), "a.xml")


@each(
    ("name", "text"),
    {
        "json": ("a.json", '{"a":' * 100_000 + "1" + "}" * 100_000),
        "xml": ("a.xml", "<a>" * 100_000 + "1" + "</a>" * 100_000),
    },
)
def test_endless_nesting_is_no_crash(saved, name, text):
    done = run(saved(name, text), "SELECT count(*) FROM t", "--format", "csv")
    assert done.stdout.split()[1:] == ["1"] or name in done.stderr
