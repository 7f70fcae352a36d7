"""How long a round of workers waits, and which of them are slowed on purpose."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mxbridge._checks import flag, real
from mxbridge._jvm.buffers import as_floats
from mxbridge._jvm.classes import CodeBridge
from mxbridge._jvm.lifecycle import java_class
from mxbridge._jvm.protocol import FindClass
from mxbridge.coding._inputs import packed

_YEAR = 365 * 24 * 3600


@dataclass(frozen=True, kw_only=True, eq=False)
class RoundPolicy:
    """How long a round waits for its workers, and what it does meanwhile.

    Args:
        deadline: Seconds after which a round with too few answers raises ``TimeoutError``.
        relaunch_after: Seconds after which each unfinished task is started a second time. The first copy to finish
            counts, and stops the other.
        cancel_on_relaunch: Whether a relaunch cancels the first copy at once, and so needs no spare slot.
        delays: Injected stragglers, for tests and benchmarks: the seconds that a worker sleeps before its task, with
            ``math.inf`` for one that never answers. Give ``{worker: seconds}``, one value for each worker, or an array
            of rounds × workers, which repeats. A relaunched task stands for another machine, and sleeps only if its
            worker never answers.
    """

    deadline: float = 600.0
    relaunch_after: float | None = None
    cancel_on_relaunch: bool = False
    delays: Mapping[int, float] | ArrayLike | None = None

    def __post_init__(self) -> None:
        _check_seconds("deadline", self.deadline)
        if self.relaunch_after is not None:
            _check_seconds("relaunch_after", self.relaunch_after)
        if flag(self.cancel_on_relaunch, "cancel_on_relaunch") and self.relaunch_after is None:
            raise ValueError("cancel_on_relaunch needs relaunch_after, the seconds after which a task starts again")


def java_policy(policy: RoundPolicy | None, workers: int, find_class: FindClass = java_class) -> Any:
    """Builds the Java form of a policy, in the JVM whose classes ``find_class`` returns."""
    policy = RoundPolicy() if policy is None else policy
    if not isinstance(policy, RoundPolicy):
        raise ValueError(f"policy must be a RoundPolicy or None, got {policy!r}")
    table = _delay_table(policy.delays, workers)
    return CodeBridge(find_class).policy(
        float(policy.deadline),
        float(policy.relaunch_after or 0),
        bool(policy.cancel_on_relaunch),
        packed(table),
        len(table),
    )


def _delay_table(delays: Mapping[int, float] | ArrayLike | None, workers: int) -> NDArray[np.float64]:
    if delays is None:
        delays = {}
    if isinstance(delays, Mapping):
        if unknown := [worker for worker in delays if worker not in range(workers)]:
            raise ValueError(f"delays must name workers in [0, {workers - 1}], got {unknown[0]!r}")
        delays = [delays.get(worker, 0.0) for worker in range(workers)]
    table = np.atleast_2d(as_floats(delays, "delays", np.float64))
    if table.shape[1:] != (workers,) or not len(table):
        raise ValueError(f"delays must have shape ({workers},) or (rounds, {workers}), got {np.shape(delays)}")
    return table


def _check_seconds(name: str, value: object) -> None:
    if not 0 < real(value, name) <= _YEAR:
        raise ValueError(f"{name} must be seconds, above 0 and at most a year, got {value!r}")
