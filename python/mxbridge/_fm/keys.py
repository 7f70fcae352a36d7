"""Has Java turn columns of text into keys, reading the text where it lies."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from mxbridge._buffers import address
from mxbridge._jvm import bridge, calling
from mxbridge._reading.source import Block
from mxbridge._reading.spans import Spans
from mxbridge._reading.values import text_column


class KeyWriter:
    """Writes the keys of some of a block's columns, each into the cell of that number."""

    def __init__(self, names: Mapping[int, str]) -> None:
        self._names = names
        with calling:
            self._hashers = bridge("ModelBridge").hashers(list(names.values()))

    def write(self, block: Block, cells: NDArray[np.int64]) -> None:
        """Fills those cells of each row, and leaves the others."""
        layouts: list[int] = []  # for each column its cell, and then the fields of a TextColumn
        keep_alive = []
        for at, name in self._names.items():
            if isinstance(column := block.columns[at], Spans):
                layouts += at, *column.fields.addresses, column.position, column.fields.width, 1, 0
            else:
                keep_alive.append(column := text_column(block, name, column))
                validity, offsets, text = column.buffers()
                layouts += at, text.address, text.size, False, offsets.address, column.offset, 1, 0
                layouts.append(validity.address if validity else 0)
        listed = np.array(layouts, np.int64)
        with calling:
            bridge("ModelBridge").writeKeys(self._hashers, address(listed), address(cells), *cells.shape)
