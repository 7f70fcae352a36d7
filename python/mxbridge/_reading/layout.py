"""Works out a text table's separator and header from its first rows."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice

from mxbridge._reading.records import OpenQuoteError, Record, split_records
from mxbridge._reading.source import MAX_COLUMNS, folded, row_error, too_wide

SAMPLE_ROWS = 100

_SEPARATORS = (b"\t", b";", b",", b"|")  # a tie goes to the one less likely to be part of a value
_EXCEL_HINT = re.compile(rb'"?sep=([\t -~])"?\n', re.IGNORECASE)
_COMMA_OUTSIDE_A_NUMBER = re.compile(rb"(?<!\d),|,(?!\d)")


@dataclass(frozen=True)
class Layout:
    """Where a file's table is."""

    separator: bytes
    columns: list[str]
    top: int
    """The line of the header or, if there is none, of the first row."""
    first_line: int
    """The first line that can hold values."""


def find_layout(sample: bytes, name: str, wanted: Collection[str] | None, separator: bytes | None) -> Layout:
    """Finds the table in a file's first lines.

    Args:
        sample: The lines.
        name: The file's name, for errors.
        wanted: Names that the header should have, or None if there is no header.
        separator: The separator, if the user gave it.
    """
    line = 1
    if hint := _EXCEL_HINT.match(sample):
        sample, line, separator = sample[hint.end() :], 2, separator or hint[1]
    splits = [_Split(sample, line, each) for each in ([separator] if separator else _SEPARATORS)]
    if not any(split.rows for split in splits):
        if broken := splits[0].broken:
            raise row_error(name, broken.line, str(broken))
        raise ValueError(f"{name}: the file is empty")
    splits = sorted((split for split in splits if split.rows), key=lambda split: -split.regularity)
    return _without_header(splits, name) if wanted is None else _with_header(splits, name, wanted)


class _Split:
    """The first rows as one separator divides them."""

    def __init__(self, sample: bytes, line: int, separator: bytes) -> None:
        self.separator = separator
        self.rows: list[Record] = []
        self.broken: OpenQuoteError | None = None
        try:
            for row in islice(split_records(sample, line, separator), SAMPLE_ROWS):
                self.rows.append(row)
        except OpenQuoteError as error:
            self.broken = error
        widths = Counter(len(row.fields) for row in self.rows)
        self.width = max(widths, key=lambda width: (widths[width], width), default=0)
        self.regularity = widths[self.width] if self.width > 1 else 0

    def heads_the_rest(self, index: int) -> bool:
        width = len(self.rows[index].fields)
        below = self.rows[index + 1 : index + 6]
        return 2 * sum(row.fits(width, width) for row in below) >= len(below)


def _with_header(splits: list[_Split], name: str, wanted: Collection[str]) -> Layout:
    names = {folded(column) for column in wanted}

    def merit(candidate: tuple[_Split, int]) -> tuple[int, bool, bool]:
        split, index = candidate
        row = split.rows[index]
        matches = names.intersection(folded(field.decode()) for field in row.fields[: MAX_COLUMNS + 1])
        return len(matches), row.filled > 1, split.heads_the_rest(index)

    candidates = [(split, index) for split in splits for index in range(len(split.rows)) if _under_titles(split, index)]
    split, index = max(candidates, key=merit)
    header = split.rows[index]
    _check_width(header, name)
    columns = [field.decode().strip() for field in header.fields]
    return Layout(split.separator, columns, header.line, _last_line(header) + 1)


def _under_titles(split: _Split, index: int) -> bool:
    """Whether all that is above a row can be passed over, being unlike the rows of a table or set apart from it."""
    header = split.rows[index]
    above = [row for row in split.rows[:index] if not row.fields[0].startswith(b"#")]
    if not above:
        return True
    room = max(header.filled // 2, 1)
    alike = sum(len(row.fields) == len(header.fields) and row.filled > room for row in above)
    set_apart = above[-1].filled == 0 or _last_line(above[-1]) + 1 < header.line
    return alike == 0 or (set_apart and alike <= 3)


def _without_header(splits: list[_Split], name: str) -> Layout:
    split = splits[0]
    rivals = {other.separator for other in splits if other.regularity == split.regularity > 0}
    if split.separator == b";" and b"," in rivals:
        for row in split.rows:
            if any(_COMMA_OUTSIDE_A_NUMBER.search(field) for field in row.fields):
                cause = "both commas and semicolons could separate the fields: give --separator"
                raise row_error(name, row.line, cause)
    # With no header to go by, only a comment or a lone cell counts as a title.
    top = next(
        row
        for row in split.rows
        if len(row.fields) == split.width or (row.filled > 1 and not row.fields[0].startswith(b"#"))
    )
    _check_width(top, name)
    return Layout(split.separator, [str(number + 1) for number in range(split.width)], top.line, top.line)


def _check_width(row: Record, name: str) -> None:
    if len(row.fields) > MAX_COLUMNS:
        raise row_error(name, row.line, too_wide(len(row.fields)))


def _last_line(row: Record) -> int:
    return row.line + sum(field.count(b"\n") for field in row.fields)
