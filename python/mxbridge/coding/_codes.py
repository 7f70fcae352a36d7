"""Gradient codes, as matrices to inspect and as recipes that a trainer builds in its own JVM."""

import functools
import inspect
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mxbridge._checks import integer
from mxbridge._jvm.buffers import as_floats
from mxbridge._jvm.classes import CodeBridge, GradientCodes
from mxbridge._jvm.lifecycle import java_class
from mxbridge._jvm.protocol import FindClass
from mxbridge.coding._inputs import packed, read_counts, read_edges

_EXACT = ("fractional", "cyclic", "reed_solomon")


class GradientCode:
    """Worker ``i`` sends ``matrix[i] @ gradients``, and the driver weights what arrives. See :func:`gradient_code`.

    Attributes:
        scheme: The scheme's name.
        workers: How many workers there are.
        stragglers: How many of them a step may leave behind.
    """

    def __init__(self, scheme: str, workers: int, stragglers: int, seed: int, options: dict[str, Any]) -> None:
        self.scheme, self.workers, self.stragglers = scheme, workers, stragglers
        self._seed, self._options = seed, options
        self._java = self._build(java_class)

    @functools.cached_property
    def matrix(self) -> NDArray[Any]:
        """The read-only matrix B, of workers × parts. It is complex where a Reed–Solomon code is in use."""
        rows = np.array([self._values(CodeBridge().row(self._java, worker)) for worker in range(self.workers)])
        rows.flags.writeable = False
        return rows

    def decode(self, arrived: Iterable[int] | Iterable[bool]) -> NDArray[Any] | None:
        """Returns weights ``a`` over all workers, zero for the absent, or ``None`` if the driver must wait.

        An exact code gives ``a @ matrix == 1``.

        Args:
            arrived: The numbers of the workers that have answered, or one boolean for each worker.
        """
        workers = self._workers_in(arrived)
        pairs = CodeBridge().decode(self._java, workers)
        return None if pairs is None else self._values(pairs)

    def __repr__(self) -> str:
        options = "".join(f", {name}={value!r}" for name, value in {"seed": self._seed, **self._options}.items())
        return f"gradient_code({self.scheme!r}, {self.workers}, {self.stragglers}{options})"

    def __reduce__(self) -> tuple[Any, ...]:
        return GradientCode, (self.scheme, self.workers, self.stragglers, self._seed, self._options)

    def _build(self, find_class: FindClass) -> Any:
        """Makes this code in the JVM whose classes ``find_class`` returns."""
        options = dict(self._options)
        schemes = (
            _UnevenSchemes(find_class, self._seed, options.pop("speeds"), options.pop("parts"))
            if "speeds" in options
            else _Schemes(find_class, self._seed)
        )
        return getattr(schemes, self.scheme)(self.workers, self.stragglers, **options)

    def _values(self, pairs: Any) -> NDArray[Any]:
        values = np.array(pairs, dtype=np.float64).view(np.complex128)
        is_complex = "reed_solomon" in (self.scheme, self._options.get("outer"), self._options.get("inner"))
        return values if is_complex else values.real.copy()

    def _workers_in(self, arrived: object) -> list[int]:
        if not isinstance(arrived, Iterable):
            raise ValueError(f"arrived must be a collection of workers, got {arrived!r}")
        entries = list(arrived)
        if entries and all(isinstance(entry, bool | np.bool_) for entry in entries):
            if len(entries) != self.workers:
                raise ValueError(
                    f"arrived must have one boolean for each of {self.workers} workers, got {len(entries)}"
                )
            return np.flatnonzero(entries).tolist()
        workers = [integer(entry, "each of arrived", 32) for entry in entries]
        if unknown := [worker for worker in workers if not 0 <= worker < self.workers]:
            raise ValueError(f"arrived must name workers in [0, {self.workers - 1}], got {unknown[0]}")
        return workers


def gradient_code(
    scheme: str,
    workers: int,
    stragglers: int,
    *,
    seed: int = 0,
    speeds: ArrayLike | None = None,
    parts: int | None = None,
    **options: Any,
) -> GradientCode:
    """Makes a gradient code for n ``workers``, of which a step may leave s ``stragglers`` behind.

    Args:
        scheme: One of these, with its options:

            - ``"fractional"``: exact, and the same bits whoever straggles. s + 1 must divide n.
            - ``"cyclic"``, ``"reed_solomon"``: exact for any s, with messages two and four times as large.
            - ``"hierarchical"``: exact without ``edge_stragglers=0`` of the ``edges=2`` edge nodes and s workers of
              each other edge. Worker w is on edge ``w % edges``. ``outer`` and ``inner`` name each level's exact
              scheme, by default fractional where it fits and otherwise cyclic.
            - ``"coupon"``: each worker draws one of ``batches=n // (s + 1)``. Exact, once all are covered.
            - ``"approximate"``: takes any n − s workers, with ``copies=2`` of each part. ``assignment`` is
              ``"fractional"`` or ``"bernoulli"``, and ``decoder`` is ``"least_squares"`` or ``"scaled"``.
            - ``"stochastic"``: an unbiased sum of whatever arrives. ``copies=2``, or one number for each part.
            - ``"wait_all"``, ``"drop_slowest"``: no redundancy. The first ignores s.
        workers: From 1 to 1024.
        stragglers: From 0 to n − 1.
        seed: Fixes the random schemes.
        speeds: One for each worker, in any unit, to give the faster ones more of the data. The exact schemes but
            Reed–Solomon take them. ``edges`` may then also name each worker's edge, and the edges may differ in size.
        parts: How finely the data is cut for those speeds. The default is the fewest that balance them well.
        options: The scheme's own, as above.

    Raises:
        ValueError: The settings are impossible. The message gives the nearest that work.

    Examples:
        >>> import mxbridge as mx
        >>> code = mx.coding.gradient_code("fractional", workers=4, stragglers=1)
        >>> weights = code.decode([0, 1, 3])  # worker 2 has not answered
        >>> (weights @ code.matrix).tolist()  # yet each part counts once
        [1.0, 1.0, 1.0, 1.0]
    """
    schemes, among = (_Schemes, "") if speeds is None else (_UnevenSchemes, " with speeds")
    _choice(f"scheme{among}", scheme, [name for name in vars(schemes) if not name.startswith("_")])
    known = inspect.getfullargspec(getattr(schemes, scheme)).kwonlyargs
    if unknown := options.keys() - known:
        raise ValueError(f"{scheme}{among} has no option {min(unknown)!r}: it takes {', '.join(known) or 'none'}")
    for name, value in options.items():
        if isinstance(value, Iterable) and not isinstance(value, str):
            options[name] = tuple(value)  # the code is built again on Spark's driver, and must come out the same
    workers = integer(workers, "workers", 32)
    if speeds is not None:
        options.update(_uneven_loads(workers, speeds, parts))
    elif parts is not None:
        raise ValueError("parts is for codes with speeds: give those too, even if they are all 1")
    return GradientCode(scheme, workers, integer(stragglers, "stragglers", 32), integer(seed, "seed"), options)


def _uneven_loads(workers: int, speeds: ArrayLike, parts: int | None) -> dict[str, Any]:
    """The options that fix the loads. A pickle keeps the parts, so that another default cannot change its code."""
    each = as_floats(speeds, "speeds", np.float64)
    if each.shape != (workers,):
        raise ValueError(f"speeds must have one number for each of the {workers} workers, got shape {each.shape}")
    count = CodeBridge().parts_for(packed(each)) if parts is None else integer(parts, "parts", 32)
    return {"speeds": tuple(each.tolist()), "parts": count}


class _Schemes:
    """One method for each scheme, whose keyword arguments are its options."""

    def __init__(self, find_class: FindClass, seed: int) -> None:
        self._codes = GradientCodes(find_class)
        self._bridge = CodeBridge(find_class)
        self._seed = seed

    def fractional(self, n: int, s: int) -> Any:
        return self._codes.fractional(n, s)

    def cyclic(self, n: int, s: int) -> Any:
        return self._codes.cyclic(n, s, self._seed)

    def reed_solomon(self, n: int, s: int) -> Any:
        return self._codes.reed_solomon(n, s)

    def hierarchical(
        self,
        n: int,
        s: int,
        *,
        edges: int = 2,
        edge_stragglers: int = 0,
        outer: str | None = None,
        inner: str | None = None,
    ) -> Any:
        self.wait_all(n, s)
        edges = integer(edges, "edges", 32)
        if edges < 1 or n % edges:
            nearest = min((count for count in range(1, n + 1) if n % count == 0), key=lambda count: abs(count - edges))
            raise ValueError(f"edges must divide workers, got workers={n} and edges={edges}: use edges={nearest}")
        return self._codes.hierarchical(
            self._level("outer", outer, edges, integer(edge_stragglers, "edge_stragglers", 32)),
            self._level("inner", inner, n // edges, s),
        )

    def coupon(self, n: int, s: int, *, batches: int | None = None) -> Any:
        self.wait_all(n, s)
        return self._codes.coupon(n, n // (s + 1) if batches is None else integer(batches, "batches", 32), self._seed)

    def approximate(
        self, n: int, s: int, *, copies: int = 2, assignment: str = "fractional", decoder: str = "least_squares"
    ) -> Any:
        _choice("assignment", assignment, ("fractional", "bernoulli"))
        _choice("decoder", decoder, ("least_squares", "scaled"))
        return self._bridge.approximate(n, s, integer(copies, "copies", 32), assignment, decoder, self._seed)

    def stochastic(self, n: int, s: int, *, copies: int | Iterable[int] = 2) -> Any:
        counts = read_counts(copies, "copies")
        return self._bridge.stochastic(n, s, ",".join(map(str, counts or [0])), self._seed)

    def wait_all(self, n: int, s: int) -> Any:
        self.drop_slowest(n, s)  # refuses the same n and s as every other scheme
        return self._codes.wait_all(n)

    def drop_slowest(self, n: int, s: int) -> Any:
        return self._codes.drop_slowest(n, s)

    def _level(self, level: str, scheme: str | None, n: int, s: int) -> Any:
        if not 0 <= s < n:
            name, among = ("edge_stragglers", "edges") if level == "outer" else ("stragglers", "workers on an edge")
            raise ValueError(f"{name} must be in [0, {n - 1}] for {n} {among}, got {s}")
        if scheme is None:
            scheme = "cyclic" if n % (s + 1) else "fractional"
        _choice(level, scheme, _EXACT)
        return getattr(self, scheme)(n, s)


class _UnevenSchemes:
    """Those that take speeds, likewise."""

    def __init__(self, find_class: FindClass, seed: int, speeds: ArrayLike, parts: int) -> None:
        self._codes = GradientCodes(find_class)
        self._bridge = CodeBridge(find_class)
        self._seed, self._speeds, self._parts = seed, packed(speeds), parts

    def fractional(self, n: int, s: int) -> Any:
        return self._bridge.fractional(self._speeds, s, self._parts)

    def cyclic(self, n: int, s: int) -> Any:
        return self._bridge.cyclic(self._speeds, s, self._parts, self._seed)

    def hierarchical(self, n: int, s: int, *, edges: int | Iterable[int | str] = 2, edge_stragglers: int = 0) -> Any:
        edge_stragglers = integer(edge_stragglers, "edge_stragglers", 32)
        layout = packed(read_edges(edges, n))
        return self._bridge.hierarchical(self._speeds, layout, edge_stragglers, s, self._parts, self._seed)

    def coupon(self, n: int, s: int) -> Any:
        """Coupons drawn by speed would need a message for each part. Groups of like speed need one a worker."""
        return self.fractional(n, s)

    def wait_all(self, n: int, s: int) -> Any:
        self._codes.drop_slowest(n, s)  # refuses the same n and s as every other scheme
        return self.fractional(n, 0)


def _choice(name: str, value: object, allowed: Iterable[str]) -> None:
    if not isinstance(value, str) or value not in allowed:
        raise ValueError(f"{name} must be one of {', '.join(allowed)}, got {value!r}")
