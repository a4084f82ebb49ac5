//! CSV, JSON and XML as people save them: read exactly, or refused with the cause and the place.

use isoql::{
    Engine, Query,
    config::{Config, File, Source},
    output::json_rows,
};
use isoql_planner::Code;

/// The columns and rows on one line, or the error.
async fn read(name: &str, bytes: &[u8]) -> Result<String, isoql::Error> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    let mut config = Config::default();
    config.add("t".into(), Source::File(Box::new(File::default().at(path.to_str().unwrap()))))?;
    let engine = Engine::new(config)?;
    let mut rows = engine.query(Query::new("SELECT * FROM t")).await?;
    let mut shown: Vec<String> =
        rows.columns().iter().map(|column| format!("{}:{}", column.name, column.ty)).collect();
    while let Some(batch) = rows.next().await? {
        shown.extend(json_rows(&batch, rows.columns()).map(|row| String::from_utf8(row).unwrap()));
    }
    Ok(shown.join(" "))
}

const READ: &[(&str, &str, &str)] = &[
    (
        "t.csv",
        "a,b,c\r\n\"x,\"\"\",\"\",\"\"\r\n\"\",,1\r\n",
        r#"a:text b:text c:int64 ["x,\"","",null] ["",null,1]"#,
    ),
    ("t.csv", "\"a\",\"b\"\n\"1\",\"\"\n", "a:int64 b:text [1,null]"),
    (
        "t.csv",
        "Sales, March\n\nid;price;day\n1;1.234,5;31.01.2024\n;;\n2;7,25;01.02.2024\n",
        r#"id:int64 price:decimal(18,2) day:date [1,"1234.50","2024-01-31"] [2,"7.25","2024-02-01"]"#,
    ),
    ("t.csv", "\u{feff}a, b,\r\n007, \"x\",\r\n+44, y,\r\n", r#"a:text b:text ["007","x"] ["+44","y"]"#),
    (
        "t.csv",
        "a,b\n\"1,234\",3/13/2024 1:05 PM\n5,3/4/2024 12:00 AM\n",
        r#"a:int64 b:timestamp [1234,"2024-03-13T13:05:00"] [5,"2024-03-04T00:00:00"]"#,
    ),
    (
        "t.csv",
        "a\n1\n\"\"\n\n12345678901234567890123\n",
        r#"a:decimal(38,0) ["1"] [null] ["12345678901234567890123"]"#,
    ),
    (
        "t.csv",
        "a,b,c\n1.5e3,12E3,9007199254740993e0\n2,4E1,1.5\n",
        r#"a:float64 b:text c:text [1500.0,"12E3","9007199254740993e0"] [2.0,"4E1","1.5"]"#,
    ),
    (
        "t.tsv",
        "a\tb\n2024-03-10 08:00+05:30\tx,y\n",
        r#"a:timestamptz b:text ["2024-03-10T02:30:00Z","x,y"]"#,
    ),
    (
        "t.json",
        r#"[{"a": 1, "o": {"l": [1.5]}}, {"a": "x", "z": "2024-03-10"}]"#,
        r#"a:json o:struct<l: list<float64>> z:date [1,{"l":[1.5]},null] ["x",null,"2024-03-10"]"#,
    ),
    (
        "t.jsonl",
        "{\"n\": 0.1234567890123456789012}\n\n{\"n\": null}",
        r#"n:decimal(38,22) ["0.1234567890123456789012"] [null]"#,
    ),
    (
        "t.jsonl",
        "{\"a\": NaN, \"b\": \"NaN\"}\n{\"a\": 1, \"b\": \"x Infinity\"}\n{\"a\": -Infinity}",
        r#"a:float64 b:text ["NaN","NaN"] [1.0,"x Infinity"] ["-Infinity",null]"#,
    ),
    (
        "t.xml",
        r#"<r><n>2</n><l><p id="1"><t>a &amp; <![CDATA[<b>]]></t><k>1</k><k>2</k></p><p id="2"><w u="kg">1.5</w></p></l></r>"#,
        r#"id:int64 t:text k:list<int64> w:struct<u: text, value: decimal(18,1)> [1,"a & <b>",[1,2],null] [2,null,null,{"u":"kg","value":"1.5"}]"#,
    ),
    (
        "t.tsv",
        "sep=|\ra|b\r\"Heroes\" live|\u{2212}0.5\r",
        r#"a:text b:decimal(18,1) ["\"Heroes\" live","-0.5"]"#,
    ),
];

#[tokio::test]
async fn ordinary_files_read_exactly() {
    for (name, text, expected) in READ {
        assert_eq!(read(name, text.as_bytes()).await.unwrap(), *expected, "{text}");
    }
}

#[tokio::test]
async fn doubtful_files_are_refused_with_their_place() {
    for (name, bytes, expected) in [
        ("t.csv", &b"a,d\n1,01/01/2024\n2,03/04/2024\n"[..], "line 3: 03/04/2024 in the column d"),
        ("t.csv", b"a;b\nx;1,234\n", "line 2: 1,234 in the column b"),
        ("t.csv", b"a,b\r\n1,2\r\n\r\n3\r\n4,5\r\n", "line 4 is ragged"),
        ("t.csv", b"a,b\n1,x\n2,\"open\n3,y\n", "line 3 opens a quote"),
        ("t.csv", b"a,b\n1,caf\xe9\n", "line 2 is not UTF-8"),
        ("t.csv", b"1,2\n3,4\n", "may not be a header"),
        ("t.jsonl", b"{\"a\": 1}\n{\"a\": 2, \"a\": 3}\n", "line 2: the object has the key a twice"),
        ("t.json", b"[{\"a\": 1},\n{\"a\": 2}", "line 2: expected a comma or the end"),
    ] {
        let error = read(name, bytes).await.unwrap_err();
        assert!(error.code() == Code::InvalidData && error.to_string().contains(expected), "{error}");
    }
}

/// Whatever type is inferred must hold every value, so a file fails when it is described or not at all.
#[tokio::test]
async fn mutated_files_are_read_or_refused() {
    let mut random = fastrand::Rng::with_seed(1);
    let pieces: [&[u8]; 19] = [
        b",",
        b";",
        b"\"",
        b"\n",
        b"\r",
        b" ",
        b"-",
        b".",
        b"e",
        b"0",
        b"9999999999",
        b":",
        b"[",
        b"{}",
        b"<",
        b"&",
        b"\\",
        b"\0",
        b"\xff",
    ];
    for _ in 0..1000 {
        let (name, text, _) = READ[random.usize(..READ.len())];
        let mut bytes = text.as_bytes().to_vec();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..bytes.len());
            bytes.splice(at..at + random.usize(..2), pieces[random.usize(..pieces.len())].iter().copied());
        }
        if let Err(error) = read(name, &bytes).await {
            let is_clear = error.code() == Code::InvalidData && !error.to_string().contains("is not a valid");
            assert!(is_clear, "{:?}: {error}", String::from_utf8_lossy(&bytes));
        }
    }
}

/// Files of several chunks, so that rows are also cut apart by the quick scan for quotes.
#[tokio::test]
async fn random_csv_reads_as_the_csv_crate_wrote_it() {
    let mut random = fastrand::Rng::with_seed(2);
    let pieces = ["a", "é", "\"", ",", ";", "\n", "\r\n", " ", "\\", "#", "some longer text", "\t"];
    for (delimiter, style) in [(b',', csv::QuoteStyle::Necessary), (b';', csv::QuoteStyle::Always)] {
        let mut writer =
            csv::WriterBuilder::new().delimiter(delimiter).quote_style(style).from_writer(Vec::new());
        writer.write_record(["a", "b", "c"]).unwrap();
        let mut expected = vec!["a:text b:text c:text".to_owned()];
        for _ in 0..60_000 {
            let mut field =
                || (0..random.usize(..9)).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>();
            let row = [field() + "x", field() + "\"", "\n".to_owned() + &field()];
            writer.write_record(&row).unwrap();
            expected.push(serde_json::to_string(&row).unwrap());
        }
        let bytes = writer.into_inner().unwrap();
        assert!(bytes.len() > 2 << 20);
        assert!(read("t.csv", &bytes).await.unwrap() == expected.join(" "));
    }
}
