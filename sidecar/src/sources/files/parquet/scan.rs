//! Reads the files and row groups that a filter may match, less their deleted rows.

use std::{
    ops::Range,
    sync::{Arc, atomic::Ordering::Relaxed},
};

use arrow::{
    array::{ArrayRef, BooleanArray, RecordBatch},
    compute::filter_record_batch,
    error::ArrowError,
    row::{RowConverter, Rows, SortField},
};
use isoql_planner::{Type, Value};
use parquet::arrow::{ProjectionMask, arrow_reader::ParquetRecordBatchReaderBuilder};

use super::{
    DataFile, Deletes, Mapping, ParquetTable, conform::conform, direct, fetch::Chunks, footer::Footer,
    statistics,
};
use crate::{
    Error, Result,
    columns::{BATCH_ROWS, repeated},
    parallel,
    sources::files::{Reader, Scan, prune::Bounds, table::batch_of, uniting},
    storage::{Object, Storage},
};

/// Where a column's values come from, in one file.
#[derive(Clone)]
pub enum Origin {
    Stored(usize),
    Constant(Value),
}

/// A file whose footer is known.
pub struct Opened {
    pub object: Object,
    pub footer: Arc<Footer>,
    /// By column of the table.
    pub origins: Vec<Origin>,
    /// The row groups to read, each with the position of its first row.
    groups: Vec<(usize, u64)>,
}

type Wanted<'a> = (Origin, &'a Type, Option<&'a Mapping>);

fn origin(mapping: &Mapping, footer: &Footer) -> Origin {
    mapping.find(&footer.columns).map_or_else(|| Origin::Constant(mapping.default.clone()), Origin::Stored)
}

fn stored_positions<'a>(origins: impl Iterator<Item = &'a Origin>) -> Vec<usize> {
    let mut positions: Vec<usize> =
        origins.filter_map(|origin| if let Origin::Stored(at) = origin { Some(*at) } else { None }).collect();
    positions.sort_unstable();
    positions.dedup();
    positions
}

impl Footer {
    fn leaves(&self, columns: &[usize]) -> Vec<usize> {
        columns.iter().flat_map(|at| self.columns[*at].leaves.clone()).collect()
    }

    fn ranges(&self, group: usize, leaves: &[usize]) -> Vec<Range<u64>> {
        let chunks = leaves.iter().filter_map(|leaf| self.groups()[group].columns().get(*leaf));
        let range = |chunk: &parquet::file::metadata::ColumnChunkMetaData| {
            let start = chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset()).max(0) as u64;
            start..start + chunk.compressed_size().max(0) as u64
        };
        chunks.map(range).collect()
    }

    /// Passes on each batch of a row group, until `give` says that no more are wanted.
    fn read_group(
        &self,
        (storage, object): (&Storage, &Object),
        group: usize,
        wanted: &[Wanted],
        is_brief: bool,
        give: &mut dyn FnMut(RecordBatch) -> Result<bool>,
    ) -> Result<()> {
        let positions = stored_positions(wanted.iter().map(|(origin, ..)| origin));
        let (leaves, total) = (self.leaves(&positions), self.groups()[group].num_rows().max(0) as usize);
        let chunks = Chunks::new(storage, object, self.ranges(group, &leaves), is_brief);
        let batches: Box<dyn Iterator<Item = Result<RecordBatch>>> = if leaves.is_empty() {
            Box::new(
                (0..total)
                    .step_by(BATCH_ROWS)
                    .map(|start| batch_of(Vec::new(), BATCH_ROWS.min(total - start))),
            )
        } else {
            let reader =
                ParquetRecordBatchReaderBuilder::new_with_metadata(chunks.clone(), self.metadata.clone())
                    .with_row_groups(vec![group])
                    .with_projection(ProjectionMask::leaves(self.metadata.parquet_schema(), leaves))
                    .with_batch_size(BATCH_ROWS)
                    .build();
            Box::new(
                reader
                    .map_err(|error| chunks.failure(error))?
                    .map(|batch| batch.map_err(|error| chunks.failure(error))),
            )
        };
        let mut given = 0;
        for batch in batches {
            let batch = batch?;
            let array = |(origin, ty, mapping): &Wanted| match origin {
                Origin::Constant(value) => repeated(value, ty, batch.num_rows()),
                Origin::Stored(at) => {
                    let (stored, array) =
                        (&self.columns[*at], batch.column(positions.partition_point(|own| own < at)));
                    conform(array, stored, ty, *mapping).map_err(|error| {
                        let cause = if let ArrowError::ExternalError(cause) = error {
                            cause.to_string()
                        } else {
                            error.to_string()
                        };
                        let why = format!(
                            "row group {}: {} has a value that {ty} cannot hold: {cause}",
                            group + 1,
                            stored.name
                        );
                        storage.invalid(&object.key, why).help("declare it as text, under `columns`")
                    })
                }
            };
            given += batch.num_rows();
            if !give(batch_of(wanted.iter().map(array).collect::<Result<_>>()?, batch.num_rows())?)? {
                return Ok(());
            }
        }
        if given == total {
            Ok(())
        } else {
            Err(storage
                .invalid(&object.key, format!("row group {} has {given} of its {total} rows", group + 1)))
        }
    }
}

/// Every row of a file, such as one that lists deleted rows.
pub fn read_whole(
    storage: &Storage,
    object: &Object,
    columns: &[(Mapping, Type)],
    mut visit: impl FnMut(&RecordBatch) -> Result<()>,
) -> Result<()> {
    let footer = Footer::read(storage, object)?;
    let wanted: Vec<Wanted> =
        columns.iter().map(|(mapping, ty)| (origin(mapping, &footer), ty, Some(mapping))).collect();
    if wanted.iter().any(|(origin, ..)| matches!(origin, Origin::Constant(_))) {
        return Err(storage.invalid(&object.key, "it lacks a column that the table's metadata says it has"));
    }
    (0..footer.groups().len()).try_for_each(|group| {
        footer.read_group((storage, object), group, &wanted, false, &mut |batch| visit(&batch).map(|()| true))
    })
}

/// Each row as bytes that are equal when its values are, NULLs included.
pub fn key_rows(columns: &[ArrayRef]) -> Result<Rows> {
    let converter =
        RowConverter::new(columns.iter().map(|column| SortField::new(column.data_type().clone())).collect());
    converter.and_then(|converter| converter.convert_columns(columns)).map_err(Error::internal)
}

impl ParquetTable {
    fn may_match(&self, file: &DataFile, scan: &Scan) -> bool {
        scan.pruner.may_match(&|at| {
            let constant = file.constants.get(&at).map(|value| Bounds::only(value, &self.columns[at].ty));
            constant.or_else(|| file.statistics.as_ref()?(at)).unwrap_or_else(Bounds::unknown)
        })
    }

    fn open(&self, file: &DataFile, storage: &Storage, scan: &Scan) -> Result<Opened> {
        let footer = file.footer(storage)?;
        let mut origins: Vec<Origin> = match &self.mappings {
            Some(mappings) => mappings.iter().map(|mapping| origin(mapping, &footer)).collect(),
            None => {
                let names = self.columns.iter().map(|column| &column.name);
                let positions = uniting::positions(names, footer.columns.iter().map(|stored| &stored.name));
                positions
                    .into_iter()
                    .map(|at| at.map_or(Origin::Constant(Value::Null), Origin::Stored))
                    .collect()
            }
        };
        file.constants.iter().for_each(|(at, value)| origins[*at] = Origin::Constant(value.clone()));
        let (mut groups, mut first_row) = (Vec::new(), 0);
        for (at, group) in footer.groups().iter().enumerate() {
            let bounds = |column: usize| match (&origins[column], &self.columns[column].ty) {
                (Origin::Stored(own), ty) => {
                    statistics::bounds(group, &footer.columns[*own], ty).unwrap_or_else(Bounds::unknown)
                }
                (Origin::Constant(value), ty) => Bounds::only(value, ty),
            };
            if group.num_rows() > 0 && scan.pruner.may_match(&bounds) {
                groups.push((at, first_row));
            }
            first_row += group.num_rows().max(0) as u64;
        }
        let tally = &mut *scan.tally.lock();
        tally.files.get_or_insert_default()[0] += usize::from(!groups.is_empty());
        let [read, total] = tally.row_groups.get_or_insert_default();
        (*read, *total) = (*read + groups.len(), *total + footer.groups().len());
        Ok(Opened { object: file.object.clone(), footer, origins, groups })
    }

    fn chosen(&self, scan: &Scan) -> Vec<usize> {
        let (chosen, skipped): (Vec<usize>, Vec<usize>) =
            (0..self.files.len()).partition(|at| self.may_match(&self.files[*at], scan));
        let skipped_groups =
            skipped.iter().filter_map(|at| Some(self.files[*at].footer.get()?.groups().len())).sum();
        let tally = &mut *scan.tally.lock();
        (tally.files, tally.row_groups) = (Some([0, self.files.len()]), Some([0, skipped_groups]));
        chosen
    }

    pub fn reader(self: &Arc<Self>, storage: Storage, scan: Scan) -> Result<Reader> {
        if let Some(reader) = self.direct(&storage, &scan)? {
            return Ok(reader);
        }
        let (table, scan) = (self.clone(), Arc::new(scan));
        Ok(Reader::Batches(Arc::new(move || Ok(Box::new(table.batches(&storage, &scan))))))
    }

    fn direct(&self, storage: &Storage, scan: &Scan) -> Result<Option<Reader>> {
        let Some(reach) = &self.reach else { return Ok(None) };
        let chosen: Vec<&DataFile> = self.chosen(scan).into_iter().map(|at| &self.files[at]).collect();
        if chosen.iter().any(|file| file.deletes.is_some()) {
            return Ok(None);
        }
        let mut opened =
            chosen.into_iter().map(|file| self.open(file, storage, scan)).collect::<Result<Vec<_>>>()?;
        opened.retain(|file| !file.groups.is_empty());
        let Some(sql) = direct::sql(&opened, &scan.read, reach) else { return Ok(None) };
        for Opened { footer, origins, groups, .. } in &opened {
            let leaves =
                footer.leaves(&stored_positions(scan.read.columns.iter().map(|(at, _)| &origins[*at])));
            let ranges = groups.iter().flat_map(|(group, _)| footer.ranges(*group, &leaves));
            storage.fetched.fetch_add(ranges.map(|range| range.end - range.start).sum(), Relaxed);
        }
        Ok(Some(Reader::Sql {
            sql,
            files: opened.into_iter().map(|file| file.object).collect(),
            _kept: None,
        }))
    }

    fn batches(self: &Arc<Self>, storage: &Storage, scan: &Arc<Scan>) -> parallel::InOrder<RecordBatch> {
        let threads = storage.threads();
        let context = Arc::new((self.clone(), storage.clone(), scan.clone()));
        let opener = context.clone();
        let open = move |at: usize, give: &mut dyn FnMut(_) -> bool| {
            let (table, storage, scan) = &*opener;
            let opened = table.open(&table.files[at], storage, scan)?;
            let deletes = table.files[at].deletes.as_ref().filter(|_| !opened.groups.is_empty());
            let file = Arc::new((deletes.map(|load| load(storage)).transpose()?.unwrap_or_default(), opened));
            file.1.groups.iter().all(|group| give((file.clone(), *group)));
            Ok(())
        };
        let groups = parallel::streams(threads, self.chosen(scan).into_iter().map(Ok), open);
        parallel::streams(threads, groups, move |(file, group), give| {
            let (table, storage, scan) = &*context;
            table.read(storage, scan, &file, group, give)
        })
    }

    fn read(
        &self,
        storage: &Storage,
        scan: &Scan,
        (deletes, file): &(Deletes, Opened),
        (group, mut row): (usize, u64),
        give: &mut dyn FnMut(RecordBatch) -> bool,
    ) -> Result<()> {
        let mapping = |at: usize| self.mappings.as_ref().map(|mappings| &mappings[at]);
        let shown = scan
            .read
            .columns
            .iter()
            .map(|(at, _)| (file.origins[*at].clone(), &self.columns[*at].ty, mapping(*at)));
        let mut wanted: Vec<Wanted> = shown.collect();
        for (key, ty) in deletes.by_value.iter().flat_map(|deleted| &deleted.columns) {
            // A partition's column need not be in the file.
            let own = (0..self.columns.len())
                .find(|at| mapping(*at).is_some_and(|own| own.id == key.id) && self.columns[*at].ty == *ty);
            wanted.push((
                own.map_or_else(|| origin(key, &file.footer), |at| file.origins[at].clone()),
                ty,
                Some(key),
            ));
        }
        file.footer.read_group((storage, &file.object), group, &wanted, scan.is_brief, &mut |batch| {
            let rows = row..row + batch.num_rows() as u64;
            row = rows.end;
            if deletes.positions.is_empty() && deletes.by_value.is_empty() {
                return Ok(give(batch));
            }
            let mut kept: Vec<bool> = rows.map(|row| !deletes.positions.contains(row)).collect();
            let (shown, mut keys) = batch.columns().split_at(scan.read.columns.len());
            for deleted in &deletes.by_value {
                let rows = key_rows(keys.split_off(..deleted.columns.len()).unwrap_or_default())?;
                kept.iter_mut()
                    .zip(&rows)
                    .for_each(|(kept, key)| *kept &= !deleted.keys.contains(key.as_ref()));
            }
            let batch =
                filter_record_batch(&batch_of(shown.to_vec(), kept.len())?, &BooleanArray::from(kept))
                    .map_err(Error::internal)?;
            Ok(batch.num_rows() == 0 || give(batch))
        })
    }
}
