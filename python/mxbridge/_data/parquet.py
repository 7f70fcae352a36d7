"""Parquet files, read in blocks that are bounded in both rows and bytes."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice, pairwise
from operator import add
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mxbridge._data.source import Block, Source

BLOCK_BYTES = 32 << 20

_BLOCK_VALUES = 1 << 19
_BLOCK_ROWS = 1 << 16
# Two files' marks, after the zero that ends a footer and the footer's length. A value of just those marks has length 8.
_SEAM = re.compile(rb"PAR1PAR1(?<=\0...[\0-\x0f]PAR1PAR1)(?<!\x08\0\0\0PAR1PAR1)", re.DOTALL)
_TEXT = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


class ParquetFile(Source):
    """A Parquet file. Its rows are numbered from 1."""

    def __init__(self, path: Path, name: str) -> None:
        self.name = name
        self.size = path.stat().st_size
        self._path = path
        self._plans: dict[tuple[int, tuple[str, ...]], tuple[int, list[str]]] = {}
        with self._reporting("the Parquet file is cut short or damaged"), self._open() as file:
            self._schema = file.schema_arrow
            leaves = map(file.schema.column, range(file.metadata.num_columns))
            self._texts = {leaf.path: at for at, leaf in enumerate(leaves) if leaf.physical_type == "BYTE_ARRAY"}
        if _is_several_files(path):
            raise self.header_error("these are several Parquet files end to end: write their rows as one file")
        # pandas stores a frame's unnamed index as a column, which is no more a feature than it was in the frame.
        self.columns = ["" if name.startswith("__index_level_") else name.strip() for name in self._schema.names]
        self._check_width()

    def type_of(self, position: int) -> pa.DataType:
        kind = self._schema.field(position).type
        return kind.value_type if pa.types.is_dictionary(kind) else kind

    def blocks(self, positions: Sequence[int]) -> Iterator[Block]:
        fields = [self._schema.field(position) for position in positions]
        # The footer is held only while rows are read, since a folder may have thousands of them.
        with self._reporting("the Parquet file is cut short or damaged"), self._open() as file:
            footer = file.metadata
        batches, done = self._batches(footer, list(dict.fromkeys(field.name for field in fields))), 0
        while True:
            with self._reporting(f"row {done + 1}: the Parquet file is damaged"):
                if (batch := next(batches, None)) is None:
                    return
                columns = [_as_stated(batch.column(field.name), field.type) for field in fields]
            first, done = done + 1, done + len(batch)
            yield Block(columns, self.name, partial(add, first), done / max(footer.num_rows, done))

    def _batches(self, footer: Any, names: list[str]) -> Iterator[pa.RecordBatch]:
        # One row group at a time: a reader over the whole file keeps the groups that it has passed.
        for group in range(footer.num_row_groups):
            if (key := (group, tuple(names))) not in self._plans:
                self._plans[key] = self._plan(footer, group, names)
            rows, coded = self._plans[key]
            with self._open(metadata=footer, read_dictionary=coded) as file:
                for batch in file.iter_batches(rows, [group], names, use_threads=False):
                    yield from _cut_by_bytes(batch)

    def _plan(self, footer: Any, group: int, names: list[str]) -> tuple[int, list[str]]:
        """How many rows to read at a time, and which columns are too long to read but as dictionaries."""
        rows = min(_BLOCK_VALUES // len(names), _BLOCK_ROWS)
        texts = [name for name in names if name in self._texts]
        # This must come first: asked for a chunk whose metadata is damaged, pyarrow aborts, where reading it raises.
        if not (first := self._first_row(footer, group, texts)):
            return rows, []
        stored = footer.row_group(group)
        chunks = {name: stored.column(self._texts[name]) for name in texts}
        sizes = [chunk.total_uncompressed_size for chunk in chunks.values()]
        # A shared prefix or a dictionary stores once what every row may repeat, so sizes do not tell everything.
        prefixed = [name for name in texts if any("DELTA" in each for each in chunks[name].encodings)]
        width = sum(sizes) // stored.num_rows + sum(first[name].nbytes for name in prefixed)
        rows = min(rows, stored.num_rows, max(BLOCK_BYTES // max(width, 1), 1))
        if max(sizes) > 2 * BLOCK_BYTES:
            rows = min(rows, 1024)  # the long values may all lie together
        room = BLOCK_BYTES // (rows * len(texts))
        coded = [name for name in texts if chunks[name].has_dictionary_page and name not in prefixed]
        dictionaries = self._first_row(footer, group, coded, read_dictionary=coded)
        return rows, [name for name, column in dictionaries.items() if _lengths(column).max(initial=0) > room]

    def _first_row(self, footer: Any, group: int, names: list[str], **options: Any) -> dict[str, pa.Array]:
        with self._open(metadata=footer, **options) as file:
            batches = islice(file.iter_batches(1, [group], names, use_threads=False), 1 if names else 0)
            return {name: batch.column(name) for batch in batches for name in names}

    def _open(self, **options: Any) -> Any:
        import pyarrow.parquet

        return pyarrow.parquet.ParquetFile(
            pa.OSFile(os.fsencode(self._path)),
            buffer_size=1 << 16,
            pre_buffer=False,
            page_checksum_verification=True,
            **options,
        )

    @contextmanager
    def _reporting(self, cause: str) -> Iterator[None]:
        try:
            yield
        except MemoryError:
            raise MemoryError(f"{self.name}: there is not enough memory for a page of this Parquet file") from None
        except (pa.ArrowException, OSError, ValueError, LookupError, ArithmeticError) as error:
            raise self.header_error(f"{cause} ({str(error).strip()})") from None


def _is_several_files(path: Path) -> bool:
    """Whether a file ends within this one. The last footer would then describe only the last file's rows."""
    with path.open("rb") as file:
        data = b""
        while more := file.read(1 << 18):
            data = data[-16:] + more
            if _SEAM.search(data):
                return True
    return False


def _as_stated(column: pa.Array, kind: pa.DataType) -> pa.Array:
    """Writes out a column that was read as a dictionary only to save memory, so that all blocks have one type."""
    is_coded = pa.types.is_dictionary(column.type) and not pa.types.is_dictionary(kind)
    return column.dictionary_decode().cast(kind) if is_coded else column


def _lengths(column: pa.Array) -> Any:
    """The bytes of each entry in a column's dictionary of text."""
    if not pa.types.is_dictionary(column.type) or column.type.value_type not in _TEXT or not len(column.dictionary):
        return np.zeros(0, np.int64)
    return np.from_dlpack(pc.binary_length(column.dictionary))


def _cut_by_bytes(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    """Yields slices that are small enough to have their dictionaries written out."""
    sizes = np.zeros(len(batch), np.int64)
    for column in batch.columns:
        if len(lengths := _lengths(column)):
            sizes += lengths[np.from_dlpack(column.indices.fill_null(0))]
    starts = np.unique(sizes.cumsum() // BLOCK_BYTES, return_index=True)[1].tolist() if sizes.any() else [0]
    yield from (batch.slice(start, end - start) for start, end in pairwise([*starts, len(batch)]) if end > start)
