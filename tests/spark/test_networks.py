"""A Network that is trained from PySpark, against the same one trained in this process."""

import numpy as np
import pytest
from pyspark.ml.feature import VectorAssembler
from pyspark.sql import functions as sql

import mxbridge as mx
import mxbridge.spark
from mxbridge import dl4j
from mxbridge.optimizers import gradient_descent, lazy_adam
from small_networks import CLASSES, IDS, X, hashed, linear, settings

HISTORIES = [[2**62 + (row * step) % 7 for step in range(row % 4)] for row in range(40)]
COLUMNS = {"ids": ["user", "ad"], "numbers": "features"}


@pytest.fixture(scope="module")
def frame(spark):
    rows = zip(*IDS.T.tolist(), HISTORIES, *X.T.tolist(), CLASSES.tolist(), strict=True)
    plain = spark.createDataFrame(rows, "user int, ad long, history array<long>, a float, b float, c float, kind int")
    return VectorAssembler(inputCols=["a", "b", "c"], outputCol="features").transform(plain)


def recommender():
    graph = settings(lazy_adam.create_hash_optimizer(0.01)).graphBuilder().addInputs("ids", "history", "numbers")
    graph.addLayer("fields", dl4j.HashEmbeddingLayer.Builder().nIn(2).nOut(2).build(), "ids")
    graph.addLayer("bag", dl4j.HashEmbeddingBagLayer.Builder().nOut(4).build(), "history")
    graph.addLayer("kind", dl4j.OutputLayer.Builder().nIn(11).nOut(3).build(), "fields", "bag", "numbers")
    return dl4j.Network(graph.setOutputs("kind").build())


def test_a_network_trains_in_place_as_it_does_locally_while_a_worker_lags(frame):
    net, expected = recommender(), recommender()
    table, data = net.tables["bag"], (IDS, HISTORIES, X, CLASSES)
    reports = mxbridge.spark.fit_network(
        net,
        frame,
        columns=COLUMNS,
        epochs=2,
        batch_size=16,
        shuffle=False,
        code=mx.coding.gradient_code("cyclic", 4, 1),
        policy=mx.coding.RoundPolicy(delays=[[0, 600, 0, 0]]),
    )
    expected.fit(data, epochs=2, batch_size=16, shuffle=False)

    assert [report.responders for report in reports] == [(0, 2, 3)] * 6
    assert reports[0].rows == len(np.unique(IDS[:16])) + len({key for row in HISTORIES[:16] for key in row})
    for each in (net, expected):  # which shows that the slots and the step came back too
        each.fit(data, shuffle=False)
    np.testing.assert_allclose(net.history, expected.history, atol=1e-5)
    np.testing.assert_allclose(net.params, expected.params, atol=1e-5)
    keys = expected.tables["bag"].keys()
    np.testing.assert_allclose(table.lookup(keys), expected.tables["bag"].lookup(keys), atol=1e-5)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"y": "a"}, "one column 'x'"),
        ({"z": "a"}, r"\['x', 'y'\], got \['z'\]"),
        ({"x": ["a", "ad"], "y": "a"}, "integers for a hash layer, got float"),
        ({"x": ["user", "ad"], "y": "text"}, "must hold numbers"),
        ({"x": ["user", "gap"], "y": "a"}, "'x' has a null"),
        ({"x": "user", "y": "a"}, r"\[batch, 2\]"),
    ],
)
def test_columns_that_do_not_fit_are_refused_and_leave_the_network(frame, columns, message):
    net = hashed()
    data = frame.withColumn("text", sql.lit("t")).withColumn("gap", sql.when(frame.ad > 0, frame.ad))
    with pytest.raises(ValueError, match=message):
        mxbridge.spark.fit_network(net, data, columns=columns, code=mx.coding.gradient_code("fractional", 2, 1))
    assert net.step == len(net.tables["ids"]) == 0


def test_a_rate_that_is_a_function_is_refused(frame):
    with pytest.raises(ValueError, match="cannot go to Spark"):
        mxbridge.spark.fit_network(linear(gradient_descent.create_hash_optimizer(lambda step: 0.1)), frame)
