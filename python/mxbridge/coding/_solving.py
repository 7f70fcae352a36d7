"""Waits for a solver in either JVM, the embedded one or Spark's driver, and reads back what it found."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mxbridge._jvm.classes import SolverBridge
from mxbridge._jvm.protocol import FindClass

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

    history: SolverHistory
    coefficients: NDArray[np.float64]
    worker_coefficients: NDArray[np.float64]
    intercept: float
    objective: float
    starting_objective: float
    optimality: float
    converged: bool


def solve(find_class: FindClass, solver: Any, rows: Any, workers: int) -> Solution:
    """Runs Java's ``solver`` on its ``rows``. Ctrl-C stops it, and the rows are not read once this has ended."""
    running = SolverBridge(find_class).solving(solver, rows)
    try:
        running.start()
        while not running.wait_for(_SPELL_MILLIS):
            pass
    finally:
        running.stop()
    table = np.frombuffer(running.history(workers), "<f8").reshape(-1, workers + 2)
    history = SolverHistory(table[:, 0].copy(), table[:, 1].copy(), table[:, 2:] != 0)
    coefficients = np.frombuffer(running.coefficients(), "<f8").astype(np.float64)
    own = np.frombuffer(running.worker_coefficients(), "<f8").astype(np.float64).reshape(-1, len(coefficients))
    return Solution(history, coefficients, own, *running.figures())
