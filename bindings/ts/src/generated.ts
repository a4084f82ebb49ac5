// Generated from the Rust types by `make generate`. Do not edit.

export type JsonValue = null | boolean | number | string | Array<JsonValue> | { [key: string]: JsonValue };

export type Catalog = { version: number, sources: Array<Source>, views: Array<View>, };

export type Source = { name: string, kind: SourceKind, tables: Array<Table>,
/**
 * Why the source could not be described. Its tables are then missing.
 */
unavailable?: string, };

export type SourceKind = "file" | "postgres" | "mysql" | "mongodb" | "cosmos" | "neo4j" | "declared";

export type Table = {
/**
 * The table's full name in queries. Any part but the last may be left out where that is unique.
 */
path: Array<string>,
/**
 * Its name inside a database.
 */
object: Array<string>, columns: Array<Column>,
/**
 * Whether the database computes it from a query each time.
 */
view: boolean,
/**
 * Whether its columns were judged from only some of its rows.
 */
sampled?: boolean,
/**
 * Sets of columns that no two rows share, the primary key first.
 */
keys: Array<Array<string>>, foreign_keys: Array<ForeignKey>, };

export type ForeignKey = { columns: Array<string>, table: Array<string>, references: Array<string>, };

export type Column = { name: string, type: string, nullable: boolean,
/**
 * The source's own name for the type, with domains resolved.
 */
native: string, collation?: Collation,
/**
 * Whether an index starts with it.
 */
indexed: boolean,
/**
 * The values of an enum.
 */
labels?: Array<string>,
/**
 * In a document, what is known of a struct's fields or of a list's element.
 */
fields?: Array<Column>, };

export type Collation = { name: string, class: CollationClass, };

/**
 * How a collation departs from comparing code points.
 */
export type CollationClass = "bytewise" | "deterministic" | "folding" | "unknown";

export type View = { name: string, sql: string,
/**
 * Names for its first columns, in place of those that the SQL gives.
 */
columns: Array<string>, };

/**
 * A range of the SQL text, in UTF-16 units.
 */
export type Span = { start: number, end: number, };

export type Severity = "error" | "warning";

/**
 * Replacing `span` with `text` repairs the fault.
 */
export type Fix = { span: Span, text: string, };

/**
 * The kind of a diagnostic.
 */
export type Code = "syntax_error" | "other_dialect" | "read_only" | "multiple_statements" | "unsupported" | "limit_exceeded" | "unknown_table" | "ambiguous_table" | "unknown_column" | "ambiguous_column" | "unknown_field" | "unknown_function" | "unknown_type" | "unknown_window" | "duplicate_name" | "wrong_arguments" | "type_mismatch" | "invalid_cast" | "invalid_literal" | "column_count" | "ungrouped_column" | "misplaced_function" | "invalid_window" | "invalid_ordering" | "invalid_recursion" | "invalid_view" | "parameter_conflict" | "null_comparison" | "inexact_float_comparison" | "nullable_not_in" | "accidental_cross_join" | "sampled_schema" | "invalid_catalog" | "invalid_parameter" | "invalid_config" | "bad_request" | "unauthorized" | "forbidden" | "plan_changed" | "schema_changed" | "source_unavailable" | "source_failed" | "invalid_data" | "query_failed" | "timeout" | "internal";

export type Diagnostic = { code: Code, severity: Severity, message: string, help?: string,
/**
 * Absent when the fault is not in the SQL text.
 */
span?: Span,
/**
 * Alternatives: apply one.
 */
fixes: Array<Fix>, };

export type Failure = { diagnostics: Array<Diagnostic>, };

export type PlannerOp = "load" | "load_ddl" | "catalog" | "validate" | "explain" | "complete" | "hover" | "signature_help" | "format" | "spell" | "type_shape";

/**
 * One call to the WASM module.
 */
export type PlannerRequest = { op: PlannerOp,
/**
 * For `load`.
 */
catalog?: Catalog,
/**
 * For `load_ddl`.
 */
ddl?: string,
/**
 * For the operations on a query.
 */
sql?: string,
/**
 * For `complete`, `hover` and `signature_help`: the cursor, in UTF-16 units.
 */
offset?: number,
/**
 * For `spell`.
 */
path?: Array<string>,
/**
 * For `type_shape`.
 */
type?: string,
/**
 * For `explain`; true unless given.
 */
pushdown?: boolean, };

/**
 * The body of `/v1/validate`, `/v1/explain`, `/v1/preview` and `/v1/query`.
 */
export type QueryRequest = { sql: string,
/**
 * Values by name, or by position.
 */
params?: { [name: string]: JsonValue } | Array<JsonValue>, pushdown?: boolean,
/**
 * The query runs only if its plan still has this fingerprint.
 */
fingerprint?: string,
/**
 * The most rows that a preview gives.
 */
rows?: number, };

/**
 * The JSON that `/v1/query` and `/v1/preview` stream.
 */
export type QueryResult = { columns: Array<ResultColumn>, rows: Array<Array<JsonValue>>, truncated: boolean,
/**
 * Present when a table's columns were judged from a sample of its rows.
 */
sampled?: boolean, };

export type ResultColumn = { name: string, type: string, nullable: boolean, };

export type Param = { name: string, type: string, };

export type Validation = { valid: boolean, diagnostics: Array<Diagnostic>, columns: Array<ResultColumn>, params: Array<Param>, };

export type Explanation = {
/**
 * Null when the query is not valid.
 */
fingerprint: string | null,
/**
 * Each operation, after those that feed it.
 */
nodes: Array<PlanNode>, requests: Array<SourceRequest>,
/**
 * What DuckDB runs over `request_1`, `request_2` and so on. Null when one source does it all.
 */
local: string | null, valid: boolean, diagnostics: Array<Diagnostic>, columns: Array<ResultColumn>, params: Array<Param>, };

export type PlanNode = { operation: Operation, disposition: Disposition, reason: Reason, evidence: string,
/**
 * What would let it be pushed.
 */
remedy?: string, source?: string, span: Span,
/**
 * The positions of the nodes that feed it. A shared CTE is a tree of its own.
 */
inputs: Array<number>, };

export type Operation = "scan" | "project" | "filter" | "aggregate" | "join" | "sort" | "limit" | "window" | "distinct" | "set";

export type Disposition = "pushed" | "partial" | "residual" | "rejected";

/**
 * The reason for a disposition.
 */
export type Reason = "scan" | "same_meaning" | "adjusted" | "unique_key" | "pushdown_off" | "file_source" | "input_is_local" | "local_operation" | "sort_without_limit" | "cross_source" | "join_may_multiply" | "full_join" | "correlated" | "subquery_per_row" | "volatile" | "function_differs" | "cast_differs" | "type_differs" | "value_out_of_range" | "collation_unknown";

export type SourceRequest = { source: string, language: string,
/**
 * The text sent, with placeholders for parameters and join keys.
 */
text: string,
/**
 * The requests whose join keys it accepts, by position. With too many keys, their test is `TRUE`.
 */
keys_from: Array<number>,
/**
 * The position of the topmost node that it runs. Those below that one are its own too.
 */
node: number, };

/**
 * A type taken apart, for hosts that map it to one of their own.
 */
export type TypeShape = { "kind": "scalar", name: string, } | { "kind": "list", element: TypeShape, } | { "kind": "map", key: TypeShape, value: TypeShape, } | { "kind": "struct", fields: Array<FieldShape>, };

export type FieldShape = { name: string, shape: TypeShape, };

export type SymbolKind = "column" | "field" | "table" | "view" | "namespace" | "function" | "keyword" | "join" | "parameter" | "type" | "value";

export type Completions = {
/**
 * The text that an item replaces.
 */
span: Span,
/**
 * Those that match what is typed, the best first.
 */
items: Array<Completion>,
/**
 * Whether more items matched than are given.
 */
incomplete: boolean, };

export type Completion = { label: string, kind: SymbolKind,
/**
 * What to insert, quoted where it has to be.
 */
text: string,
/**
 * A type, a signature or a path.
 */
detail: string, help?: string, };

export type Hover = { span: Span, kind: SymbolKind, name: string, type?: string,
/**
 * Whether a column can be NULL as `FROM` gives it.
 */
nullable?: boolean,
/**
 * The full name of the table, or of the table's column, that it is.
 */
origin?: string, help?: string,
/**
 * Of a function.
 */
signatures: Array<string>,
/**
 * Of a table.
 */
columns: Array<ResultColumn>, };

export type SignatureHelp = {
/**
 * The function's name.
 */
span: Span, help: string, signatures: Array<SignatureLabel>,
/**
 * The first signature with room for the arguments so far.
 */
active: number, };

export type SignatureLabel = { label: string,
/**
 * Within the label, the parameter at the cursor.
 */
parameter?: Span, };
