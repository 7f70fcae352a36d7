"""Figures for parts of the rows: by the size of the prediction, which is calibration, and by group."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mxbridge._jvm.classes import CellBridge
from mxbridge._models.cells import Columns
from mxbridge._models.metrics import Numbers, losses_of

_BINS = 10
_FEWEST_POOLED = 1 << 19
_POOLS_IN_A_GROUP = 1 << 12


class Points(NamedTuple):
    """Rows, or pools of rows of one group whose predictions are neighbours. The last three are sums."""

    groups: NDArray[np.int64]
    predictions: Numbers
    rows: NDArray[np.int64]
    weights: Numbers
    weighted_labels: Numbers

    def starts(self) -> NDArray[np.intp]:
        """Where each group begins."""
        return np.flatnonzero(np.diff(self.groups, prepend=-1))

    def before(self, values: Numbers) -> Numbers:
        """For each point, the sum of the values before it in its group, as a share of the group's whole sum."""
        totals = np.bincount(self.groups, values)
        # Shares are summed, so that a light group is not lost in the rounding of a heavy one.
        shares = np.divide(values, totals[self.groups], out=np.zeros(len(values)), where=values > 0)
        sums, starts = shares.cumsum() - shares, self.starts()
        return np.asarray(sums - np.repeat(sums[starts], np.diff(starts, append=len(values))))

    def pooled(self, is_first: NDArray[np.bool_]) -> Points:
        """Joins each marked point with those up to the next. Equal predictions keep their exact value."""
        starts = np.flatnonzero(is_first)
        lowest = self.predictions[starts]
        above = self.weights * (self.predictions - lowest[is_first.cumsum() - 1])
        rows, weights, labels, excess = (np.add.reduceat(each, starts) for each in (*self[2:], above))
        return Points(self.groups[starts], lowest + excess / weights, rows, weights, labels)


class _Ranking:
    """Rows in the order of their group and prediction. Once they are many, those of each large group are pooled."""

    def __init__(self) -> None:
        self._runs: list[Points] = []
        self._room = _FEWEST_POOLED

    def add(self, groups: NDArray[np.int64], predictions: Numbers, labels: Numbers, weights: Numbers) -> None:
        points = Points(groups, predictions, np.ones(len(groups), np.int64), weights, weights * labels)
        self._runs.append(Points(*(each[weights > 0] for each in points)))  # type: ignore[arg-type]
        self._room -= len(groups)
        if self._room < 0:
            points = self.points()
            pools = np.floor(points.before(points.weights) * _POOLS_IN_A_GROUP)
            is_first = _changes(points.groups) | _changes(pools)
            # A point that ends its pool stays apart: it may be a common prediction, with which later rows will tie.
            self._runs = [points.pooled(is_first | np.roll(is_first, -1))]
            self._room = max(len(self._runs[0].groups), _FEWEST_POOLED)

    def points(self) -> Points:
        joined = Points(*map(np.concatenate, zip(*self._runs, strict=True)))
        order = np.lexsort((joined.predictions, joined.groups))
        ranked = Points(*(each[order] for each in joined))  # type: ignore[arg-type]
        return ranked.pooled(_changes(ranked.groups) | _changes(ranked.predictions))


class Calibration:
    """The mean prediction beside the mean label, over all rows and in each tenth of them by prediction."""

    def __init__(self) -> None:
        self._ranking = _Ranking()

    def add(self, predictions: Numbers, labels: Numbers, weights: Numbers | None) -> None:
        """Counts more rows."""
        weights = np.ones(len(labels)) if weights is None else weights
        self._ranking.add(np.zeros(len(labels), np.int64), predictions, labels, weights)

    def figures(self) -> dict[str, Any]:
        """``error`` is the mean gap between the two in a bin. Rows with one prediction are in one bin."""
        points = self._ranking.points()
        bins = points.pooled(_changes(np.floor(points.before(points.weights) * _BINS + 1e-9)))
        labels = bins.weighted_labels / bins.weights
        prediction, label, error = (
            float(np.average(each, weights=bins.weights))
            for each in (bins.predictions, labels, abs(bins.predictions - labels))
        )
        columns = {"rows": bins.rows, "weight": bins.weights, "mean_prediction": bins.predictions, "mean_label": labels}
        return {
            "mean_prediction": prediction,
            "mean_label": label,
            "ratio": prediction / label if label else None,
            "error": error,
            "bins": list(_records(columns)),
        }


class Groups:
    """The figures of each group of rows. Memory grows with the groups, and hardly with the rows of a large one."""

    def __init__(self, *, binary: bool) -> None:
        self._binary = binary
        self._numbers: dict[str, int] = {}
        self._numbers_as_written: dict[str, int] = {}
        self._sums = np.zeros((5, 0))
        self._ranking = _Ranking()

    def add(self, names: pa.Array, predictions: Numbers, labels: Numbers, weights: Numbers | None) -> None:
        """Counts more rows. Those with no name are the group of the empty text."""
        weights = np.ones(len(labels)) if weights is None else weights
        coded = names.fill_null("").dictionary_encode()
        numbers, places = np.unique(self._numbers_of(coded.dictionary.to_pylist()), return_inverse=True)
        places = places[coded.indices.to_numpy()]
        if len(self._numbers) > self._sums.shape[1]:
            self._sums = np.pad(self._sums, [(0, 0), (0, len(self._numbers))])
        losses = losses_of(predictions, labels, binary=self._binary)
        terms = (None, weights, weights * predictions, weights * labels, weights * losses)
        self._sums[:, numbers] += [np.bincount(places, each) for each in terms]
        if self._binary:
            self._ranking.add(numbers[places], predictions, labels, weights)

    def figures(self) -> dict[str, Any]:
        """``group_auc`` is the mean AUC of the groups that have both classes, each counting by its weight."""
        rows, weights, *sums = self._sums[:, : len(self._numbers)]
        with np.errstate(invalid="ignore"):
            predictions, labels, losses = sums / weights
        columns = {"rows": rows.astype(int), "weight": weights, "mean_prediction": predictions, "mean_label": labels}
        overall = {}
        if self._binary:
            columns.update(auc=(aucs := self._aucs()), log_loss=losses)
            has_both = ~np.isnan(aucs)
            overall["group_auc"] = (
                float(np.average(aucs[has_both], weights=weights[has_both])) if has_both.any() else None
            )
        else:
            columns.update(rmse=np.sqrt(losses))
        return {**overall, "groups": dict(zip(self._numbers, _records(columns), strict=True))}

    def _numbers_of(self, names: list[str]) -> list[int]:
        """Names are one group if a model would take them as one value, as it does 42 and 42.0."""
        if new := [name for name in names if name not in self._numbers_as_written]:
            column = Columns("the groups", [("group", pa.array(new))])
            for name, text in zip(new, CellBridge().texts(column.layouts, column.rows), strict=True):
                self._numbers_as_written[name] = self._numbers.setdefault(text or "", len(self._numbers))
        return [self._numbers_as_written[name] for name in names]

    def _aucs(self) -> Numbers:
        points, count = self._ranking.points(), len(self._numbers)
        positives, negatives = points.weighted_labels, points.weights - points.weighted_labels
        all_positives, all_negatives = (np.bincount(points.groups, each, count) for each in (positives, negatives))
        with np.errstate(invalid="ignore"):
            beaten = points.before(negatives) + negatives / all_negatives[points.groups] / 2
            return np.clip(np.bincount(points.groups, positives * beaten, count) / all_positives, 0, 1)


def _changes(values: NDArray[Any]) -> NDArray[np.bool_]:
    """Marks the first value, and each that differs from the one before."""
    return np.asarray(np.diff(values, prepend=np.nan) != 0)


def _records(columns: dict[str, NDArray[Any]]) -> Iterator[dict[str, Any]]:
    """The rows of these columns, with None for NaN."""
    for values in zip(*(column.tolist() for column in columns.values()), strict=True):
        yield {name: value if value == value else None for name, value in zip(columns, values, strict=True)}
