"""mxRec's name for :mod:`mxbridge.optimizers.ftrl`."""

from mxbridge.optimizers.ftrl import CustomizedFtrl, create_hash_optimizer

__all__ = ["CustomizedFtrl", "create_hash_optimizer"]
