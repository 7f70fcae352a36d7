import math

import numpy as np
import pytest
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.ml.functions import array_to_vector
from pyspark.sql import functions as sql
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.preprocessing import scale

from mxbridge.coding import EncodedLasso, EncodedLogisticRegression, EncodedRidge, RoundPolicy
from mxbridge.optimizers import gradient_descent
from mxbridge.spark import fit_encoded, predict_encoded

X, y = scale(load_breast_cancer().data)[:, :6] + 1, load_breast_cancer().target
NAMES = [f"x.{column}" for column in range(6)]


@pytest.fixture(scope="module")
def cancer(spark, tmp_path_factory):
    """Three uneven partitions and an empty one, with the features as columns, as an array and as a vector."""
    path = tmp_path_factory.mktemp("cancer") / "rows.csv"
    np.savetxt(path, np.column_stack([np.arange(len(y)), X, y]), delimiter=",")
    schema = ", ".join(f"`{name}` double" for name in ["id", *NAMES, "label"])
    rows = spark.read.csv(str(path), schema=schema)
    rows = rows.withColumn("features", sql.array([f"`{name}`" for name in NAMES]))
    rows = rows.withColumn("vector", array_to_vector("features"))
    rows = rows.withColumn("diagnosis", sql.when(rows.label == 1, "benign").otherwise("malignant"))
    parts = [rows.where(condition) for condition in ("id < 520", "id < 0", "id >= 520 and id < 523", "id >= 523")]
    return parts[0].union(parts[1]).union(parts[2]).union(parts[3])


def cached(spark):
    return set(spark.sparkContext._jsc.getPersistentRDDs())


def test_lbfgs_on_a_dataframe_agrees_with_scikit_learn_and_leaves_nothing_cached(spark, cancer):
    before = cached(spark)
    model = fit_encoded(EncodedRidge(100, workers=4, tol=1e-6), cancer, features=NAMES)

    expected = Ridge(100).fit(X, y)
    np.testing.assert_allclose(model.coef_, expected.coef_, rtol=0, atol=1e-4)
    assert list(model.feature_names_in_) == NAMES
    assert cached(spark) <= before
    scored = predict_encoded(model, cancer, features=NAMES).select("id", "prediction").collect()
    np.testing.assert_allclose([value for _, value in sorted(scored)], expected.predict(X), rtol=0, atol=1e-4)


def test_sequential_approximation_and_gossip_take_the_steps_that_they_take_on_threads(cancer):
    for settings in ({"method": "sequential", "stage_iter": 1}, {"method": "gossip", "copies": 4}):
        usual = {"workers": 4, "k": 3, "max_iter": 6, "tol": 0, "policy": RoundPolicy(delays={1: math.inf})}
        model = fit_encoded(EncodedRidge(**usual, **settings), cancer)
        expected = EncodedRidge(**usual, **settings).fit(X, y)
        np.testing.assert_allclose(model.history_.objective, expected.history_.objective, rtol=1e-8)


def test_logistic_regression_reaches_the_optimum_with_two_of_eight_workers_dead(cancer):
    model = EncodedLogisticRegression(k=6, tol=1e-6, policy=RoundPolicy(delays={2: math.inf, 5: math.inf}))
    fit_encoded(model, cancer, features="vector", label="diagnosis")

    expected = LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(X, np.where(y, "benign", "malignant"))
    np.testing.assert_allclose(model.coef_, expected.coef_, rtol=0, atol=1e-4)
    assert (model.history_.responders == [1, 1, 0, 1, 1, 0, 1, 1]).all()
    scored = predict_encoded(model, cancer).select("id", "prediction", "probability").collect()
    _, classes, probabilities = zip(*sorted(scored), strict=True)
    np.testing.assert_array_equal(classes, expected.predict(X))
    np.testing.assert_allclose(probabilities, expected.predict_proba(X)[:, 1], rtol=0, atol=1e-4)


def test_the_lasso_agrees_with_scikit_learn(cancer):
    model = fit_encoded(EncodedLasso(0.1, workers=2, frame="hadamard", tol=1e-6), cancer, features=NAMES[:2])
    np.testing.assert_allclose(model.coef_, Lasso(0.1, tol=1e-12).fit(X[:, :2], y).coef_, rtol=0, atol=1e-4)


def test_an_optimizer_takes_its_steps_on_the_driver(cancer):
    model = EncodedRidge(0, optimizer=gradient_descent.create_hash_optimizer(0.1), workers=2, max_iter=1)
    np.testing.assert_allclose(fit_encoded(model, cancer).coef_, 0.1 * (X - 1).T @ y / len(y))

    model.set_params(optimizer=gradient_descent.create_hash_optimizer(lambda step: 0.1))
    with pytest.raises(ValueError, match="a function or a tensor cannot reach the driver"):
        fit_encoded(model, cancer)


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ("if(id = 524, array(1, null), array(1, 2))", r"feature 1 of row 1 of partition \d is NaN or missing"),
        ("if(id < 523, array(1, 2), array(1))", r"row 0 of partition \d has 2 and row 0 of partition \d has 1"),
        ("diagnosis", "features must be numbers, but column 'features' is string"),
    ],
)
def test_bad_rows_are_refused_with_their_place(spark, cancer, features, message):
    before = cached(spark)
    with pytest.raises(ValueError, match=message):
        fit_encoded(EncodedRidge(), cancer.withColumn("features", sql.expr(features)))
    assert cached(spark) <= before


def test_mistakes_get_plain_errors(cancer):
    with pytest.raises(ValueError, match=r"k must be in \[1, 8\]"):
        fit_encoded(EncodedRidge(k=9), cancer)
    with pytest.raises(ValueError, match=r"label must be the name of exactly one of the columns .* got 'y'"):
        fit_encoded(EncodedRidge(), cancer, label="y")
    with pytest.raises(ValueError, match="other than the label 'label'"):
        fit_encoded(EncodedRidge(), cancer, features=[*NAMES, "LABEL"])
    with pytest.raises(ValueError, match="must hold one value in a row, got vector"):
        fit_encoded(EncodedLogisticRegression(), cancer, label="vector")
    with pytest.raises(ValueError, match="the label must be a number, got string"):
        fit_encoded(EncodedRidge(), cancer, label="diagnosis")
    with pytest.raises(ValueError, match="no rows"):
        fit_encoded(EncodedRidge(), cancer.limit(0))
    with pytest.raises(ValueError, match=r"pass it to mxbridge\.spark\.fit_encoded"):
        EncodedRidge().fit(cancer, y)
    with pytest.raises(TimeoutError, match="within the deadline"):
        fit_encoded(EncodedRidge(workers=2, policy=RoundPolicy(deadline=0.3, delays={1: math.inf})), cancer)


def test_two_models_score_one_dataframe_under_names_of_their_own(spark):
    ridge = EncodedRidge(0, workers=1).fit([[0], [1]], [1, 3])
    symmetric = EncodedLogisticRegression(workers=1).fit([[-1], [1]], ["down", "up"])
    rows = predict_encoded(ridge, spark.sql("select explode(array(-2, 2)) as x"), features="X")

    both = predict_encoded(symmetric, rows, features="x", column="way", probability_column="chance")

    assert both.columns == ["x", "prediction", "way", "chance"]
    _, numbers, ways, chances = zip(*both.collect(), strict=True)
    assert numbers == pytest.approx([-3, 5])
    assert ways == ("down", "up")
    assert chances[0] == pytest.approx(1 - chances[1])
    with pytest.raises(ValueError, match="already has a column 'prediction': give another name as column"):
        predict_encoded(symmetric, rows, features="x")
    with pytest.raises(ValueError, match="column and probability_column must differ"):
        predict_encoded(symmetric, rows, features="x", column="Probability")


def test_rows_that_cannot_be_scored_get_nulls_or_fail_the_job(spark):
    model = EncodedRidge(0, workers=1).fit([[0, 0], [1, 0], [0, 1]], [1, 3, 4])
    rows = spark.sql("select explode(array(array(1, 1), array(1, null), array(1, double('nan')), null)) as features")

    assert [row.prediction for row in predict_encoded(model, rows).collect()] == [pytest.approx(6), None, None, None]
    with pytest.raises((Py4JJavaError, PySparkException), match="a row has 3 features, but the model has 2"):
        predict_encoded(model, spark.sql("select array(1, 2, 3) as features")).collect()
