"""SciPy's sparse matrices, which a model takes as one column of sparse vectors."""

import sys
from typing import Any

import numpy as np

WIDTH = "matrix_columns"
"""Where a model's ``training`` notes how many columns its matrices have."""

_MOST_DENSE_CELLS = 1 << 28


def is_sparse(X: object) -> bool:
    """Whoever has such a matrix has already imported SciPy."""
    module = sys.modules.get("scipy.sparse")
    return module is not None and bool(module.issparse(X))


def as_table(X: Any, width: int | None = None) -> dict[str, Any]:
    """A table of one column, which maps each row's indexes to its values. A dense ``X`` is made sparse first."""
    import pyarrow as pa
    from scipy.sparse import csr_array

    if np.ndim(X) != 2 or (width is not None and np.shape(X)[1] != width):
        raise ValueError(f"X must be a matrix{f' of {width} columns' if width else ''}, got shape {np.shape(X)}")
    matrix = csr_array(X, copy=True)
    if matrix.dtype.kind not in "biuf":
        raise ValueError(f"X must hold real numbers, got {matrix.dtype}")
    matrix.sum_duplicates()
    values = matrix.data.astype(np.float64)
    return {"X": pa.MapArray.from_arrays(pa.array(matrix.indptr, pa.int32()), matrix.indices, values)}


def as_dense(X: Any) -> Any:
    """The array that a model which was fitted on a table takes."""
    if np.prod(X.shape, dtype=float) > _MOST_DENSE_CELLS:
        raise ValueError(f"X is sparse and of shape {X.shape}, but the model was fitted on a table: give it a table")
    return X.toarray()
