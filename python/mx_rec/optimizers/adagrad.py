"""mxRec's name for :mod:`mxbridge.optimizers.adagrad`."""

from mxbridge.optimizers.adagrad import CustomizedAdagrad, create_hash_optimizer

__all__ = ["CustomizedAdagrad", "create_hash_optimizer"]
