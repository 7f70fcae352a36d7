"""Reads the arrays that codes, plans and solvers take."""

from collections.abc import Iterable, Iterator, Set
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mxbridge._checks import integer, wrong_type
from mxbridge._jvm.buffers import as_floats, as_numpy


def read_features(X: Any) -> tuple[NDArray[np.float64], list[str] | None]:
    """Returns a contiguous matrix, which is ``X`` itself if it can be, and its columns' names if it has any."""
    if hasattr(type(X), "sparkSession"):
        raise ValueError("X is a Spark DataFrame: pass it to mxbridge.spark.fit_encoded or predict_encoded")
    if hasattr(X, "toarray"):
        raise ValueError("X must be dense, as encoding would fill a sparse matrix in: pass X.toarray()")
    names = list(X.column_names if hasattr(X, "column_names") else getattr(X, "columns", ()))
    matrix = read_numbers(X, "X")
    if names and matrix.ndim == 3 and matrix.shape[1] == 1:  # a table whose one column holds lists
        matrix, names = matrix[:, 0], []
    if matrix.ndim != 2 or not matrix.shape[1]:
        raise ValueError(f"X must be a matrix of rows × features, got shape {matrix.shape}")
    return matrix, names if names and all(isinstance(name, str) for name in names) else None


def read_labels(y: Any, rows: int) -> NDArray[Any]:
    """Returns one value for each row, of the type that ``y`` has."""
    labels = as_numpy(y, "y")
    if labels.shape not in {(rows,), (rows, 1)}:
        raise ValueError(f"y must have one value for each of the {rows} rows of X, got shape {labels.shape}")
    return labels.reshape(rows)


def read_numbers(data: Any, name: str) -> NDArray[np.float64]:
    """Like ``as_floats``, but also takes booleans and arrays of Python numbers, as scikit-learn does."""
    array = as_numpy(data, name)
    if array.dtype.kind in "bO":
        if array.dtype == object and (text := next((x for x in array.flat if isinstance(x, str | bytes)), None)):
            raise ValueError(f"{name} must be real numbers, got {text!r}: encode text as numbers first")
        try:
            array = array.astype(np.float64)
        except (TypeError, ValueError) as error:
            raise ValueError(f"{name} must be real numbers: {error}") from None
    return as_floats(array, name, np.float64)


def read_edges(edges: object, workers: int) -> list[int]:
    """Each worker's edge, numbered from 0. They are given as a count, or as a name or number for each worker."""
    if isinstance(edges, str) or not isinstance(edges, Iterable):
        if not 1 <= (count := integer(edges, "edges", 32)) <= workers:
            raise ValueError(f"edges must be in [1, {workers}] for {workers} workers, got {count}")
        return [worker % count for worker in range(workers)]
    names = list(edges)
    if len(names) != workers or not all(isinstance(name, str | int | np.integer) for name in names):
        raise wrong_type("edges", f"a count, or the name or number of each of the {workers} workers' edges", names)
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
    return [numbers[name] for name in names]


def read_graph(graph: Any, workers: int) -> NDArray[Any]:
    """The pairs of workers that are linked, from such pairs, from an adjacency matrix, or from a NetworkX graph."""
    if hasattr(graph, "toarray"):
        graph = graph.toarray()
    elif hasattr(graph, "edges"):
        graph = list(graph.edges())
    table = read_numbers(list(graph) if isinstance(graph, Iterator | Set) else graph, "graph")
    if table.shape == (workers, workers) and (workers != 2 or np.array_equal(table, table.T)):
        if not np.isin(table, (0, 1)).all() or not np.array_equal(table, table.T):
            raise ValueError(
                "graph as a matrix must be symmetric, with only 0 and 1: links have no direction or weight"
            )
        return np.argwhere(table)
    if table.size and (table.shape[1:] != (2,) or not np.array_equal(table, table.round())):
        raise wrong_type("graph", f"pairs of workers' numbers, or a {workers} × {workers} matrix of 0 and 1", graph)
    return table


def read_counts(counts: object, name: str) -> list[int]:
    """One integer or several, as a list."""
    return [integer(count, name, 32) for count in (counts if isinstance(counts, Iterable) else [counts])]


def packed(values: ArrayLike) -> bytes:
    """Numbers in the form that both JPype and PySpark's gateway carry in one piece."""
    return np.asarray(values, "<f8").tobytes()


def two_classes(labels: NDArray[Any]) -> NDArray[Any]:
    """The two values that the labels take, in order."""
    if labels.dtype.kind in "fO":
        missing = [label is None or label != label or label in (np.inf, -np.inf) for label in labels]
        if any(missing):
            row = missing.index(True)
            raise ValueError(f"y must be finite, but the label of row {row} is {labels[row]}: drop such rows first")
    try:
        classes = np.unique(labels)
    except TypeError:
        raise ValueError("y must be all numbers or all text, got a mixture") from None
    if len(classes) != 2:
        shown = ", ".join(map(repr, classes[:3].tolist())) + (", ..." if len(classes) > 3 else "")
        raise ValueError(f"y must have exactly two classes, got {len(classes)}: [{shown}]")
    return classes
