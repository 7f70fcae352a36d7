"""A factorization machine in the JVM, which learns from and scores encoded rows."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mxbridge._checks import FilePath
from mxbridge._jvm.classes import ModelBridge, ModelBridges, ServedModelBridge
from mxbridge._jvm.files import interruptible
from mxbridge._jvm.lifecycle import release_with
from mxbridge._models.encoded import Encoded
from mxbridge._models.settings import Settings
from mxbridge._tables.checkpoint import SaveKind, load_checkpoint
from mxbridge.optimizers._optimizer import Optimizer, from_java
from mxbridge.optimizers._rates import Rates

MISSING_KEY = 0


@dataclass(frozen=True)
class Field:
    """A column of the model, as Java's ``Field`` has it."""

    name: str
    kind: str = "category"
    """Or ``curve``, ``bag``, ``vector`` or, in a stored model, ``line``."""
    spelling: str = "TEXT"
    """The name of a ``Spelling`` in Java."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """What else the model's file says of it, such as a curve's knots, and whether it was ``guessed``."""

    @classmethod
    def from_json(cls, node: Mapping[str, Any]) -> Field:
        """Reads an entry of a model's ``fields``."""
        details = {key: value for key, value in node.items() if key not in ("name", "kind", "spelling", "numeric")}
        return Field(node["name"], node["kind"], node.get("spelling", "text").upper(), details)

    @property
    def numeric(self) -> bool:
        """Whether its cell holds a number."""
        return self.kind in ("curve", "line")

    @property
    def multi(self) -> bool:
        """Whether its cell holds a count of entries."""
        return self.kind in ("bag", "vector")


@dataclass(frozen=True)
class Label:
    """What a model predicts, with its mean and deviation, and the mean weight of the rows."""

    name: str
    mean: float = 0.0
    stddev: float = 1.0
    weight: float = 1.0


def fields_json(fields: Sequence[Field]) -> str:
    """Fields as Java takes them."""
    return json.dumps(
        [{**each.details, "name": each.name, "kind": each.kind, "spelling": each.spelling} for each in fields]
    )


@contextmanager
def preparing() -> Iterator[None]:
    """Loads what the first model needs on another thread, while the body of the ``with`` reads rows."""
    with ThreadPoolExecutor(1, "mxbridge-loader") as loader:
        loaded = loader.submit(ModelBridges().prepare)
        yield
        loaded.result()


class Predictor:
    """A model that scores, whether it trains or is an export's. It owns Java's, and closes it when collected."""

    def __init__(self, java: ModelBridge | ServedModelBridge) -> None:
        self._java = java
        self.close = release_with(self, java)
        self._predictor = java.predictor()
        self._read_description()

    def _read_description(self) -> None:
        described = self.describe()
        self.version: int = described["version"]
        self.fields = list(map(Field.from_json, described["fields"]))
        """With the knots and scales that they had at the start."""
        self.factors: int = described["factors"]
        self.label: str = described["label"]["name"]
        self.classes: list[str] = described["label"]["classes"]
        self.training: dict[str, Any] = described["training"]
        """How the model was trained. It is saved with the model, and Java does not read it."""

    def describe(self) -> dict[str, Any]:
        """The model's metadata, as its file has it."""
        return dict(self._java.describe())

    def predict(self, rows: Encoded) -> NDArray[np.float64]:
        """The number, or the positive class's probability, for each row."""
        self._check(rows)
        predictions = np.empty(len(rows))
        self._predictor.predict(*rows.buffers, len(rows), predictions)
        return predictions

    def explain(self, rows: Encoded) -> NDArray[np.float64]:
        """For each row, each field's contribution and then the base. They sum to its logit, or to its number."""
        self._check(rows)
        contributions = np.empty((len(rows), len(self.fields) + 1))
        self._predictor.explain(*rows.buffers, len(rows), contributions)
        return contributions

    def doubts(self, rows: Encoded) -> list[str]:
        """A warning for each categorical field that has values in many of these rows, none of which training saw."""
        present = {
            each.name: keys[keys != MISSING_KEY][:1000]
            for each, keys in zip(self.fields, rows.cells.T, strict=False)
            if each.kind == "category"
        }
        return [
            f"{name!r} has no values that training saw: check its format"
            for name, keys in present.items()
            if len(keys) >= 20 and not self._predictor.contains_any(keys.tolist())
        ]

    def _check(self, rows: Encoded) -> None:
        cells, width = rows.cells, len(self.fields) + 2
        if cells.dtype != np.int64 or not cells.flags.c_contiguous or cells.shape[1:] != (width,):
            raise ValueError(f"rows must be contiguous int64 with {width} cells, got {cells.shape}")


class Model(Predictor):
    """A model that also learns, and is saved."""

    _java: ModelBridge

    @classmethod
    def create(cls, fields: Sequence[Field], label: Label, classes: Sequence[str], settings: Settings) -> Model:
        """An untrained model. It classifies if there are ``classes``, the negative one first."""
        described = fields_json(fields)
        return cls(ModelBridges().create(described, json.dumps(asdict(label)), list(classes), *settings.for_java()))

    @classmethod
    def load(cls, path: FilePath, learning_rate: Rates = None, deltas: Iterable[FilePath] = ()) -> Model:
        """Reads a model file, and the deltas after it."""
        with interruptible():
            return cls(ModelBridges().take_over(load_checkpoint(path, deltas, learning_rate), path))

    @classmethod
    def load_temporary(cls, path: FilePath, later: Model | None = None) -> Model:
        """Reads a file that nobody keeps. Deltas follow no file, or else the last save of its ``later`` self."""
        model = cls.load(path)
        model._java.stand_in_for(later and later._java)
        return model

    def save(self, path: FilePath, kind: SaveKind = "FULL") -> None:
        """Writes a model file or a delta, which replaces any other only once it is complete."""
        with interruptible():
            self._java.save(json.dumps(self.training), path, kind)

    def export(self, path: FilePath, precision: str) -> None:
        """Writes the weights and the header, for serving."""
        self._java.export(json.dumps(self.training), path, precision)

    def apply_delta(self, path: FilePath) -> None:
        """Brings the model forward by its next delta."""
        with interruptible():
            self._java.apply_delta(path)
        self._read_description()

    def bounded(self, min_count: int, max_rows: int | None) -> Model:
        """The same model with other bounds. This one is closed."""
        with closing(self):
            other = Model(self._java.bounded(min_count, max_rows or 0))
        other.training = self.training
        return other

    def optimizers(self) -> list[Optimizer]:
        """The optimizers of the linear weights and of the factors."""
        linear, factors = map(from_java, self._java.optimizers())
        described = self.describe()
        linear._open_rate, factors._open_rate = described["open_rate"], described["open_factor_rate"]
        return [linear, factors]

    def suits_large_batches(self) -> bool:
        """Whether batches may grow over a long stream."""
        return self._java.suits_large_batches()

    def learn(self, rows: Encoded, order: NDArray[np.int64], batch_size: int, first_pass: bool) -> NDArray[np.float64]:
        """Takes a step for each batch of the rows listed in ``order``, and returns their predictions before it.

        Only in a ``first_pass`` do rows count towards ``min_count``, and move knots.
        """
        self._check(rows)
        order = np.ascontiguousarray(order, np.int64)
        if len(order) and not 0 <= order.min() <= order.max() < len(rows):
            raise ValueError(f"order must list rows in [0, {len(rows) - 1}]")
        predictions = np.empty(len(order))
        self._java.learn(*rows.buffers, order, len(order), batch_size, first_pass, predictions)
        return predictions
