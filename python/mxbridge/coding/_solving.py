"""Waits for a solver in either JVM, the embedded one or Spark's driver, and reads back what it found."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

_SPELL_MILLIS = 100


@dataclass(frozen=True, eq=False)
class SolverHistory:
    """What happened in each iteration of an encoded solver.

    Attributes:
        objective: The exact objective after it, on the data as it was given.
        seconds: The wall time from the end of encoding to the end of the iteration.
        responders: Booleans, of iterations × workers: whose gradients it used.
    """

    objective: NDArray[np.float64]
    seconds: NDArray[np.float64]
    responders: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.objective)


@dataclass(frozen=True, eq=False)
class Solution:
    """A copy of Java's ``Solution``."""

    coefficients: NDArray[np.float64]
    intercept: float
    objective: float
    starting_objective: float
    optimality: float
    converged: bool
    history: SolverHistory


def solve(find_class: Callable[[str], Any], solver: Any, rows: Any, workers: int) -> Solution:
    """Runs Java's ``solver`` on its ``rows``. Ctrl-C stops it, and the rows are not read once this has ended."""
    solving = find_class("io.mxbridge.bridge.SolverHandle")
    running = solving(solver, rows)
    try:
        running.start()
        while not running.waitFor(_SPELL_MILLIS):
            pass
    finally:
        running.stop()
    found = running.solution()
    table = _floats(solving.history(found, workers)).reshape(-1, workers + 2)
    return Solution(
        coefficients=_floats(solving.coefficients(found)),
        intercept=float(found.intercept()),
        objective=float(found.objective()),
        starting_objective=float(found.startingObjective()),
        optimality=float(found.optimality()),
        converged=bool(found.converged()),
        history=SolverHistory(table[:, 0].copy(), table[:, 1].copy(), table[:, 2:] != 0),
    )


def _floats(data: Any) -> NDArray[np.float64]:
    return np.frombuffer(bytes(data), "<f8").astype(np.float64)
