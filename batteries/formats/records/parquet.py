"""Parquet files. PyArrow is imported only when one is read."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from batteries.base.errors import BadInput
from batteries.formats.records.hints import ColumnHints
from batteries.formats.records.objects import Batch, RecordLines, from_batches, is_record_line, read_items
from batteries.formats.records.options import MAX_BYTES, ReadOptions, check_cells, check_shape, check_size
from batteries.formats.records.table import Table, interned

_BATCH = 10_000


def is_parquet(data: bytes) -> bool:
    """Tell whether a file starts as Parquet does."""
    return data.startswith(b"PAR1\x15")


def read_parquet(data: bytes, hints: ColumnHints) -> Table | RecordLines:
    """Read a file's rows as record lines if they are, and otherwise as a table."""
    rest = _batches(data)
    size, first = next(rest, (0, {}))
    batches = chain([(size, first)], rest)
    if size and is_record_line({name: values[0] for name, values in first.items()}):
        rows = (dict(zip(batch, row, strict=True)) for _, batch in batches for row in zip(*batch.values(), strict=True))
        return read_items(rows, hints, ReadOptions())
    return replace(from_batches(batches, hints), decimal_mark="point")


def _batches(data: bytes) -> Iterator[Batch]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def values(column: Any) -> list[Any]:
        if pa.types.is_temporal(column.type) or column.type in (pa.binary(), pa.large_binary()):
            column = column.cast(pa.string())
        if column.type in (pa.string(), pa.large_string()):
            return interned(column.to_pylist())
        # Through JSON, so that decimals and NaN are what they would be in any other file.
        found = msgspec.json.encode(column.to_pylist(maps_as_pydicts="lossy"), enc_hook=str)
        return interned(msgspec.json.decode(found))

    try:
        file, size = pq.ParquetFile(pa.BufferReader(data)), 0
        _check_limits(file, data)
        for batch in file.iter_batches(_BATCH, use_threads=False):
            check_size(size := size + batch.nbytes)
            yield len(batch), dict(zip(batch.schema.names, map(values, batch.columns), strict=True))
    except (pa.ArrowException, OSError) as error:
        raise BadInput(f"The file cannot be read as Parquet: {error}") from None


def _check_limits(file: Any, data: bytes) -> None:
    """Refuse a file that is too large once it is unpacked, without unpacking it."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    groups = [file.metadata.row_group(group) for group in range(file.metadata.num_row_groups)]
    chunks = [group.column(column) for group in groups for column in range(group.num_columns)]
    check_shape(file.metadata.num_rows, len(file.schema_arrow))
    check_cells(sum(chunk.num_values for chunk in chunks))
    check_size(sum(group.total_byte_size for group in groups))
    # A text in a dictionary is stored once, however many rows have it.
    texts = {c.path_in_schema for c in chunks if c.physical_type == "BYTE_ARRAY" and c.has_dictionary_page}
    texts -= {c.path_in_schema for c in chunks if any(name.startswith("DELTA") for name in c.encodings)}
    if not texts:
        return
    packed = pq.ParquetFile(pa.BufferReader(data), read_dictionary=sorted(texts))

    def coded(size: int, row_groups: list[int] | None = None) -> Iterator[list[Any]]:
        for batch in packed.iter_batches(size, row_groups, sorted(texts), use_threads=False):
            yield [array for column in batch.columns for array in _coded_arrays(column)]

    # A group's first row comes with its dictionaries, whose longest text usually shows that the file is small enough.
    firsts = (array for group in range(len(groups)) for array in next(coded(1, [group]), ()))
    longest = max((max(_text_sizes(array), default=MAX_BYTES) for array in firsts), default=0)
    if longest * sum(chunk.num_values for chunk in chunks if chunk.path_in_schema in texts) > MAX_BYTES:
        size = 0
        for array in chain.from_iterable(coded(10 * _BATCH)):
            size += int(_text_sizes(array)[array.indices.drop_null().to_numpy()].sum())
            check_size(size)


def _coded_arrays(array: Any) -> list[Any]:
    """Find the dictionary-encoded arrays in a column, at any depth."""
    import pyarrow as pa

    if pa.types.is_dictionary(array.type):
        return [array]
    if pa.types.is_struct(array.type):
        return [coded for part in array.flatten() for coded in _coded_arrays(part)]
    return _coded_arrays(array.values) if pa.types.is_nested(array.type) else []


def _text_sizes(coded: Any) -> Any:
    return np.fromiter(map(len, coded.dictionary.to_pylist()), np.int64)
