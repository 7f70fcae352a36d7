"""Races the contenders of a case in interleaved rounds, and checks that they computed the same."""

from __future__ import annotations

import dataclasses
import sys
from typing import Any

import numpy as np

from speed.worker import Worker
from speed.workload import Case

WARM_UP_ROUNDS = 4
#: The entrant that only turns keys into row numbers, as a peer's user with raw ids must.
ID_MAP = "id_map"


def race(case: Case, entrants: dict[str, tuple[Worker, str]], rounds: int) -> dict[str, Any]:
    """``entrants`` gives each name its process and its contender there. The first is ours."""
    for name, (worker, contender) in entrants.items():
        worker.ask("build", name, contender, dataclasses.asdict(case))
    steps = case.steps_in_a_round()
    medians: dict[str, list[float]] = {name: [] for name in entrants}
    for number in range(WARM_UP_ROUNDS + rounds):
        for name, (worker, _) in entrants.items():
            medians[name].append(np.median(worker.ask("run", name, number * steps, steps)))
    milliseconds = {name: spread(values[WARM_UP_ROUNDS:]) for name, values in medians.items()}
    summary = ", ".join(f"{name} {each['median']:.2f}" for name, each in milliseconds.items())
    print(f"{case.optimizer}, {case.timed}, {case.label}, {case.threads} thread(s), ms: {summary}", file=sys.stderr)
    _require_agreement(case, {name: worker for name, (worker, _) in entrants.items() if name != ID_MAP})
    for worker, _ in entrants.values():
        worker.ask("clear")
    return {**dataclasses.asdict(case), "label": case.label, "ms": milliseconds}


def spread(values: list[float]) -> dict[str, float]:
    return dict(zip(("q1", "median", "q3"), np.percentile(values, [25, 50, 75]).round(4).tolist(), strict=True))


def _require_agreement(case: Case, workers: dict[str, Worker]) -> None:
    # An updater's sample is its update. Elsewhere it is the weights, of which only the change is telling.
    start = 0 if case.timed == "updater" else case.initial_weights()[case.sample()]
    checks = {"lookup": {"looked_up": 0}, "both": {"sample": start, "looked_up": 0}}.get(case.timed, {"sample": start})
    for question, origin in checks.items():
        ours, *others = (np.array(worker.ask(question, name)) for name, worker in workers.items())
        for name, theirs in zip(list(workers)[1:], others, strict=True):
            gap = np.linalg.norm(theirs - ours) / np.linalg.norm(ours - origin)
            if not gap < 1e-3:
                raise RuntimeError(f"{name} computed something else for {case}: it differs by {gap:.1e} of ours")
