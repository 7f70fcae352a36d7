"""What a network's inputs and labels accept, and how users' arrays are brought into that form."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mxbridge._jvm.buffers import as_floats, as_keys, as_numpy
from mxbridge.dl4j._columns import Column, Lists, Masked, is_lists

Arrays = tuple[NDArray[Any], NDArray[Any] | None]
"""A batch of one port as DL4J takes it, with its mask."""


@dataclass(frozen=True)
class Port:
    """One input of a network, or the labels of one output."""

    name: str
    role: str
    """As Java's ``NetworkPort`` describes it, like ``target`` and ``channels_last``."""
    dtype: np.dtype[Any]
    bound: int
    """What indices or class numbers must stay below, or 0 where the port takes none."""
    target: str
    channels_last: bool

    @property
    def is_input(self) -> bool:
        return self.role not in ("labels", "classes")

    @property
    def is_hashed(self) -> bool:
        return self.role in ("keys", "sequence", "bag")

    @property
    def _what(self) -> str:
        return f"the input {self.name!r}" if self.is_input else f"the labels of {self.name!r}"

    def checked(self, data: object) -> Column:
        """Views data of any length as a column that :meth:`converted` will take, or says what is wrong with it."""
        if isinstance(data, Masked):
            values = self._checked_array(data.values)
            return Masked(values, self._checked_mask(data.mask, len(values)))
        if self.role in ("sequence", "bag") and is_lists(data, self._what):
            return Lists.read(data, self._what, even=self.role == "sequence")
        return self._checked_array(data)

    def converted(self, batch: Column) -> Arrays:
        """One batch as DL4J wants it. A contiguous array of the right type is not copied."""
        if isinstance(batch, Lists):
            batch = batch.padded()
        if isinstance(batch, Masked):
            return self._converted_array(batch.values), np.require(batch.mask, self.dtype, ["C", "A"])
        return self._converted_array(batch), None

    def _checked_mask(self, data: object, examples: int) -> NDArray[Any]:
        what = f"the mask of {self._what}"
        mask = as_numpy(data, what)
        if mask.dtype.kind not in "bfiu" or mask.ndim not in (1, 2) or len(mask) != examples or 0 in mask.shape[1:]:
            raise ValueError(f"{what} must be {examples} rows of numbers, got {mask.dtype} of shape {mask.shape}")
        self._require_finite(mask, what)
        return mask[:, None] if mask.ndim == 1 else mask

    def _checked_array(self, data: object) -> NDArray[Any]:
        what = self._what
        array = as_keys(data, what) if self.is_hashed else as_numpy(data, what)
        if array.dtype == np.bool_:
            array = array.view(np.uint8)
        if array.dtype.kind not in "fiu":
            raise ValueError(f"{what} must be real numbers, got {array.dtype}")
        if array.ndim == 0 or 0 in array.shape[1:]:
            raise ValueError(f"{what} must have a row of values for each example, got shape {array.shape}")
        one_hot = self._needs_one_hot(array)
        if one_hot and array.dtype.kind == "f":
            raise ValueError(f"{what} must be integer classes or rows of {self.bound} values, got {array.dtype}")
        if one_hot or (self.bound and self.role != "labels"):
            # DL4J would drop a fraction, wrap a large index round, and give an unknown class no loss.
            rule = f"{what} must be {'indices' if self.is_input else 'classes'} from 0 to {self.bound - 1}"
            _require_within(array, 0, self.bound - 1, rule)
            if array.dtype.kind == "f":
                _require(array, array % 1 == 0, rule)
        elif array.dtype.kind == "f":
            self._require_finite(array, what)
        return array

    def _require_finite(self, array: NDArray[Any], what: str) -> None:
        most = float(np.finfo(self.dtype).max)
        _require_within(array, -most, most, f"{what} must be finite in {self.dtype}")

    def _converted_array(self, batch: NDArray[Any]) -> NDArray[Any]:
        if self._needs_one_hot(batch):
            one_hot = np.zeros((len(batch), self.bound), self.dtype)
            one_hot[np.arange(len(batch)), batch] = 1
            return one_hot
        if self.role == "indices" and batch.dtype != self.dtype:  # a narrower float would merge large ones
            batch = batch.astype(np.int64, copy=False)
        exact = (self.is_hashed or self.role == "indices") and batch.dtype.kind in "iu"
        array = as_keys(batch, self.name) if exact else as_floats(batch, self.name, self.dtype)
        return array.reshape(-1, 1) if array.ndim == 1 else array

    def _needs_one_hot(self, array: NDArray[Any]) -> bool:
        return self.role == "labels" and self.bound > 1 and array.ndim == 1


def _require_within(array: NDArray[Any], low: float, high: float, rule: str) -> None:
    # min and max pass NaN on, and need no second array of the data's size.
    if array.size and not low <= float(array.min()) <= float(array.max()) <= high:
        wide = array.astype(np.float64)
        _require(array, (wide >= low) & (wide <= high), rule)


def _require(array: NDArray[Any], holds: NDArray[np.bool_], rule: str) -> None:
    if not holds.all():
        position = tuple(np.argwhere(~holds)[0])
        raise ValueError(f"{rule}, got {array[position]} in row {position[0]}")
