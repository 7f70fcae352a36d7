"""Encodes a source's rows for a model."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mxbridge._data.mixing import MOST_OPEN_FILES
from mxbridge._data.source import Block, Source, quoted
from mxbridge._jvm.classes import CellBridge, RowEncoder
from mxbridge._models import version1
from mxbridge._models.cells import Columns, decimal_marks
from mxbridge._models.encoded import Encoded, ShuffleBuffer
from mxbridge._models.labels import third_class
from mxbridge._models.model import MISSING_KEY, Field, fields_json

BUFFER_CELLS = 1 << 23
BUFFER_ROWS = 1 << 20
_MISSING_NUMBER = np.float64(np.nan).view(np.int64)


@dataclass(frozen=True, kw_only=True)
class Column(Field):
    """A field of the model, its label or the rows' weight, and where a source has it."""

    position: int


@dataclass(frozen=True)
class Chunk:
    """Some encoded rows."""

    rows: Encoded
    progress: float
    last: bool = False
    origin: str = ""
    kept: Sequence[pa.Array] = ()


@dataclass(frozen=True)
class Rows:
    """A source as a model reads it. The label is a number unless ``classes`` is given."""

    source: Source
    fields: Sequence[Column]
    label: Column | None = None
    classes: Sequence[str] = ()
    weight: Column | None = None
    """Read only beside a label. Rows that weigh nothing are left out."""
    kept: Sequence[int] = ()
    """The positions of columns that :meth:`chunks` passes on as they are."""

    def over(self, other: Source) -> Rows:
        """The same columns of another source, which may lack the weight."""
        if not other.has_names:
            stored = self.source.stored_columns
            other.name_by_width([stored, [name for name in stored if not self.weight or name != self.weight.name]])

        def moved(column: Column) -> Column:
            return replace(column, position=other.position(column.name))

        weight = moved(self.weight) if self.weight and other.find(self.weight.name) else None
        return Rows(other, list(map(moved, self.fields)), self.label and moved(self.label), self.classes, weight)

    def check(self) -> None:
        """Reads every row, to raise now what would otherwise be raised part of the way through."""
        if not sum(len(chunk.rows) for chunk in self.chunks()):
            raise self.no_rows()

    def chunks(self) -> Iterator[Chunk]:
        """Yields all rows in order, in chunks of any size."""
        columns = [*self.fields, *filter(None, (self.label, self.label and self.weight))]
        numeric = [*(field.numeric for field in self.fields), not self.classes, True]
        bags = [at for at, field in enumerate(self.fields) if field.multi]
        encoder_of = lru_cache(2 * MOST_OPEN_FILES)(self._encoder)  # each file settles its own decimal mark
        for block in self.source.blocks([*(column.position for column in columns), *self.kept]):
            encoder = encoder_of(block.origin)
            named = [_named(block, column, values) for column, values in zip(columns, block.columns, strict=False)]
            handed = Columns(block.origin, named, numeric)
            cells = np.empty((len(block), len(self.fields) + 2), np.int64)
            if bad := CellBridge().encode(encoder, handed.layouts, len(named), len(block), cells):
                raise block.error(bad.row(), bad.get_message())
            rows = Encoded(cells)
            if bags:
                encoder.copy_entries(entries := np.empty((encoder.entry_count(), 2), np.int64))
                rows = Encoded.counted(cells, [cells[:, bags].sum(axis=1)], [entries])
            kept = [block.array(at) for at in range(len(columns), len(block.columns))]
            if self.label and (dropped := self._dropped(block, rows)).any():
                labelled = np.flatnonzero(~dropped)
                rows, kept = rows.take(labelled), [column.take(labelled) for column in kept]
            if len(rows):
                yield Chunk(rows, block.progress, origin=block.origin, kept=kept)

    def are_empty(self, rows: Encoded) -> NDArray[np.bool_]:
        """For each encoded row, whether none of its fields has a value, other than from the name of a folder."""
        missing = np.array([_MISSING_NUMBER if field.numeric else MISSING_KEY for field in self.fields])
        in_folders = np.array(
            [self.source.columns[field.position] in self.source.partition_columns for field in self.fields]
        )
        return np.asarray(((rows.cells[:, : len(missing)] == missing) | in_folders).all(axis=1))

    def buffers(self) -> Generator[Chunk]:
        """Yields all rows in order, in chunks of one size whatever the source's format, reading one chunk ahead.

        Each chunk is overwritten once the next has been asked for.
        """
        filling = self._fill_buffers()
        with ThreadPoolExecutor(1, "mxbridge-reader") as reader:
            chunk = next(filling)
            while not chunk.last:
                ahead = reader.submit(next, filling)
                yield chunk
                chunk = ahead.result()
        yield chunk

    def no_rows(self) -> ValueError:
        """The error for a source that turns out to have none."""
        return self.source.header_error("there are no rows" + (" whose weight is above zero" if self.weight else ""))

    def _encoder(self, origin: str) -> RowEncoder:
        label, weight = (column.name if column else "" for column in (self.label, self.weight))
        return CellBridge().encoder(
            fields_json(self.fields), label, weight, list(self.classes), *decimal_marks(self.source.files[origin])
        )

    def _fill_buffers(self) -> Iterator[Chunk]:
        capacity = min(BUFFER_CELLS // (len(self.fields) + 1), BUFFER_ROWS)
        buffer, spare = (ShuffleBuffer(capacity, len(self.fields) + 2, BUFFER_CELLS // 2) for _ in range(2))
        for chunk in self.chunks():
            rest = buffer.add(chunk.rows)
            while len(rest):
                yield Chunk(buffer.drain(), chunk.progress)
                buffer, spare = spare, buffer
                rest = buffer.add(rest)
        if not buffer.used:
            raise self.no_rows()
        yield Chunk(buffer.drain(), 1, last=True)

    def _dropped(self, block: Block, rows: Encoded) -> NDArray[np.bool_]:
        """Marks the rows of no weight or of bare separators, and refuses any other row with no sound label."""
        assert self.label
        if self.classes and len(third := np.flatnonzero(rows.labels < 0)):
            row, column = int(third[0]), len(self.fields)
            raise third_class(block, row, column, self.label.name, self.classes, in_file=self.source.is_file)
        dropped = np.isnan(rows.labels)
        unlabelled = np.flatnonzero(dropped)
        if len(unlabelled) and self.source.is_file:
            unlabelled = unlabelled[~self.are_empty(rows.take(unlabelled))]
        if len(unlabelled):
            name = quoted(self.label.name)
            raise block.error(int(unlabelled[0]), f"the label {name} is missing: fill it in, or remove the row")
        if self.weight:
            dropped |= rows.cells.view(np.float64)[:, -1] == 0
        return np.asarray(dropped)


def _named(block: Block, column: Column, values: Any) -> tuple[str, Any]:
    is_old = column.spelling == "VERSION_1" and not column.numeric
    return column.name, version1.text_column(block.origin, column.name, values) if is_old else values
