"""Turns a text file, however it is compressed, encoded and ended, into whole lines of UTF-8 that end in LF."""

from __future__ import annotations

import bz2
import codecs
import gzip
import lzma
import zlib
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from io import BufferedIOBase, BufferedReader
from itertools import chain
from pathlib import Path

import numpy as np

from mxbridge._reading.source import row_error

MAX_LINE_BYTES = 1 << 20
# Within the limit, so that only a line that spans reads can be too long.
READ_BYTES = 1 << 20

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # begins as UTF-16's does, so it comes first
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_OTHER_FORMATS = {
    b"PK\x03\x04": "a zip archive or an Excel workbook",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard",
    b"ARROW1\0": "an Arrow file",
    b"PAR1\x15": "a compressed Parquet file",
    b"%PDF-": "a PDF document",
}


@dataclass
class Lines:
    """Some consecutive lines."""

    data: bytes
    first: int
    """The number of the first of them, from 1."""
    progress: float
    is_ascii: bool = False
    count: int = 0
    """How many they are, or 0. Whoever finds out sets it, which saves a pass over the text."""


class _UnreadableError(Exception):
    """The file cannot be read past the bytes that were already yielded."""


def read_lines(path: Path, name: str, encoding: str | None = None) -> Generator[Lines]:
    """Yields all of a file, a block at a time."""
    size = max(path.stat().st_size, 1)
    number, rest = 1, b""
    with path.open("rb") as file:
        try:
            reads = _reads(file)
            head = next(reads, b"")
            _refuse_other_formats(head, name)
            encoding = _marked_encoding(head) or encoding or _wide_encoding(head)
            if encoding is None and b"\0" in head[:1024].partition(b"\n")[0]:
                raise ValueError(f"{name}: this is neither text nor Parquet: save it as CSV or Parquet")
            reads = chain([head.removeprefix(codecs.BOM_UTF8)], reads)
            guess = None if encoding else _Utf8OrWindows(name)
            for data in _with_line_feeds(_transcoded(reads, encoding) if encoding else reads):
                end = data.rfind(b"\n") + 1
                if len(rest) + (data.find(b"\n") if end else len(data)) > MAX_LINE_BYTES:
                    raise _UnreadableError(f"the line is longer than the limit of {MAX_LINE_BYTES:,} bytes")
                if not end:
                    rest += data
                    continue
                whole = rest + memoryview(data)[:end] if rest or end < len(data) else data
                rest = data[end:]
                is_ascii = whole.isascii()
                text = guess.to_utf8(whole, number) if guess and not is_ascii else whole
                yield (lines := Lines(text, number, file.tell() / size, is_ascii))
                number += lines.count or int(np.count_nonzero(np.frombuffer(whole, np.uint8) == ord("\n")))
        except _UnreadableError as error:
            raise row_error(name, number, str(error)) from None


def _reads(file: BufferedReader) -> Iterator[bytes]:
    magic = file.peek(10)
    stream: BufferedIOBase = file
    if magic.startswith(b"\x1f\x8b"):
        stream = gzip.GzipFile(fileobj=file)
    elif magic.startswith(b"BZh") and magic[4:10] == b"1AY&SY":
        stream = bz2.BZ2File(file)
    elif magic.startswith(b"\xfd7zXZ\0"):
        stream = lzma.LZMAFile(file)  # noqa: SIM115 - the caller closes the file beneath it
    try:
        size = READ_BYTES
        while data := stream.read(size):
            yield data
            size = _up_to_a_line_end(file) if stream is file else READ_BYTES
    except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
        raise _UnreadableError(f"the file is cut short or damaged, at or after this row ({error})") from None


def _up_to_a_line_end(file: BufferedReader) -> int:
    """How much to read next. A read that ends with a line need not be copied to cut that line off."""
    start, skipped = file.tell(), max(READ_BYTES - 8192, 0)
    file.seek(start + skipped)
    end = file.read(READ_BYTES - skipped).rfind(b"\n") + 1
    file.seek(start)
    return skipped + end if end else READ_BYTES


def _refuse_other_formats(head: bytes, name: str) -> None:
    for magic, kind in _OTHER_FORMATS.items():
        if head.startswith(magic):
            raise ValueError(f"{name}: this is {kind}: unpack it, or save it as CSV or Parquet")


def _marked_encoding(head: bytes) -> str | None:
    if head.startswith(codecs.BOM_UTF8):
        return "utf-8"
    return next((encoding for mark, encoding in _BYTE_ORDER_MARKS.items() if head.startswith(mark)), None)


def _wide_encoding(head: bytes) -> str | None:
    """Recognises UTF-16 that has no mark by the zero bytes of its digits and separators, which all fall on one side."""
    even, odd = head[0:4096:2].count(0), head[1:4096:2].count(0)
    if max(even, odd) > max(8 * min(even, odd), len(head[:4096]) // 16):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _transcoded(reads: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)()
    for data in chain(filter(None, reads), [b""]):
        state = decoder.getstate()
        try:
            yield decoder.decode(data, final=not data).encode()
        except UnicodeError:
            decoder.setstate(state)
            decoder.errors = "replace"
            yield decoder.decode(data).partition("\ufffd")[0].encode()  # so that the error names the right row
            raise _UnreadableError(f"the text is not valid {encoding}: save the file again as UTF-8") from None


def _with_line_feeds(reads: Iterator[bytes]) -> Iterator[bytes]:
    after_return = False
    for data in filter(None, reads):
        rest = data.removeprefix(b"\n") if after_return else data
        after_return = data.endswith(b"\r")
        yield rest.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in rest else rest
    yield b"\n"


class _Utf8OrWindows:
    """Settles on UTF-8 or Windows-1252 at the first lines that are not ASCII, and holds the file to it."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._encoding: str | None = None

    def to_utf8(self, data: bytes, first: int) -> bytes:
        if self._encoding is None:
            # Windows-1252 text seldom holds a valid UTF-8 sequence, while damaged UTF-8 is mostly valid.
            valid = data.decode(errors="ignore")
            sequences = len(valid) - len(valid.encode("ascii", errors="ignore"))
            self._encoding = "UTF-8" if sequences >= len(data) - len(valid.encode()) else "Windows-1252"
        try:
            text = data.decode(self._encoding)
        except UnicodeDecodeError as error:
            cause = (
                f"byte 0x{data[error.start]:02X} is not {self._encoding}, as the rest of the text is: "
                "save the file as UTF-8, or give --encoding"
            )
            raise row_error(self._name, first + data.count(b"\n", 0, error.start), cause) from None
        return data if self._encoding == "UTF-8" else text.encode()
