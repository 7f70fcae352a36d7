"""What a network's inputs and labels accept, and how users' arrays are brought into that form."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mxbridge._buffers import as_floats, as_keys, as_numpy


@dataclass(frozen=True)
class Port:
    """One input of a network, or the labels of one output."""

    name: str
    role: str
    """``"values"``, ``"keys"`` for a hash embedding, ``"indices"`` for DL4J's own embeddings, or ``"labels"``."""
    dtype: np.dtype[Any]
    classes: int = 0
    """Above 1, one-dimensional labels are class numbers."""

    def checked(self, data: object) -> NDArray[Any]:
        """Views data of any length as an array that :meth:`converted` will take, or says what is wrong with it."""
        what = f"the labels of {self.name!r}" if self.role == "labels" else f"the input {self.name!r}"
        array = as_keys(data, what) if self.role == "keys" else as_numpy(data, what)
        if array.dtype == np.bool_:
            array = array.view(np.uint8)
        if array.dtype.kind not in "fiu":
            raise ValueError(f"{what} must be real numbers, got {array.dtype}")
        if array.ndim == 0 or 0 in array.shape[1:]:
            raise ValueError(f"{what} must have a row of values for each example, got shape {array.shape}")
        if self._is_class_numbers(array):
            if array.dtype.kind == "f":
                raise ValueError(f"{what} must be integer classes or rows of {self.classes} values, got {array.dtype}")
            _require_within(array, 0, self.classes - 1, f"{what} must be classes from 0 to {self.classes - 1}")
        elif array.dtype.kind == "f":
            most = float(np.finfo(self.dtype).max)
            _require_within(array, -most, most, f"{what} must be finite in {self.dtype}")
        return array

    def converted(self, batch: NDArray[Any]) -> NDArray[Any]:
        """One batch as DL4J wants it. A contiguous batch of the right type is not copied."""
        if self._is_class_numbers(batch):
            one_hot = np.zeros((len(batch), self.classes), self.dtype)
            one_hot[np.arange(len(batch)), batch] = 1
            return one_hot
        exact = self.role in ("keys", "indices") and batch.dtype.kind in "iu"
        array = as_keys(batch, self.name) if exact else as_floats(batch, self.name, self.dtype)
        return array.reshape(-1, 1) if array.ndim == 1 else array

    def _is_class_numbers(self, array: NDArray[Any]) -> bool:
        return self.classes > 1 and array.ndim == 1


def _require_within(array: NDArray[Any], low: float, high: float, rule: str) -> None:
    # min and max pass NaN on, and need no second array of the data's size.
    if array.size and not low <= float(array.min()) <= float(array.max()) <= high:
        wide = array.astype(np.float64)
        position = tuple(np.argwhere(~((wide >= low) & (wide <= high)))[0])
        raise ValueError(f"{rule}, got {array[position]} in row {position[0]}")
