"""Tells from a file's labels whether to classify or regress, and reads classes."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mxbridge._fm.machine import MISSING_KEY
from mxbridge._reading.numbers import MISSING, parse_number
from mxbridge._reading.source import Block, Source, quoted
from mxbridge._reading.values import python_text, text_column

_LOOKS_NUMERIC = re.compile(r"[+\-−]?[.,]?\d[\d.,'\s]*([eE][+-]?\d+)?")
_NO_CLASS = frozenset(MISSING) - {"none"}  # "none" against "some" is a fair pair of classes


class ThirdNumberError(ValueError):
    """A label that began with two numbers has a third, so it was a quantity after all."""

    def __init__(self, message: str, origin: str) -> None:
        super().__init__(message)
        self.origin = origin


@dataclass(frozen=True)
class Classes:
    """The two values of a label, as :func:`class_of` spells them."""

    negative: str
    positive: str

    def read(self, block: Block, name: str, column: pa.Array) -> NDArray[np.float64]:
        """1 for each positive row, 0 for each negative one, and NaN where the label is missing."""
        coded = pc.dictionary_encode(text_column(block, name, column), null_encoding="encode")
        positions = np.from_dlpack(coded.indices).astype(np.intp)  # to_numpy would spend a second importing pandas
        known = {self.negative: 0.0, self.positive: 1.0, None: np.nan}
        targets = []
        for position, text in enumerate(coded.dictionary):
            if (value := class_of(text.as_py())) not in known:
                raise self._third_value(block, int(np.argmax(positions == position)), name, str(value))
            targets.append(known[value])
        return np.take(np.array(targets, np.float64), positions)

    def _third_value(self, block: Block, row: int, name: str, value: str) -> ValueError:
        error = block.error(
            row,
            f"the label {quoted(name)} is {quoted(value)}, a third value beside {quoted(self.negative)} and "
            f"{quoted(self.positive)}: a label must have two values, or be a number",
        )
        numbers = all(_LOOKS_NUMERIC.fullmatch(each) for each in (self.negative, self.positive, value))
        return ThirdNumberError(str(error), block.origin) if numbers else error


class ClassReader:
    """Reads one pass over a label. It goes by the values' keys, and looks at the text only when one of them is new."""

    def __init__(self, classes: Classes, name: str) -> None:
        self._classes = classes
        self._name = name
        self._keys = np.array([MISSING_KEY], np.int64)
        self._targets = np.array([np.nan])

    def read(self, block: Block, keys: NDArray[np.int64]) -> NDArray[np.float64]:
        """As :meth:`Classes.read`, for a block's last column and its keys."""
        places = self._keys.searchsorted(keys)
        if (self._keys.take(places, mode="clip") == keys).all():
            return self._targets.take(places)
        targets = self._classes.read(block, self._name, block.array(-1))
        self._keys, firsts = np.unique(keys, return_index=True)
        self._targets = targets[firsts]
        return targets


def class_of(text: str | None) -> str | None:
    """One spelling for each label, so that 1 and 1.0 are one class. None stands for a missing label."""
    text = unicodedata.normalize("NFC", text or "").strip()
    if text.lower() in _NO_CLASS:
        return None
    if text.lower() in ("true", "false"):
        return text.lower()
    number = parse_number(text)
    return text if number is None or abs(number) >= 2**53 else python_text(number)


def find_classes(source: Source, position: int, positive: str | None) -> Classes | None:
    """The label's two classes, or None if it is a quantity. Reading stops at the block that shows a second value."""
    name = source.columns[position]
    counts: Counter[str] = Counter()
    for block in source.blocks([position]):
        for entry in pc.value_counts(text_column(block, name, block.array(0))).to_pylist():
            if (value := class_of(entry["values"])) is not None:
                counts[value] += entry["counts"]
        if len(counts) > 1:
            break
    if not counts:
        raise source.header_error(f"there are no rows with a value for the label {quoted(name)}")
    commonest = [value for value, _ in counts.most_common(2)]
    if len(counts) == 1:
        raise source.header_error(
            f"the label {quoted(name)} is {quoted(commonest[0])} in every row: it needs two values"
        )
    if len(counts) > 2 and positive is None and any(_LOOKS_NUMERIC.fullmatch(value) for value in commonest):
        return None
    numbers = all(parse_number(value) is not None for value in commonest)
    low, high = sorted(commonest, key=float) if numbers else sorted(commonest, key=lambda text: (text.lower(), text))
    if positive is None or class_of(positive) == high:
        return Classes(low, high)
    if class_of(positive) != low:
        raise ValueError(f"--positive must be {quoted(low)} or {quoted(high)}, got {quoted(positive)}")
    return Classes(high, low)
