"""mxRec's name for :mod:`mxbridge.optimizers.gradient_descent`."""

from mxbridge.optimizers.gradient_descent import CustomizedGradientDescent, create_hash_optimizer

__all__ = ["CustomizedGradientDescent", "create_hash_optimizer"]
