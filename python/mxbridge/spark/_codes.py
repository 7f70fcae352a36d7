"""The code of a fit on Spark: the one that was given, the default, or the one that the run chooses."""

import sys
from typing import Any

from mxbridge._jvm.classes import PlanBridge
from mxbridge._jvm.protocol import FindClass
from mxbridge.coding._codes import GradientCode, gradient_code
from mxbridge.coding._plans import Plan, read_plan

_MOST_DEFAULT_WORKERS = 64


def check_code(code: object) -> None:
    """Refuses what is no code, before any job runs."""
    if not (isinstance(code, GradientCode | None) or (isinstance(code, str) and code == "auto")):
        raise ValueError(f'code must come from mxbridge.coding.gradient_code, or be "auto", got {code!r}')


def count_workers(code: GradientCode | str | None, slots: int) -> int:
    """The code's own, or else one for each task slot. The default code needs them in pairs."""
    if isinstance(code, GradientCode):
        return code.workers
    return min(max(slots - slots % 2, 2) if code is None else max(slots, 1), _MOST_DEFAULT_WORKERS)


def plan_builder(find_class: FindClass, code: GradientCode | str | None, workers: int, batch_size: int) -> Any:
    """Starts Java's ``TrainingPlan``."""
    plans = find_class("io.mxbridge.spark.training.TrainingPlan")
    if isinstance(code, str):
        return plans.auto(workers, batch_size)
    return plans.builder((code or gradient_code("fractional", workers, 1))._build(find_class), batch_size)


def announce_choice(find_class: FindClass, training: Any) -> Plan | None:
    """Says which code Java's ``Training`` chose and why, if it did choose."""
    found = training.stragglerPlan().orElse(None)
    if found is None:
        return None
    plan = read_plan(PlanBridge(find_class).describe(found))
    print(f"mxbridge: {plan.reason}", file=sys.stderr)
    return plan
