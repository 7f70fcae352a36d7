"""Many files as one table, with their columns matched by name."""

from __future__ import annotations

import copy
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import pyarrow as pa

from mxbridge._data.mixing import Reader, in_order, interleaved
from mxbridge._data.source import Block, Source, as_words, quoted
from mxbridge._data.spans import one_text


@dataclass(frozen=True)
class Part:
    """A file, and the columns that its folders add to each of its rows."""

    file: Source
    partition: Mapping[str, str | None]

    def locate(self, column: str) -> int | pa.Scalar | None:
        """A column's position in the file, or else its one value, or else None."""
        if self.file.find(column):
            return self.file.position(column)
        values = [value for key, value in self.partition.items() if as_words(key) == as_words(column)]
        return one_text(values[-1])[0] if values else None

    def blocks(self, places: Sequence[int | pa.Scalar]) -> Iterator[Block]:
        """Yields the columns that :meth:`locate` found."""
        positions = [place for place in places if isinstance(place, int)]
        any_column = next((at for at, name in enumerate(self.file.columns) if name), 0)  # to count the rows by
        for block in self.file.blocks(positions or [any_column]):
            own = iter(block.columns)
            columns = [next(own) if isinstance(place, int) else pa.repeat(place, len(block)) for place in places]
            yield replace(block, columns=columns)


class Dataset(Source):
    """It has the columns of its first file, and the ``wanted`` ones of any. One that is read must be in every file."""

    def __init__(self, name: str, parts: Sequence[Part], wanted: Collection[str]) -> None:
        self.name = name
        self.size = sum(part.file.size for part in parts)
        self._parts = parts
        self._wanted = set(map(as_words, wanted))
        self._files = {part.file.name: part.file for part in parts}
        self._mixed_within: int | None = None
        self._unnamed = [part.file for part in parts if not part.file.has_names]
        self.has_names = not self._unnamed
        for file in self._unnamed:
            if len(file.columns) != len((first := self._unnamed[0]).columns):
                cause = f"there are {len(file.columns)} unnamed columns, and {first.name} has {len(first.columns)}"
                raise file.header_error(f"{cause}: files with no header must have the same columns")
        self._gather_columns()

    @property
    def files(self) -> Mapping[str, Source]:
        return self._files

    def mixed(self, rows: int) -> Source:
        other = copy.copy(self)
        other._mixed_within = rows
        return other

    def type_of(self, position: int) -> pa.DataType:
        places = [(part.file, self._locate(part, position)) for part in self._parts]
        kinds = {file.type_of(place) if isinstance(place, int) else pa.string() for file, place in places}
        kinds = kinds - {pa.null()} or kinds
        if all(map(pa.types.is_signed_integer, kinds)):
            return max(kinds, key=lambda kind: kind.bit_width)
        return kinds.pop() if len(kinds) == 1 else pa.string()  # a float would round the ids among its values

    def name_by_width(self, layouts: Sequence[Sequence[str]]) -> None:
        in_folders = set(map(as_words, self.partition_columns))
        for file in self._unnamed:
            file.name_by_width([[name for name in layout if as_words(name) not in in_folders] for layout in layouts])
        self._gather_columns()

    def blocks(self, positions: Sequence[int]) -> Iterator[Block]:
        # A column that the last file lacks is reported before the first is read.
        readers = [
            Reader(part.file.size, partial(part.blocks, [self._locate(part, position) for position in positions]))
            for part in self._parts
        ]
        return in_order(readers) if self._mixed_within is None else interleaved(readers, self._mixed_within)

    def _gather_columns(self) -> None:
        self._rename(self._parts[0].file.columns)
        later: dict[str, str] = {}
        for file in {tuple(part.file.columns): part.file for part in self._parts}.values():
            known = {position for name in self.columns if name for position in file.find(name)}
            later |= {as_words(name): name for at, name in enumerate(file.columns) if name and at not in known}
        self._rename(self.columns + [name for words, name in later.items() if words in self._wanted])
        own = len(self.columns)
        for key in dict.fromkeys(key for part in self._parts for key in part.partition):
            if not self.find(key):
                self._rename([*self.columns, key])
        self.partition_columns = self.columns[own:]
        self.later_columns = [name for name in later.values() if not self.find(name)]
        self._check_width()

    def _locate(self, part: Part, position: int) -> int | pa.Scalar:
        name = self.columns[position]
        if (place := part.locate(name)) is None:
            other = next(each.file.name for each in self._parts if each.locate(name) is not None)
            cause = f"there is no column {quoted(name)}, which {other} has"
            raise part.file.header_error(f"{cause}: add it, or leave out the column or the file")
        return place
