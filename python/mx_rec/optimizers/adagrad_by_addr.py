"""mxRec's name for :mod:`mxbridge.optimizers.adagrad_by_addr`."""

from mxbridge.optimizers.adagrad_by_addr import CustomizedAdagradByAddress, create_hash_optimizer_by_address

__all__ = ["CustomizedAdagradByAddress", "create_hash_optimizer_by_address"]
