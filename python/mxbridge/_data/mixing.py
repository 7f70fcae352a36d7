"""The order in which the rows of many files are read: one file after another, or mixed for a shuffle buffer.

To be mixed, the files are divided among a few lanes, each of which reads one file at a time. The lane that is least far
on gives the next rows, so all end together, and any long run of rows has its share of each.
"""

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby

from mxbridge._data.source import Block

MOST_OPEN_FILES = 16

_TURNS_IN_A_BUFFER = 4
_GOLDEN_RATIO = (1 + math.sqrt(5)) / 2


@dataclass(frozen=True)
class Reader:
    """A file that is opened only when its turn comes."""

    size: int
    blocks: Callable[[], Iterator[Block]]


def in_order(readers: Sequence[Reader]) -> Iterator[Block]:
    """Yields each file's blocks, with their progress through all the files."""
    done, total = 0, _size(readers)
    for reader in readers:
        for block in reader.blocks():
            yield replace(block, progress=(done + block.progress * reader.size) / total)
        done += reader.size


def interleaved(readers: Sequence[Reader], buffer_rows: int) -> Iterator[Block]:
    """Yields all rows, so that every lane has several turns within ``buffer_rows``."""
    round_rows = buffer_rows / _TURNS_IN_A_BUFFER
    turns = [_slices(in_order(lane), math.ceil(round_rows * _size(lane) / _size(readers))) for lane in _lanes(readers)]
    return heapq.merge(*turns, key=lambda block: block.progress)


def _lanes(readers: Sequence[Reader]) -> list[list[Reader]]:
    """A lane has neighbouring files, such as a few days. It strides through them, so as not to end on the last."""
    if len(readers) <= MOST_OPEN_FILES:
        return [[reader] for reader in readers]
    starts, total = [0, *accumulate(reader.size for reader in readers)], _size(readers)
    lanes = groupby(range(len(readers)), key=lambda at: starts[at] * MOST_OPEN_FILES // total)
    return [[readers[at] for at in sorted(lane, key=lambda at: at * _GOLDEN_RATIO % 1)] for _, lane in lanes]


def _slices(blocks: Iterator[Block], rows: int) -> Iterator[Block]:
    before = 0.0
    for block in blocks:
        for start in range(0, len(block), rows):
            count = min(rows, len(block) - start)
            yield block.slice(start, count, before + (block.progress - before) * (start + count / 2) / len(block))
        before = block.progress


def _size(readers: Sequence[Reader]) -> int:
    return sum(reader.size for reader in readers)
