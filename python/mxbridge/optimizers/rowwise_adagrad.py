"""Adagrad with one accumulator for each row, as in FBGEMM and TorchRec."""

from __future__ import annotations

from mxbridge.optimizers._optimizer import Optimizer, create
from mxbridge.optimizers._rates import LearningRate

__all__ = ["RowwiseAdagrad", "create_hash_optimizer"]


class RowwiseAdagrad(Optimizer, java="MxRowwiseAdagrad"):
    """What :func:`create_hash_optimizer` returns. Its slot, ``accumulator``, has shape ``[rows, 1]``."""


def create_hash_optimizer(
    learning_rate: LearningRate = 0.01, initial_accumulator_value: float = 0.0, epsilon: float = 1e-8
) -> RowwiseAdagrad:
    """Row-wise Adagrad: ``h += mean(g²); w −= lr·g/(√h + ε)``, with one ``h`` for each row.

    A table takes about half the memory that it does with Adagrad. Only tables and embedding layers have rows, so
    ``bind`` and dense layers refuse it.

    Args:
        learning_rate: In [0, 10]: a number, a scalar tensor, a function of the steps taken, or an ``ISchedule``.
        initial_accumulator_value: In [0, 1]. From 0, a row's first step is as long as the rate, whatever its gradient.
        epsilon: In (0, 1]. It is added after the square root.

    Examples:
        >>> import mxbridge as mx
        >>> optimizer = mx.optimizers.rowwise_adagrad.create_hash_optimizer(0.1)
        >>> table = mx.create_table(2, optimizer)
        >>> table.assign([7], [[1.0, 1.0]])
        >>> table.apply_gradients([7], [[7.0, 1.0]])  # h becomes (7² + 1²) / 2 = 25
        >>> print(table.lookup(7).round(3))
        [0.86 0.98]
    """
    return create(RowwiseAdagrad, learning_rate, initial_accumulator_value=initial_accumulator_value, epsilon=epsilon)
