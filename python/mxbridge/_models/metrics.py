"""Measures weighted predictions a chunk at a time, in little memory."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]

_SMALLEST = float(np.finfo(np.float64).eps)  # as in scikit-learn
_MOST_SCORES = 1 << 19
_QUANTILES = 1 << 16
_QUANTILES_IN_A_BIN = 16


def losses_of(predictions: Numbers, labels: Numbers, *, binary: bool) -> Numbers:
    """Each row's log loss, or its squared error."""
    if binary:
        return -np.log(np.maximum(np.abs(1 - labels - predictions), _SMALLEST))
    return np.square(predictions - labels)


class Loss:
    """The log loss of probabilities, or the RMSE of numbers, over a run of rows."""

    def __init__(self, *, binary: bool) -> None:
        self.binary = binary
        self.rows = 0
        self.weight = 0.0
        self._sum = 0.0

    def add(self, predictions: Numbers, labels: Numbers, weights: Numbers | None = None) -> None:
        """Counts more rows, which weigh 1 each unless they have weights."""
        self.rows += len(labels)
        self.weight += _weight(labels, weights)
        self._sum += _total(losses_of(predictions, labels, binary=self.binary), weights)

    @property
    def loss(self) -> float:
        """NaN until a row has some weight."""
        mean = self._sum / self.weight if self.weight else math.nan
        return mean if self.binary else math.sqrt(mean)


class Metrics(Loss):
    """The loss, with the AUC and what a constant prediction would get."""

    def __init__(self, *, binary: bool) -> None:
        super().__init__(binary=binary)
        self.label_mean = 0.0
        self._label_spread = 0.0
        self._negatives, self._positives = _Scores(), _Scores()

    def add(self, predictions: Numbers, labels: Numbers, weights: Numbers | None = None) -> None:
        before = self.weight
        super().add(predictions, labels, weights)
        if not (weight := _weight(labels, weights)):
            return
        # Chan's update, which unlike a sum of squares loses nothing when the labels are far from zero.
        mean = _total(labels, weights) / weight
        shift, share = mean - self.label_mean, weight / self.weight
        self._label_spread += _total(np.square(labels - mean), weights) + shift**2 * before * share
        self.label_mean += shift * share
        if self.binary:
            for scores, its_rows in ((self._negatives, labels == 0), (self._positives, labels == 1)):
                scores.add(predictions.compress(its_rows), None if weights is None else weights.compress(its_rows))

    def figures(self) -> dict[str, float | None]:
        """``auc`` and ``log_loss``, or ``rmse``. AUC is None if the rows are all of one class."""
        return {"auc": self._auc(), "log_loss": self.loss} if self.binary else {"rmse": self.loss}

    def figures_of_constant(self, constant: float) -> dict[str, float | None]:
        """The figures that predicting ``constant`` for the same rows would get."""
        if not self.binary:
            return {"rmse": math.hypot(self.label_stddev, self.label_mean - constant)}
        positive, negative = (math.log(max(share, _SMALLEST)) for share in (constant, 1 - constant))
        return {"auc": 0.5, "log_loss": -self.label_mean * positive - (1 - self.label_mean) * negative}

    @property
    def label_stddev(self) -> float:
        """The labels' standard deviation."""
        return math.sqrt(self._label_spread / self.weight)

    def roc_curve(self) -> tuple[Numbers, Numbers]:
        """The shares of the negatives and of the positives that lie above each of some thresholds. It needs both."""
        classes = self._negatives.sorted(), self._positives.sorted()
        thresholds = np.unique(np.concatenate([[-np.inf], *(_quantiles(*each, 500)[0] for each in classes), [np.inf]]))
        false, true = (
            1 - np.append(0, weights.cumsum())[scores.searchsorted(thresholds, "right")] / weights.sum()
            for scores, weights in classes
        )
        return false, true

    def _auc(self) -> float | None:
        (negatives, their_weights), (positives, weights) = self._negatives.sorted(), self._positives.sorted()
        below = np.append(0, their_weights.cumsum())
        if not (below[-1] and weights.sum()):
            return None
        beaten = (
            below[negatives.searchsorted(positives, "left")] + below[negatives.searchsorted(positives, "right")]
        ) / 2
        return float(np.average(beaten / below[-1], weights=weights))


class _Scores:
    """One class's predictions. They are held exactly until there are many, and then a few stand for their neighbours.

    None stands for more than 2⁻¹² of the rows, unless they tie, so close and extreme scores are no harder than others.
    Those of several runs are summed up in the same way, so memory grows with the log of the rows.
    """

    def __init__(self) -> None:
        self._runs: list[tuple[Numbers, Numbers | None]] = []
        self._held = 0
        self._earlier: _Scores | None = None

    def add(self, scores: Numbers, weights: Numbers | None) -> None:
        self._runs.append((scores, weights))
        self._held += len(scores)
        if self._held > _MOST_SCORES:
            self._earlier = self._earlier or _Scores()
            self._earlier.add(*_summary(*_joined(self._runs)))
            self._runs, self._held = [], 0

    def sorted(self) -> tuple[Numbers, Numbers]:
        """The distinct scores in order, and their weights."""
        held = _joined(self._all_runs())
        return _distinct(*(_summary(*held) if self._earlier else held))

    def _all_runs(self) -> list[tuple[Numbers, Numbers | None]]:
        return self._runs + (self._earlier._all_runs() if self._earlier else [])


def _weight(rows: Numbers, weights: Numbers | None) -> float:
    return float(len(rows) if weights is None else weights.sum())


def _total(values: Numbers, weights: Numbers | None) -> float:
    return float((values if weights is None else values * weights).sum())


def _joined(runs: Sequence[tuple[Numbers, Numbers | None]]) -> tuple[Numbers, Numbers | None]:
    scores = np.concatenate([[], *(scores for scores, _ in runs)])
    if all(weights is None for _, weights in runs):
        return scores, None
    return scores, np.concatenate([np.ones(len(some)) if their is None else their for some, their in runs])


def _summary(scores: Numbers, weights: Numbers | None) -> tuple[Numbers, Numbers]:
    """One score for each bin of a histogram, which takes no sort. If that would crowd a bin, quantiles instead."""
    bits = scores.view(np.int64) - scores.view(np.int64).min()  # these are in the order of positive floats
    bins = bits >> max(int(bits.max()).bit_length() - _QUANTILES.bit_length(), 0)
    sums = np.bincount(bins, weights).astype(np.float64)
    if sums.max() > sums.sum() * _QUANTILES_IN_A_BIN / _QUANTILES:
        return _quantiles(*_distinct(scores, weights), _QUANTILES)
    members = np.empty(len(sums))
    members[bins] = scores
    return members[sums > 0], sums[sums > 0]


def _distinct(scores: Numbers, weights: Numbers | None) -> tuple[Numbers, Numbers]:
    if weights is None:  # sorting values alone is faster
        distinct, counts = np.unique(scores, return_counts=True)
        return distinct, counts.astype(np.float64)
    distinct, places = np.unique(scores, return_inverse=True)
    return distinct, np.bincount(places, weights).astype(np.float64)


def _quantiles(scores: Numbers, weights: Numbers, count: int) -> tuple[Numbers, Numbers]:
    if len(scores) <= count:
        return scores, weights
    ranks = weights.cumsum()
    step = ranks[-1] / count
    return scores[ranks.searchsorted((np.arange(count) + 0.5) * step)], np.full(count, step)
