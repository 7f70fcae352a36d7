"""mxbridge through its public Python API, and DL4J's own updaters in the same JVM."""

from __future__ import annotations

from typing import Any

import jpype
import numpy as np

import mxbridge as mx
from mxbridge.optimizers import adagrad, ftrl, gradient_descent_by_addr, lazy_adam
from speed.workload import ACCUMULATOR, RATE, Case, Contender, keys_of

OPTIMIZERS = {
    "adagrad": lambda: adagrad.create_hash_optimizer(RATE, ACCUMULATOR),
    "ftrl": lambda: ftrl.create_hash_optimizer(RATE, initial_accumulator_value=ACCUMULATOR),
    "adam": lambda: lazy_adam.create_hash_optimizer(RATE),
    "sgd": lambda: gradient_descent_by_addr.create_hash_optimizer_by_addr(RATE, weight_decay=0),
}
# DL4J's AdaGrad always starts its accumulator at 1e-6, and adds epsilon after the root. With a tiny one it is ours.
DL4J_ACCUMULATOR, DL4J_EPSILON = 1e-6, 1e-12


def versions() -> dict[str, str]:
    return {name: mx.info()[name] for name in ("java", "nd4j", "kernel")} | {"jpype": jpype.__version__}


def filled_table(case: Case) -> mx.Table:
    table = mx.create_table(case.dim, OPTIMIZERS[case.work]())
    weights = case.initial_weights()
    for first in range(0, case.rows, 1 << 16):
        rows = np.arange(first, min(case.rows, first + (1 << 16)))
        table.assign(keys_of(rows), weights[first : first + len(rows)])
    return table


def mxbridge(case: Case) -> Contender:
    mx.start_jvm(threads=case.threads)
    grads = case.gradients()
    if case.work == "updater_adam":
        return _updater(case, OPTIMIZERS["adam"]().java)
    if case.work == "updater_adagrad":
        return _updater(case, adagrad.create_hash_optimizer(RATE, DL4J_ACCUMULATOR).java)
    if case.work == "dense_adam":
        weights = case.initial_weights()
        dense = OPTIMIZERS["adam"]().bind(weights)
        return Contender(lambda rows: grads, dense.apply_gradients, lambda rows: weights[rows])

    table = filled_table(case)

    def update(keys: Any) -> None:
        table.apply_gradients(keys, grads)

    def look_up_and_update(keys: Any) -> None:
        addresses = table.addresses(keys)
        table.lookup(addresses)
        table.apply_gradients(addresses, grads)

    step = look_up_and_update if case.work == "sgd" else update
    return Contender(keys_of, step, lambda rows: table.lookup(keys_of(rows), is_train=False))


def dl4j(case: Case) -> Contender:
    mx.start_jvm()
    if case.work == "updater_adam":
        return _updater(case, jpype.JClass("org.nd4j.linalg.learning.config.Adam")(RATE))
    return _updater(case, jpype.JClass("org.nd4j.linalg.learning.config.AdaGrad")(RATE, DL4J_EPSILON))


def _updater(case: Case, config: Any) -> Contender:
    """Times ``applyUpdater``. It overwrites the gradient, which is put back between steps."""
    nd4j = jpype.JClass("org.nd4j.linalg.factory.Nd4j")
    original = nd4j.createFromArray(jpype.JFloat[:](case.gradients().ravel()))
    gradient = original.dup()
    updater = config.instantiate(nd4j.create(original.dataType(), config.stateSize(case.rows)), True)
    iterations = iter(range(10**6))

    def prepare(rows: Any) -> int:
        gradient.assign(original)
        return next(iterations)

    def read(rows: Any) -> Any:
        return np.array([[gradient.getFloat(jpype.JLong(row))] for row in rows], np.float32)

    return Contender(prepare, lambda iteration: updater.applyUpdater(gradient, iteration, 0), read)
