"""What the factories share."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Mapping
from typing import Any, TypeVar

import jpype
from numpy.typing import ArrayLike

from mxbridge._checks import flag, real, text, wrong_type
from mxbridge._jvm.classes import Host
from mxbridge._jvm.lifecycle import calling, java_class
from mxbridge._jvm.protocol import camel_case
from mxbridge.optimizers._dense import BoundOptimizer
from mxbridge.optimizers._rates import LearningRate, is_live, java_rate

_Kind = TypeVar("_Kind", bound="Optimizer")
_BY_JAVA_NAME: dict[str, type[Optimizer]] = {}


class Optimizer:
    """An optimizer's settings, as a factory returns them.

    It holds no training state, so any number of tables, bound arrays and networks can share one.
    """

    _java_name: str
    _open_rate = False
    """Whether it is a loaded model's, whose rate was left to mxbridge. Another model then limits its steps too."""

    def __init_subclass__(cls, *, java: str | None = None) -> None:
        if java is not None:
            cls._java_name = f"io.mxbridge.optim.{java}"
            _BY_JAVA_NAME[cls._java_name] = cls

    def __init__(self, java: Any) -> None:
        if not isinstance(java, jpype.JObject) or java.getClass().getName() != self._java_name:
            raise ValueError(f"{type(self).__name__} only wraps a Java optimizer: call the factory in its module")
        self._java = java
        self._live_rate: LearningRate | None = None

    @property
    def java(self) -> Any:
        """The ND4J ``IUpdater``. DL4J's builders also take the optimizer itself."""
        return self._java

    @property
    def name(self) -> str:
        """The name given to the factory, or else the name of the formula."""
        with calling:
            return str(self._java.getName())

    @property
    def slot_names(self) -> tuple[str, ...]:
        """The names of the values of state that each weight or each row has."""
        with calling:
            return tuple(map(str, self._java.slotNames()))

    def bind(self, weights: Any, *, slots: Mapping[str, ArrayLike] | None = None, step: int = 0) -> BoundOptimizer:
        """Starts to train a dense array in place.

        Args:
            weights: A contiguous, writable float32 or float64 array of any shape.
            slots: Values to resume from, by name, each shaped like the weights.
            step: The number of steps already taken.

        Examples:
            >>> import numpy as np
            >>> import mxbridge as mx
            >>> weights = np.ones(2)
            >>> bound = mx.optimizers.gradient_descent.create_hash_optimizer(0.5).bind(weights)
            >>> bound.apply_gradients([1.0, -1.0])
            >>> weights
            array([0.5, 1.5])
        """
        return BoundOptimizer(self._java, self.slot_names, weights, slots, step)

    def __eq__(self, other: object) -> bool:
        with calling:
            return isinstance(other, Optimizer) and bool(self._java.equals(other._java))

    def __hash__(self) -> int:
        return hash(self._java_name)

    def __repr__(self) -> str:
        with calling:
            return str(self._java.toString())

    def __deepcopy__(self: _Kind, memo: object) -> _Kind:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        with calling:
            state = {"_open_rate": True} if self._open_rate else None
            return _from_json, (str(_json().write(self._java)), self._live_rate), state


def create(kind: type[_Kind], learning_rate: LearningRate, **settings: object) -> _Kind:
    """Calls the Java builder's method for each setting: ``use_locking`` is ``useLocking``."""
    with calling:
        builder = java_class(kind._java_name).builder().learningRate(java_rate(learning_rate))
        for name, value in settings.items():
            check = flag if name.startswith("use_") else text if name.endswith("name") else real
            getattr(builder, camel_case(name))(check(value, name))
        optimizer = kind(builder.build())
        if settings.get("use_fusion_optim"):
            _warn_once_of_no_simd()
    optimizer._live_rate = learning_rate if is_live(learning_rate) else None
    return optimizer


def from_java(java: Any) -> Optimizer:
    """Wraps an ``MxOptimizer`` in the class that its factory returns."""
    return _BY_JAVA_NAME[str(java.getClass().getName())](java)


def require_optimizer(value: object, name: str = "optimizer") -> Optimizer:
    """Refuses anything that no factory returned."""
    if not isinstance(value, Optimizer):
        raise wrong_type(name, "the result of a factory in mxbridge.optimizers", value)
    return value


@functools.cache
def _warn_once_of_no_simd() -> None:
    if (reason := Host().why_no_simd()) is not None:
        warnings.warn(f"use_fusion_optim asks for SIMD, but {reason}", RuntimeWarning, stacklevel=4)


def _json() -> Any:
    return java_class("io.mxbridge.internal.checkpoint.Json")


def _from_json(json: str, live_rate: LearningRate | None) -> Optimizer:
    with calling:
        optimizer = from_java(_json().read(json, java_class("io.mxbridge.optim.MxOptimizer")))
        if live_rate is not None:
            optimizer._java.setLrAndSchedule(float("nan"), java_rate(live_rate))
            optimizer._live_rate = live_rate
    return optimizer


# A clone, since DL4J's setLearningRate changes the updater that it was given.
for _parameter_type in ("org.nd4j.linalg.learning.config.IUpdater", "io.mxbridge.optim.MxOptimizer"):
    jpype.JConversion(_parameter_type, instanceof=Optimizer)(lambda _, optimizer: optimizer.java.clone())
