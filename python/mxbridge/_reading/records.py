"""Splits lines into fields, for what pyarrow's parser cannot: a file's first rows, loose quoting, and error reports."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

_RUNS_TO_THE_END = re.compile(rb' *"[^"]*(?:""[^"]*)*\Z')


@dataclass(frozen=True)
class Record:
    """One row, which is one line unless a quoted field holds line breaks."""

    line: int
    start: int
    fields: list[bytes]

    @property
    def filled(self) -> int:
        """How many fields are not blank."""
        return sum(1 for field in self.fields if field.strip())

    def fits(self, least: int, width: int) -> bool:
        """Whether this has at least ``least`` fields, and only blanks beyond ``width``."""
        return len(self.fields) >= least and not any(field.strip() for field in self.fields[width:])


class OpenQuoteError(Exception):
    """A field begins with a quote that does not close where the field ends."""

    def __init__(self, line: int, start: int, may_close_later: bool) -> None:
        super().__init__('a quote opens a field and does not close it: close it, and write a quote inside it as ""')
        self.line = line
        self.start = start
        self.may_close_later = may_close_later


def split_records(data: bytes, line: int, separator: bytes) -> Iterator[Record]:
    """Yields the rows of ``data``, which ends in a line feed and begins at ``line``. Blank lines are not rows."""
    ends = re.escape(separator) + rb"\n"
    field = re.compile(rb' *"([^"]*(?:""[^"]*)*)" *(?=[%s])|[^%s]*' % (ends, ends))
    start = 0
    while start < len(data):
        end = data.index(b"\n", start)
        text = data[start:end]
        if b'"' in text:
            fields, end = _quoted_fields(field, data, start, line)
            yield Record(line, start, fields)
            line += data.count(b"\n", start, end)
        elif separator in text or text.strip(b" \t\x1a"):  # 0x1A ends files that passed through DOS tools
            yield Record(line, start, text.split(separator))
        line += 1
        start = end + 1


def strictly_quoted_length(data: bytes, separator: bytes) -> int | None:
    """The length of the complete rows in ``data``, or None if any quote is not exactly as RFC 4180 has it.

    pyarrow reads other quotes without complaint, and can merge rows or split fields when it does.
    """
    if b'"' not in data:
        return len(data)
    codes = np.frombuffer(data, np.uint8)
    quotes = np.flatnonzero(codes == ord('"'))
    may_adjoin = np.zeros(256, bool)
    may_adjoin[list(separator + b'\n"')] = True
    # Position -1 is the final line feed, which also stands for the start of the data.
    if not (may_adjoin[codes[quotes[0::2] - 1]].all() and may_adjoin[codes[quotes[1::2] + 1]].all()):
        return None
    if len(quotes) % 2 == 0:
        return len(data)
    breaks = np.flatnonzero(codes == ord("\n"))
    outside = breaks[np.searchsorted(quotes, breaks) % 2 == 0]
    return int(outside[-1]) + 1 if len(outside) else 0


def _quoted_fields(field: re.Pattern[bytes], data: bytes, start: int, line: int) -> tuple[list[bytes], int]:
    fields = []
    position = start
    while match := field.match(data, position):
        if match[1] is not None:
            fields.append(match[1].replace(b'""', b'"'))
        elif match[0].lstrip(b" ").startswith(b'"') and (
            (later := _RUNS_TO_THE_END.match(data, position)) or match[0].count(b'"') % 2
        ):
            raise OpenQuoteError(line, start, may_close_later=bool(later))
        else:
            fields.append(match[0])  # its quotes are part of the text, as in: 5" disk, or: "Blue" Note
        position = match.end() + 1
        if data[match.end()] == ord("\n"):
            break
    return fields, position - 1
