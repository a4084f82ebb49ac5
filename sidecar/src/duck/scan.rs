//! The table function through which every stream of ours enters DuckDB.

use std::{
    collections::BTreeMap,
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, Ordering},
    },
};

use arrow::{
    array::{Array, AsArray},
    datatypes::DataType,
};
use duckdb::{
    core::{DataChunkHandle, LogicalTypeHandle, LogicalTypeId},
    ffi,
    vtab::{
        BindInfo, InitInfo, TableFunctionInfo, VTab, record_batch_to_duckdb_data_chunk,
        to_duckdb_logical_type,
    },
};
use futures::StreamExt;
use isoql_planner::Type;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use crate::{
    Error, Result,
    columns::arrow_type,
    sources::{Batches, BlockingBatches},
};

pub const FUNCTION: &str = "isoql_scan";

type Failure = Box<dyn std::error::Error>;
type Open = Box<dyn Fn() -> Result<BlockingBatches> + Send + Sync>;

/// The inputs of the running queries, by the number that their SQL passes to the function.
static INPUTS: Mutex<BTreeMap<u64, Weak<Input>>> = Mutex::new(BTreeMap::new());

pub struct Input {
    id: u64,
    columns: Vec<(String, Type)>,
    rows: f64,
    open: Open,
    failure: Arc<Mutex<Option<Error>>>,
}

impl Drop for Input {
    fn drop(&mut self) {
        INPUTS.lock().remove(&self.id);
    }
}

/// What one query reads.
#[derive(Default)]
pub struct Inputs {
    inputs: Vec<Arc<Input>>,
    failure: Arc<Mutex<Option<Error>>>,
    pub(super) cancelled: CancellationToken,
}

impl Inputs {
    /// Registers batches that can be read again, and returns the SQL that reads them. `rows` guides join order.
    pub fn add(&mut self, columns: Vec<(String, Type)>, rows: f64, open: Open) -> String {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let id = NEXT.fetch_add(1, Ordering::Relaxed);
        let input = Arc::new(Input { id, columns, rows, open, failure: self.failure.clone() });
        INPUTS.lock().insert(id, Arc::downgrade(&input));
        self.inputs.push(input);
        format!("{FUNCTION}({id})")
    }

    /// Registers a stream, which can be read only once.
    pub fn add_stream(&mut self, columns: Vec<(String, Type)>, rows: f64, batches: Batches) -> String {
        let (batches, runtime, cancelled) =
            (Mutex::new(Some(batches)), tokio::runtime::Handle::current(), self.cancelled.clone());
        let open = move || -> Result<BlockingBatches> {
            let mut batches =
                batches.lock().take().ok_or_else(|| Error::internal("DuckDB read a stream twice"))?;
            let (runtime, cancelled) = (runtime.clone(), cancelled.clone());
            let stopped = || Some(Err(Error::cancelled()));
            Ok(Box::new(std::iter::from_fn(move || {
                runtime.block_on(cancelled.run_until_cancelled(batches.next())).unwrap_or_else(stopped)
            })))
        };
        self.add(columns, rows, Box::new(open))
    }

    /// The first error that an input raised.
    pub(super) fn failure(&self) -> Option<Error> {
        self.failure.lock().take()
    }
}

impl Input {
    fn fail(&self, error: Error) -> Failure {
        self.failure.lock().get_or_insert(error).to_string().replace('\0', "").into()
    }
}

fn logical_type(ty: &Type) -> Result<LogicalTypeHandle, Failure> {
    Ok(match ty {
        Type::Json => {
            let mut text = LogicalTypeHandle::from(LogicalTypeId::Varchar);
            text.set_alias("JSON");
            text
        }
        Type::List(element) => LogicalTypeHandle::list(&logical_type(element)?),
        Type::Map(key, value) => LogicalTypeHandle::map(&logical_type(key)?, &logical_type(value)?),
        Type::Struct(fields) => {
            let fields = fields.iter().map(|field| Ok((field.name.as_str(), logical_type(&field.ty)?)));
            LogicalTypeHandle::struct_type(&fields.collect::<Result<Vec<_>, Failure>>()?)
        }
        _ => to_duckdb_logical_type(&arrow_type(ty))?,
    })
}

/// The crate's conversion turns a NULL interval into a zero one.
///
/// # Safety
///
/// `vector` must hold the values of `array`.
unsafe fn restore_null_intervals(array: &dyn Array, vector: ffi::duckdb_vector) {
    // SAFETY: a vector made from an array has the same children, and room for the same rows.
    unsafe {
        match array.data_type() {
            DataType::Interval(_) if array.null_count() > 0 => {
                ffi::duckdb_vector_ensure_validity_writable(vector);
                for row in (0..array.len()).filter(|row| array.is_null(*row)) {
                    ffi::duckdb_validity_set_row_invalid(ffi::duckdb_vector_get_validity(vector), row as u64);
                }
            }
            DataType::List(_) => restore_null_intervals(
                array.as_list::<i32>().values(),
                ffi::duckdb_list_vector_get_child(vector),
            ),
            DataType::Map(..) => {
                restore_null_intervals(array.as_map().entries(), ffi::duckdb_list_vector_get_child(vector))
            }
            DataType::Struct(_) => {
                for (at, field) in array.as_struct().columns().iter().enumerate() {
                    restore_null_intervals(field, ffi::duckdb_struct_vector_get_child(vector, at as u64));
                }
            }
            _ => {}
        }
    }
}

pub struct Scan;

impl VTab for Scan {
    type BindData = Arc<Input>;
    /// Opened on the first read, so that a source which DuckDB never reaches is never asked.
    type InitData = Mutex<Option<BlockingBatches>>;

    fn parameters() -> Option<Vec<LogicalTypeHandle>> {
        Some(vec![LogicalTypeId::Bigint.into()])
    }

    fn bind(bind: &BindInfo) -> Result<Arc<Input>, Failure> {
        let id = bind.get_parameter(0).to_int64() as u64;
        let input = INPUTS.lock().get(&id).and_then(Weak::upgrade).ok_or("the query has ended")?;
        for (name, ty) in &input.columns {
            bind.add_result_column(&name.replace('\0', "\u{fffd}"), logical_type(ty)?);
        }
        // A table needs a column even when only its rows are counted.
        if input.columns.is_empty() {
            bind.add_result_column("c1", LogicalTypeId::Boolean.into());
        }
        bind.set_cardinality(input.rows.max(1.0) as u64, false);
        Ok(input)
    }

    fn init(init: &InitInfo) -> Result<Self::InitData, Failure> {
        // Where order counts DuckDB uses one all the same. A thread with no part in the scan would spin.
        init.set_max_threads(crate::parallel::cores() as u64);
        Ok(Mutex::new(None))
    }

    fn func(call: &TableFunctionInfo<Self>, output: &mut DataChunkHandle) -> Result<(), Failure> {
        let input = call.get_bind_data();
        let next = {
            let mut batches = call.get_init_data().lock();
            let open = || (input.open)().unwrap_or_else(|error| Box::new(std::iter::once(Err(error))));
            // DuckDB takes an empty chunk for the end.
            let batches = batches.get_or_insert_with(|| Box::new(open().fuse()));
            batches.find(|batch| !matches!(batch, Ok(batch) if batch.num_rows() == 0))
        };
        match next.transpose().map_err(|error| input.fail(error))? {
            Some(batch) if input.columns.is_empty() => {
                let mut column = output.flat_vector(0);
                (0..batch.num_rows()).for_each(|row| column.set_null(row));
                output.set_len(batch.num_rows());
            }
            Some(batch) => {
                record_batch_to_duckdb_data_chunk(&batch, output)?;
                for (at, column) in batch.columns().iter().enumerate() {
                    // SAFETY: the chunk has just been filled from this batch, column for column.
                    unsafe {
                        restore_null_intervals(
                            column,
                            ffi::duckdb_data_chunk_get_vector(output.get_ptr(), at as u64),
                        )
                    };
                }
            }
            None => output.set_len(0),
        }
        Ok(())
    }
}
