"""Columns of a text file, used where they lie. Copying them into Arrow takes longer than learning from them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mxbridge._jvm.buffers import address


@dataclass(frozen=True)
class Fields:
    """All fields of rows of one width. Field ``k``, counted along the rows, lies between bounds ``k`` and ``k + 1``."""

    text: pa.Buffer
    bounds: NDArray[np.int32]
    width: int
    rows: int

    @cached_property
    def addresses(self) -> tuple[int, int, int]:
        """The text's address and size, and the address of the bounds."""
        return self.text.address, self.text.size, address(self.bounds)


@dataclass(slots=True)
class Spans:
    """One column of them."""

    fields: Fields
    position: int

    def __len__(self) -> int:
        return self.fields.rows

    def slice(self, start: int, count: int) -> Spans:
        """As Arrow's, for rows that are all there."""
        text, bounds, width = self.fields.text, self.fields.bounds, self.fields.width
        return Spans(Fields(text, bounds[start * width : (start + count) * width + 1], width, count), self.position)

    def to_arrow(self) -> pa.Array:
        """Copies the column into Arrow strings."""
        # Arrow's strings touch one another, so the gaps between ours become strings too, and are then left behind.
        text, bounds, width = self.fields.text, self.fields.bounds, self.fields.width
        offsets = np.empty(2 * len(self), np.int32)
        offsets[0::2] = bounds[self.position : -1 : width] + 1
        offsets[1::2] = bounds[self.position + 1 :: width]
        with_gaps = pa.Array.from_buffers(pa.string(), len(offsets) - 1, [None, pa.py_buffer(offsets), text])
        even = np.arange(0, len(offsets), 2, dtype=np.int32)
        return with_gaps.take(pa.Array.from_buffers(pa.int32(), len(even), [None, pa.py_buffer(even)]))


def one_text(text: str | None) -> pa.Array:
    """An array of one string. ``pa.array`` would import pandas, which takes longer than training on a small file."""
    if text is None:
        return pa.nulls(1, pa.string())
    data = text.encode(errors="replace")
    offsets = np.array([0, len(data)], np.int32)
    return pa.Array.from_buffers(pa.string(), 1, [None, pa.py_buffer(offsets), pa.py_buffer(data)])
