"""Chooses the number of passes and the penalties that the user left open, on rows that are not learned."""

from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass, field, replace

import numpy as np

from mxbridge._models.encoded import Encoded
from mxbridge._models.metrics import Metrics
from mxbridge._models.model import Model
from mxbridge._models.passes import ModelSpec, Report, learn
from mxbridge._models.settings import Settings

FEWEST_ROWS = 100
"""With fewer, the held-out rows say more about luck than about the settings."""

MOST_EPOCHS = 60
PATIENCE = 4

_WORTHWHILE_GAIN = 1e-4
_FACTOR_PENALTIES = (0.1, 0.03, 0.01, 0.003, 0.001)

Measure = Callable[[Model], Metrics]


@dataclass
class EarlyStop:
    """Follows a model's loss from pass to pass. With no ``patience`` it makes all passes, and the last is the best."""

    limit: int
    patience: int | None
    losses: list[float] = field(default_factory=list)
    best_epoch: int = 0
    best: Metrics = field(default_factory=lambda: Metrics(binary=False))

    def add(self, metrics: Metrics) -> bool:
        """Takes the figures after another pass, and returns whether it is the best."""
        self.losses.append(metrics.loss)
        if not (self.patience and self.best_epoch) or metrics.loss < self.best.loss * (1 - _WORTHWHILE_GAIN):
            self.best_epoch, self.best = len(self.losses), metrics
        return self.best is metrics

    @property
    def is_over(self) -> bool:
        """Whether to make no more passes."""
        return self.limit == len(self.losses) or self.patience == len(self.losses) - self.best_epoch


class Tuner:
    """Trains trial models, and measures them on the user's ``validation`` rows if there are any.

    Otherwise it holds out a tenth of the rows, or up to a fifth if that would be fewer than 1,000.
    """

    def __init__(self, spec: ModelSpec, rows: Encoded, seed: int, report: Report, validation: Measure | None) -> None:
        self._spec = spec
        self._rows = rows
        self._report = report
        self._validation = validation
        count = 0 if validation else max(len(rows) // 10, min(len(rows) // 5, 1000))
        held, self._kept = np.split(np.random.default_rng([seed, 1]).permutation(len(rows)), [count])
        self._held = rows.take(held)

    def tune(self, settings: Settings, batch_size: int) -> tuple[Settings, EarlyStop]:
        """The settings with the factors' penalty, which is lowered for as long as that helps, and their trial."""
        trials: list[tuple[Settings, EarlyStop]] = []
        for penalty in _FACTOR_PENALTIES:
            tried = replace(settings, factor_l2=penalty)
            trials.append((tried, trial := self.trial(tried, batch_size, f"trying factor L2 {penalty}")))
            best = min(trials, key=lambda each: each[1].best.loss)
            # A penalty that silences the factors ties with the next, so only a clear loss ends the search.
            if trial.best.loss > best[1].best.loss * 1.002:
                break
        return best

    def trial(self, settings: Settings, batch_size: int, stage: str = "validating") -> EarlyStop:
        """Trains one model."""
        shuffler = np.random.default_rng([settings.seed, 2])
        stop = EarlyStop(settings.epochs or MOST_EPOCHS, PATIENCE if self._validation or not settings.epochs else None)
        with closing(self._spec.build(settings)) as model:
            while not stop.is_over:
                order = shuffler.permutation(self._kept)
                for _ in learn(model, self._rows, order, batch_size, first_pass=not stop.losses):
                    self._report(stage, len(stop.losses) / stop.limit, stop.losses[-1] if stop.losses else None)
                stop.add(self._validation(model) if self._validation else measure(model, [self._held]))
        self._report(stage, 1, stop.best.loss)
        return stop


def measure(model: Model, chunks: Iterable[Encoded]) -> Metrics:
    """A model's figures on labelled rows."""
    metrics = Metrics(binary=bool(model.classes))
    for rows in chunks:
        metrics.add(model.predict(rows), rows.labels, rows.weights)
    return metrics
