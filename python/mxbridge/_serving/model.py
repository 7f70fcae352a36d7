"""Scores rows with the model in an export, whose version may change between any two calls."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mxbridge._jvm.classes import ServedModelBridge
from mxbridge._models import frames
from mxbridge._models.labels import Classes
from mxbridge._models.model import Predictor
from mxbridge._models.records import Record, RecordLayout, are_records, as_json, is_record

Scores = float | NDArray[np.float64]


class ModelVersion:
    """What Python needs to know of one version. It holds none of that version's memory."""

    def __init__(self, model: Predictor) -> None:
        self.serial: int = model.describe()["serial"]
        self.layout = RecordLayout(model.fields)
        self.classes = (
            Classes.restore(model.classes, model.training.get("class_type")).values if model.classes else None
        )
        self._takes_json = model.version > 1  # version 1 keys values by Arrow's text for them

    def score_records(self, java: ServedModelBridge, rows: Any) -> Scores | None:
        """None if the rows must go as a table, or if the version is another by now."""
        if not self._takes_json:
            return None
        if is_record(rows):
            values = self.layout.values_of(rows)
            text = None if self.layout.are_columns(values) else as_json(values)
            return score if text and (score := java.predict_row(self.serial, text)) == score else None
        if are_records(rows) and (text := as_json(list(map(self.layout.values_of, rows)))):
            scores = np.empty(len(rows))
            return scores if java.predict_rows(self.serial, text, scores) else None
        return None

    def is_one_row(self, rows: Any) -> bool:
        """Whether this is a dict of values, and not of columns."""
        return is_record(rows) and not self.layout.are_columns(self.layout.values_of(rows))

    def as_table(self, records: Sequence[Record]) -> dict[str, list[Any]]:
        """A column for each field."""
        rows = list(map(self.layout.values_of, records))
        return {name: [values[at] for values in rows] for at, name in enumerate(self.layout.names)}


class ServedModel:
    """Each call is answered by one version, which it also returns."""

    def __init__(self, java: ServedModelBridge) -> None:
        self._java = java
        self._last: ModelVersion | None = None

    def version(self) -> ModelVersion:
        """The current version."""
        with closing(self._java.pin()) as pinned:
            return ModelVersion(Predictor(pinned))

    def score(self, rows: Any) -> tuple[Scores, ModelVersion]:
        """The number, or the positive class's probability: a float for one row, and otherwise an array."""
        if (version := self._last) is not None:
            try:
                if (scores := version.score_records(self._java, rows)) is not None:
                    return scores, version
            except ValueError:  # the rows may suit the fields of a newer version
                pass
        with closing(self._java.pin()) as pinned:
            model = Predictor(pinned)
            self._last = version = ModelVersion(model)
            if (scores := version.score_records(pinned, rows)) is not None:
                return scores, version
            if version.is_one_row(rows):
                return float(frames.predict(model, version.as_table([rows]))[0]), version
            return frames.predict(model, version.as_table(rows) if are_records(rows) else rows), version
