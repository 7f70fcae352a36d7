"""Redundancy that lets training carry on without its slowest workers."""

from mxbridge.coding._policy import RoundPolicy

__all__ = [
    "RoundPolicy",
]
