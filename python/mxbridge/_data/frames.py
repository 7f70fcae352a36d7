"""Tables in memory, whose columns already have types."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from functools import partial
from operator import add
from typing import Any

import numpy as np
import pyarrow as pa

from mxbridge._data.objects import from_python
from mxbridge._data.source import Block, Source, quoted
from mxbridge._jvm.buffers import as_arrow, is_arrow

_VALUES_IN_A_BLOCK = 1 << 19


class Frame(Source):
    """An Arrow, pandas or Polars table, a dict of columns, or a 2-D array. Its rows are numbered from 0."""

    is_file = False

    def __init__(self, data: Any, name: str, convert: Callable[[Any], pa.Array] = from_python) -> None:
        self.name = name
        self._convert = convert
        keys, self._values = _columns_of(data, name)
        self.has_names = not all(isinstance(key, int | np.integer) for key in keys)
        self.columns = [str(key if self.has_names else at + 1).strip() for at, key in enumerate(keys)]
        self._check_width()
        lengths = {len(values) for values in self._values}
        if len(lengths) != 1:
            raise ValueError(f"{name} must have columns of one length, got lengths {sorted(lengths)}")
        self.rows = lengths.pop()

    def append(self, values: Any, name: str) -> int:
        """Adds a column that no name finds, and returns its position."""
        column = as_column(values, name)
        if len(column) != self.rows:
            raise ValueError(f"{name} must have a value for each of the {self.rows} rows of X, got {len(column)}")
        self._values.append(column)
        return len(self._values) - 1

    def column(self, position: int) -> Any:
        """One whole column, as an Arrow array or chunked array. Those that are never read are never converted."""
        self._values[position] = as_column(self._values[position], f"column {position} of {self.name}", self._convert)
        return self._values[position]

    def blocks(self, positions: Sequence[int]) -> Iterator[Block]:
        whole = [self.column(position) for position in positions]
        step = min(_VALUES_IN_A_BLOCK // len(positions), 1 << 16)
        for start in range(0, self.rows, step):
            columns = [column.slice(start, step) for column in whole]
            yield Block(columns, self.name, partial(add, start), min((start + step) / self.rows, 1))


def as_column(values: Any, name: str, convert: Callable[[Any], pa.Array] = from_python) -> Any:
    """Views a sequence as an Arrow array or chunked array. ``convert`` makes one of values that are not Arrow's."""
    values = _sequence(values, name)
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if not is_arrow(values) or _is_pandas(values):
        return convert(values)
    if str(getattr(values, "dtype", "")) in ("Object", "Int128", "UInt128"):  # Polars would export an object's address
        return convert(values.to_list())
    return as_arrow(values, name)


def _sequence(values: Any, name: str) -> Any:
    if hasattr(values, "__array__") and not isinstance(values, Iterable):
        values = np.asarray(values)
    shape = getattr(values, "shape", None)
    if shape is not None and tuple(shape[1:]) == (1,):
        return _columns_of(values, name)[1][0]
    if (shape is not None and len(shape) != 1) or isinstance(values, str) or not isinstance(values, Iterable):
        raise ValueError(f"{name} must be one column of values, got {shape or type(values).__name__}")
    return values if isinstance(values, Sized) else list(values)


def _columns_of(data: Any, name: str) -> tuple[list[Any], list[Any]]:
    if isinstance(data, Mapping):
        return list(data), [_sequence(data[key], f"{name}[{quoted(key)}]") for key in data]
    if hasattr(data, "get_columns"):  # Polars, some of whose types Arrow lacks
        return data.columns, data.get_columns()
    if _is_pandas(data) and data.ndim == 2:  # its Arrow export adds the index, and fails on a column of mixed types
        return list(data.columns), [values for _, values in data.items()]
    if is_arrow(data):
        try:
            table = pa.table(data)
        except (pa.ArrowException, TypeError, ValueError) as error:
            raise ValueError(f"{name} must be a table of named columns: {error}") from None
        return table.column_names, table.columns
    if isinstance(data, list) and data and all(isinstance(row, Mapping) for row in data):
        keys = dict.fromkeys(key for row in data for key in row)
        return _columns_of({key: [row.get(key) for row in data] for key in keys}, name)
    array = data if isinstance(data, np.ndarray) else np.asarray(data, dtype=object)
    if array.ndim != 2:
        kind = f"shape {array.shape}. Reshape your data into rows and columns" if array.ndim else type(data).__name__
        raise ValueError(f"{name} must be an Arrow, pandas or Polars table, a dict or a 2-D array, got {kind}")
    if not array.shape[1]:
        raise ValueError(f"{name} has 0 feature(s) (shape={array.shape}) while a minimum of 1 is required.")
    return list(range(array.shape[1])), list(array.T)


def _is_pandas(data: object) -> bool:
    return hasattr(data, "iloc")
