//! Writes comparisons so that they are exact and still use a database's indexes.
//!
//! Where a column's value is not the bare column, a filter tests both: the bare column, which an index
//! can serve and which finds every match, and the value, which decides.

use super::{Dialect, Renderer, select::Sql};
use crate::{
    catalog::Column,
    names,
    native::{Bare, MYSQL_BINARY},
    plan::{Comparison, Expr, Op},
    types::Type,
};

const UUID_PATTERN: &str = "'^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$'";

impl Renderer<'_> {
    /// A conjunct of `WHERE` or `ON`, where NULL and false mean the same.
    pub(super) fn condition(&mut self, condition: &Expr) -> String {
        match condition.op {
            Op::And | Op::Or if self.dialect != Dialect::DuckDb => {
                let terms: Vec<String> = condition.args.iter().map(|term| self.condition(term)).collect();
                format!("({})", terms.join(if condition.op == Op::And { " AND " } else { " OR " }))
            }
            Op::Compare(_) | Op::Between | Op::InList | Op::Like { .. } | Op::Quantified { .. } => {
                self.test(condition, true)
            }
            _ => self.once(condition).text,
        }
    }

    /// An operand of a comparison. A database compares across widths itself, and a cast would hide its index.
    pub(super) fn operand(&mut self, expr: &Expr) -> Sql {
        let expr = if self.dialect == Dialect::DuckDb { expr } else { expr.unwidened() };
        match expr.value() {
            Some(value) => {
                Sql { text: self.dialect.literal(value, &expr.ty, true), is_constant: true, ..Sql::default() }
            }
            None => self.expr(expr),
        }
    }

    /// The operands, in forms that compare by code point. Only `orders` needs more than exact equality.
    pub(super) fn comparable(&self, operands: &[Sql], ty: &Type, orders: bool) -> Vec<String> {
        let plain = |sql: &Sql| sql.bare_if(&[Bare::Faithful]).unwrap_or(&sql.text).to_owned();
        let mut texts: Vec<String> = operands.iter().map(plain).collect();
        if self.dialect == Dialect::Postgres && *ty == Type::Text {
            // Equality is exact under one deterministic collation, but PostgreSQL refuses to choose between two.
            let mut collations = operands
                .iter()
                .filter(|sql| !sql.is_constant)
                .map(|sql| sql.column().map(|column| &column.collation));
            let first = collations.next();
            let is_uniform =
                first.is_none_or(|first| first.is_some() && collations.all(|other| other == first));
            if !is_uniform {
                texts[0] = self.by_code_point(&Sql::computed(texts[0].clone()), ty);
            } else if orders {
                texts[0] = self.by_code_point(&operands[0], ty);
            }
        }
        texts
    }

    /// The value in a form that groups as isoql does.
    pub(super) fn for_grouping(&self, sql: &Sql, ty: &Type) -> String {
        match self.dialect {
            // MySQL hashes a float's bits, which tell -0.0 from 0.0.
            Dialect::Mysql if ty.is_float() => format!("({} + 0e0)", sql.text),
            Dialect::Postgres if sql.column().is_none() => self.by_code_point(sql, ty),
            _ => sql.text.clone(),
        }
    }

    pub(super) fn symbol(&self, comparison: Comparison) -> &'static str {
        ["=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"][comparison as usize]
    }

    /// A comparison of any form, without parentheses around it.
    pub(super) fn test(&mut self, test: &Expr, filters: bool) -> String {
        let operands: Vec<Sql> = test.args.iter().map(|arg| self.operand(arg)).collect();
        self.test_of(test, operands, filters)
    }

    #[inline(never)]
    fn test_of(&mut self, test: &Expr, operands: Vec<Sql>, filters: bool) -> String {
        let ty = &test.args[0].ty;
        if self.dialect == Dialect::DuckDb && test.op == Op::Between {
            // DuckDB's BETWEEN does not take the struct that an exact key is.
            let is_key = test.args[0].op == Op::ExactKey;
            let template = if is_key { "(NOT ({0} < {1} OR {0} > {2}))" } else { "{0} BETWEEN {1} AND {2}" };
            return self.fill_scalar(template, &test.args, operands, ty);
        }
        if self.dialect != Dialect::DuckDb && matches!(test.op, Op::Quantified { .. }) {
            let (value, list) = (&operands[0], &operands[1].text);
            let found = self.member(value, ty, list);
            let may_round = self.dialect == Dialect::Mysql && !ty.is_integer() && *ty != Type::Text;
            return if may_round {
                format!("({found} AND {})", self.member(&unindexed(value), ty, list))
            } else {
                found
            };
        }
        let exact = self.comparison(test, &operands, filters);
        let loose = self.index_test(test, &operands).filter(|_| filters);
        let is_equality =
            matches!(test.op, Op::InList | Op::Compare(Comparison::Eq | Comparison::NotDistinct));
        if is_equality && self.may_round(&test.args) {
            let unindexed: Vec<Sql> = operands.iter().map(unindexed).collect();
            let checked = self.comparison(test, &unindexed, filters);
            return if filters { format!("({} AND {checked})", loose.unwrap_or(exact)) } else { checked };
        }
        match loose {
            Some(loose) => format!("({loose} AND {exact})"),
            None => exact,
        }
    }

    fn comparison(&self, test: &Expr, operands: &[Sql], filters: bool) -> String {
        let orders =
            test.op == Op::Between || matches!(test.op, Op::Compare(comparison) if comparison.is_ordering());
        match (&test.op, &self.comparable(operands, &test.args[0].ty, orders)[..]) {
            (Op::Compare(comparison), [a, b])
                if comparison.is_null_safe() && self.dialect == Dialect::Mysql =>
            {
                format!("{}({a} <=> {b})", if *comparison == Comparison::Distinct { "NOT " } else { "" })
            }
            (Op::Compare(comparison), [a, b]) => format!("{a} {} {b}", self.symbol(*comparison)),
            (Op::Between, [value, low, high]) => format!("{value} BETWEEN {low} AND {high}"),
            (Op::Like { ignore_case, escape }, [value, pattern]) => {
                self.like(value, pattern, &test.args[1], *ignore_case, *escape)
            }
            (Op::Quantified { comparison, all }, [value, list]) => {
                let test = format!(
                    "{value} {} {}({list})",
                    self.symbol(*comparison),
                    if *all { "ALL" } else { "ANY" }
                );
                // DuckDB takes a NULL list for an empty one, and `NOT IN` would keep every row.
                if filters && !all { test } else { format!("CASE WHEN {list} IS NOT NULL THEN {test} END") }
            }
            (_, texts) => format!("{} IN ({})", texts[0], texts[1..].join(", ")),
        }
    }

    /// MySQL rounds a value to the type of an indexed column to look it up, and does not check the row
    /// that it finds: an integer 0 then equals a subquery's 0.2.
    pub(super) fn may_round<'e>(&self, operands: impl IntoIterator<Item = &'e Expr>) -> bool {
        let mut types = operands.into_iter().map(Expr::unwidened).map(|operand| &operand.ty);
        let differ =
            |first: &Type, other: &Type| first != other && !(first.is_integer() && other.is_integer());
        self.dialect == Dialect::Mysql
            && types.next().is_some_and(|first| types.any(|other| differ(first, other)))
    }

    fn like(
        &self,
        value: &str,
        pattern: &str,
        written: &Expr,
        ignore_case: bool,
        escape: Option<char>,
    ) -> String {
        let dialect = self.dialect;
        let keyword = if ignore_case { "ILIKE" } else { "LIKE" };
        let literal = written.text().map(|text| escaped_with_bang(text, escape));
        match (dialect, literal, escape) {
            (Dialect::DuckDb, _, None) => format!("{value} {keyword} {pattern}"),
            (Dialect::DuckDb, _, Some(escape)) => {
                format!("{value} {keyword} {pattern} ESCAPE {}", dialect.string(&escape.to_string()))
            }
            // The collation also keeps MySQL from an index scan for the prefix, which can lose rows.
            (Dialect::Mysql, Some(literal), _) => {
                format!("{value} COLLATE {MYSQL_BINARY} LIKE {} ESCAPE '!'", dialect.string(&literal))
            }
            (Dialect::Mysql, None, _) => {
                format!("{value} COLLATE {MYSQL_BINARY} LIKE REPLACE({pattern}, '!', '!!') ESCAPE '!'")
            }
            (_, Some(literal), Some(_)) => {
                format!("{value} LIKE {} ESCAPE '!'", dialect.string(&literal))
            }
            _ => format!("{value} LIKE {pattern} ESCAPE ''"),
        }
    }

    /// A filter for the value being in a bound list.
    pub(super) fn member(&self, value: &Sql, ty: &Type, list: &str) -> String {
        let within = |value: &str, list: &str| match self.dialect {
            Dialect::Mysql => format!("{value} IN ({list})"),
            _ => format!("{value} = ANY({list})"),
        };
        let exact = within(&self.comparable(std::slice::from_ref(value), ty, false)[0], list);
        let (Some((bare, kind)), Some(column)) = (&value.bare, value.column()) else { return exact };
        let list = match (kind, self.dialect) {
            (Bare::Uuid, _) => {
                format!("ARRAY(SELECT CAST(k AS uuid) FROM unnest({list}) AS k WHERE k ~ {UUID_PATTERN})")
            }
            (Bare::LooseEquality, Dialect::Postgres) => format!("CAST({list} AS {}[])", loose_type(column)),
            (Bare::LooseEquality, _) if column.charset() == Some("utf8mb4") => list.to_owned(),
            (Bare::ZeroDate, _) => list.to_owned(),
            _ => return exact,
        };
        format!("({} AND {exact})", within(bare, &list))
    }

    /// A test on a bare column that is true wherever `test` is.
    fn index_test(&self, test: &Expr, operands: &[Sql]) -> Option<String> {
        let against = |column: usize, other: usize| {
            self.for_bare(&operands[column], &operands[other], test.args[other].unwidened())
        };
        let bare = |at: usize| {
            operands[at].bare.as_ref().filter(|(_, kind)| !matches!(kind, Bare::Faithful | Bare::Useless))
        };
        match test.op {
            Op::Compare(comparison) if comparison == Comparison::Eq || comparison.is_ordering() => (0..2)
                .find_map(|at| {
                    let (text, _) = bare(at)
                        .filter(|(_, kind)| comparison == Comparison::Eq || *kind == Bare::ZeroDate)?;
                    let comparison = if at == 0 { comparison } else { comparison.flipped() };
                    Some(format!("{text} {} {}", self.symbol(comparison), against(at, 1 - at)?))
                }),
            Op::Between => {
                let (text, _) = bare(0).filter(|(_, kind)| *kind == Bare::ZeroDate)?;
                Some(format!("{text} BETWEEN {} AND {}", against(0, 1)?, against(0, 2)?))
            }
            Op::InList => {
                let (text, _) = bare(0).filter(|_| operands[1..].iter().all(|item| item.is_constant))?;
                let items: Vec<String> =
                    (1..operands.len()).map(|at| against(0, at)).collect::<Option<_>>()?;
                Some(format!("{text} IN ({})", items.join(", ")))
            }
            Op::Like { ignore_case: false, escape: None } if self.dialect == Dialect::Mysql => {
                prefix_range(&operands[0], test.args[1].text()?)
            }
            _ => None,
        }
    }

    /// The other operand, in a form that a bare column can be compared with and never raises.
    fn for_bare(&self, sql: &Sql, other: &Sql, written: &Expr) -> Option<String> {
        let ((_, kind), column) = (sql.bare.as_ref()?, sql.column()?);
        let is_twin = other.column().is_some_and(|twin| {
            twin.native_family() == column.native_family() && twin.collation == column.collation
        });
        if let Some(twin) = other.bare_if(&[*kind]).filter(|_| is_twin) {
            return Some(twin.to_owned());
        }
        let (value, literal) = (&other.text, written.text());
        // A long operand would be computed twice, and is seldom a key.
        if !other.is_constant && other.column().is_none() {
            return None;
        }
        Some(match (kind, self.dialect, literal) {
            (Bare::Uuid, _, Some(text)) => if names::is_uuid(text) { value } else { "NULL" }.to_owned(),
            (Bare::Uuid, ..) => {
                format!(r#"CASE WHEN {value} COLLATE "C" ~ {UUID_PATTERN} THEN CAST({value} AS uuid) END"#)
            }
            (Bare::Enum, _, Some(text)) => {
                column.labels.as_ref()?.iter().any(|label| label == text).then(|| value.clone())?
            }
            (Bare::LooseEquality, Dialect::Postgres, _) if other.is_constant => {
                format!("CAST({value} AS {})", loose_type(column))
            }
            (Bare::LooseEquality, Dialect::Mysql, _)
                if other.is_constant && column.charset() == Some("utf8mb4") && !value.contains("COLLATE") =>
            {
                value.clone()
            }
            (Bare::LooseEquality, Dialect::Mysql, _) => {
                let collation = self.dialect.identifier(&column.collation.as_ref()?.name);
                format!(
                    "CONVERT(CAST({value} AS CHAR CHARACTER SET utf8mb4) USING {}) COLLATE {collation}",
                    self.dialect.identifier(column.charset()?)
                )
            }
            (Bare::ZeroDate, ..) => value.clone(),
            _ => return None,
        })
    }
}

/// The same value, in a form that no index serves.
pub(super) fn unindexed(sql: &Sql) -> Sql {
    if sql.is_constant { sql.clone() } else { Sql::computed(format!("COALESCE({})", sql.text)) }
}

/// The type to compare a PostgreSQL column as, with no length that would cut the value.
fn loose_type(column: &Column) -> &str {
    match column.native_family() {
        "character" => "bpchar",
        "character varying" => "text",
        family => family,
    }
}

/// A pattern with `!` as its escape character.
fn escaped_with_bang(pattern: &str, escape: Option<char>) -> String {
    let (mut characters, mut text) = (pattern.chars(), String::new());
    while let Some(c) = characters.next() {
        let (c, is_literal) =
            if Some(c) == escape { (characters.next().unwrap_or(c), true) } else { (c, false) };
        text.extend(
            (c == '!' || (is_literal && matches!(c, '%' | '_'))).then_some('!').into_iter().chain([c]),
        );
    }
    text
}

/// MySQL's `LIKE 'ab%'` as the range from `ab` to `ac`. Only letters and digits are known to sort
/// the same under its default collation, and a padding collation or a `CHAR` index sorts `ab` and a tab before `ab`.
fn prefix_range(sql: &Sql, pattern: &str) -> Option<String> {
    let (bare, collation) =
        (sql.bare_if(&[Bare::LooseEquality, Bare::Faithful])?, &sql.column()?.collation.as_ref()?.name);
    if sql.column()?.native_family() == "char" {
        return None;
    }
    let prefix = &pattern[..pattern.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(pattern.len())];
    let prefix = prefix.trim_end_matches(['z', 'Z', '9']);
    let (head, last) = prefix.split_at(prefix.len().checked_sub(1)?);
    let next = char::from(last.as_bytes()[0] + 1);
    matches!(collation.as_str(), "utf8mb4_0900_ai_ci" | MYSQL_BINARY)
        .then(|| format!("{bare} >= '{prefix}' AND {bare} < '{head}{next}'"))
}
