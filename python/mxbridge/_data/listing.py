"""Finds the data files that names, folders and globs stand for, and the Hive partitions that their paths spell."""

import errno
import glob
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

from mxbridge._data.source import as_words

_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_WILDCARD = re.compile(r"[*?[]")
# As in Spark, an underscore hides all but a partition. The rest is left by Hadoop, editors and file managers.
_NOT_DATA = re.compile(r"\..*|_[^=]*|.*(\.crc|\._COPYING_|_\$folder\$|~)|~\$.*|Thumbs\.db|desktop\.ini", re.DOTALL)
# A shell expands logs/* to these too. Any other name that is spelt out is read, hidden or not.
_MARKER = re.compile(r"_[^.=]*|.*(\.crc|_\$folder\$)", re.DOTALL)


@dataclass(frozen=True)
class Listed:
    """A file, and the columns that its folders add to each of its rows."""

    name: str
    partition: dict[str, str | None] = field(default_factory=dict)


def list_files(names: Sequence[str], wanted: Collection[str] = ()) -> list[Listed]:
    """Each file once, in the order of the names. Those of a folder or a glob have their natural order: 2 before 10.

    A folder ``key=value`` is a column if it lies below the folder that all the names share. At or above that it would
    have one value for all rows, so it is a column only if it is ``wanted``.
    """
    names = [name for name in names if not _MARKER.fullmatch(Path(name).name)] or names
    files: dict[str, str] = {}
    for name in names:
        for file in _files_of(name):
            files.setdefault(os.path.realpath(file), file)
    shared = len(Path(os.path.commonpath(map(_before_wildcards, names))).parts)
    words = set(map(as_words, wanted))
    return [Listed(file, {} if file == "-" else _partition(file, shared, words)) for file in files.values()]


def _files_of(name: str) -> list[str]:
    if _is_glob(name):
        spelt = set(Path(name).parts)
        matches = [
            match
            for match in glob.glob(name, recursive=True)  # noqa: PTH207 (Path.glob takes no absolute pattern)
            if not any(map(_NOT_DATA.fullmatch, set(Path(match).parts) - spelt))
        ]
        if not (files := list(_walk(matches, set()))):
            raise FileNotFoundError(errno.ENOENT, "no data file matches this pattern", name)
    elif name != "-" and Path(name).is_dir():
        if not (files := list(_walk([name], set()))):
            raise FileNotFoundError(errno.ENOENT, "the folder holds no data files", name)
    else:
        return [name]
    return files


def _walk(names: Iterable[str], seen: set[Path]) -> Iterator[str]:
    for name in sorted(names, key=_natural):
        if not (path := Path(name)).is_dir():
            yield name
        elif path.resolve() not in seen:  # links may go round in a circle
            seen.add(path.resolve())
            if (path / "_delta_log").is_dir():
                raise ValueError(f"{name}: this is a Delta table, whose files keep deleted rows: write it as Parquet")
            yield from _walk([str(each) for each in path.iterdir() if not _NOT_DATA.fullmatch(each.name)], seen)


def _natural(name: str) -> tuple[list[list[str | int]], str]:
    pieces = [re.split(r"([0-9]+)", part) for part in Path(name).parts]
    return [[int(piece) if at % 2 else piece for at, piece in enumerate(part)] for part in pieces], name


def _is_glob(name: str) -> bool:
    return bool(_WILDCARD.search(name)) and not os.path.lexists(name)


def _absolute(name: str) -> Path:
    """Links are not followed, since the partitions are in the names that the user sees."""
    return Path(os.path.normpath(Path(name).absolute()))


def _before_wildcards(name: str) -> Path:
    if _is_glob(name):
        name = str(Path(*takewhile(lambda part: not _WILDCARD.search(part), Path(name).parts)))
    return _absolute(name)


def _partition(file: str, shared: int, wanted: Collection[str]) -> dict[str, str | None]:
    partition: dict[str, str | None] = {}
    for depth, folder in enumerate(_absolute(file).parent.parts):
        key, equals, value = (unquote(os.fsencode(each).decode(errors="replace")) for each in folder.partition("="))
        if key.strip() and equals and (depth >= shared or as_words(key) in wanted):
            partition[key.strip()] = None if value == _NO_VALUE else value
    return partition
