"""An optimizer bound to a dense array."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mxbridge._checks import integer, slot_index, slot_values
from mxbridge._jvm.buffers import as_floats, as_writable
from mxbridge._jvm.classes import DenseBridges
from mxbridge._jvm.lifecycle import release, release_with


class BoundOptimizer:
    """Trains one array in place, on an ND4J ``GradientUpdater``. :meth:`optimizers.Optimizer.bind` creates it.

    Its state lives in an ND4J workspace until it is closed or dropped. As in DL4J, nothing is checked for NaN.
    """

    def __init__(
        self,
        optimizer: object,
        slot_names: Sequence[str],
        weights: Any,
        slots: Mapping[str, ArrayLike] | None,
        step: int,
    ) -> None:
        # The transpose of a Fortran-ordered array is C-ordered, over the same memory.
        self._transposed = isinstance(weights, np.ndarray) and weights.flags.fnc
        self._weights = as_writable(weights.T if self._transposed else weights, "weights", np.float32, np.float64)
        self._shape = self._weights.T.shape if self._transposed else self._weights.shape
        self._slot_names = slot_names
        resumed = {
            slot_index(name, self._slot_names): self._like_weights(values, f"slots[{name!r}]")
            for name, values in slot_values(slots).items()
        }
        float64 = self._weights.dtype == np.float64
        self._bridge = DenseBridges().new(optimizer, self._weights, self._weights.size, float64, integer(step, "step"))
        release_with(self, self._bridge)
        for index, values in resumed.items():
            self._bridge.write_slot(index, values)

    @property
    def step(self) -> int:
        """The number of steps taken."""
        return self._bridge.step()

    def apply_gradients(self, grads: ArrayLike) -> None:
        """Takes one step, in one pass over the weights. The gradients stay as they are."""
        values = self._like_weights(grads, "grads")
        if np.may_share_memory(values, self._weights):
            values = values.copy()
        self._bridge.apply(values)

    def slot(self, name: str) -> NDArray[Any]:
        """Returns a copy of one of the optimizer's slots, shaped like the weights."""
        out = np.empty_like(self._weights)
        self._bridge.read_slot(slot_index(name, self._slot_names), out)
        return out.T if self._transposed else out

    def close(self) -> None:
        """Returns the state's memory. Closing again does nothing."""
        release(self._bridge)

    def __enter__(self) -> BoundOptimizer:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> Any:
        raise TypeError("a bound optimizer cannot be copied or pickled: keep its slots and step, and bind again")

    def _like_weights(self, data: ArrayLike, name: str) -> NDArray[Any]:
        values = as_floats(data, name, self._weights.dtype)
        if values.shape != self._shape:
            raise ValueError(f"{name} must have the weights' shape {self._shape}, got {values.shape}")
        return np.ascontiguousarray(values.T) if self._transposed else values
