//! Starts a plan: the smallest requests first, so that their keys can narrow the rest, and then DuckDB.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, atomic::Ordering},
    time::Instant,
};

use futures::{StreamExt, TryStreamExt};
use isoql_planner::{
    Bindings, Code, Dialect, Hole, Plan, Template, Type, Value,
    lookup::{Statement, Values},
};

use tokio_util::sync::CancellationToken;

use super::{Engine, analysis::Meter, catalog::Snapshot, keys};
use crate::{
    Error, Result,
    duck::Inputs,
    error::Recovery,
    sources::{
        Batches, Source,
        database::{Database, Reservation, Scan},
        files::{FileTable, Reader},
    },
};

/// A MongoDB command holds at most 16 MB.
const LONGEST_LOOKUP: usize = 12 << 20;

/// A plan in progress.
pub(super) struct Running {
    pub plan: Arc<Plan>,
    pub batches: Batches,
    pub meters: Vec<Meter>,
    pub started: Instant,
}

pub(super) struct Run<'a> {
    pub engine: &'a Engine,
    pub plan: &'a Plan,
    pub snapshot: &'a Snapshot,
    params: Vec<Value>,
    now: Value,
    /// By link, once they are known and few.
    keys: HashMap<usize, Value>,
    /// The expected rows of each request.
    estimates: Vec<f64>,
    pub meters: Vec<Meter>,
    /// By request: the operands of its sieve, and a file's reader.
    pub operands: BTreeMap<usize, Vec<(Option<Value>, Type)>>,
    pub readers: BTreeMap<usize, (Arc<FileTable>, Reader)>,
    reservations: BTreeMap<usize, Arc<Reservation>>,
}

pub(super) async fn start(
    engine: &Engine,
    plan: Arc<Plan>,
    snapshot: Arc<Snapshot>,
    params: Vec<Value>,
) -> Result<Running> {
    let started = Instant::now();
    for position in plan.counts() {
        if matches!(params[position], Value::Int(count) if !(0..1 << 62).contains(&count)) {
            let name = &plan.validation.params[position].name;
            return Err(Error::new(
                Code::InvalidParameter,
                format!("the parameter {name} counts rows, and must be from 0 to 2^62"),
            ));
        }
    }
    let mut estimates = Vec::new();
    for request in &plan.requests {
        let facts = &snapshot.description(request.source)?.facts;
        estimates.push(
            request
                .reads
                .iter()
                .map(|read| facts.get(&read.table.path).map_or(0.0, |facts| facts.rows))
                .fold(0.0, f64::max)
                * request.selectivity,
        );
    }
    let meters = plan.sources.iter().map(|source| Meter::new(source)).collect();
    let now = Value::Timestamp(chrono::Utc::now().timestamp_micros());
    let mut run = Run {
        engine,
        plan: &plan,
        snapshot: &snapshot,
        params,
        now,
        keys: HashMap::new(),
        estimates,
        meters,
        operands: BTreeMap::new(),
        readers: BTreeMap::new(),
        reservations: BTreeMap::new(),
    };
    let cancelled = CancellationToken::new();
    let stop_on_drop = cancelled.clone().drop_guard();
    run.compute_operands().await?;
    run.open_files(&cancelled).await?;
    run.reserve().await?;
    let mut streams = run.open_all().await?;
    let batches = match (&plan.local, streams.pop_first()) {
        (Some(local), first) => run.local(local, streams.into_iter().chain(first).collect())?,
        (None, Some((_, whole))) => whole,
        (None, None) => return Err(Error::internal("a plan has neither a request nor a local query")),
    };
    let (meters, batches) = (run.meters, batches.inspect(move |_| _ = &stop_on_drop).boxed());
    Ok(Running { plan, batches, meters, started })
}

impl Run<'_> {
    fn source(&self, request: usize) -> &Source {
        &self.engine.slots[self.plan.requests[request].source].source
    }

    /// Every query reserves its sources in one order, so that no two wait for each other.
    async fn reserve(&mut self) -> Result<()> {
        let mut scans = BTreeMap::<usize, usize>::new();
        self.plan.requests.iter().for_each(|request| *scans.entry(request.source).or_default() += 1);
        for (source, count) in scans {
            if let Source::Database(database) = &self.engine.slots[source].source {
                self.reservations.insert(source, Arc::new(database.reserve(count).await?));
            }
        }
        Ok(())
    }

    /// Starts each database's request. Files are read by the local query, and here only for their keys.
    async fn open_all(&mut self) -> Result<BTreeMap<usize, Batches>> {
        let (plan, mut streams) = (self.plan, BTreeMap::new());
        let mut waiting: Vec<usize> = (0..plan.requests.len()).collect();
        let mut sorted = false;
        loop {
            if !std::mem::replace(&mut sorted, true) {
                waiting.sort_by(|a, b| self.estimates[*b].total_cmp(&self.estimates[*a]));
            }
            let Some(request) = waiting.pop() else { return Ok(streams) };
            let links: Vec<_> = plan
                .links
                .iter()
                .enumerate()
                .filter(|(_, link)| link.from == request && waiting.contains(&link.to))
                .collect();
            let mut batches = match self.source(request) {
                Source::Database(database) => self.scan(database, request)?,
                Source::File(_) if links.is_empty() => continue,
                Source::File(_) if let Some(batches) = self.unfiltered(request) => batches,
                Source::File(_) => {
                    let (mut inputs, mut bindings) = (Inputs::default(), Bindings::new(Dialect::DuckDb));
                    let file = self.file(request, &mut inputs, &mut bindings);
                    let sql = format!("SELECT * FROM {file} LIMIT {}", keys::MOST_ROWS + 1);
                    self.engine.duck.query(sql, bindings, Arc::new(inputs))
                }
            };
            if !links.is_empty() {
                let (again, whole) = keys::read_ahead(batches, keys::MOST_ROWS).await?;
                batches = again;
                for (whole, (at, link)) in
                    whole.iter().flat_map(|whole| links.iter().map(move |link| (whole, *link)))
                {
                    self.estimates[request] = whole.iter().map(|batch| batch.num_rows() as f64).sum();
                    if let Some(keys) =
                        keys::distinct(whole, link, &plan.requests[request], plan.requests[link.to].dialect)
                    {
                        // Each key is expected to match a few rows.
                        self.estimates[link.to] = self.estimates[link.to].min(4.0 * count(&keys) as f64);
                        self.keys.insert(at, keys);
                        sorted = false;
                    }
                }
            }
            if matches!(self.source(request), Source::Database(_)) {
                streams.insert(request, batches);
            }
        }
    }

    pub fn value(&self, hole: Hole) -> &Value {
        match hole {
            Hole::Param(position) | Hole::Count(position) => &self.params[position],
            Hole::Keys(link) => &self.keys[&link],
            _ => &self.now,
        }
    }

    /// A request's text with the values for it, and the most keys in any list. `None` if its source cannot take them.
    fn statement(&self, at: usize) -> Option<(Statement, Bindings, Option<usize>)> {
        let request = &self.plan.requests[at];
        let (mut bindings, mut holds, mut keys) = (Bindings::new(request.dialect), true, None);
        if let Some(lookup) = &request.lookup {
            let links = self.plan.links.iter().enumerate().filter(|(_, link)| link.to == at);
            let hole = |hole| {
                if let Hole::Keys(link) = hole { self.keys.get(&link) } else { Some(self.value(hole)) }
            };
            let statement = lookup
                .statement(&request.sieve, Some(&Values { operands: &self.operands[&at], hole: &hole }));
            let keys = links.filter_map(|(link, _)| self.keys.get(&link)).map(count).max();
            return statement
                .filter(|statement| statement.text.len() <= LONGEST_LOOKUP)
                .map(|statement| (statement, bindings, keys));
        }
        let text = request.template.fill(&|link| self.keys.contains_key(&link), &mut |hole| {
            let value = self.value(hole);
            holds &= request.dialect.holds(value)
                && (!matches!(hole, Hole::Count(_)) || matches!(value, Value::Int(0..)));
            keys = keys.max(matches!(hole, Hole::Keys(_)).then(|| count(value)));
            bindings.bind(hole, value, &self.plan.type_of(hole))
        });
        (holds && bindings.values.len() <= usize::from(u16::MAX)).then_some((
            Statement { text, params: Vec::new() },
            bindings,
            keys,
        ))
    }

    fn scan(&self, database: &Arc<Database>, at: usize) -> Result<Batches> {
        let (request, source) = (&self.plan.requests[at], self.plan.sources[at].clone());
        let Some((Statement { text, params: data }, bindings, keys)) = self.statement(at) else {
            let message = format!("{source} cannot take the value of a parameter");
            return Err(Error::new(Code::InvalidParameter, message).recover(Recovery::WithoutPushdown));
        };
        let facts = &self.snapshot.description(request.source)?.facts;
        let mut tables: Vec<_> = request
            .reads
            .iter()
            .map(|read| (read.table.clone(), facts[&read.table.path].signature.clone()))
            .collect();
        tables.dedup();
        let scan = Scan { source, text, values: bindings.values, data, request: request.clone(), tables };
        let stale = self.engine.slots[request.source].stale.clone();
        let batches = database
            .scan(scan, self.reservations[&request.source].clone())
            .inspect(self.meters[at].start(keys));
        Ok(batches
            .inspect_err(move |error| {
                _ = stale.fetch_or(error.recovery == Recovery::Replan, Ordering::Relaxed)
            })
            .boxed())
    }

    fn local(&self, local: &Template, mut streams: BTreeMap<usize, Batches>) -> Result<Batches> {
        let (mut inputs, mut bindings) = (Inputs::default(), Bindings::new(Dialect::DuckDb));
        let mut tables = Vec::new();
        for (at, request) in self.plan.requests.iter().enumerate() {
            let columns =
                request.types.iter().enumerate().map(|(at, ty)| (format!("c{}", at + 1), ty.clone()));
            tables.push(match streams.remove(&at) {
                Some(batches) => inputs.add_stream(columns.collect(), self.estimates[at], batches),
                None => self.file(at, &mut inputs, &mut bindings),
            });
        }
        let sql = local.fill(&|_| false, &mut |hole| match hole {
            Hole::Input(request) => tables[request].clone(),
            _ => bindings.bind(hole, self.value(hole), &self.plan.type_of(hole)),
        });
        Ok(self.engine.duck.query(sql, bindings, Arc::new(inputs)).chain(self.files_unchanged()).boxed())
    }
}

fn count(keys: &Value) -> usize {
    if let Value::List(keys) = keys { keys.len() } else { 0 }
}
