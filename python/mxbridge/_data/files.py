"""Opens data files by what they hold, whatever their names."""

import shutil
import sys
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from mxbridge._data.dataset import Dataset, Part
from mxbridge._data.listing import list_files
from mxbridge._data.parquet import ParquetFile
from mxbridge._data.source import EmptyFileError, Source
from mxbridge._data.text.delimited import DelimitedFile, Dialect


@contextmanager
def open_data(names: Sequence[str], dialect: Dialect, wanted: Collection[str]) -> Iterator[Source]:
    """Opens files, folders and globs as one table. Empty files among them are passed over."""
    listed = list_files(names, wanted)
    title = names[0] if len(names) == 1 else f"{names[0]} to {names[-1]}"
    with ExitStack() as stack:
        parts = []
        for file in listed:
            try:
                parts.append(Part(stack.enter_context(open_file(file.name, dialect, wanted)), file.partition))
            except EmptyFileError:
                if len(listed) == 1:
                    raise
        if not parts:
            raise ValueError(f"{title}: all {len(listed)} files are empty")
        yield Dataset(title, parts, wanted) if len(parts) > 1 or parts[0].partition else parts[0].file


@contextmanager
def open_file(name: str, dialect: Dialect, wanted: Collection[str]) -> Iterator[Source]:
    """Opens CSV or Parquet. ``-`` is standard input, and ``wanted`` names columns by which to recognise a header."""
    path = Path(name)
    with ExitStack() as stack:
        if name == "-" or not path.is_file():  # a pipe can be read only once
            pipe = sys.stdin.buffer if name == "-" else stack.enter_context(path.open("rb"))
            path = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="mxbridge-"))) / "input"
            with path.open("wb") as copy:
                shutil.copyfileobj(pipe, copy)
        with path.open("rb") as file:
            magic = file.read(5)
        name = "standard input" if name == "-" else name
        is_parquet = magic[:4] == b"PAR1" and magic[4:] < b" " and magic[4:] not in (b"\t", b"\n", b"\r")
        yield ParquetFile(path, name) if is_parquet else DelimitedFile(path, name, dialect, wanted)
