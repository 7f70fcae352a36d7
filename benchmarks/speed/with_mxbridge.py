"""mxbridge through its public Python API, and DL4J's own updaters in the same JVM."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jpype
import numpy as np

import mxbridge as mx
from mxbridge.optimizers import adagrad, ftrl, gradient_descent_by_addr, lazy_adam
from speed.workload import ACCUMULATOR, BATCH, RATE, Case, Contender, keys_of

OPTIMIZERS = {
    "adagrad": lambda: adagrad.create_hash_optimizer(RATE, ACCUMULATOR),
    "rowwise": lambda: mx.optimizers.rowwise_adagrad.create_hash_optimizer(RATE, ACCUMULATOR),
    "ftrl": lambda: ftrl.create_hash_optimizer(RATE, initial_accumulator_value=ACCUMULATOR),
    "adam": lambda: lazy_adam.create_hash_optimizer(RATE),
    "sgd": lambda: gradient_descent_by_addr.create_hash_optimizer_by_addr(RATE, weight_decay=0),
}
# DL4J's AdaGrad always starts its accumulator at 1e-6, and adds epsilon after the root. With a tiny one it is ours.
DL4J_ACCUMULATOR, DL4J_EPSILON = 1e-6, 1e-12


def versions() -> dict[str, str]:
    return {name: mx.info()[name] for name in ("java", "nd4j", "kernel")} | {"jpype": jpype.__version__}


def mxbridge(case: Case) -> Contender:
    mx.start_jvm(threads=case.threads)
    if case.timed == "updater":
        like_dl4j = adagrad.create_hash_optimizer(RATE, DL4J_ACCUMULATOR)
        return _updater(case, (OPTIMIZERS["adam"]() if case.optimizer == "adam" else like_dl4j).java)
    if case.timed == "dense":
        weights, grads = case.initial_weights(), case.gradients()
        dense = OPTIMIZERS[case.optimizer]().bind(weights)
        return Contender(lambda rows: grads, dense.apply_gradients, lambda rows: weights[rows])

    tables = _filled_tables(case)

    def read(rows: Any) -> Any:
        return sum(table.lookup(keys_of(rows), is_train=False) for table in tables)  # the others read zeros

    if case.timed == "lookup":
        return _reader(case, tables[0])
    if case.tables == case.bag == 1:
        return Contender(keys_of, _table_step(case, tables[0]), read)
    return Contender(lambda rows: _features(case, rows), _group_step(case, tables), read)


def _filled_tables(case: Case) -> list[mx.Table]:
    tables = [mx.create_table(case.dim, OPTIMIZERS[case.optimizer]()) for _ in range(case.tables)]
    weights = case.initial_weights()
    for table, own in zip(tables, np.arange(len(weights)).reshape(case.tables, -1), strict=True):
        for rows in np.array_split(own, 1 + len(own) // BATCH):
            table.assign(keys_of(rows), weights[rows])
    return tables


def _features(case: Case, rows: Any) -> dict[str, Any]:
    offsets = np.arange(case.examples + 1) * case.bag
    columns = keys_of(rows).reshape(case.tables, -1)
    return {str(at): keys if case.bag == 1 else (keys, offsets) for at, keys in enumerate(columns)}


def _table_step(case: Case, table: mx.Table) -> Callable[[Any], object]:
    grads = case.gradients()

    def look_up_and_update(keys: Any) -> Any:
        addresses = table.addresses(keys)
        found = table.lookup(addresses)
        table.apply_gradients(addresses, grads)
        return found

    return look_up_and_update if case.timed == "both" else lambda keys: table.apply_gradients(keys, grads)


def _group_step(case: Case, tables: list[mx.Table]) -> Callable[[Any], object]:
    features = {str(at): table for at, table in enumerate(tables)}
    group = mx.TableGroup(features, combiners=dict.fromkeys(features, "sum") if case.bag > 1 else None)
    grads = case.gradients()

    def look_up_and_update(batch: Any) -> Any:
        addresses = group.addresses(batch)
        found = group.lookup(addresses, concat=True)
        group.apply_gradients(addresses, grads)
        return found

    return look_up_and_update


def _reader(case: Case, table: mx.Table) -> Contender:
    def prepare(rows: Any) -> Any:
        return _features(case, rows)["0"]

    if case.precision == "fp32":
        return Contender(prepare, lambda bags: table.lookup_pooled(bags, is_train=False))
    with tempfile.TemporaryDirectory() as folder:
        mx.export(table, Path(folder, "export"), precision=case.precision)
        return Contender(prepare, mx.open_export(Path(folder, "export")).lookup_pooled)


def dl4j(case: Case) -> Contender:
    mx.start_jvm()
    if case.optimizer == "adam":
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
