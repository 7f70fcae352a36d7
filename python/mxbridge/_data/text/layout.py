"""Works out a text table's separator and header from its first rows."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import takewhile

from mxbridge._data.source import MAX_COLUMNS, EmptyFileError, as_words, row_error, too_wide
from mxbridge._data.text.formats import refuse_other_text
from mxbridge._data.text.lines import Lines
from mxbridge._data.text.margins import is_units
from mxbridge._data.text.records import STRAY_QUOTE, Quotes, Record, split

SAMPLE_ROWS = 100
SELDOM_UNQUOTED = (b",", b";", b" ")
"""Separators so common in text that those who write with them must quote it. With tabs, many never do."""

_USUAL = (b"\t", b";", b",", b"|")  # a tie goes to the one less likely to be part of a value
_RARE = (b"::", b" ")
_EXCEL_HINT = re.compile(rb'"?sep=([\t -~])"?\n', re.IGNORECASE)
_COMMA_OUTSIDE_A_NUMBER = re.compile(r"(?<![0-9]),|,(?![0-9])")


@dataclass(frozen=True)
class Layout:
    """Where a file's table is."""

    separator: bytes
    columns: list[str]
    top: int
    """The line of the header or, if there is none, of the first row."""
    first_line: int
    """The first line that can hold values."""
    titles: list[Record]
    has_quoted_fields: bool
    needs_quotes: bool
    """Whether the first rows would be uneven if their quotes were only text."""


def find_layout(
    sample: bytes, name: str, wanted: Collection[str] | None, separator: bytes | None, quotes: Quotes | None
) -> Layout:
    """Finds the table in a file's first lines.

    Args:
        sample: The lines.
        name: The file's name, for errors.
        wanted: Names that the header should have, or None if there is no header.
        separator: The separator, if the user gave it.
        quotes: How fields are quoted, if the user said.
    """
    lines = Lines(sample, 1, 0)
    if hint := _EXCEL_HINT.match(sample):
        lines, separator = Lines(sample[hint.end() :], 2, 0), separator or hint[1]
    if not separator:
        refuse_other_text(sample, name)
    # Without a header to bear it out, a space is more likely to be part of a value.
    separators = [separator] if separator else [each for each in _USUAL + _RARE if wanted is not None or each != b" "]
    splits = [_Split(lines, each, quotes or "doubled") for each in separators]
    if not quotes and b'"' in sample:
        is_quoted = any(each.records.enclosed and each.regularity for each in splits)
        splits = [each.or_better_quoted(is_quoted) for each in splits]
    if not any(each.rows for each in splits):
        if broken := splits[0].records.rest:
            raise row_error(name, broken.first, STRAY_QUOTE)
        raise EmptyFileError(f"{name}: the file is empty")
    splits = sorted((each for each in splits if each.rows), key=lambda each: -each.regularity)
    return _without_header(splits, name) if wanted is None else _with_header(splits, name, wanted)


class _Split:
    """The first rows as one separator divides them."""

    def __init__(self, lines: Lines, separator: bytes, quotes: Quotes) -> None:
        self.separator = separator
        self.records = split(lines, separator, quotes, limit=SAMPLE_ROWS)
        self.rows = [self.records[row] for row in range(len(self.records))]
        widths = Counter(len(row.fields) for row in self.rows)
        self.width = max(widths, key=lambda width: (widths[width], width), default=0)
        self.regularity = widths[self.width] if self.width > 1 else 0
        self.flaws = len(self.rows) - widths[self.width] + (self.records.stop != "END")

    def or_better_quoted(self, is_quoted: bool) -> _Split:
        """This, or the same lines with their quotes read in a way that makes more sense of them."""
        others: list[Quotes] = ["backslash"] if b'\\"' in self.records.source.data else []
        if not is_quoted and self.separator not in SELDOM_UNQUOTED:
            others.append("none")
        splits = (_Split(self.records.source, self.separator, quotes) for quotes in others if self.flaws)
        return min([self, *(each for each in splits if each.regularity)], key=lambda each: each.flaws)

    def heads_the_rest(self, index: int) -> bool:
        header, *below = self.rows[index : index + 6]
        fitting = sum(len(row.fields) >= header.reach and row.reach <= len(header.fields) for row in below)
        return 2 * fitting >= len(below) or self.has_row_names(index)

    def has_row_names(self, index: int) -> bool:
        """Whether each row below begins with a name of its own that the header leaves out, as R writes them."""
        width = len(self.rows[index].fields)
        if width == 1 or self.width != width + 1:
            return False
        below = list(takewhile(lambda row: len(row.fields) == self.width, self.rows[index + 1 :]))
        names = [row.fields[0] for row in below]
        if not any(row.fields[-1] for row in below) or len(set(filter(None, names))) < len(names):
            return False
        if self.records.enclosed:
            return True
        # Bare decimal commas also make every row a field too long, so there the names must count upwards.
        counts = all(name.isdecimal() for name in names) and names == sorted(names, key=lambda name: (len(name), name))
        return len(names) > 1 and (counts or self.separator != b",")

    def layout(self, name: str, columns: list[str], top: int, first_line: int) -> Layout:
        if len(columns) > MAX_COLUMNS:
            raise row_error(name, self.rows[top].line, too_wide(len(columns)))
        needs_quotes = self.flaws < _Split(self.records.source, self.separator, "none").flaws
        line, titles = self.rows[top].line, self.rows[:top]
        return Layout(self.separator, columns, line, first_line, titles, self.records.enclosed, needs_quotes)


def _with_header(splits: list[_Split], name: str, wanted: Collection[str]) -> Layout:
    names = {as_words(column) for column in wanted}

    def merit(candidate: tuple[_Split, int]) -> tuple[int, bool, bool, bool]:
        each, index = candidate
        row, is_usual, heads = each.rows[index], each.separator not in _RARE, each.heads_the_rest(index)
        matches = names.intersection(as_words(field) for field in row.fields[: MAX_COLUMNS + 1])
        return len(matches) if is_usual or heads or len(splits) == 1 else 0, is_usual, len(row.filled) > 1, heads

    candidates = [(each, index) for each in splits for index in _under_titles(each.rows)]
    best, index = max(candidates, key=merit)
    header, *below = best.rows[index:]
    columns = ["", *header.fields] if best.has_row_names(index) else header.fields
    last = below[0] if below and is_units(below[0], below[1:]) else header
    return best.layout(name, columns, index, last.last_line + 1)


def _under_titles(rows: list[Record]) -> Iterator[int]:
    """The rows above which all can be passed over, being unlike the rows of a table or set apart from it."""
    shapes: Counter[tuple[int, int]] = Counter()
    above = None
    for index, row in enumerate(rows):
        room = max(len(row.filled) // 2, 1)
        alike = sum(count for (width, filled), count in shapes.items() if width == len(row.fields) and filled > room)
        set_apart = above is None or not above.filled or above.last_line + 1 < row.line
        if alike == 0 or (set_apart and alike <= 3):
            yield index
        if not row.fields[0].startswith("#"):
            shapes[len(row.fields), len(row.filled)] += 1
            above = row


def _without_header(splits: list[_Split], name: str) -> Layout:
    best = splits[0]
    rivals = {other.separator for other in splits if other.regularity == best.regularity > 0}
    if best.separator == b";" and b"," in rivals:
        for row in best.rows:
            if any(_COMMA_OUTSIDE_A_NUMBER.search(field) for field in row.fields):
                cause = "both commas and semicolons could separate the fields: give --separator"
                raise row_error(name, row.line, cause)
    # With no header to go by, only a comment or a lone cell counts as a title.
    top = next(
        index
        for index, row in enumerate(best.rows)
        if len(row.fields) == best.width or (len(row.filled) > 1 and not row.fields[0].startswith("#"))
    )
    return best.layout(name, [str(number + 1) for number in range(best.width)], top, best.rows[top].line)
