//! The columns of a store that has no schema. A table's are inferred when a query first names it.

use std::{
    collections::HashMap,
    num::NonZeroU32,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use indexmap::IndexMap;
use isoql_planner::{
    Dialect, Type,
    catalog::{Column, Table},
};
use parking_lot::Mutex;

use super::{Database, Scan};
use crate::{
    Result,
    sources::{Facts, Need},
};

const DEFAULT_SAMPLE: u32 = 100_000;
/// A request for the whole catalog repeats an inference that was quicker than this, or is old for its cost.
const QUICK: Duration = Duration::from_millis(200);
const REUSE_FACTOR: u32 = 100;

/// The rows that a survey looks at.
#[derive(Clone)]
pub enum Reach {
    First(u64),
    /// Every row, but only the fields with these names in any letter case.
    Named(Vec<String>),
}

#[derive(Clone, Default)]
pub struct Survey {
    pub columns: Vec<Column>,
    /// How many rows it saw, and an estimate of how many there are.
    pub seen: u64,
    pub total: u64,
}

pub struct Inferred {
    sample: u64,
    schema: IndexMap<String, Type>,
    /// By object.
    tables: Mutex<HashMap<Vec<String>, Arc<Entry>>>,
    has_news: AtomicBool,
}

#[derive(Default)]
struct Entry {
    known: Mutex<Option<Known>>,
    /// The columns of a scan that met a value which did not fit.
    suspects: Mutex<Vec<String>>,
    surveying: tokio::sync::Mutex<()>,
}

#[derive(Clone)]
struct Known {
    survey: Result<Survey>,
    /// Columns that were looked for in every row, and outrank the sample's.
    sought: Vec<Column>,
    began: Instant,
    cost: Duration,
}

impl Inferred {
    pub fn new(sample: Option<NonZeroU32>, schema: IndexMap<String, Type>) -> Self {
        Self {
            sample: sample.map_or(DEFAULT_SAMPLE, u32::from).into(),
            schema,
            tables: Mutex::default(),
            has_news: false.into(),
        }
    }

    fn entry(&self, table: &Table) -> Arc<Entry> {
        self.tables.lock().entry(table.object.clone()).or_default().clone()
    }

    /// Notes that a scan met a value which did not fit, and says whether inferring again could help.
    pub fn suspect(&self, scan: &Scan) -> bool {
        for read in &scan.request.reads {
            let names = read.columns.iter().map(|(at, _)| read.table.columns[*at].name.clone());
            *self.entry(&read.table).suspects.lock() = names.collect();
        }
        self.schema.is_empty()
    }

    /// Gives a listed table its columns, if they are known.
    pub fn complete(&self, table: &mut Table, facts: &mut Facts, database: &Database) -> Result<()> {
        let dialect = Dialect::of(database.kind);
        if !self.schema.is_empty() {
            table.columns = self
                .schema
                .iter()
                .map(|(name, ty)| Column::new(name, ty.clone(), native(dialect, name, ty)))
                .collect();
            // Nothing says that its text is compared by code point, unless the request can ask for that.
            table.columns.iter_mut().filter(|_| table.view).for_each(|column| column.native.clear());
            facts.rows = self.sample as f64;
            return Ok(());
        }
        let Some(Known { survey, sought, .. }) = self.entry(table).known.lock().clone() else {
            return Ok(());
        };
        let Survey { columns, seen, total } = survey?;
        let mut columns: IndexMap<String, Column> =
            columns.into_iter().chain(sought).map(|column| (column.name.clone(), column)).collect();
        for (key, ty) in &database.declared {
            let own = (0..table.object.len())
                .find_map(|skip| key.strip_prefix(&table.object[skip..].join("."))?.strip_prefix('.'));
            match columns.get_mut(own.unwrap_or(key)) {
                Some(column) if column.ty == *ty => {}
                Some(column) => (column.ty, column.fields) = (ty.clone(), Vec::new()),
                // No row has had it yet.
                None if let Some(name) = own.or(database.only_table.as_ref().map(|_| key.as_str())) => {
                    columns.insert(name.to_owned(), Column::new(name, ty.clone(), "declared"));
                }
                None => {}
            }
        }
        (table.columns, table.sampled, facts.rows) =
            (columns.into_values().collect(), seen > self.sample, total.max(seen) as f64);
        Ok(())
    }
}

/// What a declared type is taken to be stored as.
fn native(dialect: Dialect, name: &str, ty: &Type) -> &'static str {
    let [mongodb, neo4j] = match ty {
        Type::Text
            if dialect == Dialect::Cypher
                && let Some(id) = crate::sources::neo4j::id_kind(name) =>
        {
            [id; 2]
        }
        Type::Text => ["text", "STRING"],
        Type::Boolean => ["bool", "BOOLEAN"],
        _ if ty.is_integer() => ["long", "INTEGER"],
        Type::Float64 => ["double", "FLOAT"],
        Type::Decimal(..) => ["decimal", "declared"],
        Type::Date => ["date", "DATE"],
        Type::Timestamp => ["date", "LOCAL DATETIME"],
        Type::Timestamptz => ["date", "ZONED DATETIME"],
        _ => ["declared"; 2],
    };
    if dialect == Dialect::Cypher { neo4j } else { mongodb }
}

impl Database {
    /// Whether an inference has ended since this was last asked.
    pub fn has_news(&self) -> bool {
        self.inferred.as_ref().is_some_and(|inferred| inferred.has_news.swap(false, Relaxed))
    }

    pub async fn infer(&self, need: &Need, again: bool) {
        let Some(inferred) = self.inferred.as_ref().filter(|inferred| inferred.schema.is_empty()) else {
            return;
        };
        let is_needed = |table: &&Table| {
            self.only_table.is_some() || table.object.last().is_some_and(|name| need.includes(name))
        };
        let tables: Vec<Table> =
            self.listed.lock().iter().flatten().map(|(table, _)| table).filter(is_needed).cloned().collect();
        let asked = Instant::now();
        for table in tables {
            let entry = inferred.entry(&table);
            let is_current = || {
                let is_reusable = |known: &Known| {
                    let is_costly = need.tables.is_none()
                        && known.cost > QUICK
                        && known.began.elapsed() < known.cost * REUSE_FACTOR;
                    !again
                        || (is_costly && known.survey.is_ok())
                        || (known.began > asked && need.fields.is_empty())
                };
                entry.suspects.lock().is_empty() && entry.known.lock().as_ref().is_some_and(is_reusable)
            };
            if is_current() {
                continue;
            }
            let _only_one = entry.surveying.lock().await;
            if !is_current() {
                let names = [entry.suspects.lock().clone(), need.fields.clone()].concat();
                let sought =
                    entry.known.lock().as_ref().map(|known| known.sought.clone()).unwrap_or_default();
                let known = self.look(&table, inferred.sample, names, sought).await;
                *entry.known.lock() = Some(known);
                inferred.has_news.store(true, Relaxed);
                entry.suspects.lock().clear();
            }
        }
    }

    async fn look(&self, table: &Table, sample: u64, names: Vec<String>, mut sought: Vec<Column>) -> Known {
        let survey = async |reach: Reach| {
            self.ask(|connection| {
                let (table, reach) = (table.clone(), reach.clone());
                Box::pin(async move { connection.survey(&table, &reach).await })
            })
            .await
        };
        // One row more than the sample shows whether there are more.
        let (began, mut first) = (Instant::now(), survey(Reach::First(sample + 1)).await);
        let cost = began.elapsed();
        match &first {
            Ok(first) if first.seen <= sample => sought.clear(),
            Ok(_) if !names.is_empty() => match survey(Reach::Named(names)).await {
                Ok(found) => {
                    sought.retain(|old| found.columns.iter().all(|new| new.name != old.name));
                    sought.extend(found.columns);
                }
                Err(error) => first = Err(error),
            },
            _ => {}
        }
        Known { survey: first, sought, began, cost }
    }
}
