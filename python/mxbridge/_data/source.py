"""What every table offers, wherever it comes from: named columns, read a block of rows at a time."""

from __future__ import annotations

import difflib
import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa

from mxbridge._data.spans import Spans

MAX_COLUMNS = 4096

_BETWEEN_WORDS = re.compile(r"(?<=\w)[\s_-](?=[^\W\d])|(?<=[^\W\d])[\s_](?=\d)")  # f1_1 is not f11, nor t-1 t1


@dataclass(frozen=True)
class Block:
    """Consecutive rows of some columns."""

    columns: Sequence[pa.Array | Spans]
    origin: str
    row_number: Callable[[int], int]
    progress: float
    """The share of the source that has been read."""

    def __len__(self) -> int:
        return len(self.columns[0])

    def array(self, index: int) -> pa.Array:
        """One of the columns, as an Arrow array."""
        column = self.columns[index]
        return column.to_arrow() if isinstance(column, Spans) else column

    def slice(self, start: int, count: int, progress: float) -> Block:
        """Some of the rows, with no copy."""
        columns = [column.slice(start, count) for column in self.columns]
        return Block(columns, self.origin, lambda row: self.row_number(start + row), progress)

    def error(self, index: int, cause: str) -> ValueError:
        """An error that says where the row at ``index`` is in the source."""
        return row_error(self.origin, self.row_number(index), cause)


class EmptyFileError(ValueError):
    """A file has neither a header nor rows."""


class Source(ABC):
    """A table that can be read any number of times."""

    name: str
    columns: list[str]
    """A column whose name is empty is never read."""

    partition_columns: Sequence[str] = ()
    """The columns that come from the names of folders."""

    later_columns: Sequence[str] = ()
    """The columns that were left out because the first of its files lacks them."""

    has_names: bool = True
    """False when the names are only the columns' numbers, from 1."""

    is_file: bool = True

    size: int = 0
    """The bytes of its files."""

    decimal_marks: str = "."
    """The marks that numbers written as text may use."""

    usual_decimal_mark: str = "."
    """The mark that settles a number such as 1.234 when no other number does."""

    @abstractmethod
    def blocks(self, positions: Sequence[int]) -> Iterator[Block]:
        """Yields the columns at these positions, in blocks that are never empty."""

    @property
    def stored_columns(self) -> list[str]:
        """The columns that the rows themselves have, by which those of a file with no header are named."""
        return [name for name in self.columns if name not in self.partition_columns]

    @property
    def files(self) -> Mapping[str, Source]:
        """The tables that this one is made of, by the origin of their blocks. Each has its own decimal marks."""
        return {self.name: self}

    def mixed(self, rows: int) -> Source:
        """The same table, in an order in which any run of this many rows draws on its files in proportion."""
        return self

    def type_of(self, position: int) -> pa.DataType:
        """A type that holds every value of a file's column."""
        return pa.string()

    def position(self, column: str) -> int:
        """Finds the one column of this name, whatever its case."""
        found = self.positions(column)
        if len(found) > 1:
            raise self.header_error(f"columns {found[0] + 1} and {found[1] + 1} are both {quoted(column)}: rename one")
        return found[0]

    def positions(self, column: str) -> list[int]:
        """As :meth:`find`, but there must be at least one."""
        if not (found := self.find(column)):
            raise self.header_error(f"there is no column {quoted(column)}: {self._alternatives(column)}")
        return found

    def find(self, column: str) -> list[int]:
        """Finds every column of this name or, failing that, of its words."""
        return self._positions.get(folded(column)) or [
            position for position, name in enumerate(self.columns) if name and as_words(name) == as_words(column)
        ]

    def name_by_width(self, layouts: Sequence[Sequence[str]]) -> None:
        """Gives unnamed columns the first of these lists of names that is of their number."""
        names = next((layout for layout in layouts if len(layout) == len(self.columns)), None)
        if names is None:
            allowed = " or ".join(str(width) for width in sorted({len(layout) for layout in layouts}))
            raise self.header_error(f"there are {len(self.columns)} unnamed columns, and the model takes {allowed}")
        self._rename(names)

    def header_error(self, cause: str) -> ValueError:
        """An error about the columns, rather than about one row of values."""
        return ValueError(f"{self.name}: {cause}")

    def _rename(self, columns: Sequence[str]) -> None:
        self.columns = list(columns)
        vars(self).pop("_positions", None)

    def _check_width(self) -> None:
        if not 0 < len(self.columns) <= MAX_COLUMNS:
            raise self.header_error(too_wide(len(self.columns)) if self.columns else "there are no columns")

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, name in enumerate(self.columns):
            if name:
                positions.setdefault(folded(name), []).append(position)
        return positions

    def _alternatives(self, column: str) -> str:
        if close := difflib.get_close_matches(folded(column), self._positions, n=1, cutoff=0.75):
            return f"did you mean {quoted(self.columns[self._positions[close[0]][0]])}?"
        names = [quoted(name) for name in self.columns if name]
        return f"the columns are {', '.join(names[:12])}{', ...' if len(names) > 12 else ''}"


def folded(name: str) -> str:
    """The form in which column names are compared."""
    return unicodedata.normalize("NFC", name.strip()).lower()


def as_words(name: str) -> str:
    """A looser form, which ``user_id``, ``userId`` and ``User Id`` share."""
    return _BETWEEN_WORDS.sub("", unicodedata.normalize("NFKC", folded(name))) or name


def quoted(value: object) -> str:
    """A user's value for a message: short, on one line, and with no control characters."""
    text = str(value)
    return repr(text if len(text) <= 40 else text[:37] + "...")


def row_error(origin: str, row: int, cause: str) -> ValueError:
    """The one line that reports a broken or ambiguous row."""
    return ValueError(f"{origin}: row {row}: {cause}")


def too_wide(count: int) -> str:
    """Why a table of this many columns is refused."""
    return f"there are {count:,} columns, and the limit is {MAX_COLUMNS:,}"
