"""mxRec's by-address LazyAdam."""

from __future__ import annotations

from mxbridge.optimizers._optimizer import Optimizer, create
from mxbridge.optimizers._rates import LearningRate

__all__ = ["CustomizedLazyAdamByAddress", "create_hash_optimizer_by_address"]


class CustomizedLazyAdamByAddress(Optimizer, java="MxLazyAdamByAddress"):
    """What :func:`create_hash_optimizer_by_address` returns. Its slots are ``momentum`` and ``velocity``."""


def create_hash_optimizer_by_address(
    learning_rate: LearningRate = 0.001,
    beta1: float = 0.9,
    beta2: float = 0.999,
    epsilon: float = 1e-8,
    name: str = "LazyAdamByAddress",
) -> CustomizedLazyAdamByAddress:
    """LazyAdam, with the formula of :mod:`~mxbridge.optimizers.lazy_adam`. Both take keys or addresses.

    Args:
        learning_rate: In [0, 10]: a number, a scalar tensor, a function of the steps taken, or an ``ISchedule``.
        beta1: In (0, 1). The decay of the momentum.
        beta2: In [0, 1]. The decay of the velocity. At 1 the weights never move.
        epsilon: In (0, 1]. It is added after the square root.
        name: A label of 1 to 200 characters.

    Examples:
        >>> import mxbridge as mx
        >>> optimizer = mx.optimizers.lazy_adam_by_addr.create_hash_optimizer_by_address(0.1)
        >>> table = mx.create_table(2, optimizer)
        >>> table.assign([7], [[1.0, 1.0]])
        >>> table.apply_gradients([7], [[50.0, -0.5]])  # a first step is as long as the rate
        >>> print(table.lookup(7).round(3))
        [0.9 1.1]
    """
    return create(CustomizedLazyAdamByAddress, learning_rate, beta1=beta1, beta2=beta2, epsilon=epsilon, name=name)
