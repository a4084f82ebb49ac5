//! Plans SQL against just the sources that it names, and remembers recent plans.

use std::{
    num::NonZeroUsize,
    sync::{Arc, Weak},
};

use isoql_planner::{Code, Diagnostic, Name, Options, Plan, Statement, protocol::Validation};
use lru::LruCache;
use parking_lot::Mutex;

use super::{Engine, catalog::Snapshot};
use crate::sources::Need;

const CACHED_STATEMENTS: NonZeroUsize = NonZeroUsize::new(512).unwrap();
/// Longer SQL is not cached, and is planned off the threads that serve requests.
const SHORT_SQL: usize = 16 << 10;

type CachedPlan = (Weak<Snapshot>, Options, Arc<Plan>);

struct Prepared {
    statement: Statement,
    /// The sources that may hold its tables.
    sources: Vec<usize>,
    /// The sources that are one of its tables, with the name that says so.
    named: Vec<(usize, Name)>,
    /// The last part of each table's name.
    tables: Arc<[Name]>,
    plans: Mutex<Vec<CachedPlan>>,
}

pub(super) struct Cache(Mutex<LruCache<String, Arc<Prepared>>>);

impl Default for Cache {
    fn default() -> Self {
        Self(Mutex::new(LruCache::new(CACHED_STATEMENTS)))
    }
}

fn off_the_runtime_if<T>(is_long: bool, work: impl FnOnce() -> T) -> T {
    let can_block =
        tokio::runtime::Handle::current().runtime_flavor() == tokio::runtime::RuntimeFlavor::MultiThread;
    if is_long && can_block { tokio::task::block_in_place(work) } else { work() }
}

/// The parts of the name that a fault underlines, and of the struct that it is a field of.
fn dotted_name(sql: &str, fault: std::ops::Range<usize>) -> Vec<String> {
    let before = sql[..fault.start]
        .rsplit(|c: char| !c.is_alphanumeric() && !"_.\"".contains(c))
        .next()
        .unwrap_or_default();
    let parts = before.split('.').chain(sql[fault.clone()].split('.')).chain([&sql[fault]]);
    parts
        .map(|part| part.trim().trim_matches('"').replace("\"\"", "\""))
        .filter(|part| !part.is_empty())
        .collect()
}

impl Engine {
    pub(super) async fn plan(
        &self,
        sql: &str,
        options: Options,
        accepts_sample: bool,
    ) -> Result<(Arc<Plan>, Arc<Snapshot>), Validation> {
        let is_long = sql.len() > SHORT_SQL;
        let prepared = off_the_runtime_if(is_long, || self.prepare(sql));
        let (mut again, mut fields) = (false, Vec::new());
        loop {
            let need = Need {
                tables: Some(prepared.tables.clone()),
                accepts_sample: accepts_sample && !again,
                fields,
            };
            let snapshot = self.refresh(&prepared.sources, &need, again).await;
            // A source that is down must not let its name fall to a table of another.
            let failed = |(source, name): &(usize, Name)| {
                Some((snapshot.failures(&[*source]).next()?.diagnostics[0].clone(), name.span))
            };
            let broken = |(table, error): &(String, crate::Error)| {
                Some((
                    error.diagnostics[0].clone(),
                    prepared.tables.iter().find(|name| name.matches(table))?.span,
                ))
            };
            let down: Vec<_> = prepared
                .named
                .iter()
                .filter_map(failed)
                .chain(
                    prepared
                        .sources
                        .iter()
                        .flat_map(|source| snapshot.broken_tables(*source))
                        .filter_map(broken),
                )
                .map(|(fault, span)| Diagnostic { span: Some(span), ..fault })
                .collect();
            let validation = match down
                .is_empty()
                .then(|| off_the_runtime_if(is_long, || prepared.plan(&snapshot, options)))
            {
                Some(Ok(plan)) => return Ok((plan, snapshot)),
                Some(Err(validation)) => validation,
                None => Validation { diagnostics: down, ..Validation::default() },
            };
            // A database may have gained the name since it was described, or come back.
            let is_about_catalog = |fault: &Diagnostic| {
                use Code::*;
                matches!(
                    fault.code,
                    UnknownTable
                        | UnknownColumn
                        | UnknownField
                        | SourceUnavailable
                        | InvalidView
                        | TypeMismatch
                        | WrongArguments
                        | Timeout
                ) || fault.code == InvalidData && need.accepts_sample
            };
            if std::mem::replace(&mut again, true) || !validation.diagnostics.iter().any(is_about_catalog) {
                return Err(validation);
            }
            let unknown = validation
                .diagnostics
                .iter()
                .filter(|fault| matches!(fault.code, Code::UnknownColumn | Code::UnknownField));
            fields = unknown
                .filter_map(|fault| fault.span)
                .flat_map(|span| dotted_name(sql, span.bytes(sql)))
                .collect();
        }
    }

    fn prepare(&self, sql: &str) -> Arc<Prepared> {
        if let Some(prepared) = self.statements.0.lock().get(sql) {
            return prepared.clone();
        }
        let statement = Statement::parse(sql);
        let (mut pending, mut open_views) = (statement.tables().to_vec(), Vec::new());
        let (mut sources, mut named, mut tables) = (Vec::new(), Vec::new(), Vec::new());
        while let Some(path) = pending.pop() {
            let first = &path[0];
            tables.extend(path.last().cloned());
            let slots = || self.slots.iter().enumerate();
            let own: Vec<usize> = slots()
                .filter(|(_, slot)| {
                    first.matches(&slot.name) && slot.source.is_one_table() == (path.len() == 1)
                })
                .map(|(at, _)| at)
                .collect();
            let views: Vec<_> =
                self.views.iter().filter(|view| path.len() == 1 && first.matches(&view.name)).collect();
            // A name that is a source's or a view's beats a table inside a database, so none need be asked.
            if own.is_empty() && views.is_empty() {
                sources.extend(slots().filter(|(_, slot)| !slot.source.is_one_table()).map(|(at, _)| at));
            }
            for view in views.into_iter().filter(|view| !open_views.contains(&&view.name)).collect::<Vec<_>>()
            {
                open_views.push(&view.name);
                let at_the_view = |path: &Vec<Name>| {
                    path.iter().map(|name| Name { span: first.span, ..name.clone() }).collect()
                };
                pending
                    .extend(Statement::parse(&view.sql).tables().iter().map(at_the_view).collect::<Vec<_>>());
            }
            named.extend(own.iter().map(|source| (*source, first.clone())));
            sources.extend(own);
            sources.sort_unstable();
            sources.dedup();
        }
        named.sort_by_key(|(source, _)| *source);
        named.dedup_by_key(|(source, _)| *source);
        let prepared =
            Arc::new(Prepared { statement, sources, named, tables: tables.into(), plans: Mutex::default() });
        if sql.len() <= SHORT_SQL {
            self.statements.0.lock().put(sql.to_owned(), prepared.clone());
        }
        prepared
    }
}

impl Prepared {
    fn plan(&self, snapshot: &Arc<Snapshot>, options: Options) -> Result<Arc<Plan>, Validation> {
        let mut plans = self.plans.lock();
        plans.retain(|(made_from, ..)| made_from.as_ptr() == Arc::as_ptr(snapshot));
        if let Some((.., plan)) = plans.iter().find(|(_, own, _)| *own == options) {
            return Ok(plan.clone());
        }
        let plan = Arc::new(snapshot.planner.plan(&self.statement, options)?);
        plans.truncate(3);
        plans.insert(0, (Arc::downgrade(snapshot), options, plan.clone()));
        Ok(plan)
    }
}
