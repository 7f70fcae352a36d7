"""Each kind of column, the weights and the bounds mean on Spark what they do in a local fit."""

import math

import numpy as np
import pyarrow as pa
import pytest
from pyspark.ml.feature import VectorAssembler
from pyspark.sql import functions as sql
from scipy.sparse import csr_array

import mxbridge as mx
import mxbridge.spark
from mxbridge.coding import RoundPolicy, gradient_code

CODE = gradient_code("fractional", 4, 1)
ROWS = 600
WHOLE_BATCHES = {"factors": 2, "factor_l2": 0.01, "epochs": 4, "batch_size": ROWS}


@pytest.fixture(scope="module")
def sales(spark):
    data = spark.range(0, ROWS, numPartitions=3).selectExpr(
        "pmod(hash(id), 200) as user",
        "if(id % 9 = 0, null, exp(pmod(hash(id, 1), 1000) / 300)) as price",
        "if(id % 50 = 0, 'unknown', string(pmod(hash(id, 2), 100) / 8)) as size",
        "pmod(hash(id, 3), 5) / 4 as grade",
        "pmod(hash(id, 4), 70) as age",
        "concat_ws(';', id % 3, if(id % 2 = 0, 'new', null), 'A b') as words",
        "if(id % 7 = 0, null, array(concat('t', id % 4), concat('t', id % 6), null)) as tags",
        "array(date_add(date'2024-02-27', int(id % 5))) as days",
        "pmod(hash(id, 5), 4) * 2.5d as w",
    )
    return data.withColumn("y", sql.expr("sin(coalesce(price, 0)) + user % 3 + grade + age / 70 > 2")).cache()


def as_table(data):
    return pa.Table.from_pylist([row.asDict() for row in data.collect()])


def scores(model, data):
    return [row.prediction for row in mxbridge.spark.predict(model, data).select("prediction").collect()]


def fields(model):
    return model._machine.describe()["fields"]


@pytest.mark.parametrize("weight", [None, "w"])
def test_every_kind_of_column_matches_a_local_fit(sales, weight):
    settings = {"numeric": ["age"], "categorical": ["grade"], "multi": ["words"], "multi_separator": ";"}
    table = as_table(sales)

    fitted = mxbridge.spark.fit(mx.FMClassifier(**settings, **WHOLE_BATCHES), sales, "y", weight=weight, code=CODE)

    local = mx.FMClassifier(**settings, **WHOLE_BATCHES).fit(table, "y", sample_weight=weight)
    kinds = ["category", "curve", "curve", "category", "curve", "bag", "bag", "bag", *([] if weight else ["curve"])]
    assert [field["kind"] for field in fields(fitted)] == kinds
    assert fields(fitted) == fields(local)
    np.testing.assert_allclose(fitted.predict_proba(table), local.predict_proba(table), atol=1e-5)
    np.testing.assert_array_equal(scores(fitted, sales), fitted.predict_proba(table)[:, 1])


def test_mllibs_vectors_and_maps_match_a_local_fit_on_their_matrix(sales):
    names = [f"x{at}" for at in range(6)]
    numbers = sales.selectExpr(*(f"if(user % 7 > {at}, age * {at} - 3, 0) as x{at}" for at in range(6)), "y")
    vectors = VectorAssembler(inputCols=names, outputCol="X").transform(numbers).select("X", "y")
    maps = numbers.selectExpr(f"map({', '.join(f'{at}, x{at}' for at in range(6))}) as X", "y")
    rows = vectors.collect()
    assert {type(row.X).__name__ for row in rows} == {"DenseVector", "SparseVector"}
    matrix = csr_array(np.array([row.X.toArray() for row in rows]))
    local = mx.FMClassifier(**WHOLE_BATCHES).fit(matrix, [row.y for row in rows])
    expected = local.predict_proba(matrix)[:, 1]

    for data in (vectors, maps):
        fitted = mxbridge.spark.fit(mx.FMClassifier(**WHOLE_BATCHES), data, "y", code=CODE)
        np.testing.assert_allclose(scores(fitted, data), expected, atol=1e-4)
    np.testing.assert_allclose(scores(local, vectors), expected, atol=1e-6)
    with pytest.raises(ValueError, match="'X' must hold vectors, got bigint"):
        mxbridge.spark.predict(local, sales.selectExpr("age + 1L as X"))


def test_min_count_counts_each_row_once_whatever_the_epochs_and_failures(sales, tmp_path):
    data = sales.selectExpr("user", "grade + age as y")
    users, counts = np.unique(as_table(data)["user"], return_counts=True)

    def fit(**options):
        estimator = mx.FMRegressor(min_count=4, epochs=2, batch_size=200)
        return mxbridge.spark.fit(estimator, data, "y", code=CODE, checkpoint=tmp_path / "checkpoint", **options)

    with pytest.raises(TimeoutError):  # the first step's keys are counted, and then saved
        fit(policy=RoundPolicy(deadline=0.2, delays={0: math.inf, 1: math.inf}))
    fitted = fit()

    unknown = fitted.predict({"user": [-1]})
    np.testing.assert_array_equal(fitted.predict({"user": users}) != unknown, counts >= 4)


def test_the_default_batch_fits_into_max_rows(sales):
    data = sales.limit(60).selectExpr("user", "tags", "y").coalesce(1)
    fitted = mxbridge.spark.fit(
        mx.FMClassifier(factors=2, max_rows=20), data, "y", code=gradient_code("wait_all", 8, 0)
    )
    assert 15 <= fitted._machine.describe()["keys"] <= 20


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ("if(id = 450, -1, 1)", r"the weight 'w' is -1: it must be 0 or more \(in row 451 of the data\)"),
        ("if(id >= 250, null, 1)", r"the weight 'w' is missing or NaN.* row 251 "),
        ("0", "'w' is 0 in every row"),
    ],
)
def test_a_bad_weight_is_refused_with_its_row(spark, weights, message):
    data = spark.range(0, ROWS, numPartitions=3).selectExpr("id", "id % 2 as y", f"{weights} as w")
    with pytest.raises(ValueError, match=message):
        mxbridge.spark.fit(mx.FMClassifier(), data, "y", weight="w", code=CODE)
