"""TensorFlow's fused sparse ops in a traced graph, which is faster than going through Keras."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from speed.workload import ACCUMULATOR, RATE, Case, Contender


def versions() -> dict[str, str]:
    return {"tensorflow": tf.__version__}


def tensorflow(case: Case) -> Contender:
    weights = tf.Variable(case.initial_weights())
    grads = tf.constant(case.gradients())
    accumulator = None if case.optimizer == "sgd" else tf.Variable(tf.fill(weights.shape, ACCUMULATOR))
    linear = tf.Variable(tf.zeros(weights.shape)) if case.optimizer == "ftrl" else None

    def look_up_and_update(rows: Any, grads: Any) -> Any:
        found = tf.gather(weights, rows)
        weights.scatter_sub(tf.IndexedSlices(grads * RATE, rows))
        return found

    def update(rows: Any, grads: Any) -> None:
        distinct, places = tf.unique(rows)
        sums = tf.math.unsorted_segment_sum(grads, places, tf.size(distinct))
        shared = {"var": weights.handle, "accum": accumulator.handle, "lr": RATE, "grad": sums, "indices": distinct}
        if linear is None:
            tf.raw_ops.ResourceSparseApplyAdagrad(**shared)
        else:
            tf.raw_ops.ResourceSparseApplyFtrl(**shared, linear=linear.handle, l1=0.0, l2=0.0, lr_power=-0.5)

    traced = tf.function(look_up_and_update if case.optimizer == "sgd" else update)
    graph = traced.get_concrete_function(tf.constant(case.batch(0)), grads)
    return Contender(tf.constant, lambda rows: graph(rows, grads), lambda rows: tf.gather(weights, rows).numpy())
