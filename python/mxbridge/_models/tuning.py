"""Chooses the number of passes and the penalties that the user left open, by holding rows out."""

from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from mxbridge._models.encoded import Encoded
from mxbridge._models.metrics import Metrics, mean_loss
from mxbridge._models.passes import ModelSpec, Report, learn
from mxbridge._models.settings import Settings

FEWEST_ROWS = 100
"""With fewer, the held-out rows say more about luck than about the settings."""

_MOST_EPOCHS = 60
_PATIENCE = 4
_WORTHWHILE_GAIN = 1e-4
_FACTOR_PENALTIES = (0.1, 0.03, 0.01, 0.003, 0.001)


@dataclass(frozen=True)
class Trial:
    """One model trained without the held-out rows."""

    settings: Settings
    """Those that it was given, with ``epochs`` at the best pass if it was left open."""
    metrics: Metrics
    losses: list[float]
    """On the held-out rows, after each pass."""


class Tuner:
    """Holds out a tenth of the rows, or up to a fifth if that would be fewer than 1,000."""

    def __init__(self, spec: ModelSpec, rows: Encoded, seed: int, report: Report) -> None:
        self._spec = spec
        self._rows = rows
        self._report = report
        count = max(len(rows) // 10, min(len(rows) // 5, 1000))
        held, self._kept = np.split(np.random.default_rng([seed, 1]).permutation(len(rows)), [count])
        self._held = rows.take(held)

    def tune(self, settings: Settings, batch_size: int) -> Trial:
        """The best trial. The factors' penalty is lowered for as long as that helps."""
        if not settings.factors or settings.factor_l2 is not None:
            return self._try(settings, batch_size, "validating")
        best = None
        for penalty in _FACTOR_PENALTIES:
            trial = self._try(replace(settings, factor_l2=penalty), batch_size, f"trying factor L2 {penalty}")
            # A penalty that silences the factors ties with the next, so only a clear loss ends the search.
            if best and trial.metrics.loss > best.metrics.loss * 1.002:
                break
            if best is None or trial.metrics.loss < best.metrics.loss:
                best = trial
        assert best is not None
        return best

    def _try(self, settings: Settings, batch_size: int, stage: str) -> Trial:
        binary = bool(self._spec.classes)
        labels = self._held.labels
        shuffler = np.random.default_rng([settings.seed, 2])
        limit = settings.epochs or _MOST_EPOCHS
        losses: list[float] = []
        best_epoch, best_predictions = 0, labels
        with closing(self._spec.build(settings)) as model:
            while len(losses) < limit and len(losses) - best_epoch < _PATIENCE:
                for _ in learn(model, self._rows, shuffler.permutation(self._kept), batch_size, first_pass=not losses):
                    self._report(stage, len(losses) / limit, losses[-1] if losses else None)
                predictions = model.predict(self._held)
                losses.append(mean_loss(predictions, labels, binary=binary))
                if settings.epochs or not best_epoch or losses[-1] < losses[best_epoch - 1] * (1 - _WORTHWHILE_GAIN):
                    best_epoch, best_predictions = len(losses), predictions
        metrics = Metrics(binary=binary)
        metrics.add(best_predictions, labels)
        self._report(stage, 1, metrics.loss)
        return Trial(replace(settings, epochs=best_epoch), metrics, losses)
