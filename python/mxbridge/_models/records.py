"""Rows that are dicts of Python's values, which a service scores one or a few at a time.

Making Arrow columns of them would take a millisecond, so their values cross to Java as JSON. As in a table, Java alone
decides what they mean.
"""

import datetime
import functools
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any
from uuid import UUID

import numpy as np

from mxbridge._data.source import as_words, folded, quoted
from mxbridge._models.model import Field

Record = Mapping[str, Any]

# What JSON lacks, and how a table would write it. By exact type, since pandas' NaT is a datetime too.
_AS_JSON: dict[type, Callable[[Any], Any]] = {
    **dict.fromkeys((datetime.date, datetime.datetime, datetime.time, UUID), str),
    **dict.fromkeys((np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64), int),
    **dict.fromkeys((set, frozenset), list),
    np.bool_: bool,
}
_ENCODER = json.JSONEncoder(separators=(",", ":"), default=lambda value: _AS_JSON[type(value)](value))
_SINGLE = (str, int, float, type(None), bytes)


class RecordLayout:
    """Finds the values of a model's fields in a record. Names match as a table's do, and an absent field is missing."""

    def __init__(self, fields: Sequence[Field]) -> None:
        self.names = [field.name for field in fields]
        self._fields = fields
        self._exact = frozenset(self.names)
        self._single = [at for at, field in enumerate(fields) if not field.multi]
        self._matches = functools.lru_cache(1 << 13)(functools.partial(_matches, self.names))

    def values_of(self, record: Record) -> list[Any]:
        """In the order of the fields."""
        values = list(map(record.get, self.names))
        if others := record.keys() - self._exact:
            found = self._respelt(record, others)
            if not found and len(others) == len(record):
                wanted, given = (", ".join(map(quoted, names)) for names in (self.names[:12], list(record)[:12]))
                raise ValueError(f"a row must name some of the model's fields, such as {wanted}, got {given}")
            for at, name in found.items():
                values[at] = record[name]
        return values

    def are_columns(self, values: Sequence[Any]) -> bool:
        """Whether a dict with these values is a table. Of a model with only bags, that takes lists of lists."""
        for at in self._single:
            if values[at] is not None:
                return _is_sequence(values[at])
        return any(
            _is_sequence(value) and any(field.kind == "vector" or _is_sequence(item) for item in _plain(value))
            for field, value in zip(self._fields, values, strict=True)
        )

    def _respelt(self, record: Record, others: Iterable[str]) -> dict[int, str]:
        """For each field that the record lacks, the name that is closest to its own."""
        close: dict[int, list[tuple[int, str]]] = {}
        for name in others:
            for at, distance in self._matches(name):
                if self.names[at] not in record:
                    close.setdefault(at, []).append((distance, name))
        for at, names in close.items():
            names.sort()
            if len(names) > 1 and names[0][0] == names[1][0]:
                both = f"{quoted(names[0][1])} and {quoted(names[1][1])}"
                raise ValueError(f"{both} are both the field {quoted(self.names[at])}: rename one")
        return {at: names[0][1] for at, names in close.items()}


def as_json(values: list[Any]) -> str | None:
    """None if a value has a type that only Arrow passes on whole, such as a float32 or a decimal."""
    try:
        return _ENCODER.encode(values)
    except (KeyError, TypeError):
        return None


def are_records(rows: object) -> bool:
    """Whether this is a list of dicts by name. Dicts by position are a table of unnamed columns."""
    return isinstance(rows, list | tuple) and all(map(is_record, rows))


def is_record(row: object) -> bool:
    """Whether this is a dict by name."""
    return isinstance(row, dict | Mapping) and isinstance(next(iter(row), ""), str)


def _matches(fields: Sequence[str], name: str) -> list[tuple[int, int]]:
    """The fields that a name may stand for, each with 0 if only its case differs and 1 if only its words agree."""
    given, words = folded(str(name)), as_words(str(name))
    return [(at, int(folded(field) != given)) for at, field in enumerate(fields) if as_words(field) == words]


def _is_sequence(value: object) -> bool:
    return not isinstance(value, _SINGLE) and isinstance(value, Iterable) and not isinstance(value, Mapping)


def _plain(values: Any) -> Iterable[Any]:
    return values.to_pylist() if hasattr(values, "to_pylist") else values  # type: ignore[no-any-return]
