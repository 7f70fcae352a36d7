"""Adam with decoupled weight decay, which touches only the rows in a batch."""

from __future__ import annotations

from mxbridge.optimizers._optimizer import Optimizer, create
from mxbridge.optimizers._rates import LearningRate

__all__ = ["LazyAdamW", "create_hash_optimizer"]


class LazyAdamW(Optimizer, java="MxLazyAdamW"):
    """What :func:`create_hash_optimizer` returns. Its slots are ``momentum`` and ``velocity``."""


def create_hash_optimizer(
    learning_rate: LearningRate = 0.001,
    beta1: float = 0.9,
    beta2: float = 0.999,
    epsilon: float = 1e-8,
    weight_decay: float = 0.01,
) -> LazyAdamW:
    """Lazy AdamW: ``w −= lr·weight_decay·w``, and then the step of :mod:`~mxbridge.optimizers.lazy_adam`.

    Only the rows in a batch decay, so a rare key decays less than a common one. On dense weights this is Keras's AdamW.

    Args:
        learning_rate: In [0, 10]: a number, a scalar tensor, a function of the steps taken, or an ``ISchedule``.
        beta1: In (0, 1). The decay of the momentum.
        beta2: In [0, 1]. The decay of the velocity.
        epsilon: In (0, 1]. It is added after the square root.
        weight_decay: In [0, 1]. It never enters the slots.

    Examples:
        >>> import mxbridge as mx
        >>> optimizer = mx.optimizers.lazy_adamw.create_hash_optimizer(0.1, weight_decay=0.5)
        >>> table = mx.create_table(2, optimizer)
        >>> table.assign([7], [[1.0, 1.0]])
        >>> table.apply_gradients([7], [[2.0, 0.0]])
        >>> print(table.lookup(7).round(3))
        [0.85 0.95]
    """
    return create(LazyAdamW, learning_rate, beta1=beta1, beta2=beta2, epsilon=epsilon, weight_decay=weight_decay)
