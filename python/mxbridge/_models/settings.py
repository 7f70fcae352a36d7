"""What a user chooses about a model. Types are checked here; the model's ranges and defaults are Java's."""

import json
import math
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any

from mxbridge._checks import real, wrong_type
from mxbridge.optimizers._optimizer import Optimizer

OPTIMIZERS = (
    "ftrl",
    "adagrad",
    "adagrad_by_addr",
    "rowwise_adagrad",
    "lazy_adam",
    "lazy_adam_by_addr",
    "lazy_adamw",
    "gradient_descent",
    "gradient_descent_by_addr",
)

_WHOLE_RANGES = {
    "factors": (0, 1024),
    "seed": (0, 2**63 - 1),
    "epochs": (1, 10**6),
    "batch_size": (1, 65_536),
    "min_count": (1, 2**31 - 1),
    "max_rows": (2, 2**31 - 1),
}


@dataclass(frozen=True)
class Settings:
    """None leaves a choice to mxbridge. An optimizer is one of :data:`OPTIMIZERS`, or what a factory returned."""

    factors: int = 0
    optimizer: Optimizer | str | None = None
    factor_optimizer: Optimizer | str | None = None
    learning_rate: float | None = None
    l2: float | None = None
    factor_l2: float | None = None
    epochs: int | None = None
    batch_size: int | None = None
    seed: int = 0
    min_count: int | None = None
    max_rows: int | None = None

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if value is not None or field.default is not None:
                object.__setattr__(self, field.name, _checked(field.name, value))
        if self.learning_rate is not None and not isinstance(self.optimizer, str | None):
            raise ValueError("learning_rate is for an optimizer given by name: give the rate to its factory instead")

    def for_java(self) -> tuple[str, object, object]:
        """The numbers as JSON, and the two optimizers. Java fills in its defaults."""
        names = ("factors", "learning_rate", "l2", "factor_l2", "seed", "min_count", "max_rows")
        numbers = {name: getattr(self, name) for name in names}
        return json.dumps(numbers), _java_choice(self.optimizer), _java_choice(self.factor_optimizer)


def optimizer_name(optimizer: Optimizer) -> str:
    """Which of :data:`OPTIMIZERS` it is."""
    return type(optimizer).__module__.rpartition(".")[2]


def _java_choice(choice: Optimizer | str | None) -> Any:
    if not isinstance(choice, Optimizer):
        return choice
    return optimizer_name(choice) if choice._open_rate else choice.java


def _checked(name: str, value: Any) -> Any:
    if name.endswith("optimizer"):
        if not (isinstance(value, Optimizer) or (isinstance(value, str) and value in OPTIMIZERS)):
            raise wrong_type(name, f"from a factory in mxbridge.optimizers, or one of {', '.join(OPTIMIZERS)}", value)
        return value
    if name in _WHOLE_RANGES:
        low, high = _WHOLE_RANGES[name]
        if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
            raise wrong_type(name, f"an integer in [{low}, {high}]", value)
        return int(value)
    if not math.isfinite(real(value, name)):
        raise wrong_type(name, "a finite number", value)
    return float(value)
