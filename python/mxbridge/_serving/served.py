"""An export as it is served. The work is that of ``mxbridge-serve``, and nothing here starts ND4J."""

from __future__ import annotations

import numbers
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mxbridge._checks import FilePath, flag, text, wrong_type
from mxbridge._jvm import classes
from mxbridge._jvm.buffers import as_keys
from mxbridge._jvm.classes import Exports, ServedBridges, ServedModelBridges
from mxbridge._jvm.files import interruptible
from mxbridge._jvm.lifecycle import release, release_with
from mxbridge._tables.group import Rows, Weights, count_examples, read_features
from mxbridge._tables.jagged import Feature, java_combiner, read_bags
from mxbridge._tables.search import nearest

if TYPE_CHECKING:
    from mxbridge._serving.model import ServedModel


def open_export(path: FilePath, watch: bool = False, *, deltas: Iterable[FilePath] | FilePath = ()) -> Export:
    """Checks what :func:`export` wrote against its checksums, and maps it for reading.

    What is mapped is a copy that all of this user's processes share, below ``$MXBRIDGE_CACHE`` or else the JVM's
    temporary folder. So the file may be cut, overwritten or deleted at any time.

    Args:
        path: The file. One that is damaged, truncated, foreign or newer raises ``ValueError`` with the cause.
        watch: Whether to :meth:`~Export.reload` in the background whenever the files change.
        deltas: Deltas to apply, in order. Or the folder that a training job writes them to, which every reload follows.

    Examples:
        >>> import mxbridge as mx
        >>> rows = {"city": ["Graz", "Lyon"] * 200, "clicked": [1, 0] * 200}
        >>> mx.export(mx.FMClassifier(epochs=2).fit(rows, "clicked"), "clicks.export")
        >>> with mx.open_export("clicks.export") as served:
        ...     (served.predict_proba({"city": ["Lyon", "Graz"]})[:, 1] > 0.5).tolist()
        [False, True]
    """
    watching = flag(watch, "watch")
    if not isinstance(deltas, Iterable | os.PathLike):
        raise wrong_type("deltas", "a list of files, or a folder", deltas)
    with interruptible():
        served = Export(Exports().open(path))
        try:
            if isinstance(deltas, str | os.PathLike):
                served._java.follow(deltas)
            else:
                for delta in deltas:
                    served._java.apply_delta(delta)
            if watching:
                served._java.watch()
        except BaseException:
            served.close()
            raise
    return served


class Export:
    """A read-only table, group or model, from :func:`open_export`. ``served["users"]`` is one of several tables.

    Any thread may call any method. Each call sees one version, however the export is updated meanwhile, and an update
    that is refused changes nothing.
    """

    def __init__(self, java: classes.Export) -> None:
        self._java = java
        self._only = _Reader(java, None)
        release_with(self, java)

    @property
    def tables(self) -> list[str]:
        """The names of the tables."""
        return self._java.tables()

    @property
    def features(self) -> list[str]:
        """The names of a group's features, in the order of the concatenated matrix; or none."""
        return [feature["name"] for feature in ServedBridges().features(self._java)]

    @property
    def metadata(self) -> dict[str, str]:
        """The text that was saved with the tables."""
        return self._java.metadata()

    @property
    def fields(self) -> list[str]:
        """The names of a model's columns."""
        return self._model.version().layout.names

    @property
    def classes(self) -> NDArray[Any] | None:
        """A classifier's negative and positive class, or None for a model that predicts a number."""
        return self._model.version().classes

    @property
    def reload_failure(self) -> str | None:
        """Why the latest reload failed, if it did. A watched export is then still serving an older version."""
        return ServedBridges().failure(self._java)

    def table(self, name: str | None = None) -> ServedTable:
        """Returns the table of that name or of that feature, or else the only one."""
        return ServedTable(self, None if name is None else text(name, "a table's name"))

    def lookup(self, ids: Any, *, concat: bool = False, weights: Weights = None) -> Any:
        """Returns rows, as the table or the group that was exported would with ``is_train=False``.

        Args:
            ids: For one table, keys of any shape. For a group, a batch with a column for each feature.
            concat: For a group, returns one ``[examples, Σ dim]`` matrix in place of a dict.
            weights: For some of a group's features that are bags, a weight for each key, or the name of their column.
        """
        as_matrix = flag(concat, "concat")
        if not as_matrix and weights is None and not isinstance(ids, Mapping) and not hasattr(ids, "columns"):
            return self._only.lookup(ids)
        with closing(self._java.pin()) as version:
            return _lookup_group(version, ids, weights, as_matrix)

    def lookup_pooled(self, bags: Any, *, combiner: str = "sum", weights: Any = None) -> Rows:
        """As :meth:`ServedTable.lookup_pooled`, for an export of one table."""
        return self._only.lookup_pooled(bags, combiner, weights)

    def nearest(
        self, queries: ArrayLike, k: int, *, metric: str = "dot", exclude: Any = None
    ) -> tuple[NDArray[np.int64], Rows]:
        """As :meth:`ServedTable.nearest`, for an export of one table."""
        return self.table().nearest(queries, k, metric=metric, exclude=exclude)

    def predict(self, rows: Any) -> Any:
        """Returns a model's number or likelier class, as its estimator would: one for a dict, or else an array.

        Args:
            rows: One row as a dict, or a list of them, in which an absent field is missing. Or any table that the
                estimators take, which must have all the model's columns.
        """
        scores, version = self._model.score(rows)
        if version.classes is None:
            return scores
        return version.classes[int(scores > 0.5)] if isinstance(scores, float) else version.classes.take(scores > 0.5)

    def predict_proba(self, rows: Any) -> NDArray[np.float64]:
        """Returns the probabilities of the two :attr:`classes`: of shape ``(2,)`` for a dict, or else ``(rows, 2)``."""
        scores, version = self._model.score(rows)
        if version.classes is None:
            raise ValueError("the export's model predicts a number, and has no probabilities: call predict")
        return np.array((1 - scores, scores)) if isinstance(scores, float) else np.column_stack([1 - scores, scores])

    def reload(self) -> bool:
        """Serves the file as it now is, and any new deltas in the followed folder. Returns whether anything changed."""
        with interruptible():
            return self._java.reload()

    def apply_delta(self, path: FilePath) -> None:
        """Takes in the next delta of the exported tables. A damaged, repeated, early or foreign one is refused.

        The changed rows are held in this process's own memory, until a new export is loaded.
        """
        with interruptible():
            self._java.apply_delta(path)

    def pin(self) -> Export:
        """Returns an export that stays at the current version, so that several calls agree. Use it in a ``with``."""
        return Export(self._java.pin())

    def close(self) -> None:
        """Stops watching, and returns the memory. Arrays that it has returned stay valid."""
        release(self._java)

    def __getitem__(self, name: str) -> ServedTable:
        return self.table(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.tables)

    @cached_property
    def _model(self) -> ServedModel:
        from mxbridge._serving.model import ServedModel  # it needs pyarrow, which is slow to import

        return ServedModel(ServedModelBridges().new(self._java))

    def __enter__(self) -> Export:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> Any:
        raise TypeError("an export cannot be copied or pickled: call open_export in each process, and they share it")

    def __repr__(self) -> str:
        try:
            return f"<Export of the tables {self.tables}>"
        except (ValueError, RuntimeError):
            return "<Export, closed>"


class ServedTable:
    """One table of an :class:`Export`, which it follows through every update."""

    def __init__(self, export: Export, name: str | None) -> None:
        self._export, self._name = export, name
        self._reader = _Reader(export._java, name)
        self._reader.bridge.describe()  # refuses a name that the export lacks

    @property
    def dim(self) -> int:
        """The number of weights in a row."""
        return int(self._reader.bridge.describe()["dim"])

    @property
    def step(self) -> int:
        """The number of training steps that the rows have had."""
        return int(self._reader.bridge.describe()["step"])

    @property
    def precision(self) -> str:
        """How the rows are stored."""
        return str(self._reader.bridge.describe()["precision"])

    def lookup(self, ids: ArrayLike) -> Rows:
        """Returns the weights of keys, in an array of shape ``ids.shape + (dim,)``. Keys with no row read zeros."""
        return self._reader.lookup(ids)

    def lookup_pooled(self, bags: Any, *, combiner: str = "sum", weights: Any = None) -> Rows:
        """Returns one combined row for each bag of keys, as :meth:`Table.lookup_pooled` does."""
        return self._reader.lookup_pooled(bags, combiner, weights)

    def nearest(
        self, queries: ArrayLike, k: int, *, metric: str = "dot", exclude: Any = None
    ) -> tuple[NDArray[np.int64], Rows]:
        """Returns the keys and scores of the exact best of the stored rows, as :meth:`Table.nearest` does."""
        with closing(self._export._java.pin()) as version:
            bridge = ServedBridges().new(version, self._name)
            return nearest(bridge, bridge.describe()["dim"], queries, k, metric, exclude)

    def __len__(self) -> int:
        return int(self._reader.bridge.describe()["rows"])

    def __contains__(self, key: object) -> bool:
        if isinstance(key, bool) or not isinstance(key, numbers.Integral):
            raise wrong_type("key", "an integer", key)
        return self._reader.bridge.contains(int(as_keys([int(key)], "key")[0]))


class _Reader:
    """Reads one table in a single call, by remembering its dim. Java says when a reload has changed that."""

    def __init__(self, export: classes.Export, name: str | None) -> None:
        self.bridge = ServedBridges().new(export, name)
        self._dim = 0

    def lookup(self, ids: object) -> Rows:
        keys = as_keys(ids, "ids")
        return self._rows(Feature(keys, keys.shape), None)

    def lookup_pooled(self, bags: object, combiner: str, weights: object) -> Rows:
        return self._rows(read_bags(bags, weights), java_combiner(combiner))

    def fill(self, feature: Feature, combiner: str | None, out: Rows, stride: int) -> int:
        return self.bridge.lookup(*feature.arguments(), combiner, out.shape[-1], out, stride)

    def _rows(self, feature: Feature, combiner: str | None) -> Rows:
        while True:
            rows = np.empty((*feature.shape, self._dim), np.float32)
            self._dim = dim = self.fill(feature, combiner, rows, rows.shape[-1] * rows.itemsize)
            if dim == rows.shape[-1]:
                return rows


def _lookup_group(version: classes.Export, batch: Any, weights: Weights, concat: bool) -> dict[str, Rows] | Rows:
    if not (features := ServedBridges().features(version)):
        raise ValueError(f"the export is not of a group: pass keys alone, to one of its tables {version.tables()}")
    labels = {feature["name"]: f"feature {feature['name']!r}" for feature in features}
    combiners = {feature["name"]: java_combiner(feature["combiner"]) for feature in features if feature["combiner"]}
    read, dims = read_features(batch, weights, labels, combiners), [feature["dim"] for feature in features]
    if concat:
        matrix = np.empty((count_examples(labels, [each.shape for each in read]), sum(dims)), np.float32)
        arrays = np.split(matrix, np.cumsum(dims[:-1], dtype=int), axis=1)
    else:
        arrays = [np.empty((*each.shape, dim), np.float32) for each, dim in zip(read, dims, strict=True)]
    for feature, each, out in zip(features, read, arrays, strict=True):
        stride = (sum(dims) if concat else feature["dim"]) * out.itemsize
        _Reader(version, feature["table"]).fill(each, combiners.get(feature["name"]), out, stride)
    return matrix if concat else dict(zip(labels, arrays, strict=True))
