"""Follow the regularized leader."""

from __future__ import annotations

from typing import Any

from mxbridge.optimizers._optimizer import Optimizer, create
from mxbridge.optimizers._rates import LearningRate

__all__ = ["CustomizedFtrl", "create_hash_optimizer"]

_NUMBERS = (
    "learning_rate_power",
    "initial_accumulator_value",
    "l1_regularization_strength",
    "l2_regularization_strength",
    "l2_shrinkage_regularization_strength",
)
_SLOT_NAMES = ("accum_name", "linear_name")


class CustomizedFtrl(Optimizer, java="MxFtrl"):
    """What :func:`create_hash_optimizer` returns. Its slots are ``accum`` and ``linear``, unless renamed."""


def create_hash_optimizer(
    learning_rate: LearningRate, use_locking: bool = False, name: str = "Ftrl", **kwargs: Any
) -> CustomizedFtrl:
    """Ftrl, with TensorFlow's formula: the usual choice for wide linear models, since L1 leaves exact zeros.

    A weight is solved from its slots at each step, so the first update nearly erases its initial value. For factors
    and hidden layers, which need that value, start the accumulator small, at 1e-6 say.

    Args:
        learning_rate: In [0, 10]: a number, a scalar tensor, a function of the steps taken, or an ``ISchedule``.
        use_locking: Asks that concurrent updates of one table lose nothing. Tables give this either way.
        name: A label of 1 to 200 characters.
        **kwargs: Any of the following.

            * ``learning_rate_power``: In [−2147483647, 0]. Only the default, −0.5, runs on the SIMD kernel.
            * ``initial_accumulator_value``: In (0, 1]. The default is 0.1.
            * ``l1_regularization_strength``: In [0, 10000]. It makes weights exactly zero. The default is 0.
            * ``l2_regularization_strength``: The same range and default. It damps the weights.
            * ``l2_shrinkage_regularization_strength``: The same again. It is added to the gradient.
            * ``accum_name``, ``linear_name``: None, or two different names of 1 to 255 characters for the slots.

    Examples:
        >>> import mxbridge as mx
        >>> optimizer = mx.optimizers.ftrl.create_hash_optimizer(0.1, l1_regularization_strength=1.0)
        >>> table = mx.create_table(2, optimizer)
        >>> table.assign([7], [[0.0, 0.0]])
        >>> table.apply_gradients([7], [[-5.0, -0.5]])  # the second gradient is below the L1 strength
        >>> print(table.lookup(7).round(2))
        [0.08 0.  ]
    """
    for keyword in kwargs:
        if keyword not in _NUMBERS + _SLOT_NAMES:
            raise ValueError(f"Ftrl has no setting {keyword!r}: it takes {', '.join(_NUMBERS + _SLOT_NAMES)}")
    given = {keyword: value for keyword, value in kwargs.items() if keyword in _NUMBERS or value is not None}
    return create(CustomizedFtrl, learning_rate, use_locking=use_locking, name=name, **given)
