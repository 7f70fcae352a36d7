"""mxRec's by-address Adagrad."""

from __future__ import annotations

from mxbridge.optimizers._optimizer import Optimizer, create
from mxbridge.optimizers._rates import LearningRate

__all__ = ["CustomizedAdagradByAddress", "create_hash_optimizer_by_address"]


class CustomizedAdagradByAddress(Optimizer, java="MxAdagradByAddress"):
    """What :func:`create_hash_optimizer_by_address` returns. Its slot is ``accumulator``."""


def create_hash_optimizer_by_address(
    learning_rate: LearningRate = 0.001, initial_accumulator_value: float = 0.9, name: str = "Adagrad"
) -> CustomizedAdagradByAddress:
    """Adagrad with 1e-7 under the root: ``a += g²; w −= lr·g/√(a + 1e-7)``.

    That term is all that sets it apart from :mod:`~mxbridge.optimizers.adagrad`. Both take keys or addresses.

    Args:
        learning_rate: In [0, 10]: a number, a scalar tensor, a function of the steps taken, or an ``ISchedule``.
        initial_accumulator_value: In (0, 1]. Where the sum of squared gradients starts; smaller means bolder first
            steps.
        name: A label of 1 to 200 characters.

    Examples:
        >>> import mxbridge as mx
        >>> optimizer = mx.optimizers.adagrad_by_addr.create_hash_optimizer_by_address(0.1, 0.36)
        >>> table = mx.create_table(2, optimizer)
        >>> table.assign([7], [[1.0, 1.0]])
        >>> table.apply_gradients([7], [[0.8, 0.0]])  # the accumulator becomes 0.36 + 0.8² = 1
        >>> print(table.lookup(7).round(3))
        [0.92 1.  ]
    """
    return create(
        CustomizedAdagradByAddress, learning_rate, initial_accumulator_value=initial_accumulator_value, name=name
    )
