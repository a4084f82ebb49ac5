//! Values read from text exactly, or not at all.

use isoql_planner::{Type, Value};

fn read(text: &str, ty: &str) -> Option<String> {
    let ty: Type = ty.parse().unwrap();
    Value::parse(text, &ty).map(|value| value.text(&ty))
}

#[test]
fn text_reads_as_its_value() {
    for (text, ty, expected) in [
        ("-.5", "decimal(4,2)", "-0.50"),
        ("1.2500e1", "decimal(4,1)", "12.5"),
        ("5.0", "int8", "5"),
        ("2024-3-9", "date", "2024-03-09"),
        ("-0043-03-15", "date", "-000043-03-15"),
        ("2024-03-10 08:00+05:30", "timestamptz", "2024-03-10T02:30:00Z"),
        ("2024-03-10 08:00:00.500+05:30", "timestamp", "2024-03-10T08:00:00.5"),
        ("1.5 years 2 days 03:00:00 ago", "interval", "P-1Y-6M-2DT-3H"),
        ("P1M2DT3M0.5S", "interval", "P1M2DT3M0.5S"),
    ] {
        assert_eq!(read(text, ty).as_deref(), Some(expected), "{text}");
    }
}

#[test]
fn text_that_would_be_rounded_or_is_out_of_range_is_refused() {
    for (text, ty) in [
        ("1.005", "decimal(4,2)"),
        ("100", "decimal(4,2)"),
        ("128", "int8"),
        ("1e999", "float64"),
        ("2023-02-29", "date"),
        ("2024-03-10 00:00:01", "date"),
        ("10:00:00.0000001", "time"),
        ("3 fortnights", "interval"),
    ] {
        assert_eq!(read(text, ty), None, "{text}");
    }
}

#[test]
fn whatever_reads_also_reads_back_from_its_own_text() {
    let mut random = fastrand::Rng::with_seed(3);
    let pieces = [
        "0",
        "1",
        "12",
        "2024",
        "9999999",
        "-",
        "+",
        ".",
        ":",
        " ",
        "T",
        "Z",
        "P",
        "e",
        "é",
        "M",
        "days",
        "infinity",
        "2024-02-29",
        "23:59",
    ];
    let types =
        ["int64", "decimal(38,10)", "float64", "date", "time", "timestamp", "timestamptz", "interval"];
    for _ in 0..50_000 {
        let text: String = (0..random.usize(1..7)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        for ty in types {
            if let Some(canonical) = read(&text, ty) {
                assert_eq!(read(&canonical, ty), Some(canonical), "{text} as {ty}");
            }
        }
    }
}
