"""Makes an Arrow column of NumPy, pandas or plain Python values, and loses nothing on the way."""

import datetime
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa

_MISSING_TYPES = ("NoneType", "NAType", "NaTType")
_LIST_TYPES = (list, set, frozenset, np.ndarray)


def from_python(values: Any) -> pa.Array:
    """Values keep their type if they all have one that Arrow knows, and otherwise become their own text."""
    if hasattr(getattr(values, "dtype", None), "categories"):
        coded = getattr(values, "array", values)
        return from_python(coded.categories).take(pa.array(coded.codes, mask=coded.codes < 0))
    if (untyped := getattr(values, "dtype", np.dtype(object)) == np.dtype(object)) and _are_lists(
        values := list(values)
    ):
        lists = [() if _is_missing(value) else value for value in values]
        offsets = np.cumsum([0, *map(len, lists)])
        return pa.LargeListArray.from_arrays(offsets, from_python([item for each in lists for item in each]))
    try:
        if not untyped or _are_of_one_type(values):
            return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        pass
    return pa.array([None if _is_missing(value) else _text(value) for value in values], pa.string())


def _are_lists(values: list[Any]) -> bool:
    return all(_is_missing(value) or isinstance(value, _LIST_TYPES) for value in values) and any(
        isinstance(value, _LIST_TYPES) for value in values
    )


def _are_of_one_type(values: list[Any]) -> bool:
    """Arrow would round integers among floats, cut times among dates, and drop a time's zone or nanoseconds."""
    types = set(map(type, values))
    if len(types) > 1:
        types = {type(value) for value in values if not _is_missing(value)}
    return len(types) <= 1 and not any(issubclass(each, datetime.datetime | datetime.time) for each in types)


def _is_missing(value: Any) -> bool:
    if isinstance(value, float | np.floating | Decimal | np.datetime64):
        return bool(value != value)
    return type(value).__name__ in _MISSING_TYPES


def _text(value: Any) -> str:
    if isinstance(value, Decimal) and "." in (text := f"{value:f}"):  # as text, its padding would be part of it
        return text.rstrip("0").rstrip(".")
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
