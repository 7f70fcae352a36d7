"""Chooses a gradient code and a relaunch for the delays that workers have."""

import functools
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mxbridge._checks import integer, real
from mxbridge._jvm.buffers import as_floats
from mxbridge._jvm.classes import PlanBridge
from mxbridge.coding._codes import GradientCode, gradient_code
from mxbridge.coding._inputs import packed, read_edges
from mxbridge.coding._policy import RoundPolicy


@dataclass(frozen=True, eq=False)
class Candidate:
    """An exact code with a relaunch or none, and what a step would take under them."""

    name: str
    """Both in words."""
    seconds: float
    """The mean time of a step."""
    cost: float
    """The mean seconds for which a step's tasks run, summed over all workers and copies."""
    policy: RoundPolicy = field(repr=False)
    """The default policy, with this candidate's relaunch."""
    _arguments: dict[str, Any] = field(repr=False)

    @functools.cached_property
    def code(self) -> GradientCode:
        """The code, which is built when it is first asked for."""
        return gradient_code(**self._arguments)


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    """The code and policy that were chosen. It prints as the reason and a table of its candidates."""

    candidates: tuple[Candidate, ...]
    """All that were tried, from the quickest on. Those over a cap on the cost are among them."""
    reason: str
    """What was chosen and why."""
    probe_seconds: float
    """The time that a run spent to measure its workers, or 0 if the delays were given."""
    _chosen: Candidate
    _table: str

    @property
    def code(self) -> GradientCode:
        """The chosen code."""
        return self._chosen.code

    @property
    def policy(self) -> RoundPolicy:
        """The default policy, with the chosen relaunch."""
        return self._chosen.policy

    @property
    def seconds(self) -> float:
        """The predicted mean time of a step, or NaN for a run that was too short to probe."""
        return self._chosen.seconds

    @property
    def cost(self) -> float:
        """The predicted seconds for which a step's tasks run, summed over all workers and copies."""
        return self._chosen.cost

    def plot(self, ax: Any = None) -> Any:
        """Draws each candidate's time against its cost, and returns the matplotlib ``Figure``.

        Args:
            ax: The axes to draw on. The default is those of a new figure, which ``savefig`` writes to a file.
        """
        try:
            from matplotlib.figure import Figure
        except ImportError:
            raise ImportError("a plan's plot needs matplotlib: pip install matplotlib") from None

        axes = Figure(layout="constrained").subplots() if ax is None else ax
        families: dict[str, list[tuple[float, float]]] = {}
        for each in self.candidates:
            family = each._arguments["scheme"] + (", loads by speed" if "speeds" in each._arguments else "")
            family = family if each.policy.relaunch_after is None else "with a relaunch"
            families.setdefault(family, []).append((each.cost, each.seconds))
        for family, points in families.items():
            costs, times = np.transpose(points)
            axes.scatter(costs, times, s=24, label=family)
        axes.scatter(self.cost, self.seconds, s=220, facecolors="none", edgecolors="black", label="chosen")
        axes.set(title=self._chosen.name, xlabel="cost of a step (worker seconds)", ylabel="time of a step (s)")
        axes.legend()
        return axes.figure

    def __repr__(self) -> str:
        return self._table


def plan(
    delays: ArrayLike,
    *,
    work: float,
    speeds: ArrayLike | None = None,
    edges: int | Iterable[int | str] | None = None,
    max_cost: float | None = None,
    spare_slots: int = 0,
) -> Plan:
    """Finds the exact code and the relaunch with the least mean step time, by playing the rounds against each.

    A worker that holds a share of the data takes ``delay + share * work / speed``.

    Args:
        delays: Seconds, as rounds × workers, measured or drawn from any model.
        work: The seconds that one worker of speed 1 needs for a whole step.
        speeds: One for each worker, or rounds × workers. This adds codes whose loads follow the median speeds.
        edges: How many edge nodes there are, with worker w on ``w % edges``, or the name or number of each worker's.
            This adds hierarchical codes.
        max_cost: A cap on the mean seconds for which a step's tasks run, summed over all workers and copies.
        spare_slots: How many second copies an average round may run beside the first ones. With none, a relaunch must
            cancel the first copy.

    Raises:
        ValueError: A delay is negative or not finite, another argument is out of range, or nothing meets the cap.

    Examples:
        >>> import numpy as np
        >>> import mxbridge as mx
        >>> delays = 10 * np.eye(4)  # in each round, one of four workers is ten seconds late
        >>> best = mx.coding.plan(delays, work=1.0)
        >>> best.seconds < 1
        True
    """
    table = as_floats(delays, "delays", np.float64)
    if table.ndim != 2 or not table.size:
        raise ValueError(f"delays must be a matrix of rounds × workers, got shape {table.shape}")
    rounds, workers = table.shape
    rates = np.ones(workers) if speeds is None else as_floats(speeds, "speeds", np.float64)
    if rates.shape not in {(workers,), table.shape}:
        raise ValueError(f"speeds must have shape ({workers},) or {table.shape}, as delays do, got {rates.shape}")
    return read_plan(
        PlanBridge().plan(
            packed(table),
            rounds,
            real(work, "work"),
            packed(rates),
            rates.size // workers,
            packed([] if edges is None else read_edges(edges, workers)),
            math.inf if max_cost is None else real(max_cost, "max_cost"),
            integer(spare_slots, "spare_slots", 32),
        )
    )


def read_plan(described: dict[str, Any]) -> Plan:
    """A plan from its description by either JVM, the embedded one or Spark's driver."""
    candidates = tuple(
        Candidate(
            each["name"], float(each["seconds"]), float(each["cost"]), RoundPolicy(**each["policy"]), each["code"]
        )
        for each in described["candidates"]
    )
    chosen = candidates[described["chosen"]]
    return Plan(candidates, described["reason"], described["probing"], chosen, described["table"])
