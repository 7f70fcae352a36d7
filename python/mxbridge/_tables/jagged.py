"""Reads features as Java takes them: flat keys, with offsets and optional weights if they are bags."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mxbridge._checks import wrong_type
from mxbridge._jvm.buffers import address, as_arrow, as_floats, as_keys, as_numpy, is_arrow, refuse_nulls
from mxbridge._jvm.protocol import Buffer

Shape: TypeAlias = tuple[int, ...]

_COMBINERS = ("sum", "mean", "sqrtn")


class Feature(NamedTuple):
    """One feature of a batch. ``shape`` is that of its rows, less their last axis."""

    keys: NDArray[np.int64]
    shape: Shape
    offsets: NDArray[Any] | None = None
    weights: NDArray[np.float32] | None = None

    def arguments(self) -> tuple[Buffer, int, Buffer, int, int, Buffer]:
        """The feature as a single table's calls take it."""
        width, rows = (0, self.keys.size) if self.offsets is None else (self.offsets.itemsize, self.shape[0])
        return self.keys, self.keys.size, self.offsets, width, rows, self.weights


class JaggedBatch:
    """A group's features, which it keeps alive, with the matrix of addresses and sizes that ``GroupBridge`` reads."""

    __slots__ = ("features", "layout", "shapes")

    def __init__(self, features: list[Feature]) -> None:
        fields: list[int] = []
        for keys, shape, offsets, weights in features:
            if offsets is None:
                fields += address(keys), keys.size, 0, 0, keys.size, 0
            else:
                fields += address(keys), keys.size, address(offsets), offsets.itemsize, shape[0], address(weights)
        self.features = features
        self.layout = np.array(fields, np.int64)
        self.shapes = [feature.shape for feature in features]


def named_columns(batch: Any) -> Callable[[str], Any]:
    """Gives the columns of a dict, an Arrow table or a data frame by name, and touches no others."""
    if isinstance(batch, Mapping):
        names = list(batch)
    elif is_arrow(batch) and (hasattr(batch, "column_names") or hasattr(batch, "columns")):
        names = list(batch.column_names if hasattr(batch, "column_names") else batch.columns)
    else:
        raise wrong_type("batch", "a dict, an Arrow table, a data frame or the group's addresses", batch)
    distinct = set(names)

    def column(name: str) -> Any:
        if name not in distinct or (len(distinct) < len(names) and names.count(name) > 1):
            raise ValueError(f"the batch must have one column {name!r}, got the columns {names}")
        return batch[name]

    return column


def java_combiner(combiner: object, name: str = "combiner") -> str:
    """The name of a ``Combiner``."""
    if not isinstance(combiner, str) or combiner not in _COMBINERS:
        raise wrong_type(name, "'sum', 'mean' or 'sqrtn'", combiner)
    return combiner.upper()


def read_plain(ids: object, name: str) -> Feature:
    """Takes keys of any shape, but not what could be ``(values, offsets)``."""
    if isinstance(ids, tuple) and len(ids) == 2 and np.ndim(ids[1]):
        raise ValueError(f"{name} has no combiner, so it cannot be (values, offsets): give it one, or pass an array")
    keys = as_keys(ids, name)
    return Feature(keys, keys.shape)


def read_bags(bags: object, weights: object, name: str = "bags", weights_name: str = "weights") -> Feature:
    """Takes Arrow lists, ``(values, offsets)``, a list of lists, or a matrix with a bag in each row."""
    values, offsets = _pair(bags, name) if isinstance(bags, tuple) else _ragged(bags, name)
    if offsets is None:
        raise wrong_type(name, "Arrow lists, (values, offsets), a list of lists or a matrix", bags)
    keys = as_keys(values, name)
    if keys.ndim != 1:
        raise ValueError(f"{name} must hold single ids, got values of shape {keys.shape}")
    flat = None if weights is None else _weights(weights, weights_name, keys, offsets)
    return Feature(keys, (len(offsets) - 1,), offsets, flat)


def _weights(weights: object, name: str, keys: NDArray[Any], bag_offsets: NDArray[Any]) -> NDArray[np.float32]:
    values, offsets = _ragged(weights, name)
    flat = as_floats(values, name)
    if flat.shape != keys.shape:
        raise ValueError(f"{name} must have one value for each of the {keys.size} ids, got shape {flat.shape}")
    if offsets is not None and not np.array_equal(np.diff(offsets), np.diff(bag_offsets)):
        raise ValueError(f"{name} must be lists of the same lengths as the bags, or one flat array")
    return flat


def _pair(bags: tuple[Any, ...], name: str) -> tuple[Any, NDArray[Any]]:
    if len(bags) != 2:
        raise ValueError(f"{name} as a tuple must be (values, offsets), got {len(bags)} items")
    offsets = as_keys(bags[1], f"{name}: offsets")
    if offsets.ndim != 1 or offsets.size == 0 or offsets[0] != 0:
        raise ValueError(f"{name}: offsets must be a vector that starts at 0 and ends at the number of ids")
    return bags[0], offsets


def _ragged(data: object, name: str) -> tuple[Any, NDArray[Any] | None]:
    """Returns the flat values, and their offsets or None if the data is not grouped."""
    if is_arrow(data):
        return _arrow_lists(as_arrow(data, name), name)
    if isinstance(data, list) and all(isinstance(bag, list | tuple) or np.ndim(bag) == 1 for bag in data):
        return [value for bag in data for value in bag], np.cumsum([0, *map(len, data)], dtype=np.int64)
    array = as_numpy(data, name)
    if array.ndim != 2:
        return array, None
    return array.reshape(-1), np.arange(len(array) + 1, dtype=np.int64) * array.shape[1]


def _arrow_lists(column: Any, name: str) -> tuple[Any, NDArray[Any] | None]:
    import pyarrow as pa

    refuse_nulls(column, name)
    if pa.types.is_fixed_size_list(column.type):
        offsets = np.arange(len(column) + 1, dtype=np.int64) * column.type.list_size
    elif pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
        offsets = column.offsets.to_numpy() if len(column) else np.zeros(1, np.int64)
    else:
        return column, None
    values = column.flatten()
    if values.null_count:
        position = values.is_null().index(True).as_py() + offsets[0]
        raise ValueError(f"{name} has a null in row {np.searchsorted(offsets, position, 'right') - 1}: drop it first")
    return values, offsets
