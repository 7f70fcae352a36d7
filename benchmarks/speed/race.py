"""Races the contenders of each case in interleaved rounds, and checks that they computed the same update."""

from __future__ import annotations

import dataclasses
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from speed.worker import Worker
from speed.workload import Case

ROWS = 2_000_000
WARM_UP_ROUNDS = 2

# work: its title, and each peer with the speed-ups that are asked for on JDK 17 and on JDK 25
WORK: dict[str, tuple[str, dict[str, tuple[float, float]]]] = {
    "adagrad": ("Adagrad update", {"fbgemm": (2, 2.5), "tensorflow": (4, 5)}),
    "ftrl": ("Ftrl update", {"tensorflow": (4, 5)}),
    "adam": ("LazyAdam update", {"pytorch": (5, 7)}),
    "sgd": ("SGD lookup + update", dict.fromkeys(("pytorch", "fbgemm", "tensorflow"), (1, 1.2))),
    "dense_adam": ("Dense Adam by bind", {"pytorch": (0.6, 0.9)}),
    "updater_adam": ("Adam as a DL4J updater", {"dl4j": (2, 2)}),
    "updater_adagrad": ("Adagrad as a DL4J updater", {"dl4j": (2, 2)}),
}


def cases(work: str, threads: int) -> list[Case]:
    if work.startswith("updater"):
        return [Case(work, size, threads=threads) for size in (100_000, 10_000_000)]
    if work == "dense_adam":
        return [Case(work, 10_000_000, threads=threads)]
    return [Case(work, ROWS, dim, "uniform", threads) for dim in (16, 64)]


def race(case: Case, entrants: dict[str, tuple[Worker, str]], rounds: int) -> Iterator[dict[str, Any]]:
    """``entrants`` gives each name its process and its contender there. The first is ours."""
    for name, (worker, contender) in entrants.items():
        worker.ask("build", name, contender, dataclasses.asdict(case))
    steps = 3 if case.rows > ROWS else 12 if case.distribution else 100
    step = 0
    for distribution in ("uniform", "zipf") if case.distribution else (None,):
        medians: dict[str, list[float]] = {name: [] for name in entrants}
        for _ in range(WARM_UP_ROUNDS + rounds):
            for name, (worker, _) in entrants.items():
                medians[name].append(np.median(worker.ask("run", name, distribution, step, steps)))
            step += steps
        variant = dataclasses.replace(case, distribution=distribution)
        milliseconds = {name: spread(values[WARM_UP_ROUNDS:]) for name, values in medians.items()}
        summary = ", ".join(f"{name} {each['median']:.2f}" for name, each in milliseconds.items())
        print(f"{case.work}, {variant.label}, {case.threads} thread(s), ms: {summary}", file=sys.stderr)
        yield {**dataclasses.asdict(variant), "label": variant.label, "ms": milliseconds, "bytes": least_bytes(variant)}
    _require_agreement(case, entrants)
    for worker, _ in entrants.values():
        worker.ask("clear")


def spread(values: list[float]) -> dict[str, float]:
    return dict(zip(("q1", "median", "q3"), np.percentile(values, [25, 50, 75]).round(4).tolist(), strict=True))


def least_bytes(case: Case) -> int:
    """What one step must read and write, leaving out the keys and their index."""
    columns = {"sgd": 1, "adagrad": 2, "updater_adagrad": 2}.get(case.work, 3)
    if case.distribution is None:
        return 4 * case.rows * (2 * columns + (case.work == "dense_adam"))
    batch = case.batch(0)
    return 4 * case.dim * (2 * columns * len(np.unique(batch)) + len(batch) * (2 if case.work == "sgd" else 1))


def _require_agreement(case: Case, entrants: dict[str, tuple[Worker, str]]) -> None:
    ours, *others = (np.array(worker.ask("sample", name)) for name, (worker, _) in entrants.items())
    # An updater's sample is its update. Elsewhere it is the weights, of which only the change is telling.
    start = 0 if case.work.startswith("updater") else case.initial_weights()[case.sample()]
    for name, theirs in zip(list(entrants)[1:], others, strict=True):
        gap = np.linalg.norm(theirs - ours) / np.linalg.norm(ours - start)
        if not gap < 1e-3:
            raise RuntimeError(f"{name} computed another update for {case}: they differ by {gap:.1e} of ours")
