"""The work that every contender is given. It needs only NumPy, so that each can build it in its own environment."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

BATCH = 16_384
RATE = 0.01
ACCUMULATOR = 0.1
ZIPF_EXPONENT = 1.05


@dataclass(frozen=True)
class Case:
    """``rows`` by ``dim`` weights. A dense case has dim 1 and no distribution, and steps all of them."""

    work: str
    rows: int
    dim: int = 1
    distribution: str | None = None
    threads: int = 1

    @property
    def label(self) -> str:
        return f"dim {self.dim}, {self.distribution}" if self.distribution else f"{self.rows:,} weights"

    def initial_weights(self) -> NDArray[np.float32]:
        return np.add.outer(np.arange(self.rows, dtype=np.float32) % 97, np.arange(self.dim, dtype=np.float32)) / 1024

    def gradients(self) -> NDArray[np.float32]:
        shape = (BATCH, self.dim) if self.distribution else (self.rows, 1)
        return np.random.default_rng(0).standard_normal(shape, np.float32) / 16

    def batch(self, step: int) -> NDArray[np.int64]:
        """The row numbers of one step."""
        random = np.random.default_rng([1, step])
        if self.distribution == "zipf":
            shares, rows_by_rank = _zipf(self.rows)
            return rows_by_rank[np.searchsorted(shares, random.random(BATCH))]
        return random.integers(0, self.rows, BATCH if self.distribution else 0)

    def sample(self) -> NDArray[np.int64]:
        """Rows that the first step touched, on which contenders are compared."""
        return self.batch(0)[:200] if self.distribution else np.arange(0, self.rows, self.rows // 200)


@dataclass(frozen=True)
class Contender:
    """``step`` is timed, on what ``prepare`` has made of a batch's row numbers."""

    prepare: Callable[[NDArray[np.int64]], object]
    step: Callable[..., object]
    read: Callable[[NDArray[np.int64]], NDArray[np.float32]]


def keys_of(rows: NDArray[np.int64]) -> NDArray[np.int64]:
    """Scatters row numbers over all of int64, one to one. mxbridge gets these, and the peers get the numbers."""
    keys = rows.astype(np.uint64) * np.uint64(0xD1342543DE82EF95)
    return (keys ^ keys >> np.uint64(29)).view(np.int64)


@functools.cache
def _zipf(rows: int) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    shares = np.cumsum(np.arange(1, rows + 1) ** -ZIPF_EXPONENT)
    return shares / shares[-1], np.random.default_rng(2).permutation(rows)
