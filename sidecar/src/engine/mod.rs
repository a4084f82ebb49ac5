//! The one core behind every front: keeps the catalog current, plans each query, and runs it.

mod analysis;
mod catalog;
mod files;
mod keys;
mod operands;
mod params;
mod rows;
mod run;
mod statements;

use std::sync::Arc;

pub use analysis::Analysis;
use catalog::{Slot, Snapshot};
use isoql_planner::{
    Catalog, Code, Dialect, Options, Plan, Planner,
    catalog::View,
    protocol::{Explanation, Validation},
};
use parking_lot::Mutex;
pub use rows::Rows;
use serde_json::value::RawValue;

use crate::{
    Error, Result,
    config::Config,
    duck::Duck,
    error::Recovery,
    scratch::{self, Scratch},
    sources::{Need, Source},
};

/// A changed table and a widened decimal each take one more attempt.
const MOST_ATTEMPTS: usize = 4;

/// Must be used on threads with `isoql_planner::limits::STACK_BYTES` of stack.
pub struct Engine {
    slots: Vec<Slot>,
    views: Vec<View>,
    snapshot: Mutex<Option<Arc<Snapshot>>>,
    statements: statements::Cache,
    duck: Arc<Duck>,
    scratch: Arc<Scratch>,
    caches: bool,
}

#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub sql: &'a str,
    /// A JSON object by name, or an array by position.
    pub params: Option<&'a RawValue>,
    pub pushdown: bool,
    /// Runs the query only if its plan has this fingerprint.
    pub fingerprint: Option<&'a str>,
    /// Makes it a preview of at most this many rows.
    pub rows: Option<u32>,
}

impl<'a> Query<'a> {
    pub fn new(sql: &'a str) -> Self {
        Self { sql, params: None, pushdown: true, fingerprint: None, rows: None }
    }
}

impl Engine {
    /// Checks the configuration. No source is touched until a query names it.
    pub fn new(config: Config) -> Result<Self> {
        if let Some(name) = config.views.keys().find(|name| config.sources.contains_key(*name)) {
            return Err(Error::new(
                Code::InvalidConfig,
                format!("a view and a source are both named {name}"),
            ));
        }
        let scratch = Arc::new(Scratch::new(config.cache.megabytes.unwrap_or(scratch::DEFAULT_MEGABYTES)));
        let slot = |(name, source): (String, _)| Ok(Slot::new(Source::new(&name, source, &scratch)?, name));
        let slots: Vec<Slot> = config.sources.into_iter().map(slot).collect::<Result<_>>()?;
        let files = slots
            .iter()
            .filter_map(|slot| if let Source::File(files) = &slot.source { files.reach() } else { None });
        let views =
            config.views.into_iter().map(|(name, sql)| View { name, sql, columns: Vec::new() }).collect();
        Ok(Self {
            duck: Arc::new(Duck::new(files, scratch.clone())),
            scratch,
            caches: false,
            slots,
            views,
            snapshot: Mutex::new(None),
            statements: Default::default(),
        })
    }

    /// Keeps text files' columns for later queries, which only an engine that runs several gains from.
    pub fn with_cache(mut self) -> Self {
        self.caches = true;
        self
    }

    /// Describes every source afresh. One that cannot be is marked `unavailable`, and its error is listed.
    pub async fn catalog(&self) -> (Catalog, Vec<Error>) {
        let (planner, failures) = self.describe_all(false).await;
        (planner.catalog().clone(), failures)
    }

    /// Like `catalog`, but reads only the head of a very large text file.
    pub async fn survey(&self) -> (Arc<Planner>, Vec<Error>) {
        self.describe_all(true).await
    }

    async fn describe_all(&self, accepts_sample: bool) -> (Arc<Planner>, Vec<Error>) {
        let all: Vec<usize> = (0..self.slots.len()).collect();
        let snapshot = self.refresh(&all, &Need { accepts_sample, ..Need::default() }, true).await;
        let tables = all.iter().flat_map(|source| snapshot.broken_tables(*source)).map(|(_, error)| error);
        (snapshot.planner.clone(), snapshot.failures(&all).chain(tables).cloned().collect())
    }

    /// A planner over what is known so far, without asking any source.
    pub fn known(&self) -> Option<Arc<Planner>> {
        self.snapshot.lock().as_ref().map(|snapshot| snapshot.planner.clone())
    }

    pub async fn validate(&self, sql: &str) -> Validation {
        self.plan(sql, Options::default(), false)
            .await
            .map_or_else(|refusal| refusal, |(plan, _)| plan.validation.clone())
    }

    pub async fn explain(&self, sql: &str, pushdown: bool) -> Explanation {
        match self.plan(sql, Options { pushdown, limit: None }, false).await {
            Ok((plan, _)) => plan.explain(),
            Err(validation) => Explanation { validation, ..Explanation::default() },
        }
    }

    /// Starts a query and waits for its first rows, so that an early failure is an ordinary error.
    pub async fn query(&self, query: Query<'_>) -> Result<Rows> {
        let (mut pushdown, mut accepts_sample) =
            (query.pushdown, query.rows.is_some() && query.fingerprint.is_none());
        let mut was_unfit = false;
        if self.slots.iter().all(|slot| matches!(slot.source, Source::File(_))) {
            self.duck.prepare();
        }
        for attempt in 1.. {
            let error = match self.attempt(query, pushdown, accepts_sample).await {
                Ok(rows) => return Ok(rows),
                Err(error) => error,
            };
            match error.recovery {
                Recovery::WithoutPushdown if pushdown => pushdown = false,
                Recovery::WithoutSample if accepts_sample => accepts_sample = false,
                // A value that still does not fit after the table was looked at again never will.
                Recovery::Replan
                    if error.code() == Code::InvalidData && std::mem::replace(&mut was_unfit, true) =>
                {
                    return Err(error);
                }
                Recovery::Replan if attempt < MOST_ATTEMPTS => {}
                _ => return Err(error),
            }
        }
        unreachable!("the loop returns within its attempts")
    }

    async fn attempt(&self, query: Query<'_>, pushdown: bool, accepts_sample: bool) -> Result<Rows> {
        if let Some(expected) = query.fingerprint {
            let (shown, _) =
                self.runnable(query.sql, Options { pushdown: query.pushdown, limit: None }, false).await?;
            if shown.fingerprint() != expected {
                let message = "the plan is not the one with this fingerprint: the catalog has changed";
                return Err(Error::new(Code::PlanChanged, message)
                    .help("load the catalog again, and explain the query again"));
            }
        }
        // One row past the limit shows whether there are more.
        let limit = query.rows.map(|rows| rows.saturating_add(1));
        let (plan, snapshot) = self.runnable(query.sql, Options { pushdown, limit }, accepts_sample).await?;
        let values = params::bind(&plan.validation.params, query.params)?;
        let is_sampled = plan
            .requests
            .iter()
            .any(|request| request.dialect == Dialect::DuckDb && request.reads[0].table.sampled);
        if is_sampled && !accepts_sample {
            return Err(Error::changed("a file"));
        }
        let rows = async { Rows::start(run::start(self, plan, snapshot, values).await?, query.rows).await };
        rows.await.map_err(|error| match error.code() {
            Code::InvalidData if is_sampled => error.recover(Recovery::WithoutSample),
            _ => error,
        })
    }

    async fn runnable(
        &self,
        sql: &str,
        options: Options,
        accepts_sample: bool,
    ) -> Result<(Arc<Plan>, Arc<Snapshot>)> {
        self.plan(sql, options, accepts_sample).await.map_err(|refusal| refusal.diagnostics.into())
    }

    /// Frees what the engine holds outside the process, such as spilled data.
    pub fn close(&self) {
        self.duck.close();
        self.scratch.close();
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.close();
    }
}
