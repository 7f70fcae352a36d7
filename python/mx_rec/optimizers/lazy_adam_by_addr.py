"""mxRec's name for :mod:`mxbridge.optimizers.lazy_adam_by_addr`."""

from mxbridge.optimizers.lazy_adam_by_addr import CustomizedLazyAdamByAddress, create_hash_optimizer_by_address

__all__ = ["CustomizedLazyAdamByAddress", "create_hash_optimizer_by_address"]
