"""Adagrad."""

from __future__ import annotations

from mxbridge.optimizers._optimizer import Optimizer, create
from mxbridge.optimizers._rates import LearningRate

__all__ = ["CustomizedAdagrad", "create_hash_optimizer"]


class CustomizedAdagrad(Optimizer, java="MxAdagrad"):
    """What :func:`create_hash_optimizer` returns. Its slot is ``accumulator``."""


def create_hash_optimizer(
    learning_rate: LearningRate = 0.001,
    initial_accumulator_value: float = 0.9,
    use_locking: bool = False,
    name: str = "Adagrad",
) -> CustomizedAdagrad:
    """Adagrad: ``a += g²; w −= lr·g/√a``.

    A weight's steps shrink as its gradients add up, so rare keys keep learning after common ones settle. mxRec's
    default rate learns little in one pass: 0.1 is a better start, with gradients summed over the batch.

    Args:
        learning_rate: In [0, 10]: a number, a scalar tensor, a function of the steps taken, or an ``ISchedule``.
        initial_accumulator_value: In (0, 1]. Where the sum of squared gradients starts; smaller means bolder first
            steps.
        use_locking: Asks that concurrent updates of one table lose nothing. Tables give this either way.
        name: A label of 1 to 200 characters.

    Examples:
        >>> import mxbridge as mx
        >>> optimizer = mx.optimizers.adagrad.create_hash_optimizer(0.1, initial_accumulator_value=0.36)
        >>> table = mx.create_table(2, optimizer)
        >>> table.assign([7], [[1.0, 1.0]])
        >>> table.apply_gradients([7], [[0.8, 0.0]])  # the accumulator becomes 0.36 + 0.8² = 1
        >>> print(table.lookup(7).round(3))
        [0.92 1.  ]
    """
    return create(
        CustomizedAdagrad,
        learning_rate,
        initial_accumulator_value=initial_accumulator_value,
        use_locking=use_locking,
        name=name,
    )
