"""Reads numbers from text, with a decimal point or a decimal comma."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mxbridge._reading.source import Block, Source, quoted
from mxbridge._reading.values import text_column

LARGEST = 1e30
MISSING = ("", "?", "na", "n/a", "#n/a", "nan", "null", "none", "\\n")
"""How programs write a missing number, in lower case."""

_NAMES = {".": "point", ",": "comma"}


@dataclass(frozen=True)
class _Reading:
    """Some columns as one decimal mark reads them."""

    values: list[NDArray[np.float64]]
    failure: tuple[int, str] | None
    """The row and column of the first value that is no number."""


class NumberReader:
    """Reads one pass over a source. The first number that only one decimal mark explains settles it for the rest."""

    def __init__(self, source: Source) -> None:
        self._marks = source.decimal_marks
        self._allowed = source.decimal_marks
        self._usual = source.usual_decimal_mark

    def read(self, block: Block, columns: Sequence[tuple[str, pa.Array]]) -> list[NDArray[np.float64]]:
        """The values of named columns of a block, with NaN for those that are missing."""
        if not columns:
            return []
        texts = {
            name: pc.utf8_trim_whitespace(text_column(block, name, column))
            for name, column in columns
            if not _is_number(column)
        }
        parsed = dict(zip(texts, self._parse(block, texts), strict=True))
        values = [_as_doubles(column) if _is_number(column) else parsed[name] for name, column in columns]
        for (name, _), column in zip(columns, values, strict=True):
            if len(large := np.flatnonzero(np.abs(column) > LARGEST)):
                cause = f"{column[large[0]]} in column {quoted(name)} is beyond the limit of ±{LARGEST}"
                raise block.error(int(large[0]), cause)
        return values

    def _parse(self, block: Block, texts: dict[str, pa.Array]) -> list[NDArray[np.float64]]:
        present = {mark for mark in ".," for text in texts.values() if pc.any(pc.match_substring(text, mark)).as_py()}
        readings = {mark: _read(texts, mark) for mark in (self._marks if present else self._marks[0])}
        sound = [mark for mark, reading in readings.items() if reading.failure is None]
        if not sound:
            row, name = max(reading.failure for reading in readings.values() if reading.failure)
            raise block.error(row, self._not_a_number(texts[name].slice(row, 1), name))
        if len(sound) == 2:  # every mark is followed by just three digits, as in 1.234
            if present != {self._usual}:
                raise _ambiguous(block, texts, min(present - {self._usual}))
            sound = list(present)
        if present:
            self._marks = sound[0]
        return readings[sound[0]].values

    def _not_a_number(self, value: pa.Array, name: str) -> str:
        what = f"{quoted(value[0].as_py())} in column {quoted(name)}"
        for mark in self._allowed if len(self._allowed) > 1 else "":
            if _read({name: value}, mark).failure is None:
                return f"{what} has a decimal {_NAMES[mark]}, and other numbers do not: use one decimal mark"
        return f"{what} is not a number: correct it, or leave it empty"


def parse_number(text: str) -> float | None:
    """One number with either decimal mark, a point being tried first, or None if the text is not a number."""
    for mark in ".,":
        if re.fullmatch(rf"[+-]?(\d+[{mark}]?\d*|[{mark}]\d+)([eE][+-]?\d+)?", text, re.ASCII):
            return float(text.replace(",", "."))
    return None


def _read(texts: dict[str, pa.Array], mark: str) -> _Reading:
    grouping = "[" + ("," if mark == "." else ".") + " '\u00a0\u202f\u2019]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({grouping}\d{{3}})+)"
    number = rf"^[+\-−]?({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?$"
    values, failures = [], []
    for name, text in texts.items():
        if mark == "." and (plain := _plain_numbers(text)) is not None:
            values.append(plain)
            continue
        valid = pc.match_substring_regex(text, number)
        wrong = pc.invert(pc.or_(valid, pc.is_in(pc.ascii_lower(text), pa.array(MISSING))))
        if (row := pc.index(wrong, True).as_py()) >= 0:
            failures.append((row, name))
            continue
        digits = pc.replace_substring_regex(pc.if_else(valid, text, None), grouping + r"|^\+", "")
        values.append(_as_doubles(pc.replace_substring(pc.replace_substring(digits, mark, "."), "−", "-")))
    return _Reading(values, min(failures, default=None))


def _plain_numbers(text: pa.Array) -> NDArray[np.float64] | None:
    try:
        return _as_doubles(text)
    except pa.ArrowInvalid:
        return None


def _ambiguous(block: Block, texts: dict[str, pa.Array], mark: str) -> ValueError:
    found = ((pc.index(pc.match_substring(text, mark), True).as_py(), name) for name, text in texts.items())
    row, name = min(place for place in found if place[0] >= 0)
    cause = (
        f"the {_NAMES[mark]} of {quoted(texts[name][row].as_py())} in column {quoted(name)} could mark "
        "decimals or thousands: give --decimal point or --decimal comma"
    )
    return block.error(row, cause)


def _is_number(column: pa.Array) -> bool:
    kind = column.type
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind))


def _as_doubles(column: pa.Array) -> NDArray[np.float64]:
    return np.asarray(column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
