"""mxRec's name for :mod:`mxbridge.optimizers.gradient_descent_by_addr`."""

from mxbridge.optimizers.gradient_descent_by_addr import CustomizedGradientDescentByAddr, create_hash_optimizer_by_addr

__all__ = ["CustomizedGradientDescentByAddr", "create_hash_optimizer_by_addr"]
