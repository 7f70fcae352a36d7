"""Lines with no quotes, whose fields can be used where they lie.

pyarrow's parser copies every field twice, which takes longer than learning from it does.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


@dataclass(frozen=True)
class Spans:
    """One column of such lines. Field ``k``, counted along the rows, lies between bounds ``k`` and ``k + 1``."""

    text: pa.Buffer
    is_ascii: bool
    bounds: NDArray[np.int32]
    width: int
    position: int

    def __len__(self) -> int:
        return (len(self.bounds) - 1) // self.width

    def to_arrow(self) -> pa.Array:
        """Copies the column into Arrow strings."""
        # Arrow's strings touch one another, so the gaps between ours become strings too, and are then left behind.
        offsets = np.empty(2 * len(self), np.int32)
        offsets[0::2] = self.bounds[self.position : -1 : self.width] + 1
        offsets[1::2] = self.bounds[self.position + 1 :: self.width]
        with_gaps = pa.Array.from_buffers(pa.string(), len(offsets) - 1, [None, pa.py_buffer(offsets), self.text])
        even = np.arange(0, len(offsets), 2, dtype=np.int32)
        return with_gaps.take(pa.Array.from_buffers(pa.int32(), len(even), [None, pa.py_buffer(even)]))


def split_plain(data: bytes, separator: bytes, width: int, positions: Sequence[int]) -> list[Spans] | None:
    """The columns at these positions, or None unless there are no quotes and every line has ``width`` fields."""
    if b'"' in data:
        return None
    codes = np.frombuffer(data, np.uint8)
    is_end = codes == ord("\n")
    lines = np.count_nonzero(is_end)
    is_end |= codes == separator[0]
    ends = np.flatnonzero(is_end)
    if len(ends) != lines * width or (codes[ends[width - 1 :: width]] != ord("\n")).any():
        return None
    bounds = np.empty(len(ends) + 1, np.int32)
    bounds[0], bounds[1:] = -1, ends
    text, is_ascii = pa.py_buffer(data), data.isascii()
    return [Spans(text, is_ascii, bounds, width, position) for position in positions]
