"""Many features over some tables. Each batch is checked here, and is then one call to Java."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import Any, Literal, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mxbridge._checks import flag, text, wrong_type
from mxbridge._jvm.buffers import as_floats, as_writable
from mxbridge._jvm.classes import GroupBridges
from mxbridge._tables.jagged import Feature, JaggedBatch, Shape, java_combiner, named_columns, read_bags, read_plain
from mxbridge._tables.table import Addresses, Table

Rows: TypeAlias = NDArray[np.float32]
Weights: TypeAlias = Mapping[str, Any] | None


class _GroupAddresses(Addresses):
    __slots__ = ("group", "shapes")

    def __init__(self, java: object, group: TableGroup, shapes: list[Shape]) -> None:
        super().__init__(java, shapes[0])
        self.group = group
        self.shapes = shapes


class TableGroup:
    """Named features over some tables, all looked up or updated in one call.

    A batch is a dict, an Arrow table, or a pandas or Polars frame, with a column for each feature. Others are ignored.

    Any thread may call any method, and a call is atomic over all the tables: one that is refused changes none of them.
    The tables may also be used alone, or in other groups.

    Args:
        features: Each feature's table. Features may share one, and tables may differ in ``dim`` and optimizer.
        combiners: ``"sum"``, ``"mean"`` or ``"sqrtn"`` for each feature that is bags, in any form that
            :meth:`Table.lookup_pooled` takes. The others are plain: keys of any shape, with a row for each.

    Examples:
        >>> import mxbridge as mx
        >>> items = mx.create_table(4, mx.optimizers.adagrad.create_hash_optimizer(0.1))
        >>> group = mx.TableGroup({"item": items, "history": items}, combiners={"history": "mean"})
        >>> batch = {"item": [4, 5, 6], "history": [[5, 9, 4], [], [4]]}
        >>> rows = group.lookup(batch, concat=True)
        >>> group.apply_gradients(batch, rows - 1)
        >>> rows.shape, len(items), items.step
        ((3, 8), 4, 1)
    """

    def __init__(self, features: Mapping[str, Table], *, combiners: Mapping[str, str] | None = None) -> None:
        if not isinstance(features, Mapping) or not all(isinstance(table, Table) for table in features.values()):
            raise wrong_type("features", "a dict from names to tables", features)
        self._tables = {text(name, "a feature's name"): table for name, table in features.items()}
        self._combiners = dict(_some_of(combiners, "combiners", self._tables, "features"))
        self._dims = [table.dim for table in self._tables.values()]
        self._bridge = GroupBridges().new(
            {name: table._java for name, table in self._tables.items()},
            {name: java_combiner(how, f"combiners[{name!r}]") for name, how in self._combiners.items()},
        )
        self._labels = {name: f"feature {name!r}" for name in self._tables}

    @property
    def features(self) -> Mapping[str, Table]:
        """Each feature's table, in the order of the concatenated matrix."""
        return MappingProxyType(self._tables)

    @property
    def combiners(self) -> Mapping[str, str]:
        """The combiner of each feature that is bags."""
        return MappingProxyType(self._combiners)

    def addresses(self, batch: Any, *, weights: Weights = None) -> Addresses:
        """Prepares a batch, weights included, so that a lookup and the update after it hash once. No table changes."""
        jagged = self._read(batch, weights)
        return _GroupAddresses(self._bridge.addresses(jagged.layout), self, jagged.shapes)

    @overload
    def lookup(
        self,
        batch: Any,
        *,
        is_train: bool = ...,
        concat: Literal[False] = ...,
        weights: Weights = ...,
        out: Mapping[str, Rows] | None = ...,
    ) -> dict[str, Rows]: ...

    @overload
    def lookup(
        self, batch: Any, *, is_train: bool = ..., concat: Literal[True], weights: Weights = ..., out: Rows | None = ...
    ) -> Rows: ...

    def lookup(
        self, batch: Any, *, is_train: bool = True, concat: bool = False, weights: Weights = None, out: Any = None
    ) -> dict[str, Rows] | Rows:
        """Returns each feature's rows by name: ``keys.shape + (dim,)`` if it is plain, and ``(bags, dim)`` otherwise.

        Args:
            batch: The features, or their addresses.
            is_train: Whether to count the keys, and insert those that are admitted. False changes nothing.
            concat: Returns one ``[examples, Σ dim]`` matrix instead, with the features side by side in the group's
                order. Each must then have one key or one bag for each example.
            weights: For some features that are bags, a weight for each key, or the name of the batch's column of them.
            out: Writable, C-contiguous float32 arrays in the result's form and shapes, to fill and return.
        """
        prepared = self._prepare(batch, weights)
        train, concat = flag(is_train, "is_train"), flag(concat, "concat")
        if concat:
            shape = self._matrix_shape(prepared.shapes)
            arrays = [np.empty(shape, np.float32) if out is None else _output(out, "out", shape)]
        elif out is None:
            pairs = zip(prepared.shapes, self._dims, strict=True)
            arrays = [np.empty((*shape, dim), np.float32) for shape, dim in pairs]
        else:
            given = zip(self._tables, self._each(out, "out"), prepared.shapes, self._dims, strict=True)
            arrays = [_output(array, f"out[{name!r}]", (*shape, dim)) for name, array, shape, dim in given]
        if isinstance(prepared, JaggedBatch):
            self._bridge.lookup(prepared.layout, train, concat, [*arrays])
        else:
            self._bridge.lookup_at(prepared._java, train, concat, [*arrays])
        if out is not None:
            return out  # type: ignore[no-any-return]
        return arrays[0] if concat else dict(zip(self._tables, arrays, strict=True))

    def apply_gradients(
        self, batch: Any, grads: Mapping[str, ArrayLike] | ArrayLike, *, weights: Weights = None
    ) -> None:
        """Takes one step of each table. A key's gradients are summed first, over all the features that share its table.

        Args:
            batch: The features, or their addresses.
            grads: In either form of a lookup's result: a dict with every feature, or the concatenated matrix.
            weights: Those of the lookup.

        Raises:
            DivergenceError: A result was not finite. That value was held back, and every table took its step.
        """
        prepared = self._prepare(batch, weights)
        if isinstance(grads, Mapping):
            given = zip(self._tables.items(), self._each(grads, "grads"), prepared.shapes, strict=True)
            arrays = [table._rows(array, f"grads[{name!r}]", shape) for (name, table), array, shape in given]
        else:
            arrays, shape = [as_floats(grads, "grads")], self._matrix_shape(prepared.shapes)
            if arrays[0].shape != shape and (shape[0] or arrays[0].size):
                raise ValueError(f"grads must be a dict by feature, or have shape {shape}, got {arrays[0].shape}")
        concat = not isinstance(grads, Mapping)
        if isinstance(prepared, JaggedBatch):
            self._bridge.apply(prepared.layout, concat, [*arrays])
        else:
            self._bridge.apply_at(prepared._java, concat, [*arrays])

    def __reduce__(self) -> Any:
        raise TypeError("a group cannot be copied or pickled: use save_tables(), and group what load_tables() returns")

    def __repr__(self) -> str:
        return f"<TableGroup of {list(self._tables)} over {len(set(self._tables.values()))} tables>"

    def _prepare(self, batch: Any, weights: Weights) -> JaggedBatch | _GroupAddresses:
        if not isinstance(batch, Addresses):
            return self._read(batch, weights)
        if not isinstance(batch, _GroupAddresses) or batch.group is not self:
            raise ValueError("these addresses are another table's or group's: ask this group for its own")
        if weights is not None:
            raise ValueError("addresses hold their weights: pass them to addresses() instead")
        return batch

    def _read(self, batch: Any, weights: Weights) -> JaggedBatch:
        return JaggedBatch(read_features(batch, weights, self._labels, self._combiners))

    def _each(self, arrays: object, name: str) -> list[Any]:
        if not isinstance(arrays, Mapping):
            raise wrong_type(name, "a dict by feature, unless concat is True", arrays)
        if arrays.keys() != self._tables.keys():
            raise ValueError(f"{name} must have the features {list(self._tables)}, got {list(arrays)}")
        return [arrays[feature] for feature in self._tables]

    def _matrix_shape(self, shapes: list[Shape]) -> tuple[int, int]:
        return count_examples(self._tables, shapes), sum(self._dims)


def read_features(
    batch: Any, weights: Weights, labels: Mapping[str, str], combiners: Mapping[str, str]
) -> list[Feature]:
    """Reads a group's batch. ``labels`` has what messages call each feature, in the group's order."""
    column = named_columns(batch)
    given = _some_of(weights, "weights", combiners, "features that have a combiner")
    by_name = {name: column(each) if isinstance(each, str) else each for name, each in given.items()}
    return [
        read_bags(column(name), by_name.get(name), label, f"weights[{name!r}]")
        if name in combiners
        else read_plain(column(name), label)
        for name, label in labels.items()
    ]


def count_examples(features: Iterable[str], shapes: list[Shape]) -> int:
    """The rows of the matrix that has these features side by side."""
    examples = shapes[0][0] if shapes[0] else 1
    if shapes.count((examples,)) < len(shapes):
        for name, shape in zip(features, shapes, strict=True):
            if shape[:1] != (examples,) or math.prod(shape) != examples:
                raise ValueError(
                    f"one matrix needs one key or bag of each feature for each of the {examples} examples,"
                    f" but feature {name!r} has the shape {shape}"
                )
    return examples


def _some_of(given: object, name: str, allowed: Mapping[str, object], what: str) -> Mapping[str, Any]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise wrong_type(name, "None or a dict by feature", given)
    if unknown := [feature for feature in given if feature not in allowed]:
        raise ValueError(f"{name} may name only the {what}, {list(allowed)}, got {unknown}")
    return given


def _output(out: object, name: str, shape: Shape) -> Rows:
    array = as_writable(out, name, np.float32)
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, got {array.shape}")
    return array
