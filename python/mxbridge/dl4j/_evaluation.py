"""Measures a network's outputs a batch at a time, and decides when training has stopped helping."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mxbridge._models.metrics import Metrics
from mxbridge.dl4j._ports import Port

_FIGURES = {"classes": ("accuracy",), "binary": ("accuracy", "auc"), "numbers": ("rmse",), "": ()}


def figure_names(outputs: Sequence[Port]) -> list[str]:
    """What :class:`Evaluation` reports. Where there are several outputs, a figure has its output's name before it."""
    prefixes = [f"{port.name}/" if len(outputs) > 1 else "" for port in outputs]
    return [
        "loss",
        *(pre + name for pre, port in zip(prefixes, outputs, strict=True) for name in _FIGURES[port.target]),
    ]


class Evaluation:
    """The mean loss of some batches, and the figures that suit each output's loss function."""

    def __init__(self, outputs: Sequence[Port]) -> None:
        self._names = figure_names(outputs)
        self._outputs = [_Output(port) for port in outputs]
        self._examples = 0
        self._loss = 0.0

    def add(self, loss: float, predictions: Sequence[Any], labels: Sequence[tuple[Any, Any]]) -> None:
        """Counts a batch: its summed loss, and for each output the predictions, and the labels with their mask."""
        self._examples += len(predictions[0])
        self._loss += loss
        for output, predicted, (wanted, mask) in zip(self._outputs, predictions, labels, strict=True):
            output.add(predicted, wanted, mask)

    def figures(self) -> dict[str, float]:
        values = [self._loss / self._examples, *(value for output in self._outputs for value in output.figures())]
        return dict(zip(self._names, values, strict=True))


class Patience:
    """Follows one figure from epoch to epoch."""

    def __init__(self, epochs: int, figure: str) -> None:
        self._epochs = epochs
        self._figure = figure
        self._best = math.inf
        self._waited = 0

    def improves(self, figures: dict[str, float]) -> bool:
        """Notes an epoch's figures, and says whether they are the best so far. NaN never is."""
        value = figures[self._figure] * (-1 if self._figure.endswith(("accuracy", "auc")) else 1)
        better = value < self._best
        self._best, self._waited = (value, 0) if better else (self._best, self._waited + 1)
        return better

    @property
    def is_spent(self) -> bool:
        return self._waited >= self._epochs


class _Output:
    def __init__(self, port: Port) -> None:
        self._port = port
        self._metrics = Metrics(binary=port.target == "binary")
        self._counted = 0
        self._right = 0

    def add(self, predicted: NDArray[Any], wanted: NDArray[Any], mask: NDArray[Any] | None) -> None:
        if not (target := self._port.target):
            return
        predicted, wanted = self._by_step(predicted), self._by_step(wanted)
        counts = np.ones((len(predicted), 1), bool) if mask is None else mask.reshape(len(predicted), -1) != 0
        if target == "classes":
            classes = wanted[:, 0] if self._port.role == "classes" else wanted.argmax(axis=1)
            right = (predicted.argmax(axis=1) == classes)[counts.any(axis=1)]
        else:
            counts = np.broadcast_to(counts, predicted.shape)
            predicted, wanted = predicted[counts], wanted[counts] > 0.5 if target == "binary" else wanted[counts]
            self._metrics.add(predicted.astype(np.float64), wanted.astype(np.float64))
            right = (predicted > 0.5) == wanted
        self._counted += len(right)
        self._right += int(right.sum())

    def figures(self) -> list[float]:
        names = _FIGURES[self._port.target]
        if not self._counted:
            return [math.nan] * len(names)
        found = {"accuracy": self._right / self._counted, **(self._metrics.figures() if self._metrics.rows else {})}
        return [math.nan if (value := found[name]) is None else value for name in names]

    def _by_step(self, array: NDArray[Any]) -> NDArray[Any]:
        """A row for each example, or for each of its time steps."""
        last = array if self._port.channels_last else np.moveaxis(array, 1, -1)
        return last.reshape(-1, last.shape[-1])
