"""Columns that come with a mask: given by the user, or made by padding lists."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mxbridge._jvm.buffers import as_arrow, is_arrow
from mxbridge._tables.jagged import read_bags

Rows: TypeAlias = slice | NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Masked:
    """An input or labels with a mask. It stands wherever a ``Network`` takes an array.

    Args:
        values: The array, padded with any valid values.
        mask: ``[examples, length]``, with 1 for what counts and 0 for padding. For a bag layer it may hold weights.
            For labels that are no sequences, it has one value for each example, or for each of its labels.
    """

    values: Any
    mask: Any

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Rows) -> Masked:
        return Masked(self.values[rows], self.mask[rows])


@dataclass(frozen=True, eq=False)
class Lists:
    """Lists of ids, which are padded one batch at a time.

    Attributes:
        width: What to pad to, or 0 for the longest list of the batch.
    """

    keys: NDArray[np.int64]
    starts: NDArray[Any]
    lengths: NDArray[Any]
    width: int

    @classmethod
    def read(cls, data: Any, name: str, *, even: bool) -> Lists:
        """With ``even``, all batches get one length, so that they fit labels and outputs with a value for each step."""
        keys, _, offsets, _ = read_bags(data if is_arrow(data) else list(data), None, name)
        assert offsets is not None
        lengths = np.diff(offsets)
        return cls(keys, offsets[:-1] - offsets[0], lengths, int(lengths.max(initial=0)) if even else 0)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: Rows) -> Lists:
        return Lists(self.keys, self.starts[rows], self.lengths[rows], self.width)

    def padded(self) -> Masked:
        steps = np.arange(self.width or self.lengths.max(initial=1))
        mask = steps < self.lengths[:, None]
        ids = np.zeros(mask.shape, np.int64)
        ids[mask] = self.keys[(self.starts[:, None] + steps)[mask]]
        return Masked(ids, mask)


Column: TypeAlias = NDArray[Any] | Masked | Lists


def is_lists(data: Any, name: str) -> bool:
    """Whether each example is a flat list with a length of its own, as opposed to a row of an array."""
    if is_arrow(data):
        import pyarrow as pa

        kind = as_arrow(data, name).type
        return (pa.types.is_list(kind) or pa.types.is_large_list(kind)) and not pa.types.is_nested(kind.value_type)
    listed = isinstance(data, list | tuple) or (
        isinstance(data, np.ndarray) and data.dtype == object and data.ndim == 1
    )
    return listed and len(data) > 0 and np.ndim(data[0]) == 1
