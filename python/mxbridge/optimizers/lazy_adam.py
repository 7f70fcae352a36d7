"""Adam that touches only the rows in a batch."""

from __future__ import annotations

from mxbridge.optimizers._optimizer import Optimizer, create
from mxbridge.optimizers._rates import LearningRate

__all__ = ["CustomizedLazyAdam", "create_hash_optimizer"]


class CustomizedLazyAdam(Optimizer, java="MxLazyAdam"):
    """What :func:`create_hash_optimizer` returns. Its slots are ``momentum`` and ``velocity``."""


def create_hash_optimizer(
    learning_rate: LearningRate = 0.001,
    beta1: float = 0.9,
    beta2: float = 0.999,
    epsilon: float = 1e-8,
    name: str = "LazyAdam",
    use_fusion_optim: bool = False,
) -> CustomizedLazyAdam:
    """LazyAdam: ``m = β1·m + (1−β1)·g; v = β2·v + (1−β2)·g²; w −= lr·√(1−β2^t)/(1−β1^t)·m/(√v + ε)``.

    Rows outside a batch keep their weights and slots, so a step costs only its batch. ``t`` counts the table's steps,
    not the row's. On dense weights this is plain Adam.

    Args:
        learning_rate: In [0, 10]: a number, a scalar tensor, a function of the steps taken, or an ``ISchedule``.
        beta1: In (0, 1). The decay of the momentum.
        beta2: In [0, 1]. The decay of the velocity. At 1 the weights never move.
        epsilon: In (0, 1]. It is added after the square root.
        name: A label of 1 to 200 characters.
        use_fusion_optim: Asks for the SIMD kernels, which run whenever they can, and warns where they cannot.

    Examples:
        >>> import mxbridge as mx
        >>> optimizer = mx.optimizers.lazy_adam.create_hash_optimizer(0.1)
        >>> table = mx.create_table(2, optimizer)
        >>> table.assign([7], [[1.0, 1.0]])
        >>> table.apply_gradients([7], [[50.0, -0.5]])  # a first step is as long as the rate
        >>> print(table.lookup(7).round(3))
        [0.9 1.1]
    """
    return create(
        CustomizedLazyAdam,
        learning_rate,
        beta1=beta1,
        beta2=beta2,
        epsilon=epsilon,
        name=name,
        use_fusion_optim=use_fusion_optim,
    )
