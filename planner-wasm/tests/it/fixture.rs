//! A catalog with the awkward columns of each kind of source, and a stack deep enough for the limits.

use isoql_planner::{Catalog, Planner, limits};
use serde_json::{Value, json};

/// Each column is `name type native`, then `!` for NOT NULL or a collation and its class.
fn table(source: &str, name: &str, keys: Value, columns: &[&str]) -> Value {
    let column = |line: &&str| {
        let words: Vec<&str> = line.split(" | ").collect();
        let mut column = json!({"name": words[0], "type": words[1], "native": words[2], "nullable": words.get(3) != Some(&"!")});
        column["indexed"] = json!(words[0] == "id");
        if let [collation, class] = words[3..] {
            column["collation"] = json!({"name": collation, "class": class});
        }
        if words[2] == "mood" {
            column["labels"] = json!(["sad", "happy"]);
        }
        column
    };
    let path = if source == name { json!([name]) } else { json!([source, name]) };
    json!({"path": path, "object": [name], "keys": keys, "columns": columns.iter().map(column).collect::<Vec<_>>()})
}

pub fn planner() -> Planner {
    let users = [
        "id | int32 | integer | !",
        "name | text | text | en-US | deterministic",
        "code | text | text | C | bytewise",
        "nick | text | text | nocase | folding",
        "legacy | text | text | en_US.WIN1252 | unknown",
        "grade | text | character(3) | en-US | deterministic",
        "mail | text | citext | en-US | deterministic",
        "token | text | uuid | en-US | deterministic",
        "mood | text | mood | en-US | deterministic",
        "ratio | float32 | real",
        "active | boolean | boolean",
        "joined | date | date",
        "pause | interval | interval",
        "doc | json | jsonb",
    ];
    let orders = [
        "id | int64 | bigint | !",
        "user_id | int32 | integer",
        "total | decimal(12,2) | numeric(12,2)",
        "wide | decimal(38,10) | numeric",
    ];
    let leads = [
        "id | int64 | int unsigned | !",
        "name | text | varchar(40) | utf8mb4_0900_ai_ci | folding",
        "town | text | varchar(40) | latin1_swedish_ci | folding",
        "seen | date | date",
        "score | float64 | double",
        "tiny | decimal(20,18) | decimal(20,18)",
        "span | time | time",
    ];
    let events = [
        "user_id | int64 | csv",
        "kind | text | csv",
        "tags | list<text> | csv",
        "place | struct<city: text> | csv",
    ];
    let mut orders = table("pg", "orders", json!([["id"]]), &orders);
    orders["foreign_keys"] =
        json!([{"columns": ["user_id"], "table": ["pg", "users"], "references": ["id"]}]);
    let catalog = json!({"version": 1, "sources": [
        {"name": "pg", "kind": "postgres", "tables": [table("pg", "users", json!([["id"]]), &users), orders]},
        {"name": "my", "kind": "mysql", "tables": [table("my", "leads", json!([["id"]]), &leads)]},
        {"name": "events", "kind": "file", "tables": [table("events", "events", json!([]), &events)]},
    ], "views": [
        {"name": "big_orders", "sql": "SELECT id, total FROM orders WHERE total > 100"},
        {"name": "ouroboros", "sql": "SELECT * FROM ouroboros"},
    ]});
    Planner::new(Catalog::from_json(&catalog.to_string()).unwrap())
}

/// The queries of a case file: one to a line, with `--` comments kept for the snapshot.
pub fn snapshot(cases: &str, show: impl Fn(&Planner, &str) -> String) -> String {
    let planner = planner();
    let case = |line: &str| {
        if line.starts_with("--") {
            format!("{line}\n")
        } else {
            format!("{line}\n{}\n", show(&planner, line))
        }
    };
    cases.lines().filter(|line| !line.is_empty()).map(case).collect()
}

pub fn on_deep_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(limits::STACK_BYTES).spawn(test).unwrap().join().unwrap();
}
