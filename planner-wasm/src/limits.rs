//! The sizes past which a query is refused. They keep every recursive pass inside a browser's stack.

/// Bytes of SQL.
pub const SQL_BYTES: usize = 1 << 20;
/// Levels of brackets, subqueries and `CASE`.
pub const NESTING: usize = 200;
/// Operators applied one on top of another, as in `a + b + c`. Chains of `AND` or `OR` do not count.
pub const OPERATOR_DEPTH: usize = 1_000;
/// `UNION`, `INTERSECT` and `EXCEPT` operators in one query.
pub const SET_OPERATORS: usize = 10_000;
/// Joins and clauses stacked one on top of another.
pub const PLAN_DEPTH: usize = 1_400;
/// Expressions and columns once stars, views and aliases are expanded.
pub const EXPANSION: usize = 2_000_000;
/// Grouping sets once `CUBE` and `ROLLUP` are expanded.
pub const GROUPING_SETS: usize = 4_096;
/// Stack that a native thread needs to plan the deepest query, in an unoptimised build too.
pub const STACK_BYTES: usize = 128 << 20;
