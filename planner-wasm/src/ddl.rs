//! Builds a catalog from `CREATE TABLE` text, as written by hand or dumped by PostgreSQL, MySQL or DuckDB.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use sqlparser::{
    ast::{self as sql, AlterTableOperation, ColumnOption, Statement, TableConstraint},
    dialect::{Dialect, GenericDialect, MySqlDialect, PostgreSqlDialect},
    keywords::Keyword,
    parser::Parser,
    tokenizer::{Token, TokenWithSpan},
};

use crate::{
    catalog::{Catalog, Column, ForeignKey, Source, SourceKind, Table, View},
    diagnostic::{Code, Diagnostic, Span},
    names,
    syntax::{
        self, data_type,
        tokens::{self, Mark, Places},
    },
    types::Type,
};

struct Schema<'a> {
    places: &'a Places<'a>,
    /// By folded full name. A dropped table leaves `None`.
    positions: FxHashMap<String, usize>,
    tables: Vec<Option<Table>>,
    views: Vec<View>,
    /// By folded name.
    domains: FxHashMap<String, sql::DataType>,
    /// The statement being read.
    span: Span,
}

pub fn catalog(ddl: &str) -> Result<Catalog, Diagnostic> {
    // A space keeps the spans where a byte order mark leaves them. Only MySQL escapes with backslashes.
    let ddl = &ddl.replacen('\u{feff}', " ", 1);
    let dialect: &dyn Dialect = if ddl.contains("TABLE `") { &MySqlDialect {} } else { &GenericDialect };
    let (tokens, places) = tokens::tokenize(ddl, dialect)?;
    syntax::depth::check(&tokens, &places)?;
    let mut schema = Schema {
        places: &places,
        positions: FxHashMap::default(),
        tables: Vec::new(),
        views: Vec::new(),
        domains: FxHashMap::default(),
        span: Span::default(),
    };
    let mut start = 0;
    for statement in tokens.split_inclusive(|token| matches!(token.token, Token::SemiColon | Token::EOF)) {
        // pg_dump writes psql commands, which end at their line's end rather than at a semicolon.
        let skipped = if statement[0].token == Token::Backslash { statement.len() } else { 0 };
        let first = (start..start + skipped)
            .find(|at| places.mark(*at) == Mark::Word(Keyword::CREATE))
            .unwrap_or(start);
        schema.statement(&statement[first - start..], first)?;
        start += statement.len();
    }
    let tables: Vec<_> = schema.tables.into_iter().flatten().map(Arc::new).collect();
    if tables.is_empty() && schema.views.is_empty() && places.end() > 0 {
        return Err(Diagnostic::at(
            Code::InvalidCatalog,
            places.span(0),
            "the text has no CREATE TABLE statement",
        ));
    }
    Ok(Catalog::new(
        vec![Source { name: "schema".into(), kind: SourceKind::Declared, tables, unavailable: None }],
        schema.views,
    ))
}

fn path(name: &sql::ObjectName) -> Vec<String> {
    name.0.iter().filter_map(|part| part.as_ident()).map(|ident| ident.value.clone()).collect()
}

fn key_names(columns: &[sql::IndexColumn]) -> Option<Vec<String>> {
    let name = |column: &sql::IndexColumn| {
        if let sql::Expr::Identifier(ident) = &column.column.expr { Some(ident.value.clone()) } else { None }
    };
    columns.iter().map(name).collect()
}

impl Schema<'_> {
    fn fault(&self, message: String) -> Diagnostic {
        Diagnostic::at(Code::InvalidCatalog, self.span, message)
    }

    fn statement(&mut self, tokens: &[TokenWithSpan], first: usize) -> Result<(), Diagnostic> {
        use Keyword::*;
        let (places, last) = (self.places, first + tokens.len() - 1);
        self.span = places.span(first).to(places.span(last.saturating_sub(1).max(first)));
        let modifies = |mark: &Mark| {
            matches!(
                mark,
                Mark::Word(
                    OR | REPLACE | TEMP | TEMPORARY | UNLOGGED | GLOBAL | LOCAL | MATERIALIZED | EXTERNAL
                )
            )
        };
        let object = (first + 1..last).find(|at| !modifies(&places.mark(*at))).unwrap_or(last);
        match (places.mark(first), places.mark(object)) {
            (Mark::Word(CREATE), Mark::Word(DOMAIN)) => {
                self.parse(tokens).map_or(Ok(()), |statement| self.apply(statement))
            }
            (Mark::Word(CREATE), Mark::Word(VIEW)) => self.view(tokens, first, object),
            (Mark::Word(CREATE | DROP), Mark::Word(TABLE)) => {
                self.parse(tokens).and_then(|statement| self.apply(statement))
            }
            (Mark::Word(ALTER), Mark::Word(TABLE)) => match self.parse(tokens) {
                Ok(statement) => self.apply(statement),
                // Owners, triggers and storage settings do not change what a query sees.
                Err(fault)
                    if (first..last).any(|at| matches!(places.mark(at), Mark::Word(RENAME | TYPE))) =>
                {
                    Err(fault)
                }
                Err(_) => Ok(()),
            },
            _ => Ok(()),
        }
    }

    /// Parses with the first dialect that can, and otherwise reports the attempt that got furthest.
    fn parse(&self, tokens: &[TokenWithSpan]) -> Result<Statement, Diagnostic> {
        // Ours comes first, as the others would take `STRUCT(…)` for a type of the user's own.
        let dialects: [&dyn Dialect; 4] =
            [&syntax::Isoql, &GenericDialect, &PostgreSqlDialect {}, &MySqlDialect {}];
        let mut faults = Vec::new();
        for dialect in dialects {
            let mut parser = Parser::new(dialect).with_tokens_with_locations(tokens.to_vec());
            let parsed = parser.parse_statement().and_then(|statement| match parser.peek_token_ref() {
                next if matches!(next.token, Token::SemiColon | Token::EOF) => Ok(statement),
                next => parser.expected_ref("the end of the statement", next),
            });
            match parsed {
                Ok(statement) => return Ok(statement),
                Err(error) => faults.push(syntax::explain_error(
                    &error,
                    self.places.first(self.span) + parser.index(),
                    self.places,
                )),
            }
        }
        Err(faults
            .into_iter()
            .max_by_key(|fault| fault.span.map(|span| span.start))
            .unwrap_or(self.fault(String::new())))
    }

    /// A view's SQL is kept as text, and checked when a query uses it.
    fn view(&mut self, tokens: &[TokenWithSpan], first: usize, keyword: usize) -> Result<(), Diagnostic> {
        let places = self.places;
        let word = |at: usize| {
            if let Token::Word(word) = &tokens[at - first].token { Some(word.value.clone()) } else { None }
        };
        let last = first + tokens.len() - 1;
        let body = (keyword..last)
            .find(|at| places.mark(*at) == Mark::Word(Keyword::AS) && places.parent(*at).is_none());
        let body = body.ok_or_else(|| self.fault("CREATE VIEW needs AS and a query".into()))?;
        let open = (keyword..body).find(|at| places.mark(*at) == Mark::Open).unwrap_or(body);
        let has_options = places.mark(open - 1) == Mark::Word(Keyword::WITH);
        let name = word(open - 1 - usize::from(has_options)).unwrap_or_default();
        let columns = (open..places.partner(open)).filter(|_| !has_options).filter_map(word).collect();
        let mut end = last - 1;
        if places.mark(end) == Mark::Word(Keyword::DATA)
            && (1..=2).any(|back| places.mark(end - back) == Mark::Word(Keyword::WITH))
        {
            end -= if places.mark(end - 1) == Mark::Word(Keyword::NO) { 3 } else { 2 };
        }
        self.views.retain(|view| view.name != name);
        self.views.push(View {
            name,
            sql: places.text(places.span(body + 1).to(places.span(end))).to_owned(),
            columns,
        });
        Ok(())
    }

    fn position(&self, name: &sql::ObjectName) -> Option<usize> {
        let written = path(name);
        let exact = self.positions.get(&*names::fold(&written.join("."))).copied();
        let same_name =
            |table: &Option<Table>| table.as_ref().is_some_and(|table| table.path.last() == written.last());
        exact.or_else(|| self.tables.iter().position(same_name)).filter(|at| self.tables[*at].is_some())
    }

    fn base_type<'t>(&'t self, written: &'t sql::DataType) -> &'t sql::DataType {
        let sql::DataType::Custom(name, _) = written else { return written };
        path(name).pop().and_then(|name| self.domains.get(&*names::fold(&name))).unwrap_or(written)
    }

    fn add(&mut self, table: Table) {
        self.positions.insert(names::fold(&table.path.join(".")).into_owned(), self.tables.len());
        self.tables.push(Some(table));
    }

    fn apply(&mut self, statement: Statement) -> Result<(), Diagnostic> {
        match statement {
            Statement::CreateDomain(domain) => {
                let base = self.base_type(&domain.data_type).clone();
                self.domains
                    .extend(path(&domain.name).pop().map(|name| (names::fold(&name).into_owned(), base)));
            }
            Statement::CreateTable(mut create) => {
                for column in &mut create.columns {
                    column.data_type = self.base_type(&column.data_type).clone();
                }
                let mut table = Table { path: path(&create.name), ..Table::default() };
                let earlier = self
                    .positions
                    .get(&*names::fold(&table.path.join(".")))
                    .copied()
                    .filter(|at| self.tables[*at].is_some());
                match earlier {
                    Some(_) if create.if_not_exists => return Ok(()),
                    Some(at) if create.or_replace => self.tables[at] = None,
                    Some(_) => {
                        return Err(
                            self.fault(format!("the table {} is created twice", table.path.join(".")))
                        );
                    }
                    None => {}
                }
                for parent in create.partition_of.iter().chain(create.inherits.iter().flatten()) {
                    table.columns.extend(
                        self.position(parent)
                            .and_then(|at| self.tables[at].clone())
                            .into_iter()
                            .flat_map(|parent| parent.columns),
                    );
                }
                create.columns.iter().for_each(|column| add_column(&mut table, column));
                create.constraints.iter().for_each(|constraint| add_constraint(&mut table, constraint));
                if table.columns.is_empty() {
                    return Err(
                        self.fault(format!("the table {} must list its columns", table.path.join(".")))
                    );
                }
                let mut seen = rustc_hash::FxHashSet::default();
                if let Some(twin) = create.columns.iter().find(|column| !seen.insert(&column.name.value)) {
                    return Err(self.fault(format!("the column {} is declared twice", twin.name.value)));
                }
                self.add(table);
            }
            Statement::AlterTable(alter) => {
                // pg_dump alters views and sequences as tables too.
                let Some(mut table) = self.position(&alter.name).and_then(|at| self.tables[at].take()) else {
                    return Ok(());
                };
                alter.operations.iter().for_each(|operation| alter_table(&mut table, operation));
                self.add(table);
            }
            Statement::Drop { names, .. } => {
                for at in names.iter().filter_map(|name| self.position(name)).collect::<Vec<_>>() {
                    self.tables[at] = None;
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// As in a live database, a type that isoql does not know reads as text.
fn retype(column: &mut Column, written: &sql::DataType) {
    let element_unknown =
        || if matches!(written, sql::DataType::Array(_)) { Type::list(Type::Text) } else { Type::Text };
    column.ty = data_type::convert(written, &Type::FREE_DECIMAL).unwrap_or_else(|_| element_unknown());
    column.native = written.to_string().to_lowercase();
}

fn add_column(table: &mut Table, definition: &sql::ColumnDef) {
    let name = &definition.name.value;
    let mut column = Column::new(name, Type::Text, "");
    retype(&mut column, &definition.data_type);
    column.nullable = !column.native.ends_with("serial");
    for option in &definition.options {
        match &option.option {
            ColumnOption::NotNull | ColumnOption::Generated { generation_expr: None, .. } => {
                column.nullable = false
            }
            ColumnOption::PrimaryKey(_) => {
                column.nullable = false;
                table.keys.insert(0, vec![name.clone()]);
            }
            ColumnOption::Unique(_) => table.keys.push(vec![name.clone()]),
            ColumnOption::ForeignKey(key) => {
                table.foreign_keys.push(ForeignKey { columns: vec![name.clone()], ..foreign_key(key) })
            }
            _ => {}
        }
    }
    table.columns.push(column);
}

fn foreign_key(key: &sql::ForeignKeyConstraint) -> ForeignKey {
    let names = |idents: &[sql::Ident]| idents.iter().map(|ident| ident.value.clone()).collect();
    ForeignKey {
        columns: names(&key.columns),
        table: path(&key.foreign_table),
        references: names(&key.referred_columns),
    }
}

fn column_mut<'t>(table: &'t mut Table, name: &str) -> Option<&'t mut Column> {
    table.columns.iter_mut().find(|column| names::fold(&column.name) == names::fold(name))
}

fn add_constraint(table: &mut Table, constraint: &TableConstraint) {
    match constraint {
        TableConstraint::PrimaryKey(key) => {
            let Some(names) = key_names(&key.columns) else { return };
            for name in &names {
                column_mut(table, name).into_iter().for_each(|column| column.nullable = false);
            }
            table.keys.insert(0, names);
        }
        TableConstraint::Unique(key) => table.keys.extend(key_names(&key.columns)),
        TableConstraint::ForeignKey(key) => table.foreign_keys.push(foreign_key(key)),
        _ => {}
    }
}

fn alter_table(table: &mut Table, operation: &AlterTableOperation) {
    use AlterTableOperation::*;
    match operation {
        AddConstraint { constraint, .. } => add_constraint(table, constraint),
        AddColumn { column_def, .. } if column_mut(table, &column_def.name.value).is_none() => {
            add_column(table, column_def)
        }
        DropColumn { column_names, .. } => {
            table.columns.retain(|column| {
                !column_names.iter().any(|name| names::fold(&name.value) == names::fold(&column.name))
            });
        }
        RenameColumn { old_column_name, new_column_name } => {
            column_mut(table, &old_column_name.value)
                .into_iter()
                .for_each(|column| column.name = new_column_name.value.clone());
        }
        RenameTable {
            table_name: sql::RenameTableNameKind::To(name) | sql::RenameTableNameKind::As(name),
        } => {
            table.path.pop();
            table.path.extend(path(name).pop());
        }
        ModifyColumn { col_name: old @ new, data_type, options, .. }
        | ChangeColumn { old_name: old, new_name: new, data_type, options, .. } => {
            if let Some(column) = column_mut(table, &old.value) {
                (column.name, column.nullable) =
                    (new.value.clone(), !options.contains(&ColumnOption::NotNull));
                retype(column, data_type);
            }
        }
        AlterColumn { column_name, op } => match (column_mut(table, &column_name.value), op) {
            (Some(column), sql::AlterColumnOperation::SetNotNull) => column.nullable = false,
            (Some(column), sql::AlterColumnOperation::DropNotNull) => column.nullable = true,
            (Some(column), sql::AlterColumnOperation::SetDataType { data_type, .. }) => {
                retype(column, data_type)
            }
            _ => {}
        },
        _ => {}
    }
}
