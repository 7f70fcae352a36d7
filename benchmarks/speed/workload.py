"""The work that every contender is given. It needs only NumPy, so that each can build it in its own environment."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

ROWS = 2_000_000
BATCH = 16_384
RATE = 0.01
ACCUMULATOR = 0.1
ZIPF_EXPONENT = 1.05


@dataclass(frozen=True)
class Case:
    """``tables`` of ``rows`` by ``dim`` weights, from each of which an example takes a ``bag`` of rows.

    ``timed`` is ``"update"``, ``"lookup"`` or ``"both"`` for tables. It is ``"dense"`` or ``"updater"`` for a plain
    array, which has dim 1 and no distribution. Rows are numbered through all the tables, one after another.
    """

    optimizer: str
    timed: str
    rows: int = ROWS
    dim: int = 1
    distribution: str | None = None
    tables: int = 1
    examples: int = BATCH
    bag: int = 1
    precision: str = "fp32"
    threads: int = 1

    @property
    def label(self) -> str:
        if self.tables > 1:
            return f"{self.examples:,} examples"
        return f"dim {self.dim}, {self.distribution}" if self.distribution else f"{self.rows:,} weights"

    def steps_in_a_round(self) -> int:
        if self.distribution:
            return max(12, 12 * BATCH // (self.tables * self.examples * self.bag))
        return 3 if self.rows > 1_000_000 else 100

    def initial_weights(self) -> NDArray[np.float32]:
        numbers = np.arange(self.tables * self.rows, dtype=np.float32)
        return np.add.outer(numbers % 97, np.arange(self.dim, dtype=np.float32)) / 1024

    def gradients(self) -> NDArray[np.float32]:
        shape = (self.examples, self.tables * self.dim) if self.distribution else (self.rows, 1)
        return np.random.default_rng(0).standard_normal(shape, np.float32) / 16

    def batch(self, step: int) -> NDArray[np.int64]:
        """The row numbers of one step: the first table's for all examples, then the second's, and so on."""
        random = np.random.default_rng([1, step])
        shape = (self.tables, self.examples * self.bag if self.distribution else 0)
        if self.distribution == "zipf":
            shares, rows_by_rank = _zipf(self.rows)
            rows = rows_by_rank[np.searchsorted(shares, random.random(shape))]
        else:
            rows = random.integers(0, self.rows, shape)
        return (rows + self.rows * np.arange(self.tables)[:, None]).ravel()

    def sample(self) -> NDArray[np.int64]:
        """Rows that the first step touched, on which contenders are compared."""
        rows = self.batch(0) if self.distribution else np.arange(self.rows)
        return rows[:: len(rows) // 200]


@dataclass(frozen=True)
class Contender:
    """``step`` is timed, on what ``prepare`` has made of a batch's row numbers. A step returns what it looked up."""

    prepare: Callable[[NDArray[np.int64]], object]
    step: Callable[..., object]
    read: Callable[[NDArray[np.int64]], NDArray[np.float32]] | None = None


def keys_of(rows: NDArray[np.int64]) -> NDArray[np.int64]:
    """Scatters row numbers over all of int64, one to one. mxbridge gets these, and the peers get the numbers."""
    keys = rows.astype(np.uint64) * np.uint64(0xD1342543DE82EF95)
    return (keys ^ keys >> np.uint64(29)).view(np.int64)


@functools.cache
def _zipf(rows: int) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    shares = np.cumsum(np.arange(1, rows + 1) ** -ZIPF_EXPONENT)
    return shares / shares[-1], np.random.default_rng(2).permutation(rows)
