//! A result as the fronts see it: batches of exactly the announced types, whole or ending in an error.

use std::time::Instant;

use arrow::{
    array::{ArrayRef, RecordBatch},
    datatypes::SchemaRef,
};
use futures::TryStreamExt;
use isoql_planner::{Code, protocol::ResultColumn};

use super::{Analysis, keys, run::Running};
use crate::{Error, Result, columns, output::Caveats, sources::database::Scan};

/// Dropping it cancels the query in DuckDB and at each source.
pub struct Rows {
    running: Running,
    schema: SchemaRef,
    /// How many more rows a preview may give.
    allowance: Option<usize>,
    given: u64,
    truncated: bool,
}

impl Rows {
    pub(super) async fn start(mut running: Running, limit: Option<u32>) -> Result<Self> {
        // A decimal that needs more places can be planned again only while no row has gone out.
        let may_widen =
            running.plan.requests.iter().any(|request| Scan::free_decimals(request).next().is_some());
        running.batches =
            keys::read_ahead(running.batches, if may_widen || limit.is_some() { usize::MAX } else { 0 })
                .await?
                .0;
        let schema = columns::result_schema(&running.plan.validation.columns);
        Ok(Self { running, schema, allowance: limit.map(|rows| rows as usize), given: 0, truncated: false })
    }

    pub fn columns(&self) -> &[ResultColumn] {
        &self.running.plan.validation.columns
    }

    pub fn plan(&self) -> &isoql_planner::Plan {
        &self.running.plan
    }

    /// The next batch, or `None` once the result is whole. Safe to cancel and call again.
    pub async fn next(&mut self) -> Result<Option<RecordBatch>> {
        let Some(mut batch) = (if self.truncated { None } else { self.running.batches.try_next().await? })
        else {
            return Ok(None);
        };
        if let Some(allowance) = &mut self.allowance {
            self.truncated = batch.num_rows() > *allowance;
            batch = batch.slice(0, batch.num_rows().min(*allowance));
            *allowance -= batch.num_rows();
        }
        self.given += batch.num_rows() as u64;
        self.announced(batch).map(Some)
    }

    /// Known once `next` has given `None`.
    pub fn caveats(&self) -> Caveats {
        let sampled =
            self.plan().validation.diagnostics.iter().any(|warning| warning.code == Code::SampledSchema);
        Caveats { truncated: self.truncated, sampled }
    }

    pub fn analysis(&self) -> Analysis {
        let Running { meters, started, .. } = &self.running;
        let milliseconds = Instant::elapsed(started).as_secs_f64() * 1e3;
        Analysis {
            sources: meters.iter().map(|meter| meter.read()).collect(),
            rows: self.given,
            milliseconds,
        }
    }

    /// Gives the batch its names. A type or a NULL that was not announced is an error, never a surprise.
    fn announced(&self, batch: RecordBatch) -> Result<RecordBatch> {
        let relabel = |(array, field): (&ArrayRef, &arrow::datatypes::FieldRef)| match (
            array.data_type(),
            field.data_type(),
        ) {
            (found, wanted) if found == wanted => Ok(array.clone()),
            // DuckDB has names of its own for the parts of a list or a map.
            (found, wanted) if found.is_nested() && found.equals_datatype(wanted) => {
                arrow::compute::cast(array, wanted).map_err(Error::internal)
            }
            (found, wanted) => {
                Err(Error::internal(format!("the column {} arrived as {found}, not {wanted}", field.name())))
            }
        };
        let arrays = batch.columns().iter().zip(self.schema.fields()).map(relabel).collect::<Result<_>>()?;
        RecordBatch::try_new(self.schema.clone(), arrays).map_err(Error::internal)
    }
}
