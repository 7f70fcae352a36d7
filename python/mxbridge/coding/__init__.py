"""Redundancy that lets training carry on without its slowest workers."""

from mxbridge.coding._codes import GradientCode, gradient_code
from mxbridge.coding._frames import frame
from mxbridge.coding._plans import Candidate, Plan, plan
from mxbridge.coding._policy import RoundPolicy
from mxbridge.coding._solvers import EncodedLasso, EncodedLogisticRegression, EncodedModel, EncodedRidge
from mxbridge.coding._solving import SolverHistory

__all__ = [
    "Candidate",
    "EncodedLasso",
    "EncodedLogisticRegression",
    "EncodedModel",
    "EncodedRidge",
    "GradientCode",
    "Plan",
    "RoundPolicy",
    "SolverHistory",
    "frame",
    "gradient_code",
    "plan",
]
