"""Turns the forms in which users hold data into batches: one array for each of a network's ports."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from mxbridge._data.batches import Batches
from mxbridge._jvm.buffers import as_numpy, is_arrow
from mxbridge.dl4j._columns import Column, Masked
from mxbridge.dl4j._ports import Port

Batch = list[Column]


class Feed:
    """The batches of a data set, pass after pass."""

    def __init__(
        self, data: Any, ports: Sequence[Port], batch_size: int, shuffler: Callable[[], np.random.Generator] | None
    ) -> None:
        self._ports = ports
        self._batch_size = batch_size
        self._shuffler = shuffler
        self._arrays = None if _is_batches(data, ports) else aligned(data, ports)
        self._batches: Iterable[Any] = data

    def length(self) -> int | None:
        """The batches in one pass, where that is known."""
        if self._arrays is not None:
            return -(-len(self._arrays[0]) // self._batch_size)
        if isinstance(self._batches, Batches):
            return self._batches.total
        return len(self._batches) if isinstance(self._batches, Sequence) else None

    def epochs(self, count: int, steps: int | None) -> Iterator[Iterator[Batch]]:
        """Cuts the batches into epochs: a pass each, or else ``steps`` batches each."""
        if steps is not None:
            stream = self._without_end()
            return (itertools.islice(stream, steps) for _ in range(count))
        if isinstance(self._batches, Batches) and self._batches.total is None:
            raise ValueError("this batch_generator never ends: pass steps to fit, or epochs to batch_generator")
        if count > 1 and isinstance(self._batches, Iterator):
            raise ValueError(f"an iterator gives one pass, not {count}: pass steps, or arrays, or a list of batches")
        return (self._one_pass() for _ in range(count))

    def _without_end(self) -> Iterator[Batch]:
        while True:
            yield from self._one_pass()

    def _one_pass(self) -> Iterator[Batch]:
        if self._arrays is not None:
            generator = self._shuffler() if self._shuffler else None
            batches = sliced(self._arrays, self._batch_size, generator)
        else:
            batches = (aligned(batch, self._ports) for batch in self._batches)
        empty = True
        for batch in batches:
            if len(batch[0]):
                empty = False
                yield batch
        if empty:
            raise ValueError("data has no examples, or none left for the steps that were asked for")


def aligned(data: Any, ports: Sequence[Port]) -> Batch:
    """Checks one array for each port, given in order or by name, and that all have the same number of rows."""
    columns = _columns(data, ports)
    if len(columns) != len(ports):
        names = ", ".join(port.name for port in ports)
        raise ValueError(f"data must be {len(ports)} arrays, for {names}, got {len(columns)}")
    arrays = [port.checked(column) for port, column in zip(ports, columns, strict=True)]
    if len({len(array) for array in arrays}) > 1:
        raise ValueError(f"the arrays must have the same number of rows, got {[len(array) for array in arrays]}")
    return arrays


def sliced(arrays: Batch, batch_size: int, shuffler: np.random.Generator | None = None) -> Iterator[Batch]:
    """Yields every row once: as views in order, or gathered in a random order."""
    rows = len(arrays[0])
    order = shuffler.permutation(rows) if shuffler and rows > batch_size else None
    for start in range(0, rows, batch_size):
        span = slice(start, start + batch_size)
        yield [array[span if order is None else order[span]] for array in arrays]


def _columns(data: Any, ports: Sequence[Port]) -> list[Any]:
    names = [port.name for port in ports]
    if isinstance(data, Mapping):
        if missing := [name for name in names if name not in data]:
            raise ValueError(f"data must have the keys {names}, but lacks {missing}")
        return [data[name] for name in names]
    if isinstance(data, list | tuple):
        if len(ports) == 1 and not (len(data) == 1 and _is_column(data[0], ports)):
            return [data]
        flat = [array for item in data for array in (item if _is_group(item) else [item])]
        return list(data) if len(flat) > len(data) == len(ports) and _takes_lists(ports) else flat
    return _table_columns(data, ports) if _is_table(data) else [data]


def _is_column(item: Any, ports: Sequence[Port]) -> bool:
    """Whether this is an array of examples, and not the ids of a single one."""
    one_list = isinstance(item, np.ndarray) and item.ndim == 1 and item.dtype != object and _takes_lists(ports)
    return _is_array(item) and not one_list


def _takes_lists(ports: Sequence[Port]) -> bool:
    """Then a list of arrays may be one input, with an array for each example."""
    return any(port.role in ("sequence", "bag") for port in ports)


def _table_columns(table: Any, ports: Sequence[Port]) -> list[Any]:
    """Columns by name, or else in order. For a network's only input, a table of plain columns is the matrix itself."""
    present = _column_names(table)
    if all(port.name in present for port in ports):
        columns = [table[port.name] for port in ports]
        if len(ports) > 1 or ports[0].role != "values" or as_numpy(columns[0][:1], ports[0].name).ndim > 1:
            return columns
    return [table[name] for name in present] if len(present) == len(ports) else [table]


def _is_batches(data: Any, ports: Sequence[Port]) -> bool:
    if isinstance(data, list | tuple):
        return all(_is_batch(item, ports, len(data)) for item in data)
    return isinstance(data, Iterable) and not (isinstance(data, Mapping | str) or _is_array(data))


def _is_batch(item: Any, ports: Sequence[Port], items: int) -> bool:
    if _is_table(item):  # two tables for two ports are features and labels, unless each has both
        return items != len(ports) or all(port.name in _column_names(item) for port in ports)
    return isinstance(item, Mapping) or (_is_group(item) and len(_columns(item, ports)) == len(ports))


def _column_names(table: Any) -> list[Any]:
    return list(table.column_names if hasattr(table, "column_names") else table.columns)


def _is_group(item: object) -> bool:
    """Whether this is a list of arrays, as opposed to an array that is written as nested lists."""
    return isinstance(item, list | tuple) and any(_is_array(part) or _is_group(part) for part in item[:2])


def _is_table(data: object) -> bool:
    return is_arrow(data) and hasattr(data, "columns")


def _is_array(data: object) -> bool:
    if isinstance(data, Iterator) or hasattr(data, "read_next_batch"):  # a RecordBatchReader is a stream of batches
        return False
    return isinstance(data, Masked) or is_arrow(data) or bool(getattr(data, "shape", ()))
