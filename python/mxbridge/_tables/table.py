"""The embedding table. Each batch is checked here, and is then one call to Java."""

from __future__ import annotations

import math
import numbers
from collections.abc import Mapping, Set
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mxbridge import initializers
from mxbridge._checks import FilePath, flag, integer, slot_index, slot_values, text, wrong_type
from mxbridge._jvm.buffers import as_floats, as_keys, as_writable
from mxbridge._jvm.classes import EmbeddingTable, EmbeddingTables, TableBridges
from mxbridge._jvm.files import interruptible
from mxbridge._jvm.lifecycle import release, release_with
from mxbridge._tables.jagged import java_combiner, read_bags
from mxbridge._tables.search import nearest
from mxbridge.optimizers._optimizer import Optimizer, from_java, require_optimizer

_DEFAULT_INITIALIZER = initializers.normal(stddev=0.01)


def create_table(
    dim: int,
    optimizer: Optimizer,
    *,
    name: str | None = None,
    initializer: initializers.Initializer = _DEFAULT_INITIALIZER,
    seed: int = 0,
    access_threshold: int = 1,
    padding_keys: ArrayLike | Set[int] = (),
    max_bytes: int | None = None,
    max_rows: int | None = None,
    idle_steps: int | None = None,
    expected_keys: int = 0,
) -> Table:
    """Creates an empty table, which grows as keys arrive.

    Args:
        dim: The weights in a row, from 1 to 8192.
        optimizer: From a factory in :mod:`mxbridge.optimizers`. The table keeps its slots and counts its steps.
        name: Up to 255 characters. Tables with one name and seed give a key the same new row, so name them apart.
        initializer: From :mod:`mxbridge.initializers`.
        seed: Seeds the new rows.
        access_threshold: A key gets its row in the batch in which training lookups have seen it this often. Until
            then it reads zeros, and its gradients are dropped.
        padding_keys: Up to 4096 keys that read zeros and are never stored. ``[-1]`` gives mxRec's behaviour.
        max_bytes: Caps the memory of the rows and the index. A batch that would pass it raises ``TableFullError``.
        max_rows: Keeps at most this many rows, and four times as many pending counts, by evicting rare and stale keys.
            A training batch with more distinct keys raises ``TableFullError``.
        idle_steps: Evicts the keys that training has not used for this many steps, within an eighth as many more.
        expected_keys: Sizes the index for this many keys at once, at about 32 bytes each, so that the table fills
            faster. It is only a hint, which changes no result and is not saved. Under ``max_bytes`` it is ignored.

    Examples:
        >>> import mxbridge as mx
        >>> table = mx.create_table(8, mx.optimizers.adagrad.create_hash_optimizer(0.1), name="items")
        >>> table.lookup([7, -3, 2**62, 7]).shape
        (4, 8)
        >>> len(table)
        3
    """
    if not isinstance(initializer, initializers.Initializer):
        raise wrong_type("initializer", "the result of a function in mxbridge.initializers", initializer)
    padding = as_keys(list(padding_keys) if isinstance(padding_keys, Set) else padding_keys, "padding_keys")
    builder = EmbeddingTables().builder(integer(dim, "dim", 32), require_optimizer(optimizer).java)
    builder.name("" if name is None else text(name, "name")).initializer(initializer.java).seed(integer(seed, "seed"))
    builder.access_threshold(integer(access_threshold, "access_threshold", 32)).padding_keys(*padding.ravel().tolist())
    if max_bytes is not None:
        builder.max_bytes(integer(max_bytes, "max_bytes"))
    if max_rows is not None:
        builder.max_rows(integer(max_rows, "max_rows"))
    if idle_steps is not None:
        builder.idle_steps(integer(idle_steps, "idle_steps"))
    return Table(builder.expected_keys(integer(expected_keys, "expected_keys")).build())


class Addresses:
    """A batch of keys with its de-duplication and its rows, from a table or a :class:`TableGroup`.

    It is never stale: if rows have come or gone, it resolves its keys again. Only its maker accepts it.
    """

    __slots__ = ("__weakref__", "_java", "_shape")

    def __init__(self, java: object, shape: tuple[int, ...]) -> None:
        self._java = java
        self._shape = shape
        release_with(self, java)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the keys. For a group it is that of its first feature's keys, or the number of its bags."""
        return self._shape

    def __reduce__(self) -> Any:
        raise TypeError("addresses cannot be copied or pickled: pass the keys")

    def __repr__(self) -> str:
        return f"<Addresses of shape {self._shape}>"


class Table:
    """A map from int64 keys to trainable float32 rows, from :func:`create_table` or :func:`load_table`.

    Keys and values may be NumPy, Arrow or DLPack arrays, or lists. Contiguous int64 keys and float32 values are read in
    place, and results are the caller's own arrays. Bad input raises ``ValueError`` and changes nothing. Any thread may
    call any method, and each call is atomic.
    """

    def __init__(self, java: EmbeddingTable, *, owner: object = None) -> None:
        self._java = java
        self._bridge = TableBridges().new(java)
        self._dim = java.dim()
        self._release = release_with(self, java)
        self._owner = owner  # closes the table in this object's place, and so must outlive it
        if owner is not None:
            self._release.detach()

    @property
    def dim(self) -> int:
        """The number of weights in a row."""
        return self._dim

    @property
    def name(self) -> str | None:
        """The name that the table was created with."""
        return self._java.name() or None

    @property
    def optimizer(self) -> Optimizer:
        """The table's optimizer."""
        return from_java(self._java.optimizer())

    @property
    def step(self) -> int:
        """The number of steps taken."""
        return self._java.step()

    @property
    def java(self) -> Any:
        """The ``io.mxbridge.table.EmbeddingTable``. Once Java may hold it, dropping this object no longer frees it."""
        self._release.detach()
        return self._java.java

    def addresses(self, keys: ArrayLike) -> Addresses:
        """Prepares keys so that a lookup and the update after it hash once. This changes nothing in the table."""
        ids = as_keys(keys, "keys")
        return Addresses(self._bridge.addresses(ids, ids.size), ids.shape)

    def lookup(
        self, ids: ArrayLike | Addresses, *, is_train: bool = True, out: NDArray[np.float32] | None = None
    ) -> NDArray[np.float32]:
        """Returns the weights of keys, in an array of shape ``ids.shape + (dim,)``. Keys with no row read zeros.

        Args:
            ids: Keys of any shape, or their addresses.
            is_train: Whether to count the keys, and insert those that are admitted. False changes nothing.
            out: A writable, C-contiguous float32 array of the result's shape, to fill and return.

        Examples:
            >>> import mxbridge as mx
            >>> table = mx.create_table(2, mx.optimizers.gradient_descent.create_hash_optimizer(0.5))
            >>> table.assign([4, 5], [[1, 2], [3, 4]])
            >>> table.lookup([5, 6], is_train=False).tolist()
            [[3.0, 4.0], [0.0, 0.0]]
        """
        keys = ids if isinstance(ids, Addresses) else as_keys(ids, "ids")
        train = flag(is_train, "is_train")
        shape = (*keys.shape, self._dim)
        rows = np.empty(shape, np.float32) if out is None else as_writable(out, "out", np.float32)
        if rows.shape != shape:
            raise ValueError(f"out must have shape {shape}, got {rows.shape}")
        if isinstance(keys, Addresses):
            self._bridge.lookup_at(keys._java, train, rows)
        else:
            self._bridge.lookup(keys, keys.size, train, rows)
        return rows if out is None else out

    def apply_gradients(self, ids: ArrayLike | Addresses, grads: ArrayLike) -> None:
        """Takes one step. A repeated key's gradients are summed first, and only the batch's rows change.

        Args:
            ids: Keys of any shape, or their addresses. A missing key is inserted, if it is admitted at once.
            grads: Shaped as a lookup's result. They must be finite, and each key's sum at most 1e15 in magnitude.

        Raises:
            DivergenceError: A result was not finite. That value was held back, and the rest was applied.

        Examples:
            >>> import mxbridge as mx
            >>> table = mx.create_table(2, mx.optimizers.gradient_descent.create_hash_optimizer(0.5))
            >>> table.assign([4, 5], [[1, 2], [3, 4]])
            >>> table.apply_gradients([4, 4], [[1, 0], [1, 2]])
            >>> table.lookup([4, 5]).tolist()
            [[0.0, 1.0], [3.0, 4.0]]
        """
        keys = ids if isinstance(ids, Addresses) else as_keys(ids, "ids")
        values = self._rows(grads, "grads", keys.shape)
        if isinstance(keys, Addresses):
            self._bridge.apply_at(keys._java, values)
        else:
            self._bridge.apply(keys, keys.size, values)

    def lookup_pooled(
        self, bags: Any, *, combiner: str = "sum", weights: Any = None, is_train: bool = True
    ) -> NDArray[np.float32]:
        """Returns one combined row for each bag of keys. Padding keys are left out, and an empty bag gives zeros.

        Args:
            bags: Arrow lists, a list of lists, a matrix, or ``(values, offsets)`` with one more offset than bags.
            combiner: ``"sum"``; ``"mean"``, which divides by the sum of the weights; or ``"sqrtn"``, which divides by
                the root of the sum of their squares.
            weights: One for each key, flat or grouped as the bags are. The default is all ones.
            is_train: As for :meth:`lookup`.

        Examples:
            >>> import mxbridge as mx
            >>> table = mx.create_table(2, mx.optimizers.gradient_descent.create_hash_optimizer(0.5))
            >>> table.assign([4, 5], [[1, 2], [3, 4]])
            >>> table.lookup_pooled([[4, 5], [], [5]], combiner="mean").tolist()
            [[2.0, 3.0], [0.0, 0.0], [3.0, 4.0]]
        """
        how, train = java_combiner(combiner), flag(is_train, "is_train")
        feature = read_bags(bags, weights)
        rows = np.empty((*feature.shape, self._dim), np.float32)
        self._bridge.lookup_pooled(*feature.arguments(), how, train, rows)
        return rows

    def apply_pooled_gradients(
        self, bags: Any, grads: ArrayLike, *, combiner: str = "sum", weights: Any = None
    ) -> None:
        """Takes one step, from the gradient of what :meth:`lookup_pooled` returned for the same arguments."""
        how = java_combiner(combiner)
        feature = read_bags(bags, weights)
        self._bridge.apply_pooled(*feature.arguments(), how, self._rows(grads, "grads", feature.shape))

    def assign(self, keys: ArrayLike, rows: ArrayLike, *, slots: Mapping[str, ArrayLike] | None = None) -> None:
        """Sets the weights of keys, and any slots given by name, inserting missing keys whatever their count.

        Of a repeated key the last row counts, and padding keys are skipped.
        """
        ids = as_keys(keys, "keys")
        names = self.optimizer.slot_names
        columns = {0: self._rows(rows, "rows", ids.shape)}
        for name, values in slot_values(slots).items():
            column = 1 + slot_index(name, names)
            columns[column] = self._rows(values, f"slots[{name!r}]", ids.shape, self._bridge.slot_width(name))
        self._bridge.assign(ids, ids.size, [columns.get(column) for column in range(1 + len(names))])

    def slot(self, name: str, keys: ArrayLike) -> NDArray[np.float32]:
        """Returns one of the optimizer's slots for these keys, with zeros for those that have no row.

        Its last axis is ``dim`` long, or 1 for a slot that is a single number for each row.
        """
        ids = as_keys(keys, "keys")
        values = np.empty((*ids.shape, self._bridge.slot_width(text(name, "name"))), np.float32)
        self._bridge.slot(ids, ids.size, name, values)
        return values

    def nearest(
        self, queries: ArrayLike, k: int, *, metric: str = "dot", exclude: Any = None
    ) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        """Returns the keys and scores of the exact best rows, each ``[queries, min(k, rows)]``, and changes nothing.

        The best comes first, and ties go to the smaller key.

        Args:
            queries: A finite matrix with ``dim`` columns, or one vector, which gives vectors back.
            k: At least 1.
            metric: ``"dot"``, or ``"cosine"``, under which a vector of zeros scores 0.
            exclude: A bag of keys to leave out for each query, in any form that :meth:`lookup_pooled` takes; for a
                vector, just the keys. Where too few rows are left, the spare places have key -1 and score ``-inf``.

        Examples:
            >>> import mxbridge as mx
            >>> table = mx.create_table(2, mx.optimizers.gradient_descent.create_hash_optimizer(0.5))
            >>> table.assign([4, 5], [[1, 2], [3, 4]])
            >>> keys, scores = table.nearest([1, 1], k=2)
            >>> keys.tolist(), scores.tolist()
            ([5, 4], [7.0, 3.0])
        """
        return nearest(self._bridge, self._dim, queries, k, metric, exclude)

    def keys(self) -> NDArray[np.int64]:
        """Returns the keys that have a row, in ascending order."""
        return self._export([])[0]

    def to_arrow(self, *, slots: bool = False) -> Any:
        """Returns a ``pyarrow.Table`` in ascending order of ``key``, with ``weights`` and, if asked, each slot."""
        import pyarrow as pa

        names = ["key", "weights", *(self.optimizer.slot_names if flag(slots, "slots") else ())]
        if len(set(names)) < len(names):
            raise ValueError(f"the slots {names[2:]} clash with the columns 'key' and 'weights': read them with slot()")
        keys, columns = self._export([self._dim, *map(self._bridge.slot_width, names[2:])])
        lists = [pa.FixedSizeListArray.from_arrays(pa.array(values.ravel()), values.shape[1]) for values in columns]
        return pa.table([pa.array(keys), *lists], names=names)

    def evict(self, *, idle_steps: int | None = None, keep: int | None = None) -> int:
        """Forgets keys, with their slots and counts, and returns how many had rows. Their memory goes to new keys.

        Args:
            idle_steps: Forgets the keys that training has not used for at least this many steps.
            keep: Then keeps this many rows, those most often seen, and clears the counts of keys not yet admitted.

        Examples:
            >>> import mxbridge as mx
            >>> table = mx.create_table(2, mx.optimizers.gradient_descent.create_hash_optimizer(0.5))
            >>> rows = table.lookup([4, 5, 5, 6])
            >>> table.evict(keep=1)
            2
            >>> table.keys().tolist()
            [5]
        """
        if idle_steps is None and keep is None:
            raise ValueError("evict needs idle_steps, keep or both")
        idle = None if idle_steps is None else integer(idle_steps, "idle_steps")
        return self._bridge.evict(idle, None if keep is None else integer(keep, "keep"))

    def remove(self, keys: ArrayLike) -> int:
        """Forgets these keys, with their slots and counts, and returns how many had rows."""
        ids = as_keys(keys, "keys")
        return self._bridge.remove(ids, ids.size)

    def stats(self) -> dict[str, int]:
        """Returns ``rows``, ``bytes``, the rows ever ``admitted`` and ``evicted``, and the keys still ``pending``."""
        return dict(self._bridge.stats())

    def save(self, path: FilePath) -> None:
        """Writes all that is needed to resume. The file is replaced whole or not at all, and training waits.

        Examples:
            >>> import mxbridge as mx
            >>> table = mx.create_table(2, mx.optimizers.gradient_descent.create_hash_optimizer(0.5))
            >>> table.assign([4, 5], [[1, 2], [3, 4]])
            >>> table.save("items.safetensors")
            >>> mx.load_table("items.safetensors").lookup(5).tolist()
            [3.0, 4.0]
        """
        with interruptible():
            self._java.save(path)

    def save_delta(self, path: FilePath) -> None:
        """Writes what has changed since the last save, delta or load, removals included.

        Its cost follows the keys that changed. If it fails, the next delta holds them too.

        Examples:
            >>> import mxbridge as mx
            >>> table = mx.create_table(2, mx.optimizers.gradient_descent.create_hash_optimizer(0.5))
            >>> table.save("monday")
            >>> table.assign([6], [[1, 2]])
            >>> table.save_delta("tuesday")
            >>> mx.load_table("monday", deltas=["tuesday"]).keys().tolist()
            [6]
        """
        with interruptible():
            self._java.save_delta(path)

    def apply_delta(self, path: FilePath) -> None:
        """Brings the table forward, at one moment, by the delta that follows its last save, delta or load.

        Raises:
            ValueError: The delta is damaged or is not the next, or the table has changed since. It stays as it was.
        """
        with interruptible():
            self._java.apply_delta(path)

    def close(self) -> None:
        """Returns the table's memory. Arrays that it has returned stay valid, and closing again does nothing."""
        release(self._java)

    def __len__(self) -> int:
        return self._java.size()

    def __contains__(self, key: object) -> bool:
        if isinstance(key, bool) or not isinstance(key, numbers.Integral):
            raise wrong_type("key", "an integer", key)
        return bool(self._java.contains(int(as_keys([int(key)], "key")[0])))

    def __enter__(self) -> Table:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> Any:
        raise TypeError("a table cannot be copied or pickled: use save() and load_table()")

    def __repr__(self) -> str:
        try:
            return (
                f"<Table {self.name or ''!r}: {len(self)} rows of {self._dim}, {self.optimizer.name}, step {self.step}>"
            )
        except (ValueError, RuntimeError):
            return "<Table, closed>"

    def _rows(
        self, data: ArrayLike, name: str, shape: tuple[int, ...], width: int | None = None
    ) -> NDArray[np.float32]:
        """Views a row for each key. Arrow has no other way to hold them than flat, so that passes too."""
        values, width = as_floats(data, name), width or self._dim
        if values.shape != (*shape, width):
            count = math.prod(shape)
            if values.shape != (count, width) and (count or values.size):
                raise ValueError(f"{name} must have shape {(*shape, width)}, got {values.shape}")
        return values

    def _export(self, widths: list[int]) -> tuple[NDArray[np.int64], list[NDArray[np.float32]]]:
        room = len(self)
        while True:
            keys = np.empty(room, np.int64)
            columns = [np.empty((room, width), np.float32) for width in widths]
            rows = self._bridge.export(room, keys, [*columns])
            if rows <= room:
                return keys[:rows], [values[:rows] for values in columns]
            room = rows + rows // 8  # another thread is inserting
