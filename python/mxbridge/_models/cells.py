"""Hands columns to Java, which alone decides what their cells mean.

Java reads text where it lies. Arrow first writes other types as text that loses nothing, and the ``Kind`` says which.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mxbridge._data.source import Source, quoted
from mxbridge._data.spans import Spans
from mxbridge._jvm.buffers import address, as_arrow, without_views

_UNITS = {"s": "SECONDS", "ms": "MILLIS", "us": "MICROS", "ns": "NANOS"}


class Kind(IntEnum):
    """Java's ``Column.Kind``."""

    TEXT = 0
    NUMBER = 1
    BYTES = 2
    UUID = 3
    DURATION = 4
    DOUBLES = 5
    LIST = 6


class Columns:
    """Columns of one length as ``CellBridge`` takes them. Hold it until the call returns."""

    def __init__(self, origin: str, columns: Sequence[tuple[str, Any]], numeric: Sequence[bool] = ()) -> None:
        """Takes each column with its name: ``Spans``, or anything from Arrow. ``numeric`` marks the quantities."""
        self.rows = len(columns[0][1])
        self._held: list[Any] = []
        layouts: list[int] = []
        for at, (name, column) in enumerate(columns):
            try:
                layouts += self._layout(column, at < len(numeric) and numeric[at])
            except pa.ArrowException:
                raise unreadable(origin, name, column) from None
        self.layouts = np.array(layouts, np.int64)

    def _layout(self, column: Any, numeric: bool) -> tuple[int, ...]:
        if isinstance(column, Spans):
            self._held.append(column)
            text, size, bounds = column.fields.addresses
            return Kind.TEXT, text, size, bounds, column.position, column.fields.width, 1, 0
        if _holds_lists(column):
            return self._lists(as_arrow(column, "a column"))
        kind, array = _prepared(column, numeric)
        if kind is Kind.DOUBLES:
            self._held.append(doubles := np.ascontiguousarray(array.to_numpy(zero_copy_only=False)))
            return kind, address(doubles), doubles.nbytes, 0, 0, 1, 0, 0
        self._held.append(array)
        validity, offsets, data = (buffer.address if buffer else 0 for buffer in array.buffers())
        return kind, data, array.buffers()[2].size if data else 0, offsets, array.offset, 1, 0, validity

    def _lists(self, lists: pa.Array) -> tuple[int, ...]:
        """The layout of the lists, and then that of their items. A map's keys are its items."""
        values = None
        if pa.types.is_map(lists.type):
            lists = pa.ListArray.from_arrays(lists.offsets, lists.values)  # Arrow has few functions for maps
            items, numbers = lists.flatten().flatten()
            values = np.ascontiguousarray(numbers.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
        else:
            items = lists.flatten()
        if _holds_lists(items):
            raise pa.ArrowTypeError
        offsets = np.append(0, pc.list_value_length(lists).fill_null(0).to_numpy().cumsum()).astype(np.int32)
        self._held += [offsets, values]
        return Kind.LIST, address(values), len(items), address(offsets), 0, 1, 0, 0, *self._layout(items, False)


def decimal_marks(source: Source) -> tuple[str, bool]:
    """The mark that a source's numbers have unless they show otherwise, and whether they may have the other."""
    either = len(source.decimal_marks) > 1
    return source.usual_decimal_mark if either else source.decimal_marks, either


def unreadable(origin: str, name: str, column: Any) -> ValueError:
    """The error for a column of structs or the like."""
    cause = f"column {quoted(name)} holds {quoted(column.type)}, which is neither text nor numbers: leave it out"
    return ValueError(f"{origin}: {cause}")


def _holds_lists(column: Any) -> bool:
    return isinstance(column.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType | pa.MapType)


def _prepared(column: Any, numeric: bool) -> tuple[Kind, pa.Array]:
    stated = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    extension = getattr(stated, "extension_name", "")
    array = as_arrow(column, "a column")
    kind = array.type
    if extension == "arrow.uuid":
        return Kind.UUID, array.cast(pa.binary())
    if extension == "arrow.bool8":
        return _prepared(array.cast(pa.bool_()), numeric)
    if extension.startswith("pandas."):  # an interval or a period, whose text only pandas knows
        values = stated.to_pandas_dtype().__from_arrow__(pa.ExtensionArray.from_storage(stated, array.drop_null()))
        texts = pa.array(list(map(str, values)), pa.string())
        return Kind.TEXT, pc.replace_with_mask(pa.nulls(len(array), pa.string()), array.is_valid(), texts)
    if numeric and (pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind)):
        return Kind.DOUBLES, array.cast(pa.float64(), safe=False)
    if pa.types.is_float16(kind):  # Arrow would write the digits of the float32 that equals it
        return Kind.NUMBER, pa.array(array.to_numpy(zero_copy_only=False).astype(str), pa.string())
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return Kind.NUMBER, array.cast(pa.string())
    if pa.types.is_duration(kind):
        counts = array.cast(pa.int64()).cast(pa.string())
        return Kind.DURATION, pc.binary_join_element_wise(counts, _UNITS[kind.unit], " ")
    if "binary" in str(kind).partition("<")[0]:
        return Kind.BYTES, without_views(array).cast(pa.binary())
    if pa.types.is_timestamp(kind):  # its numbers count from the epoch in UTC, whatever its zone
        array = array.cast(pa.timestamp(kind.unit))
    return Kind.TEXT, without_views(array).cast(pa.string())
