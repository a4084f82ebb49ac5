//! Runs one request on a pooled connection, as a stream with back-pressure.
//!
//! Invariant: the stream ends without an error only after the server has said that the result is whole.

use std::{sync::Arc, time::Duration};

use arrow::array::RecordBatch;
use futures::{StreamExt, stream};
use isoql_planner::{
    Code, Request, Type, Value,
    catalog::{Column, Table},
    lookup::Datum,
};
use tokio::sync::mpsc;

use super::{Connection, Database, Reservation};
use crate::{Error, Result, columns::BatchBuilder, error::Recovery, sources::Batches};

pub struct Scan {
    pub source: String,
    pub text: String,
    /// What is bound to SQL, or else to Cypher.
    pub values: Vec<(Value, Type)>,
    pub data: Vec<Datum>,
    pub request: Request,
    /// Each table read, with the signature that it had when the plan was made.
    pub tables: Vec<(Arc<Table>, String)>,
}

/// Where a connection puts its rows.
pub struct Sink {
    pub batch: BatchBuilder,
    pub rows: u64,
    sender: mpsc::Sender<RecordBatch>,
}

impl Sink {
    /// Says whether the batch is full, and so `flush` is due.
    pub fn end_row(&mut self) -> bool {
        self.rows += 1;
        self.batch.end_row()
    }

    pub async fn flush(&mut self) -> Result<()> {
        match self.batch.finish()? {
            Some(batch) => self.sender.send(batch).await.map_err(Error::internal),
            None => Ok(()),
        }
    }
}

impl Scan {
    pub fn changed(&self) -> Error {
        let tables: Vec<String> = self.tables.iter().map(|(table, _)| table.path.join(".")).collect();
        Error::changed(tables.join(" or "))
    }

    /// The error for a value that its column cannot hold. It gives the value's place, and not the value.
    pub fn unfit(&self, sink: &Sink, column: usize, what: &str) -> Error {
        let (ty, row) = (&self.request.types[column], sink.rows + 1);
        let Some((table, at)) = &self.request.origins[column] else {
            let message = format!(
                "{} computed {what}, which {ty} cannot hold, in row {row} of its answer",
                self.source
            );
            return Error::new(Code::InvalidData, message).recover(Recovery::WidenDecimals);
        };
        let (name, native) = (&table.columns[*at].name, &table.columns[*at].native);
        let message = format!(
            "{}.{name} has {what}, which {ty} cannot hold, in row {row} of the scan",
            table.path.join(".")
        );
        let declare =
            |ty: &str| format!("{{ \"{}.{name}\" = \"{ty}\" }}", table.object.last().unwrap_or(name));
        let holder =
            declare(if native.starts_with("time") && *ty == Type::Time { "interval" } else { "text" });
        let other = if matches!(ty, Type::Decimal(..)) {
            ", or declare it float64 or a decimal(p,s) that holds it"
        } else {
            ""
        };
        let help = format!("under [sources.{}], write columns = {holder}{other}", self.source);
        Error::new(Code::InvalidData, message).help(help).recover(Recovery::WidenDecimals)
    }

    /// The same for a store with no schema, where the value may also show that the table has changed.
    pub fn drifted(&self, column: Option<&Column>, what: &str, place: &str) -> Error {
        let table = &self.request.reads[0].table;
        let Some(Column { name, ty, .. }) = column else {
            let message = format!("{} computed {what}, which its column cannot hold", self.source);
            return Error::new(Code::InvalidData, message).recover(Recovery::WithoutPushdown);
        };
        let (path, object) = (table.path.join("."), table.object.last().unwrap_or(name));
        Error::new(Code::InvalidData, format!("{path}.{name} has {what}, which {ty} cannot hold, {place}"))
            .help(format!(
                "under [sources.{}], write columns = {{ \"{object}.{name}\" = \"json\" }} or another type that holds it{}",
                self.source,
                if table.sampled { ", or raise sample_size" } else { "" }
            ))
            .recover(Recovery::InferAgain)
    }

    /// The columns read whose scale is only a guess.
    pub fn free_decimals(request: &Request) -> impl Iterator<Item = (&Table, &str, u8)> {
        let columns = request
            .reads
            .iter()
            .flat_map(|read| read.columns.iter().map(|(at, _)| (&*read.table, &read.table.columns[*at])));
        columns.filter_map(|(table, column)| match column.ty {
            Type::Decimal(_, scale) if column.native == "numeric" => {
                Some((table, column.name.as_str(), scale))
            }
            _ => None,
        })
    }
}

/// See `sources::receive`.
type Message = Result<Option<RecordBatch>>;

impl Database {
    /// Dropping the stream cancels the query at the server.
    pub fn scan(self: &Arc<Self>, scan: Scan, reservation: Arc<Reservation>) -> Batches {
        let (database, starts_now) = (self.clone(), reservation.covers_all);
        let start = move || {
            let (sender, receiver) = mpsc::channel::<Message>(2);
            tokio::spawn(async move {
                let outcome = database.run(&scan, &sender).await;
                drop(reservation);
                let _ = sender.send(outcome.map(|()| None)).await;
            });
            crate::sources::receive(receiver)
        };
        if starts_now { start() } else { stream::once(async { start() }).flatten().boxed() }
    }

    async fn run(&self, scan: &Scan, out: &mpsc::Sender<Message>) -> Result<()> {
        loop {
            let (mut connection, was_pooled) = self.connection().await?;
            let (canceller, mut has_sent) = (connection.canceller(), false);
            let Err(error) = self.pump(&mut *connection, scan, out, &mut has_sent).await else {
                self.release(connection);
                return Ok(());
            };
            if self.should_reconnect(&error, was_pooled && !has_sent) {
                continue;
            }
            // The connection is not used again, since a cancellation could reach its next query.
            let _ = tokio::time::timeout(Duration::from_secs(2), canceller).await;
            drop(connection);
            if error.recovery == Recovery::InferAgain {
                let may_help = self.inferred.as_ref().is_some_and(|inferred| inferred.suspect(scan));
                return Err(if may_help {
                    error.recover(Recovery::Replan)
                } else {
                    error.help("give it a type that holds it, under `schema`")
                });
            }
            let widened = error.recovery == Recovery::WidenDecimals && self.widen_decimals(scan).await?;
            return Err(if widened {
                error
                    .help("the column now has more decimal places: run the query again")
                    .recover(Recovery::Replan)
            } else {
                error
            });
        }
    }

    /// Forwards a scan's batches. The timeout runs only while it is the server that is being waited for.
    async fn pump(
        &self,
        connection: &mut dyn Connection,
        scan: &Scan,
        out: &mpsc::Sender<Message>,
        has_sent: &mut bool,
    ) -> Result<()> {
        let (sender, mut batches) = mpsc::channel(1);
        let mut reading = std::pin::pin!(async move {
            let mut sink = Sink { batch: BatchBuilder::new(&scan.request.types), rows: 0, sender };
            connection.scan(scan, &mut sink).await?;
            sink.flush().await
        });
        let (mut finished, abandoned) = (false, || Error::internal("nothing reads the result"));
        loop {
            tokio::select! {
                biased;
                batch = batches.recv() => match batch {
                    Some(batch) => {
                        *has_sent = true;
                        out.send(Ok(Some(batch))).await.map_err(|_| abandoned())?;
                    }
                    None => return Ok(()),
                },
                outcome = &mut reading, if !finished => {
                    outcome?;
                    finished = true;
                }
                () = out.closed() => return Err(abandoned()),
                () = tokio::time::sleep(self.timeout.unwrap_or_default()), if self.timeout.is_some() => return Err(self.timed_out()),
            }
        }
    }

    /// Asks how many places the scan's unconstrained decimals need, and says whether any needs more.
    async fn widen_decimals(&self, scan: &Scan) -> Result<bool> {
        let mut any = false;
        for (table, column, scale) in Scan::free_decimals(&scan.request) {
            let (mut connection, _) = self.connection().await?;
            let needed = connection.greatest_scale(table, column).await?;
            self.release(connection);
            let key = (table.object.clone(), column.to_owned());
            any |= needed > scale
                && needed <= Type::MAX_PRECISION
                && self.widened.lock().insert(key, needed) != Some(needed);
        }
        Ok(any)
    }
}
