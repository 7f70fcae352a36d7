"""Checks a search's arguments, and makes room for its results."""

from collections.abc import Set
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mxbridge._checks import integer, wrong_type
from mxbridge._jvm.buffers import as_floats, as_keys
from mxbridge._jvm.classes import ServedBridge, TableBridge
from mxbridge._tables.jagged import Feature, read_bags

_NO_EXCLUSIONS = Feature(np.empty(0, np.int64), (0,))


def nearest(
    table: TableBridge | ServedBridge, dim: int, queries: ArrayLike, k: int, metric: str, exclude: Any
) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """The work of :meth:`Table.nearest`."""
    if not isinstance(metric, str) or metric not in ("dot", "cosine"):
        raise wrong_type("metric", "'dot' or 'cosine'", metric)
    vectors = as_floats(queries, "queries")
    if vectors.ndim not in (1, 2) or vectors.shape[-1] != dim:
        raise ValueError(f"queries must have shape (queries, {dim}) or ({dim},), got {vectors.shape}")
    excluded, (bags,), offsets, _ = _NO_EXCLUSIONS if exclude is None else _exclusions(exclude, vectors.ndim == 1)
    offsets = None if offsets is None else as_keys(offsets, "offsets")
    asked = vectors, vectors.size // dim, integer(k, "k"), metric.upper(), excluded, excluded.size, offsets, bags
    room = 0  # the first call only says how many places there are
    while True:
        keys = np.empty((*vectors.shape[:-1], room), np.int64)
        scores = np.empty(keys.shape, np.float32)
        places = table.nearest(*asked, room, keys, scores)
        if places == room:
            return keys, scores
        room = places


def _exclusions(exclude: Any, single: bool) -> Feature:
    if isinstance(exclude, Set | list):
        exclude = [list(bag) if isinstance(bag, Set) else bag for bag in exclude]
    if single and not _is_grouped(exclude):
        keys = as_keys(exclude, "exclude")
        exclude = keys, [0, keys.size]
    return read_bags(exclude, None, "exclude")


def _is_grouped(exclude: Any) -> bool:
    first = next(iter(exclude), None) if np.iterable(exclude) else None
    return np.iterable(first)
