"""Redundancy that lets training carry on without its slowest workers."""

from mxbridge.coding._codes import GradientCode, gradient_code
from mxbridge.coding._policy import RoundPolicy

__all__ = [
    "GradientCode",
    "RoundPolicy",
    "gradient_code",
]
