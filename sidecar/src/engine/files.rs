//! A plan's requests to files: what each may skip, and how DuckDB gets its rows.

use futures::StreamExt;
use isoql_planner::{Bindings, Dialect, Hole, protocol::Operation};
use tokio_util::sync::CancellationToken;

use super::run::Run;
use crate::{
    Error, Result,
    duck::Inputs,
    sources::{
        self, Batches, BlockingBatches,
        files::{Pruner, Reader, Scan},
    },
};

impl Run<'_> {
    pub(super) async fn open_files(&mut self, cancelled: &CancellationToken) -> Result<()> {
        use Operation::*;
        let operations = || self.plan.nodes.iter().map(|node| node.operation);
        let is_brief = operations().any(|own| own == Limit)
            && operations().all(|own| matches!(own, Scan | Filter | Project | Limit));
        for (at, request) in
            self.plan.requests.iter().enumerate().filter(|(_, request)| request.dialect == Dialect::DuckDb)
        {
            let read = request.reads[0].clone();
            let table = self.snapshot.description(request.source)?.files.get(&read.table.path).cloned();
            let table = table.ok_or_else(|| Error::changed(read.table.path.join(".")))?;
            let scan = self::Scan {
                pruner: Pruner {
                    test: request.sieve.test.clone(),
                    operands: self.operands.remove(&at).unwrap_or_default(),
                },
                caches: self.engine.caches,
                tally: self.meters[at].tally.clone(),
                cancelled: cancelled.clone(),
                read,
                is_brief,
            };
            let opened =
                tokio::task::spawn_blocking(move || table.reader(scan).map(|reader| (table, reader)));
            self.readers.insert(at, opened.await.map_err(Error::internal)??);
        }
        Ok(())
    }

    /// The rows of a request that has no filter, if they need no trip through DuckDB.
    pub(super) fn unfiltered(&self, at: usize) -> Option<Batches> {
        let request = &self.plan.requests[at];
        let Reader::Batches(open) = self.readers[&at].1.clone() else { return None };
        let position = |origin: &Option<(_, usize)>| {
            request.reads[0]
                .columns
                .iter()
                .position(|(at, _)| Some(*at) == origin.as_ref().map(|origin| origin.1))
        };
        let positions: Vec<usize> = request
            .origins
            .iter()
            .map(position)
            .collect::<Option<_>>()
            .filter(|_| request.selectivity == 1.0)?;
        let (sender, receiver) = tokio::sync::mpsc::channel(2);
        tokio::task::spawn_blocking(move || {
            let batches = open().unwrap_or_else(|error| Box::new(std::iter::once(Err(error))));
            let mut messages = batches
                .map(|batch| batch?.project(&positions).map(Some).map_err(Error::internal))
                .chain([Ok(None)]);
            messages.all(|message| sender.blocking_send(message).is_ok())
        });
        Some(sources::receive(receiver))
    }

    /// A file's request as a subquery for DuckDB.
    pub(super) fn file(&self, at: usize, inputs: &mut Inputs, bindings: &mut Bindings) -> String {
        let (request, (table, reader)) = (&self.plan.requests[at], &self.readers[&at]);
        let reader = match reader.clone() {
            Reader::Sql { sql, .. } => sql,
            Reader::Batches(open) => {
                let columns = request.reads[0]
                    .columns
                    .iter()
                    .map(|(at, name)| (name.clone(), table.table.columns[*at].ty.clone()));
                let meter = self.meters[at].clone();
                let metered = move || Ok(Box::new(open()?.inspect(meter.start(None))) as BlockingBatches);
                inputs.add(columns.collect(), table.rows as f64, Box::new(metered))
            }
        };
        let text = request.template.fill(&|_| false, &mut |hole| match hole {
            Hole::File => reader.clone(),
            _ => bindings.bind(hole, self.value(hole), &self.plan.type_of(hole)),
        });
        format!("({text})")
    }

    /// Holds what DuckDB reads itself until the result ends, and then gives an error if any of it changed.
    pub(super) fn files_unchanged(&self) -> Batches {
        let readers: Vec<_> = self
            .readers
            .values()
            .filter(|(_, reader)| matches!(reader, Reader::Sql { .. }))
            .cloned()
            .collect();
        let check = async move {
            let changed = move || {
                readers.iter().find_map(|(table, reader)| {
                    if let Reader::Sql { files, .. } = reader { table.check(files).err() } else { None }
                })
            };
            tokio::task::spawn_blocking(changed)
                .await
                .unwrap_or_else(|error| Some(Error::internal(error)))
                .map(Err)
        };
        futures::stream::once(check).filter_map(std::future::ready).boxed()
    }
}
