//! Pins what is pushed and the text sent. Each guard has a case that it stops, beside one that it lets by.

use isoql_planner::{Options, Statement};

use crate::fixture;

#[test]
fn placement_and_requests() {
    let shown = fixture::snapshot(include_str!("plans.sql"), |planner, sql| {
        let explained = planner.explain(&Statement::parse(sql), Options::default());
        assert!(explained.validation.valid, "{sql}: {:?}", explained.validation.diagnostics);
        let steps = explained
            .nodes
            .iter()
            .filter(|node| !matches!(node.operation.to_string().as_str(), "scan" | "project"));
        let steps: Vec<String> =
            steps.map(|node| format!("{} {} ({})", node.operation, node.disposition, node.reason)).collect();
        let requests =
            explained.requests.iter().map(|request| format!("  {}: {}\n", request.source, request.text));
        format!("  {}\n{}", steps.join(", "), requests.collect::<String>())
    });
    insta::assert_snapshot!(shown);
}

fn fingerprint(sql: &str) -> String {
    fixture::planner().explain(&Statement::parse(sql), Options::default()).fingerprint.unwrap()
}

#[test]
fn a_fingerprint_ignores_layout_and_aliases_and_nothing_else() {
    let plain = fingerprint("SELECT u.name FROM users u WHERE u.id = :id");
    assert_eq!(plain, fingerprint("select x.NAME -- who\n from pg.users AS x where (x.id = :id);"));
    for other in [
        "SELECT code FROM users WHERE id = :id",
        "SELECT name FROM users WHERE id > :id",
        "SELECT name FROM leads WHERE id = :id",
    ] {
        assert_ne!(plain, fingerprint(other));
    }
}

#[test]
fn without_pushdown_sources_only_scan() {
    let sql = "SELECT name, count(*) FROM users u JOIN orders o ON o.user_id = u.id WHERE o.total > 5 GROUP BY 1 LIMIT 3";
    let explained =
        fixture::planner().explain(&Statement::parse(sql), Options { pushdown: false, limit: None });
    let texts: Vec<&str> = explained.requests.iter().map(|request| request.text.as_str()).collect();
    assert_eq!(
        texts,
        [
            r#"SELECT t1."id" AS c1, t1."name" AS c2 FROM "users" AS t1"#,
            r#"SELECT t1."user_id" AS c1, t1."total" AS c2 FROM "orders" AS t1"#
        ]
    );
}
