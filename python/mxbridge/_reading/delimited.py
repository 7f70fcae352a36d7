"""CSV and its relatives. Every value is read as text, so that no id passes through a number."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from mxbridge._reading.layout import SAMPLE_ROWS, find_layout
from mxbridge._reading.lines import MAX_LINE_BYTES, Lines, read_lines
from mxbridge._reading.records import OpenQuoteError, split_records, strictly_quoted_length
from mxbridge._reading.source import Block, Source, row_error
from mxbridge._reading.spans import Spans, split_plain

_TOTALS = (b"total", b"totals", b"total:", b"grand total", b"sum", b"summe", b"gesamt")


@dataclass(frozen=True)
class Dialect:
    """What the user said of a file. Whatever is None is worked out from the file."""

    header: bool = True
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None


class DelimitedFile(Source):
    """A text file of separated values. With no header, its columns are named 1, 2, 3 and so on."""

    def __init__(self, path: Path, name: str, dialect: Dialect, wanted: Collection[str]) -> None:
        self.name = name
        self._path = path
        self._dialect = dialect
        separator = dialect.separator.encode() if dialect.separator else None
        self._layout = find_layout(self._sample(), name, wanted if dialect.header else None, separator)
        self._separator = self._layout.separator
        self.columns = list(self._layout.columns)
        self.has_names = dialect.header
        self.decimal_marks = dialect.decimal or ".,"
        self.usual_decimal_mark = "," if self._separator == b";" else "."

    def header_error(self, cause: str) -> ValueError:
        return row_error(self.name, self._layout.top, cause)

    def blocks(self, positions: Sequence[int]) -> Iterator[Block]:
        unfinished: Lines | None = None
        before = b""
        for lines in self._value_lines():
            if unfinished:
                lines = Lines(unfinished.data + lines.data, unfinished.first, lines.progress)
            columns, length = self._parse_strictly(lines, positions) or self._parse_loosely(lines, positions)
            if len(columns[0]):
                self._refuse_total(lines, before)
                before = lines.data
                yield self._block(columns, lines)
            unfinished = _from_offset(lines, length) if length < len(lines.data) else None
            if unfinished and len(unfinished.data) > MAX_LINE_BYTES:
                cause = f"a quote is still open after {MAX_LINE_BYTES:,} bytes, the limit for a row: close it"
                raise row_error(self.name, unfinished.first, cause)
        if unfinished:
            raise row_error(self.name, unfinished.first, "a quote is still open at the end of the file: close it")

    def _sample(self) -> bytes:
        sample = b""
        with closing(read_lines(self._path, self.name, self._dialect.encoding)) as file:
            for lines in file:
                sample += lines.data
                if sample.count(b"\n") > SAMPLE_ROWS or len(sample) > 2 * MAX_LINE_BYTES:
                    break
        return sample

    def _value_lines(self) -> Iterator[Lines]:
        for lines in read_lines(self._path, self.name, self._dialect.encoding):
            if (above := self._layout.first_line - lines.first) > 0:
                lines = replace(lines, data=lines.data.split(b"\n", above)[-1], first=self._layout.first_line)
            if lines.data:
                yield lines

    def _parse_strictly(self, lines: Lines, positions: Sequence[int]) -> tuple[list[pa.Array], int] | None:
        """The columns and the bytes that they took, or None if these lines are not regular."""
        if len(self.columns) == 1:  # a line of spaces would pass for a row
            return None
        if fields := split_plain(lines.data, self._separator, len(self.columns), is_ascii=lines.is_ascii):
            lines.count = fields.rows
            return [Spans(fields, position) for position in positions], len(lines.data)
        if not (length := strictly_quoted_length(lines.data, self._separator)):
            return None
        names = [str(position) for position in range(len(self.columns))]
        chosen = [names[position] for position in positions]
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(pa.py_buffer(lines.data).slice(0, length)),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=length + 1),
                pyarrow.csv.ParseOptions(delimiter=self._separator.decode(), newlines_in_values=True),
                pyarrow.csv.ConvertOptions(
                    include_columns=chosen, column_types=dict.fromkeys(chosen, pa.string()), check_utf8=False
                ),
            )
        except pa.ArrowInvalid:
            return None
        return [each.chunk(0) if each.num_chunks == 1 else each.combine_chunks() for each in table.columns], length

    def _parse_loosely(self, lines: Lines, positions: Sequence[int]) -> tuple[list[pa.Array], int]:
        width = len(self.columns)
        named = max(position for position, name in enumerate(self._layout.columns) if name) + 1
        rows, length = [], len(lines.data)
        try:
            for row in split_records(lines.data, lines.first, self._separator):
                if len(row.fields) == width or row.fits(named, width):
                    rows.append(row.fields)
                elif row.filled:
                    raise row_error(self.name, row.line, self._miscounted(len(row.fields), named))
                else:
                    rows.append([b""] * width)
        except OpenQuoteError as error:
            if not error.may_close_later:
                raise row_error(self.name, error.line, str(error)) from None
            length = error.start
        return [pa.array([row[position] for row in rows], pa.string()) for position in positions], length

    def _refuse_total(self, lines: Lines, before: bytes) -> None:
        """A spreadsheet's last row of sums would otherwise be learned as one enormous value."""
        if lines.progress < 1:
            return
        start = lines.data.rstrip(b" \n" + self._separator).rfind(b"\n") + 1
        first, *others = (field.strip(b' "') for field in lines.data[start:].partition(b"\n")[0].split(self._separator))
        sparse = b"" in others or len(others) == 1
        if first.lower() in _TOTALS and sparse and (above := before + lines.data[:start]) and first not in above:
            raise row_error(self.name, _from_offset(lines, start).first, "the last row looks like a total: remove it")

    def _miscounted(self, found: int, expected: int) -> str:
        fix = "complete or remove the row"
        if found > expected:
            fix = f"put quotes round any value that holds {self._separator.decode()!r}"
        return f"expected {expected} fields, found {found}: {fix}"

    def _block(self, columns: list[pa.Array], lines: Lines) -> Block:
        def row_number(index: int) -> int:
            return next(islice(split_records(lines.data, lines.first, self._separator), index, None)).line

        return Block(columns, self.name, row_number, lines.progress)


def _from_offset(lines: Lines, offset: int) -> Lines:
    return Lines(lines.data[offset:], lines.first + lines.data.count(b"\n", 0, offset), lines.progress)
