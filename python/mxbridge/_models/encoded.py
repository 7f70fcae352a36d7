"""Rows as Java's ``Schema`` describes them: an int64 cell for each field, one for the label and one for the weight.

A category's cell is its key, and a number's holds the bits of a float64. A bag's holds the number of its entries,
each of which is a key and the bits of its value.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mxbridge._jvm.protocol import Buffer


@dataclass(frozen=True)
class Encoded:
    """Some rows. Row ``i`` has ``entries[starts[i] : starts[i + 1]]``, and both are None if no field is a bag."""

    cells: NDArray[np.int64]
    starts: NDArray[np.int64] | None = None
    entries: NDArray[np.int64] | None = None

    @classmethod
    def counted(
        cls, cells: NDArray[np.int64], counts: Sequence[NDArray[np.int64]], entries: Sequence[NDArray[np.int64]]
    ) -> Encoded:
        """Joins pieces of entries, given how many each row has."""
        return cls(cells, np.concatenate([[0], *counts]).cumsum(), np.concatenate(entries))

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, rows: slice) -> Encoded:
        """A view of consecutive rows."""
        start, stop, _ = rows.indices(len(self))
        return Encoded(self.cells[rows], None if self.starts is None else self.starts[start : stop + 1], self.entries)

    def take(self, rows: NDArray[np.int64]) -> Encoded:
        """A copy of the rows that are listed."""
        if self.starts is None or self.entries is None:
            return Encoded(self.cells[rows])
        counts = np.diff(self.starts)[rows]
        shifts = self.starts[rows] - (counts.cumsum() - counts)
        return self.counted(self.cells[rows], [counts], [self.entries[np.arange(counts.sum()) + shifts.repeat(counts)]])

    @cached_property
    def labels(self) -> NDArray[np.float64]:
        """A number for each row, 0 or 1 for a class, or NaN if it has no label."""
        return self.cells.view(np.float64)[:, -2].copy()

    @cached_property
    def weights(self) -> NDArray[np.float64] | None:
        """None if the rows have no weights."""
        weights = self.cells.view(np.float64)[:, -1]
        return weights.copy() if len(weights) and not np.isnan(weights[0]) else None

    @property
    def buffers(self) -> tuple[Buffer, Buffer, Buffer]:
        """As Java's ``EncodedRows`` takes them."""
        return self.cells, self.starts, self.entries


class ShuffleBuffer:
    """Collects rows in memory of its own, up to a number of rows and of entries."""

    def __init__(self, rows: int, width: int, entries: int) -> None:
        self._cells = np.empty((rows, width), np.int64)  # pages that are never written cost nothing
        self._most_entries = entries
        self._counts: list[NDArray[np.int64]] = []
        self._entries: list[NDArray[np.int64]] = []
        self.used = 0

    def add(self, rows: Encoded) -> Encoded:
        """Takes as many rows as fit, and returns the rest. An empty buffer takes a row of any length."""
        count = min(len(rows), len(self._cells) - self.used)
        if rows.starts is not None and rows.entries is not None:
            room = self._most_entries - sum(map(len, self._entries))
            fitting = int(np.searchsorted(rows.starts, rows.starts[0] + room, "right")) - 1
            count = min(count, max(fitting, 0 if self.used else 1))
            self._counts.append(np.diff(rows.starts[: count + 1]))
            self._entries.append(rows.entries[rows.starts[0] : rows.starts[count]])
        self._cells[self.used : self.used + count] = rows.cells[:count]
        self.used += count
        return rows[count:]

    def drain(self) -> Encoded:
        """Empties the buffer. The rows that it returns are overwritten by the next that it takes."""
        cells, counts, entries = self._cells[: self.used], self._counts, self._entries
        self.used, self._counts, self._entries = 0, [], []
        return Encoded.counted(cells, counts, entries) if counts else Encoded(cells)
