"""Finds a label's two classes, or that it is a quantity. Java says which values are one class."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mxbridge._data.source import Block, Source, quoted
from mxbridge._data.spans import one_text
from mxbridge._jvm.buffers import as_arrow, without_views
from mxbridge._jvm.classes import CellBridge
from mxbridge._jvm.protocol import Buffer
from mxbridge._models.cells import Columns, unreadable

_Result = TypeVar("_Result")
_CLASS_TYPES = {"b": "bool", "i": "int", "u": "int", "f": "float"}


class ThirdNumberError(ValueError):
    """A label that began with two numbers has a third, so it was a quantity after all."""

    def __init__(self, message: str, origin: str) -> None:
        super().__init__(message)
        self.origin = origin


@dataclass(frozen=True)
class Classes:
    """The negative and the positive class, as an estimator shows them and as a model's file names them."""

    values: NDArray[Any]
    names: list[str]

    @classmethod
    def among(cls, labels: Any, name: str) -> Classes:
        """The classes of an Arrow column in order, however many they are. Each is shown as its first spelling."""
        try:
            distinct = pc.unique(without_views(as_arrow(labels, name)))
            distinct = distinct.filter(pc.invert(distinct.is_null(nan_is_null=True)))
        except pa.ArrowException:
            raise unreadable(name, name, labels) from None
        found = cls.of(distinct, name)
        order = list(np.argsort(found.values))
        if len(order) > 2:  # any two values are a fair pair, even "NA" and "EU"
            spelt = classes_of(distinct, name)
            firsts = {each: at for at in reversed(order) if (each := spelt[at])}
            order = [
                firsts[each] for each in (CellBridge().ordered(list(firsts)) if len(firsts) == 2 else sorted(firsts))
            ]
        return cls(found.values[order], [found.names[at] for at in order])

    @classmethod
    def of(cls, values: Any, name: str) -> Classes:
        """The classes that an Arrow column lists."""
        names = _read(CellBridge().class_names, values, name)
        return cls(as_arrow(values, name).to_numpy(zero_copy_only=False), names)

    @classmethod
    def restore(cls, names: list[str], kind: str | None) -> Classes:
        """Gives stored classes the type that they were fitted with or, after a file, that they look like."""
        if kind in (None, "bool") and set(names) == {"false", "true"}:
            return cls(np.array([name == "true" for name in names]), names)
        for its_kind, parse in (("int", int), ("float", float)):
            if kind == its_kind or (kind is None and all(map(CellBridge().is_quantity, names))):
                try:
                    return cls(np.array([parse(name) for name in names]), names)
                except ValueError:
                    continue
        return cls(np.array(names, dtype=object), names)

    def targets(self, labels: Any, name: str) -> NDArray[np.float64]:
        """For each label of an Arrow column, 0 or 1, NaN if it is missing, or -1 if it is neither class."""
        return np.array(_read(partial(CellBridge().targets, self.names), labels, name))

    @property
    def kind(self) -> str:
        """What :meth:`restore` needs beside the names."""
        return _CLASS_TYPES.get(self.values.dtype.kind, "text")


def classes_of(labels: Any, name: str) -> list[str | None]:
    """One spelling for each label of an Arrow column, so that 1 and 1.0 are one class. None is a missing label."""
    return _read(CellBridge().classes, labels, name)


def class_of(text: str) -> str | None:
    """The same for one label that is text."""
    return classes_of(one_text(text), "--positive")[0]


def find_classes(source: Source, position: int, positive: str | None) -> list[str]:
    """A file's two classes, or none if its label is a quantity. Reading stops at the block with a second value."""
    name = source.columns[position]
    counts: Counter[str] = Counter()
    for block in source.blocks([position]):
        counts.update(filter(None, classes_of(block.array(0), name)))
        if len(counts) > 1:
            break
    if not counts:
        raise source.header_error(f"there are no rows with a value for the label {quoted(name)}")
    commonest = [value for value, _ in counts.most_common(2)]
    if len(counts) == 1:
        raise source.header_error(
            f"the label {quoted(name)} is {quoted(commonest[0])} in every row: it needs two values"
        )
    if len(counts) > 2 and positive is None and any(map(CellBridge().is_quantity, commonest)):
        return []
    low, high = CellBridge().ordered(commonest)
    chosen = class_of(positive or high)
    if chosen not in (low, high):
        raise ValueError(f"--positive must be {quoted(low)} or {quoted(high)}, got {quoted(positive)}")
    return [low, high] if chosen == high else [high, low]


def third_class(block: Block, row: int, column: int, name: str, classes: Sequence[str], *, in_file: bool) -> ValueError:
    """The error for a row whose label, in this column of the block, is neither class."""
    value = str(block.array(column)[row]).strip()
    negative, positive = map(quoted, classes)
    if not in_file:
        return block.error(row, f"y must be {negative} or {positive}, got {quoted(value)}")
    error = block.error(
        row,
        f"the label {quoted(name)} is {quoted(value)}, a third value beside {negative} and {positive}: "
        "a label must have two values, or be a number",
    )
    return (
        ThirdNumberError(str(error), block.origin) if all(map(CellBridge().is_quantity, (*classes, value))) else error
    )


def _read(method: Callable[[Buffer, int], _Result], labels: Any, name: str) -> _Result:
    column = Columns(name, [(name, labels)])
    try:
        return method(column.layouts, column.rows)
    except ValueError as error:
        raise ValueError(f"in the label {quoted(name)}, {error}") from None
