"""The inputs that the samples in tests/stored were made from. Their records depend on these, so only add to them."""

import datetime as dt
import json
from decimal import Decimal
from pathlib import Path

import jpype
import numpy as np
import pandas as pd
import pyarrow as pa

import mxbridge as mx
from cases import optimizer
from mxbridge import dl4j
from mxbridge._jvm import java_class
from mxbridge.coding._policy import java_policy

STORED = Path(__file__).parent / "stored"

ROWS = {"user": ["007", "42", "ann", None, "42", "007"] * 4, "price": [3.5, 20, 18, 2, 7, 11] * 4}
CLICKED = ["yes", "no", "no", "yes", "no", "yes"] * 4
RATINGS = [4, 1, 2, 5, 1.5, 3] * 4
POINTS = np.array([[0, 1], [1, 3], [2, 2], [3, 7], [4, 1], [5, 9], [6, 4], [7, 5]], np.float64)
IDS = np.array([[1], [2**40], [-3], [1]])
TARGETS = np.array([[1], [0], [-1], [1]], np.float32)

MOMENTS = [dt.datetime(2024, 5, 1), dt.datetime(2024, 5, 1, 3, 4, 5, 600000), dt.datetime(2050, 7, 1, 12)]

# Each is one column, of values whose spelling could change from one model version to the next.
SPELLINGS = {
    "text": ["1.50", "2.00", "0E-10", "1e+20", "1.0E-5", "0.00001", "-0.0", "-0", "NaN", "Infinity", "03:04", "3 days"],
    "text of times": ["2024-05-01 00:00:00", "2024-05-01T03:04:05Z", "2024-05-01 05:04:05+02:00", "03:04:05.000"],
    "text of a UUID": ["0F8FAD5B-D9CB-469F-A165-70867728950E", "0f8fad5b-d9cb-469f-a165-70867728950e"],
    "decimals": pa.array([Decimal(text) for text in ("0", "7", "1.5", "1E-8", "0.00001")], pa.decimal128(38, 10)),
    "doubles": [0.25, 1e23, 2.0**60, 2.0**-44, 1e-7, float("inf")],
    "floats": np.array([0.1, 1000000064, 1e-6], np.float32),
    "halves": np.array([0.1, 2048], np.float16),
    "timestamps": pa.array(MOMENTS, pa.timestamp("us")),
    "timestamps in UTC": pa.array(MOMENTS, pa.timestamp("ms", "UTC")),
    "timestamps with an offset": pa.array(MOMENTS, pa.timestamp("ns", "+05:30")),
    "dates": [dt.date(2024, 5, 2)],
    "times": [dt.time(3, 4), dt.time(3, 4, 5, 600000)],
    "durations": pa.array([90, 86400], pa.duration("s")),
    "periods": pd.Series(pd.period_range("2024-05", periods=2, freq="M")),
    "bytes": [b"raw", "é".encode()],
    "mixed objects": pd.Series(["x", 1e20, Decimal("1.50"), MOMENTS[0], dt.timedelta(1), True], dtype=object),
}


def record(name):
    return json.loads((STORED / name).read_text(encoding="utf-8"))


def java_spellings():
    """The same as Java's objects."""
    made = [
        ("java.math.BigDecimal", None, ["0E-10", "0.00001", "1.50"]),
        ("java.lang.Double", "valueOf", ["1e23", "1e-7", "-0.0"]),
        ("java.lang.Float", "valueOf", ["1000000064"]),
        ("java.time.LocalTime", "parse", ["03:04"]),
        ("java.time.Instant", "parse", ["2024-05-01T03:04:05Z"]),
        ("java.time.LocalDateTime", "parse", ["2024-05-01T00:00"]),
    ]
    return [
        (getattr(java_class(kind), factory) if factory else java_class(kind))(text)
        for kind, factory, texts in made
        for text in texts
    ]


def java_predictions(path, values):
    with java_class("io.mxbridge.model.FactorizationMachine").load(path) as model:
        return [model.predict(java_class("java.util.Map").of("x", value)) for value in values]


def three_steps(settings):
    """What an optimizer makes of some weights."""
    bound = settings.bind(weights := np.array([0.5, -0.25, 1.0]))
    for step in range(3):
        bound.apply_gradients(np.array([0.1, -2.0, 0.5]) * (step + 1))
    return weights.tolist()


def first_rows(initializer):
    with mx.create_table(3, optimizer("adagrad"), initializer=initializer, seed=5, name="rows") as table:
        return table.lookup([1, -2]).tolist()


def coded_network(checkpoint, epochs, plan=None):
    """Trains a small network with a gradient code, on threads. Returns it and the numbers of the steps that it took."""
    output = dl4j.OutputLayer.Builder(dl4j.LossFunctions.LossFunction.MSE).activation(dl4j.Activation.IDENTITY)
    settings = dl4j.NeuralNetConfiguration.Builder().seed(1).updater(optimizer("lazy_adam", 0.05))
    network = dl4j.Network(settings.list().layer(output.nIn(2).nOut(1).build()).build())
    plan = plan or java_class("io.mxbridge.spark.training.TrainingPlan").builder(
        java_class("io.mxbridge.coding.GradientCodes").fractional(2, 1), 4
    )
    data = java_class("java.util.List").of(data_set(POINTS, POINTS[:, :1] - POINTS[:, 1:]))
    training = java_class("io.mxbridge.spark.training.ThreadTraining").start(
        network.java, data, plan.epochs(epochs).checkpoint(checkpoint, 100).build()
    )
    return network, [int(report.step()) for report in training.finish()]


def auto_plan():
    """Leaves the code open, and has a dead worker that only the choice of a run that probed can do without."""
    dead = java_policy(mx.coding.RoundPolicy(deadline=30, delays={1: float("inf")}), 4)
    return java_class("io.mxbridge.spark.training.TrainingPlan").auto(4, 4).policy(dead)


def data_set(features, labels):
    create = java_class("org.nd4j.linalg.factory.Nd4j").create
    pair = (create(jpype.JArray.of(each.astype(np.float32))) for each in (features, labels))
    return java_class("org.nd4j.linalg.dataset.DataSet")(*pair)


def coded_model(spark, name, checkpoint, epochs):
    """Fits on Spark with an optimizer's default rate, on values that later model versions spell otherwise."""
    import mxbridge.spark

    data = spark.range(0, 64, numPartitions=1).selectExpr(
        "concat(id % 4, '.00') as fee",
        "concat('2024-05-0', 1 + id % 3, 'T00:00') as day",
        "id as age",
        "id % 4 = 1 as y",
    )
    estimator = mx.FMClassifier(factors=2, optimizer=name, numeric=["age"], batch_size=32, epochs=epochs)
    return mxbridge.spark.fit(
        estimator, data, "y", code=mx.coding.gradient_code("fractional", 2, 1), checkpoint=checkpoint
    )


def coded_fractions(spark, checkpoint, epochs):
    """Fits on Spark with a column of fractions, which was a category in version 1, and a quantity with a NaN."""
    import mxbridge.spark

    data = spark.range(0, 64, numPartitions=1).selectExpr(
        "id % 4 + 0.25d as fee", "if(id = 5, -double('nan'), id) as age", "id % 4 = 1 as y"
    )
    estimator = mx.FMClassifier(factors=2, numeric=["age"], batch_size=32, epochs=epochs)
    return mxbridge.spark.fit(
        estimator, data, "y", code=mx.coding.gradient_code("fractional", 2, 1), checkpoint=checkpoint
    )


FRACTION_ROWS = {"fee": [0.25, 1.25, 1.0], "age": [3, 50, 20]}
CODED_ROWS = {"fee": ["0.00", "1.00"], "day": ["2024-05-01T00:00", "2024-05-02T00:00"], "age": [3, 50]}
