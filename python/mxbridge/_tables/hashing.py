"""Turns raw values into keys."""

from __future__ import annotations

import numbers
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mxbridge._checks import text, wrong_type
from mxbridge._jvm.buffers import as_arrow, as_numpy, is_arrow, null_error, refuse_nulls, without_views
from mxbridge._jvm.classes import KeyHashers


def hash_keys(values: Any, *, field: str = "") -> NDArray[np.int64]:
    """Returns the key of each string or integer, in an array of their shape.

    A key is the XXH64 of the value's UTF-8 text, seeded with the XXH64 of ``field``. An integer hashes as its decimal
    text, so 42 and ``"42"`` are one key. Java's ``KeyHasher`` gives the same keys, and so will every later release.

    Args:
        values: A NumPy or Arrow array, a list, or one value. Arrow strings are read in place. Floats and nulls are
            refused.
        field: The name of the column, so that equal values in different columns get different keys.

    Examples:
        >>> import mxbridge as mx
        >>> keys = mx.hash_keys(["42", 42, "43"], field="user")
        >>> (keys == keys[0]).tolist()
        [True, True, False]
    """
    field = text(field, "field")
    if is_arrow(values):
        return _hash_arrow(as_arrow(values, "values"), field)

    import pyarrow as pa

    # As objects, or NumPy would turn a list's floats into text, and its large integers into floats.
    plain = isinstance(values, list | tuple | str | int)
    array = np.asarray(values, dtype=object) if plain else as_numpy(values, "values")
    if array.dtype.kind in "iu":
        column = pa.array(array.ravel().astype(array.dtype.newbyteorder("="), copy=False))
    else:
        width = array.size // max(1, len(array)) if array.ndim else 1
        texts = [_utf8(value, index // width) for index, value in enumerate(array.ravel().tolist())]
        column = pa.array(texts, pa.large_binary())
    return _hash_arrow(column, field).reshape(array.shape)


def _utf8(value: object, row: int) -> bytes:
    if value is None:
        raise null_error("values", row)
    if isinstance(value, bytes):
        return value
    if isinstance(value, str):
        return text(value, "values").encode()
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise wrong_type("values", "strings or integers", value)
    return str(int(value)).encode()


def _hash_arrow(column: Any, field: str) -> NDArray[np.int64]:
    import pyarrow as pa

    refuse_nulls(column, "values")
    keys = np.empty(len(column), np.int64)
    if not keys.size:
        return keys
    column = column.cast(pa.large_string()) if pa.types.is_integer(column.type) else without_views(column)
    if column.type not in (pa.string(), pa.binary(), pa.large_string(), pa.large_binary()):
        raise ValueError(f"values must be strings or integers, got {column.type}")
    wide = column.type in (pa.large_string(), pa.large_binary())
    _, offset_buffer, utf8 = column.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64 if wide else np.int32, column.offset + len(column) + 1)
    offsets = offsets[column.offset :]
    KeyHashers().for_field(field).hash_arrow(offsets, offsets.itemsize, keys.size, utf8, utf8.size if utf8 else 0, keys)
    return keys
