//! Gathers the join keys of a side that turns out to be small.

use arrow::array::RecordBatch;
use futures::{StreamExt, TryStreamExt, stream};
use indexmap::IndexSet;
use isoql_planner::{Dialect, KeyLink, Request, Value};

use crate::{Result, columns::value_at, sources::Batches};

/// A side larger than this is not held, and the other side is scanned whole.
pub const MOST_ROWS: usize = 200_000;
const MOST_BYTES: usize = 32 << 20;
const MOST_KEYS: usize = 100_000;

/// Reads ahead, up to a bound. Returns the whole stream again, and its batches if it ended within the bound.
pub async fn read_ahead(
    mut batches: Batches,
    most_rows: usize,
) -> Result<(Batches, Option<Vec<RecordBatch>>)> {
    let (mut held, mut rows, mut bytes) = (Vec::new(), 0, 0);
    while rows <= most_rows && bytes <= MOST_BYTES {
        let Some(batch) = batches.try_next().await? else {
            return Ok((stream::iter(held.clone()).map(Ok).boxed(), Some(held)));
        };
        (rows, bytes) = (rows + batch.num_rows(), bytes + batch.get_array_memory_size());
        held.push(batch);
    }
    Ok((stream::iter(held).map(Ok).chain(batches).boxed(), None))
}

#[derive(PartialEq, Hash)]
struct Key(Value);

impl Eq for Key {}

/// The distinct keys in the receiver's type, or `None` if there are too many to send.
///
/// A key that the receiving column cannot hold matches nothing there, and is left out.
pub fn distinct(
    batches: &[RecordBatch],
    link: &KeyLink,
    sender: &Request,
    receiver: Dialect,
) -> Option<Value> {
    let (ty, mut keys) = (&sender.types[link.from_column], IndexSet::new());
    for column in batches.iter().map(|batch| batch.column(link.from_column)) {
        let values = (0..column.len()).filter_map(|row| value_at(column, ty, row).convert(ty, &link.ty));
        // A database can store dates further out than it is trusted to take, so those are not left out.
        keys.extend(
            values
                .filter(|key| *key != Value::Null && (link.ty.is_instant() || receiver.holds(key)))
                .map(Key),
        );
    }
    let keys = (keys.len() <= MOST_KEYS).then(|| Value::List(keys.into_iter().map(|key| key.0).collect()));
    keys.filter(|keys| receiver.holds(keys))
}
