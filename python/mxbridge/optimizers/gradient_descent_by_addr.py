"""mxRec's by-address gradient descent."""

from __future__ import annotations

from mxbridge.optimizers._optimizer import Optimizer, create
from mxbridge.optimizers._rates import LearningRate

__all__ = ["CustomizedGradientDescentByAddr", "create_hash_optimizer_by_addr"]


class CustomizedGradientDescentByAddr(Optimizer, java="MxSgdByAddress"):
    """What :func:`create_hash_optimizer_by_addr` returns. It has no slots."""


def create_hash_optimizer_by_addr(
    learning_rate: LearningRate,
    weight_decay: float = 0.0001,
    use_locking: bool = False,
    name: str = "GradientDescentByAddr",
) -> CustomizedGradientDescentByAddr:
    """Gradient descent that decays by default: ``w −= lr·(g + weight_decay·w)``.

    It has the formula of :mod:`~mxbridge.optimizers.gradient_descent`, and both take keys or addresses.

    Args:
        learning_rate: In [0, 10]: a number, a scalar tensor, a function of the steps taken, or an ``ISchedule``.
        weight_decay: In [0, 1]. Only the rows in a batch decay.
        use_locking: Asks that concurrent updates of one table lose nothing. Tables give this either way.
        name: A label of 1 to 200 characters.

    Examples:
        >>> import mxbridge as mx
        >>> optimizer = mx.optimizers.gradient_descent_by_addr.create_hash_optimizer_by_addr(0.1, weight_decay=0.5)
        >>> table = mx.create_table(2, optimizer)
        >>> table.assign([7], [[1.0, 1.0]])
        >>> table.apply_gradients([7], [[2.0, 0.0]])
        >>> print(table.lookup(7).round(3))
        [0.75 0.95]
    """
    return create(
        CustomizedGradientDescentByAddr, learning_rate, weight_decay=weight_decay, use_locking=use_locking, name=name
    )
