//! Completion, hover and signature help at each `‸` of `editor.sql`, and the formatter.

use isoql_planner::{Options, Planner, Statement, editor};

use crate::fixture;

fn at_cursor(line: &str) -> (String, u32) {
    let offset = line.split('‸').next().unwrap().encode_utf16().count() as u32;
    (line.replace('‸', ""), offset)
}

#[test]
fn completion() {
    insta::assert_snapshot!(fixture::snapshot(include_str!("complete.sql"), |planner, line| {
        let (sql, offset) = at_cursor(line);
        let found = planner.complete(&sql, offset);
        let texts: Vec<&str> = found.items.iter().take(9).map(|item| item.text.as_str()).collect();
        format!("  [{}] {}\n", &sql[found.span.bytes(&sql)], texts.join(" | "))
    }));
}

#[test]
fn hover_and_signatures() {
    insta::assert_snapshot!(fixture::snapshot(include_str!("hover.sql"), |planner, line| {
        let (sql, offset) = at_cursor(line);
        let hover = planner.hover(&sql, offset).map(|hover| {
            let columns: Vec<&str> = hover.columns.iter().map(|column| column.name.as_str()).collect();
            let facts = [
                hover.ty.map(|ty| ty.to_string()),
                hover.nullable.map(|nullable| if nullable { "nullable" } else { "not null" }.into()),
                hover.origin,
                hover.help,
                Some(columns.join(" ")).filter(|columns| !columns.is_empty()),
            ];
            format!(
                "  {:?} {}: {}\n",
                hover.kind,
                hover.name,
                facts.into_iter().flatten().collect::<Vec<_>>().join("; ")
            )
        });
        let signature = editor::signature_help(&sql, offset).map(|help| {
            let editor::SignatureLabel { label, parameter } = &help.signatures[help.active];
            format!("  {label} at {:?}\n", parameter.map(|span| &label[span.bytes(label)]))
        });
        hover.unwrap_or_default() + &signature.unwrap_or_default()
    }));
}

#[test]
fn layout() {
    insta::assert_snapshot!(editor::format(include_str!("format.sql")));
}

fn queries() -> impl Iterator<Item = &'static str> {
    let files = [include_str!("plans.sql"), include_str!("diagnostics.sql")];
    let lines = files.into_iter().flat_map(str::lines).filter(|line| !line.starts_with("--"));
    lines.chain(include_str!("format.sql").split(";\n"))
}

fn meaning(planner: &Planner, sql: &str) -> impl PartialEq + std::fmt::Debug + use<> {
    let explained = planner.explain(&Statement::parse(sql), Options::default());
    (explained.fingerprint, explained.validation.columns)
}

#[test]
fn formatting_keeps_the_meaning_and_every_comment_and_settles() {
    fixture::on_deep_stack(|| {
        let (planner, mut random) = (fixture::planner(), fastrand::Rng::with_seed(5));
        for (query, round) in queries().flat_map(|query| (0..6).map(move |round| (query, round))) {
            let gaps = [" ", " ", " ", " ", "\n", " -- ¶\n", " /* ¶ */ ", "\n-- ¶\n", "\n/* ¶\n */"];
            let mut is_quoted = false;
            let sql: String = (query.split(' ').map(|word| {
                is_quoted ^= word.matches(['\'', '"']).count() % 2 == 1;
                let is_kept = round == 0 || is_quoted || query.contains("--") || query.contains("/*");
                format!("{word}{}", if is_kept { " " } else { gaps[random.usize(..gaps.len())] })
            }))
            .collect();
            let formatted = editor::format(&format!(" {sql}"));
            assert_eq!(meaning(&planner, &formatted), meaning(&planner, &sql), "{sql}\n{formatted}");
            assert_eq!(formatted.matches('¶').count(), sql.matches('¶').count(), "{sql}");
            let is_valid = planner.validate(&Statement::parse(&sql)).valid;
            assert!(!formatted.starts_with(' ') || !is_valid, "left alone: {sql}");
            if round == 0 {
                assert_eq!(editor::format(&formatted), formatted);
            }
        }
    });
}

#[test]
fn every_place_in_damaged_text_gets_an_answer() {
    fixture::on_deep_stack(|| {
        let (planner, mut random) = (fixture::planner(), fastrand::Rng::with_seed(9));
        let noise = [
            "(", ")", "'", "\"", ",", ".", ":", ";", "/*", "--", " AS ", " JOIN ", " CASE ", " END ",
            " WITH ", "𝒳", "[",
        ];
        let rounds = std::env::var("ISOQL_FUZZ_ROUNDS").map_or(12, |rounds| rounds.parse().unwrap());
        for query in queries().flat_map(|query| std::iter::repeat_n(query, rounds)) {
            let mut letters: Vec<String> = query.chars().map(String::from).collect();
            for _ in 0..random.usize(..4) {
                let start = random.usize(..=letters.len());
                let end = (start + random.usize(..12)).min(letters.len());
                letters
                    .splice(start..end, random.bool().then(|| noise[random.usize(..noise.len())].to_owned()));
            }
            let sql = letters.concat();
            let length = sql.encode_utf16().count() as u32;
            let offset = random.u32(..=length);
            assert!(planner.complete(&sql, offset).span.end <= length, "{sql}");
            assert!(planner.hover(&sql, offset).is_none_or(|hover| hover.span.end <= length), "{sql}");
            assert!(editor::signature_help(&sql, offset).is_none_or(|help| help.span.end <= offset), "{sql}");
            let letters = |text: &str| text.chars().filter(|c| !c.is_whitespace()).count();
            assert_eq!(letters(&editor::format(&sql)), letters(&sql), "{sql}");
        }
    });
}

/// Taking any column's name out of a valid query leaves a place where completion offers it.
#[test]
fn what_a_valid_query_names_is_offered() {
    fixture::on_deep_stack(|| {
        let planner = fixture::planner();
        let mut checked = 0;
        for sql in queries().filter(|sql| sql.is_ascii() && planner.validate(&Statement::parse(sql)).valid) {
            let hovers = (0..sql.len() as u32)
                .filter_map(|at| planner.hover(sql, at).filter(|hover| hover.span.start == at));
            for hover in hovers.filter(|hover| hover.origin.is_some() && hover.nullable.is_some()) {
                let cut = hover.span.bytes(sql);
                let unfinished = format!("{}{}", &sql[..=cut.start], &sql[cut.end..]);
                let items = planner.complete(&unfinished, hover.span.start + 1).items;
                let is_it = |label: &str| label.rsplit('.').next().unwrap().eq_ignore_ascii_case(&hover.name);
                assert!(items.iter().any(|item| is_it(&item.label)), "{} in {unfinished}", hover.name);
                checked += 1;
            }
        }
        assert!(checked > 200, "{checked}");
    });
}
