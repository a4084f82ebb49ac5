"""Adds delete files to an Iceberg table. pyiceberg itself deletes only by rewriting data files."""

import json
import struct
import uuid
import zlib
from pathlib import Path

import pyarrow as pa
from pyiceberg.avro.file import AvroOutputFile
from pyiceberg.io.pyarrow import schema_to_pyarrow
from pyiceberg.manifest import (
    DataFile,
    DataFileContent,
    FileFormat,
    ManifestContent,
    ManifestEntry,
    ManifestWriterV2,
)
from pyiceberg.table.snapshots import Operation
from pyiceberg.table.update.snapshot import _FastAppendFiles
from pyiceberg.typedef import Record
from pyroaring import BitMap64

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

    def new_writer(self):
        """With the fields of version 3, which say where a deletion vector is."""
        schema = self._with_partition(3)
        return AvroOutputFile[ManifestEntry](
            self._output_file, schema, "manifest_entry", metadata=self._meta
        )


class AddDeletes(_FastAppendFiles):
    def new_manifest_writer(self, spec):
        schema, output = self.schema(), self.new_manifest_output()
        return DeleteManifest(spec, schema, output, self._snapshot_id, self._compression)


def data_files(table):
    return [task.file.file_path for task in table.scan().plan_files()]


def delete_positions(table, data_file, positions, file_format=FileFormat.PARQUET):
    rows = pa.table([[data_file] * len(positions), positions], schema=POSITIONS)
    return commit(
        table,
        writers.parquet(rows),
        len(rows),
        content=DataFileContent.POSITION_DELETES,
        file_format=file_format,
    )


def delete_by_vector(table, data_file, positions):
    vector = b"\xd1\xd3\x39\x64" + BitMap64(positions).serialize()
    blob = struct.pack(">I", len(vector)) + vector + struct.pack(">I", zlib.crc32(vector))
    entry = {"type": "deletion-vector-v1", "fields": [], "snapshot-id": -1, "sequence-number": -1}
    properties = {"referenced-data-file": data_file, "cardinality": str(len(positions))}
    entry |= {"offset": 4, "length": len(blob), "properties": properties}
    footer = json.dumps({"blobs": [entry]}).encode()
    return commit(
        table,
        b"PFA1".join([b"", blob, footer + struct.pack("<II", len(footer), 0), b""]),
        len(positions),
        content=DataFileContent.POSITION_DELETES,
        file_format=FileFormat.PUFFIN,
        referenced_data_file=data_file,
        content_offset=4,
        content_size_in_bytes=len(blob),
    )


def delete_equal(table, **columns):
    schema = table.schema().select(*columns)
    rows = pa.table(columns, schema_to_pyarrow(schema))
    return commit(
        table,
        writers.parquet(rows),
        len(rows),
        content=DataFileContent.EQUALITY_DELETES,
        file_format=FileFormat.PARQUET,
        equality_ids=[field.field_id for field in schema.fields],
    )


def commit(table, data, count, **fields):
    """Gives the path of the delete file."""
    url = f"{table.location()}/data/delete-{uuid.uuid4()}.{fields['file_format'].value.lower()}"
    path = Path(url.removeprefix("file://"))
    size = path.write_bytes(data)
    file = DataFile.from_args(
        3, file_path=url, partition=Record(), record_count=count, file_size_in_bytes=size, **fields
    )
    file.spec_id = table.spec().spec_id
    with (
        table.transaction() as transaction,
        AddDeletes(Operation.DELETE, transaction, table.io) as snapshot,
    ):
        snapshot.append_data_file(file)
    return path
