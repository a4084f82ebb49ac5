"""Adds delete files to an Iceberg table. pyiceberg itself deletes only by rewriting data files."""

import uuid
from pathlib import Path

import pyarrow as pa
from pyiceberg.io.pyarrow import schema_to_pyarrow
from pyiceberg.manifest import (
    DataFile,
    DataFileContent,
    FileFormat,
    ManifestContent,
    ManifestWriterV2,
)
from pyiceberg.table.snapshots import Operation
from pyiceberg.table.update.snapshot import _FastAppendFiles
from pyiceberg.typedef import Record

import writers

POSITIONS = pa.schema(
    [
        pa.field("file_path", pa.utf8(), False, {"PARQUET:field_id": "2147483546"}),
        pa.field("pos", pa.int64(), False, {"PARQUET:field_id": "2147483545"}),
    ]
)


class DeleteManifest(ManifestWriterV2):
    def content(self):
        return ManifestContent.DELETES

    @property
    def _meta(self):
        return super()._meta | {"content": "deletes"}


class AddDeletes(_FastAppendFiles):
    def new_manifest_writer(self, spec):
        schema, output = self.schema(), self.new_manifest_output()
        return DeleteManifest(spec, schema, output, self._snapshot_id, self._compression)


def data_files(table):
    return [task.file.file_path for task in table.scan().plan_files()]


def delete_positions(table, data_file, positions, file_format=FileFormat.PARQUET):
    rows = pa.table([[data_file] * len(positions), positions], schema=POSITIONS)
    return commit(table, rows, content=DataFileContent.POSITION_DELETES, file_format=file_format)


def delete_equal(table, **columns):
    schema = table.schema().select(*columns)
    return commit(
        table,
        pa.table(columns, schema_to_pyarrow(schema)),
        content=DataFileContent.EQUALITY_DELETES,
        file_format=FileFormat.PARQUET,
        equality_ids=[field.field_id for field in schema.fields],
    )


def commit(table, rows, **fields):
    """Gives the path of the delete file."""
    url = f"{table.location()}/data/delete-{uuid.uuid4()}.parquet"
    path = Path(url.removeprefix("file://"))
    size = path.write_bytes(writers.parquet(rows))
    file = DataFile.from_args(
        file_path=url, partition=Record(), record_count=len(rows), file_size_in_bytes=size, **fields
    )
    file.spec_id = table.spec().spec_id
    with (
        table.transaction() as transaction,
        AddDeletes(Operation.DELETE, transaction, table.io) as snapshot,
    ):
        snapshot.append_data_file(file)
    return path
