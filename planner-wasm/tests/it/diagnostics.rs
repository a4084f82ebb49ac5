//! Pins each diagnostic's code, words, underlined text and fixes, and each valid query's types.

use isoql_planner::{Catalog, Planner, Statement};

use crate::fixture;

fn show(planner: &Planner, sql: &str) -> String {
    let validation = planner.validate(&Statement::parse(sql));
    let mut text = String::new();
    for fault in &validation.diagnostics {
        text +=
            &format!("  {} at «{}»: {}\n", fault.code, &sql[fault.span.unwrap().bytes(sql)], fault.message);
        text.extend(fault.help.iter().map(|help| format!("    {}\n", help.replace('\n', "\n    "))));
        for fix in &fault.fixes {
            let mut fixed = sql.to_owned();
            fixed.replace_range(fix.span.bytes(sql), &fix.text);
            let left = planner.validate(&Statement::parse(&fixed)).diagnostics;
            assert!(left.len() < validation.diagnostics.len(), "{fixed} still gives {left:?}");
            text += &format!("    fix: {fixed}\n");
        }
    }
    let columns = validation
        .columns
        .iter()
        .map(|column| format!("{} {}{}", column.name, column.ty, if column.nullable { "?" } else { "" }));
    let typed: Vec<String> = columns
        .chain(validation.params.iter().map(|param| format!(":{} {}", param.name, param.ty)))
        .collect();
    if validation.valid { format!("{text}  {}\n", typed.join(", ")) } else { text }
}

#[test]
fn faults_and_types() {
    insta::assert_snapshot!(fixture::snapshot(include_str!("diagnostics.sql"), show));
}

#[test]
fn a_fault_deep_in_a_query_is_found_at_its_place() {
    for (open, close) in [("(SELECT ", ")"), ("abs(", ")"), ("CASE WHEN true THEN ", " END")] {
        for (fault, at) in [("1 + FROM 2", "FROM"), ("nope", "nope")] {
            let sql = format!("SELECT {}{fault}{}", open.repeat(50), close.repeat(50));
            fixture::on_deep_stack(move || {
                let found = fixture::planner().validate(&Statement::parse(&sql)).diagnostics;
                assert_eq!(
                    found.iter().map(|fault| &sql[fault.span.unwrap().bytes(&sql)]).collect::<Vec<_>>(),
                    [at]
                );
            });
        }
    }
}

#[test]
fn ddl_of_each_database_gives_its_types() {
    let types = |ddl: &str| -> Vec<String> {
        Catalog::from_ddl(ddl).unwrap().sources[0].tables[0]
            .columns
            .iter()
            .map(|column| column.ty.to_string())
            .collect()
    };
    assert_eq!(
        types("\u{feff}CREATE TABLE t (s STRUCT(a INT), m MAP(TEXT, INT))"),
        ["struct<a: int32>", "map<text,int32>"]
    );
    assert_eq!(
        types("CREATE DOMAIN age AS smallint; CREATE TABLE public.t (a public.age, b mood[], c numeric)"),
        ["int16", "list<text>", "decimal(38,10)"]
    );
    assert_eq!(
        types(
            r"CREATE TABLE `t` (`a` int unsigned AUTO_INCREMENT COMMENT 'it\'s', `y` year, KEY `k` (`a`)) ENGINE=InnoDB"
        ),
        ["int64", "int16"]
    );
}

#[test]
fn a_catalog_of_another_version_is_refused_by_its_version() {
    let fault = Catalog::from_json(r#"{"version": 2, "shards": []}"#).unwrap_err();
    assert!(fault.message.contains("version 2"), "{fault}");
}

#[test]
fn a_catalog_survives_being_saved() {
    let catalog = fixture::planner().catalog().clone();
    assert_eq!(Catalog::from_json(&serde_json::to_string(&catalog).unwrap()).unwrap(), catalog);
}
