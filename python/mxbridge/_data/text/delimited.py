"""CSV and its relatives. Every value is read as text, so that no id passes through a number.

Rows flow one way: ``lines`` makes UTF-8 of the bytes, ``quoting`` has Java split it into ``records``, and this module
checks their widths, leaves out the ``margins``, and yields the columns. ``layout`` first says where the table is.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from mxbridge._data.source import Block, Source, row_error
from mxbridge._data.text.layout import SAMPLE_ROWS, find_layout
from mxbridge._data.text.lines import MAX_LINE_BYTES, Lines, read_lines
from mxbridge._data.text.margins import RepeatedHeaders, are_sums, is_headed_total
from mxbridge._data.text.quoting import Quoting
from mxbridge._data.text.records import STRAY_QUOTE, Quotes, Record, Records

_FENCE_OR_HINT = re.compile(r"```\w*|sep=.?")


@dataclass(frozen=True)
class Dialect:
    """What the user said of a file. Whatever is None is worked out from the file."""

    header: bool = True
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    quotes: Quotes | None = None


class DelimitedFile(Source):
    """A text file of separated values. With no header, its columns are named 1, 2, 3 and so on."""

    def __init__(self, path: Path, name: str, dialect: Dialect, wanted: Collection[str]) -> None:
        self.name = name
        self.size = path.stat().st_size
        self._path = path
        self._dialect = dialect
        separator = dialect.separator.encode() if dialect.separator else None
        self._layout = find_layout(self._sample(), name, wanted if dialect.header else None, separator, dialect.quotes)
        self.columns = list(self._layout.columns)
        self.has_names = dialect.header
        self.decimal_marks = dialect.decimal or ".,"
        self.usual_decimal_mark = "," if self._layout.separator == b";" else "."
        self._headers = RepeatedHeaders(self.columns)
        # A row may lack the unnamed columns at its end.
        self._least = max((position + 1 for position, column in enumerate(self.columns) if column), default=1)

    def header_error(self, cause: str) -> ValueError:
        return row_error(self.name, self._layout.top, cause)

    def blocks(self, positions: Sequence[int]) -> Iterator[Block]:
        before = b""
        for records, margins in self._records():
            if records.source.progress >= 1:
                margins += self._total(records, before)
            before = records.source.data
            if len(records) > len(margins):
                yield self._block(records, margins, positions)

    def _sample(self) -> bytes:
        sample = b""
        with closing(read_lines(self._path, self.name, self._dialect.encoding)) as file:
            for lines in file:
                sample += lines.data
                if sample.count(b"\n") > SAMPLE_ROWS or len(sample) > 2 * MAX_LINE_BYTES:
                    break
        return sample

    def _records(self) -> Iterator[tuple[Records, list[int]]]:
        """Yields all rows below the header, with the indices of those that hold no values."""
        layout = self._layout
        quoting = Quoting(self.name, layout, self._dialect.quotes)
        rest: Lines | None = None  # from a row with an open quote onwards
        for lines in read_lines(self._path, self.name, self._dialect.encoding):
            if (above := layout.first_line - lines.first) > 0:
                lines = replace(lines, data=lines.data.split(b"\n", above)[-1], first=layout.first_line)
            if rest:
                lines = Lines(rest.data + lines.data, rest.first, lines.progress)
            records = quoting.split(lines, partial(self._fault, is_last=False))
            rest = records.rest
            if len(records):
                yield records, self._margins(records)
        if rest:
            records = quoting.split(rest, partial(self._fault, is_last=True))
            yield records, self._margins(records)

    def _fault(self, records: Records, *, is_last: bool) -> ValueError | None:
        """The error for the first row that is not whole, if there is one."""
        for row in map(records.__getitem__, records.misfits(self._least, len(self._layout.columns))):
            if not self._is_aside(row):
                fix = "complete or remove the row"
                if len(row.fields) > self._least:
                    fix = f"put quotes round any value that holds {self._layout.separator.decode()!r}"
                return row_error(self.name, row.line, f"expected {self._least} fields, found {len(row.fields)}: {fix}")
        if not records.rest:
            return None
        if records.stop == "STRAY_QUOTE":
            return row_error(self.name, records.rest.first, STRAY_QUOTE)
        if is_last or len(records.rest.data) > MAX_LINE_BYTES:
            place = "at the end of the file" if is_last else f"after {MAX_LINE_BYTES:,} bytes, the limit for a row"
            cause = f"a quote is still open {place}: close it, or give --quotes none"
            return row_error(self.name, records.rest.first, cause)
        return None

    def _is_aside(self, row: Record) -> bool:
        """Whether a row of another width closes a Markdown fence, or is from the top of a file that was joined on."""
        tops = [title.filled for title in self._layout.titles] + [list(filter(None, self._layout.columns))]
        return row.filled in tops or bool(_FENCE_OR_HINT.fullmatch("".join(row.filled)))

    def _margins(self, records: Records) -> list[int]:
        headers = self._headers.find(records)
        for row, names in headers.items():
            if names != self._headers.names:
                cause = "the header comes again, in another order: give the joined files one order of columns"
                raise row_error(self.name, int(records.lines[row]), cause)
        return list({*headers, *records.misfits(self._least, len(self._layout.columns))})

    def _total(self, records: Records, before: bytes) -> list[int]:
        """The last row if it holds the columns' sums, which would otherwise be learned as one enormous value."""
        index = next((row for row in reversed(range(len(records))) if records[row].filled), 0)
        if not is_headed_total(row := records[index]) or not (index or before):
            return []
        if (before + records.source.data).count(row.fields[0].encode()) > 1:
            return []  # it is one of the column's values
        summed = [position for position, field in enumerate(row.fields) if position and field]
        blocks = (self._block(each, margins, summed) for each, margins in self._records() if len(each) > len(margins))
        columns = ([block.array(at) for at in range(len(summed))] for block in blocks)
        if summed and are_sums([row.fields[position] for position in summed], columns):
            return [index]
        if len(summed) < len(row.fields) - 1 or len(row.fields) == 2:
            cause = "the last row looks like a total, but does not hold the sums of the columns: remove it"
            raise row_error(self.name, row.line, cause)
        return []

    def _block(self, records: Records, margins: list[int], positions: Sequence[int]) -> Block:
        rows = np.delete(np.arange(len(records)), margins) if margins else None
        lines = records.lines if rows is None else np.asarray(records.lines)[rows]
        return Block(records.columns(positions, rows), self.name, lambda row: int(lines[row]), records.source.progress)
