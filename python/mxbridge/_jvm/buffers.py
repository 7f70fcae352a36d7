"""Owns the hand-over of memory: views users' data as NumPy arrays, whose addresses Java then works on.

NumPy, Arrow and DLPack data in the layout that Java needs is never copied.
"""

from ctypes import addressof, c_char
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_INT64 = np.dtype(np.int64)
_DLPACK_CPU = 1


def address(buffer: Any) -> int:
    """Where the first value of a NumPy array or an Arrow buffer lies, or 0 for None."""
    if not isinstance(buffer, np.ndarray):
        return 0 if buffer is None else buffer.address
    array: Any = buffer
    try:
        return addressof(c_char.from_buffer(array))  # in a quarter of the time, and a group has many buffers
    except (TypeError, ValueError):  # read-only, or empty
        return buffer.ctypes.data


def as_keys(data: object, name: str) -> NDArray[np.int64]:
    """Views integers as contiguous int64. Narrower ones widen, uint64 keeps its bits, and floats are refused."""
    array = data if type(data) is np.ndarray else _integers(data, name)
    if array.dtype != _INT64:
        if array.dtype.kind not in "iu":
            fix = "use hash_keys for text" if array.dtype.kind in "OSTU" else "read them as int64 at the source"
            raise ValueError(f"{name} must be integers, got {array.dtype}: {fix}")
        array = array.view(_INT64) if array.dtype == np.uint64 else array.astype(_INT64, order="C")
    return _contiguous(array)


def as_floats(data: object, name: str, dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """Views real numbers as a contiguous array of ``dtype``, converting them only if they are anything else."""
    array = data if type(data) is np.ndarray else as_numpy(data, name)
    if array.dtype != dtype:
        if array.dtype.kind not in "fiu":
            raise ValueError(f"{name} must be real numbers, got {array.dtype}")
        with np.errstate(over="ignore"):  # what overflows becomes infinite, and is refused as such
            array = array.astype(dtype, order="C")
    return _contiguous(array)


def as_writable(data: object, name: str, *dtypes: type[np.floating[Any]]) -> NDArray[Any]:
    """Views memory that Java is to write in place, which therefore cannot be converted."""
    if not isinstance(data, np.ndarray) and (is_arrow(data) or not hasattr(data, "__dlpack__")):
        raise ValueError(f"{name} is written in place, so it must be a NumPy array, got {type(data).__name__}")
    array = as_numpy(data, name)
    if array.dtype not in dtypes:
        raise ValueError(f"{name} must be {' or '.join(t.__name__ for t in dtypes)}, got {array.dtype}")
    flags = array.flags
    if not (flags.writeable and flags.c_contiguous and flags.aligned):
        raise ValueError(f"{name} is written in place, so it must be writable and C-contiguous: pass a .copy()")
    return array


def as_numpy(data: object, name: str) -> NDArray[Any]:
    """Views anything array-like as a NumPy array of its own type. Nulls are refused."""
    if isinstance(data, np.ndarray):
        if isinstance(data, np.ma.MaskedArray) and (masked := np.argwhere(np.atleast_1d(data.mask))).size:
            raise null_error(name, int(masked[0][0]))
        return np.asarray(data)
    if is_arrow(data):
        return _from_arrow(as_arrow(data, name), name)
    try:
        return _from_dlpack(data) if hasattr(data, "__dlpack__") else np.asarray(data)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise ValueError(f"{name} cannot be read as an array: {error}") from None


def is_arrow(data: object) -> bool:
    """Whether this offers Arrow's C interface, as pyarrow and Polars objects do, or is from pandas."""
    return hasattr(data, "__arrow_c_array__") or hasattr(data, "__arrow_c_stream__") or hasattr(data, "iloc")


def as_arrow(data: Any, name: str) -> Any:
    """Views one Arrow column as a ``pyarrow.Array``. Only a column of several chunks is copied."""
    import pyarrow as pa  # here, so that NumPy users do not wait for the import

    try:
        if hasattr(data, "iloc") and data.ndim == 2:  # pandas would export a shuffled index as one more column
            data = pa.Table.from_pandas(data, preserve_index=False)
        elif hasattr(data, "iloc"):  # an older Series has no C interface
            data = pa.array(data)
        if not isinstance(data, pa.Array | pa.ChunkedArray):
            data = pa.array(data) if hasattr(data, "__arrow_c_array__") else pa.chunked_array(data)
    except (pa.ArrowException, TypeError, OverflowError) as error:
        raise ValueError(f"{name} cannot be read as an Arrow column: {error}") from None
    if isinstance(data, pa.Array):
        return _decoded(data)
    chunks = [_decoded(chunk) for chunk in data.chunks or [pa.nulls(0, data.type)]]
    return chunks[0] if len(chunks) == 1 else pa.concat_arrays(chunks)


def without_views(column: Any) -> Any:
    """Turns the string and binary views of Polars into plain ones, since Arrow has few functions for views."""
    import pyarrow as pa

    kind = {"string_view": pa.large_string(), "binary_view": pa.large_binary()}.get(str(column.type))
    try:
        return column.cast(kind) if kind else column
    except pa.ArrowNotImplementedError:  # before pyarrow 18
        return pa.array(column.to_pylist(), kind)


def refuse_nulls(column: Any, name: str, values_per_row: int = 1) -> None:
    """Raises an error that names the first null row of an Arrow array, if it has one."""
    if column.null_count:
        raise null_error(name, column.is_null().index(True).as_py() // values_per_row)


def null_error(name: str, row: int) -> ValueError:
    """The error for a null where a value is needed."""
    return ValueError(f"{name} has a null at row {row}: drop or fill the nulls first")


def _decoded(array: Any) -> Any:
    import pyarrow as pa

    if isinstance(array, pa.ExtensionArray):
        return _decoded(array.storage)
    if isinstance(array, pa.DictionaryArray):
        return without_views(_decoded(array.dictionary)).take(array.indices)
    if isinstance(array, pa.RunEndEncodedArray):
        rows = np.arange(array.offset, array.offset + len(array))
        return without_views(_decoded(array.values)).take(np.searchsorted(array.run_ends, rows, "right"))
    return array


def _from_arrow(column: Any, name: str, values_per_row: int = 1) -> NDArray[Any]:
    import pyarrow as pa

    refuse_nulls(column, name, values_per_row)
    kind = column.type
    if pa.types.is_null(kind):  # the type of lists that are all empty
        return np.empty(0, np.int64)
    if pa.types.is_struct(kind):
        if not kind.num_fields:
            raise ValueError(f"{name} has no columns")
        return np.stack([_from_arrow(as_arrow(field, name), name, values_per_row) for field in column.flatten()], 1)
    if pa.types.is_fixed_size_list(kind):
        width = kind.list_size
    elif pa.types.is_list(kind) or pa.types.is_large_list(kind):
        width = _common_length(column.value_lengths().to_numpy(), name)
    else:
        return np.asarray(column.to_numpy(zero_copy_only=False))
    # flatten() honours a slice's offset; .values does not.
    values = _from_arrow(as_arrow(column.flatten(), name), name, values_per_row * max(width, 1))
    return values.reshape(len(column), width, *values.shape[1:])


def _common_length(lengths: NDArray[Any], name: str) -> int:
    width = int(lengths[0]) if len(lengths) else 0
    if (uneven := np.flatnonzero(lengths != width)).size:
        row = uneven[0]
        raise ValueError(f"{name} must be lists of one length, but row 0 has {width} and row {row} has {lengths[row]}")
    return width


def _from_dlpack(data: Any) -> NDArray[Any]:
    if data.__dlpack_device__()[0] != _DLPACK_CPU:
        raise BufferError("it is not in the CPU's memory")
    return np.from_dlpack(data)


def _integers(data: object, name: str) -> NDArray[Any]:
    array = as_numpy(data, name)
    if array.dtype.kind not in "fO" or not isinstance(data, list | tuple | range | int):
        return array
    # NumPy reads an empty list, and one that mixes negative ids with ids above 2**63, as floats.
    values = np.asarray(data, dtype=object)
    for position, value in np.ndenumerate(values):
        if value is None:
            raise null_error(name, position[0])
        if not isinstance(value, int | np.integer) or not -(2**63) <= value < 2**64:
            raise ValueError(f"{name} must be 64-bit integers, got {value!r}")
    return np.array([int(value) % 2**64 for value in values.flat], dtype=np.uint64).reshape(values.shape)


def _contiguous(array: NDArray[Any]) -> NDArray[Any]:
    flags = array.flags
    return array if flags.c_contiguous and flags.aligned else array.copy(order="C")
