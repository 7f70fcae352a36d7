"""mxRec's name for :mod:`mxbridge.optimizers.lazy_adam`."""

from mxbridge.optimizers.lazy_adam import CustomizedLazyAdam, create_hash_optimizer

__all__ = ["CustomizedLazyAdam", "create_hash_optimizer"]
