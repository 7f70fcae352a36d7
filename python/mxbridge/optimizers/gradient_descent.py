"""Gradient descent."""

from __future__ import annotations

from mxbridge.optimizers._optimizer import Optimizer, create
from mxbridge.optimizers._rates import LearningRate

__all__ = ["CustomizedGradientDescent", "create_hash_optimizer"]


class CustomizedGradientDescent(Optimizer, java="MxSgd"):
    """What :func:`create_hash_optimizer` returns. It has no slots."""


def create_hash_optimizer(
    learning_rate: LearningRate,
    use_locking: bool = False,
    name: str = "GradientDescent",
    use_fusion_optim: bool = False,
    weight_decay: float | None = None,
) -> CustomizedGradientDescent:
    """Gradient descent: ``w −= lr·(g + weight_decay·w)``.

    It needs no memory beyond the weights. A frequent key's gradients add up within a batch, so a rate that suits rare
    keys can make that key diverge.

    Args:
        learning_rate: In [0, 10]: a number, a scalar tensor, a function of the steps taken, or an ``ISchedule``.
        use_locking: Asks that concurrent updates of one table lose nothing. Tables give this either way.
        name: A label of 1 to 200 characters.
        use_fusion_optim: Asks for the SIMD kernels, which run whenever they can, and warns where they cannot.
        weight_decay: None, or in [1e-5, 1e-2]. Only the rows in a batch decay.

    Examples:
        >>> import mxbridge as mx
        >>> optimizer = mx.optimizers.gradient_descent.create_hash_optimizer(0.1)
        >>> table = mx.create_table(2, optimizer)
        >>> table.assign([7], [[1.0, 1.0]])
        >>> table.apply_gradients([7], [[2.0, -1.0]])
        >>> print(table.lookup(7).round(3))
        [0.8 1.1]
    """
    decay = {} if weight_decay is None else {"weight_decay": weight_decay}
    return create(
        CustomizedGradientDescent,
        learning_rate,
        use_locking=use_locking,
        name=name,
        use_fusion_optim=use_fusion_optim,
        **decay,
    )
