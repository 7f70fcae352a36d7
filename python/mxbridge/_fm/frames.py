"""The estimators' ``X`` and ``y`` as rows for a model."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mxbridge._buffers import as_arrow
from mxbridge._fm.columns import choose_fields, find_fields
from mxbridge._fm.machine import Machine
from mxbridge._fm.rows import Column, Rows
from mxbridge._reading.numbers import parse_number
from mxbridge._reading.source import quoted
from mxbridge._reading.typed import Frame, as_column
from mxbridge._reading.values import python_text

_CLASS_TYPES = {"b": "bool", "i": "int", "u": "int", "f": "float"}


class LabelledFrame:
    """A table with its labels, which are numbers unless :meth:`as_classes` is called."""

    def __init__(self, X: Any, y: Any) -> None:
        self.classes: NDArray[Any] | None = None
        self.names: list[str] = []
        """The classes as a model file spells them."""
        self._frame = Frame(X, "X")
        if isinstance(y, str):
            position = self._frame.position(y)
            self._label = Column(self._frame.columns[position], position)
        else:
            name = getattr(y, "name", None)
            self._label = Column(name if name and isinstance(name, str) else "y", self._frame.append(y, "y"))

    @property
    def class_type(self) -> str:
        """What :func:`typed_classes` needs to restore the classes."""
        return "text" if self.classes is None else _CLASS_TYPES.get(self.classes.dtype.kind, "text")

    def as_classes(self, classes: Any) -> LabelledFrame:
        """Makes the labels 0 and 1. The classes are those of the labels, in order, unless they are given."""
        labels = as_arrow(self._frame.column(self._label.position), "y")
        distinct = _distinct(labels if classes is None else as_arrow(as_column(classes, "classes"), "classes"))
        if len(distinct) != 2:
            fix = "use FMRegressor for a quantity" if len(distinct) > 2 else "give partial_fit both as classes"
            raise ValueError(
                f"{'y' if classes is None else 'classes'} must hold two classes, got {len(distinct)}: {fix}"
            )
        self.classes = distinct if classes is None else np.asarray(classes)
        self.names = [python_text(each) or "" for each in self.classes]
        coded = pc.dictionary_encode(labels, null_encoding="encode")
        targets = np.array([self._target(value) for value in coded.dictionary.to_pylist()], np.float64)
        self._frame.replace(self._label.position, pa.array(targets.take(coded.indices.to_numpy())))
        return self

    def new_rows(self, numeric: Sequence[str | int] | str) -> Rows:
        """The rows for a new model, which learns from every column."""
        names = [self._name_of(column) for column in ([numeric] if isinstance(numeric, str) else numeric)]
        return Rows(self._frame, choose_fields(self._frame, self._label, numeric=names), self._label)

    def rows_for(self, machine: Machine) -> Rows:
        """The rows for a model that already has its fields."""
        return Rows(self._frame, find_fields(self._frame, machine), self._label)

    def _target(self, value: Any) -> float:
        if (text := python_text(value)) is None:
            return np.nan
        if text not in self.names:
            raise ValueError(f"y must be {' or '.join(map(quoted, self.names))}, got {quoted(value)}")
        return self.names.index(text)

    def _name_of(self, column: str | int) -> str:
        if isinstance(column, str):
            return column
        count = len(self._frame.columns)
        if isinstance(column, bool) or not isinstance(column, int | np.integer) or not 0 <= column < count:
            raise ValueError(f"numeric must hold names, or positions in [0, {count - 1}], got {column!r}")
        return self._frame.columns[column]


def predict(machine: Machine, X: Any) -> NDArray[np.float64]:
    """The model's number or probability for each row of a table."""
    frame = Frame(X, "X")
    chunks = Rows(frame, find_fields(frame, machine)).chunks()
    return np.concatenate([np.empty(0), *(machine.predict(chunk.cells) for chunk in chunks)])


def typed_classes(machine: Machine) -> NDArray[Any]:
    """A model's classes in the type that they were fitted with or, if they came from a file, that they look like."""
    names = machine.classes
    kind = machine.training.get("class_type")
    if kind in (None, "bool") and set(names) == {"false", "true"}:
        return np.array([name == "true" for name in names])
    if kind in (None, "int") and all(re.fullmatch("-?[0-9]+", name) for name in names):
        return np.array([int(name) for name in names])
    if kind in (None, "float") and all(parse_number(name) is not None for name in names):
        return np.array([parse_number(name) for name in names])
    return np.array(names, dtype=object)


def _distinct(column: pa.Array) -> NDArray[Any]:
    try:
        values = pc.unique(column)
    except pa.ArrowNotImplementedError:
        raise ValueError(f"y must hold text, numbers or booleans, got {column.type}") from None
    return np.sort(values.filter(pc.invert(values.is_null(nan_is_null=True))).to_numpy(zero_copy_only=False))
