"""One pass of a model over encoded rows, and how it is reported while it runs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mxbridge._jvm.classes import ModelBridges
from mxbridge._models.encoded import Encoded
from mxbridge._models.model import Field, Label, Model, fields_json
from mxbridge._models.rows import Rows
from mxbridge._models.settings import Settings

# Python acts on Ctrl-C and shows progress between calls, so one call does about this many weights' worth of work.
_WEIGHTS_IN_A_CALL = 1 << 23
_FEWEST_OF_A_CLASS = 10

Report = Callable[[str, float, float | None], None]
"""Takes a stage's name, the share of it that is done, and the latest log loss or RMSE if there is one."""


@dataclass(frozen=True)
class ModelSpec:
    """A model's columns, with the knots and scales that they start from."""

    fields: Sequence[Field]
    label: Label
    classes: Sequence[str]

    @classmethod
    def of(cls, rows: Rows, sample: Encoded, *, whole: bool) -> ModelSpec:
        """Measures the label and the numeric fields of ``sample``, which may be the ``whole`` of the rows."""
        fitted = ModelBridges().fitted(fields_json(rows.fields), *sample.buffers, len(sample))
        fields, classes, weights = list(map(Field.from_json, fitted)), rows.classes, sample.weights
        mean = float(np.average(sample.labels, weights=weights))
        stddev = float(np.sqrt(np.average(np.square(sample.labels - mean), weights=weights)))
        label = Label(
            rows.label.name if rows.label else "", mean, stddev, 1 if weights is None else float(weights.mean())
        )
        if classes and not (
            fewest := min(sample.labels.sum(), len(sample) - sample.labels.sum())
        ):  # a sample of one class says nothing of their shares
            label = replace(label, mean=0.5)
        elif classes and not whole and fewest < _FEWEST_OF_A_CLASS:
            label = replace(label, mean=min(max(label.mean, 0.05), 0.95))  # it may yet turn out to be common
        return cls(fields, label, classes)

    def build(self, settings: Settings) -> Model:
        """An untrained model."""
        return Model.create(self.fields, self.label, self.classes, settings)


def batch_size_for(rows: int, largest: int = 1024) -> int:
    """A power of two that divides these rows into at least 256 steps."""
    return min(1 << max(rows.bit_length() - 9, 0), largest)


def learn(
    model: Model, rows: Encoded, order: NDArray[np.int64], batch_size: int, *, first_pass: bool
) -> Iterator[tuple[NDArray[np.float64], NDArray[np.int64]]]:
    """Learns the rows in ``order``, a run at a time. Yields each run's predictions before learning, and its rows."""
    values = rows.cells.shape[1] + (0 if rows.entries is None else len(rows.entries) // max(len(rows), 1))
    batches = max(_WEIGHTS_IN_A_CALL // (batch_size * values * (1 + model.factors)), 1)
    for start in range(0, len(order), batches * batch_size):
        run = order[start : start + batches * batch_size]
        yield model.learn(rows, run, batch_size, first_pass), run
