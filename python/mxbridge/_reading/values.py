"""Writes a typed value as the text that a CSV file would hold, so that both give one key.

``FieldText`` does the same for Java's values.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mxbridge._buffers import cast_to_text
from mxbridge._reading.source import Block, quoted


def text_column(block: Block, name: str, column: pa.Array) -> pa.Array:
    """A column of a block as Arrow strings, with nulls for what is missing."""
    kind = column.type
    if kind == pa.string():
        return column
    if pa.types.is_floating(kind):
        return _floats_as_text(column)
    try:
        text = cast_to_text(column, pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        cause = f"column {quoted(name)} holds {quoted(kind)}, which is neither text nor numbers: leave it out"
        raise ValueError(f"{block.origin}: {cause}") from None
    if pa.types.is_timestamp(kind) or pa.types.is_time(kind) or pa.types.is_decimal(kind):
        # The type's precision is not part of the value.
        text = pc.replace_substring_regex(text, r"(?:\.0+|(\.\d*[1-9])0+)($|[Z+-])", r"\1\2")
        if pa.types.is_timestamp(kind):
            text = pc.replace_substring_regex(text, r" 00:00:00$", "")
    return text


def python_text(value: Any) -> str | None:
    """One value as text, or None if it is missing."""
    if isinstance(value, float | np.floating):
        if math.isnan(value):
            return None
        # A float32 is written with the digits that it needs, not those of the double that equals it.
        return str(int(value)) if float(value).is_integer() else repr(float(str(value)))
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _floats_as_text(column: pa.Array) -> pa.Array:
    values = column.to_numpy(zero_copy_only=False)
    missing = np.isnan(values)
    present = np.where(missing, 0, values).astype(np.float64)
    if ((np.abs(present) < 2.0**63) & (present == np.trunc(present))).all():
        return pa.array(present.astype(np.int64), mask=missing).cast(pa.string())
    distinct, positions = np.unique(values, return_inverse=True)
    return pa.array([python_text(value) for value in distinct], pa.string()).take(positions)
