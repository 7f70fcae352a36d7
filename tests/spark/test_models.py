import io
import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from pyspark.sql import functions as sql
from sklearn.metrics import roc_auc_score

import mxbridge as mx
import mxbridge.spark
from mxbridge.coding import RoundPolicy, gradient_code
from mxbridge.optimizers import adagrad

CODE = gradient_code("fractional", 4, 1)


@pytest.fixture(scope="module")
def clicks(spark):
    """Whether a user clicks depends on the item and the price."""
    return (
        spark.range(0, 2000, numPartitions=3)
        .selectExpr(
            "9007199254740992 + id % 50 as user",
            "if(id % 11 = 0, null, concat('ítem ', pmod(hash(id), 7))) as `item.name`",
            "date_add(date'2024-02-27', cast(id % 5 as int)) as day",
            "100 + pmod(hash(id, 1), 1000) / 10 as price",
        )
        .withColumn("clicked", sql.expr("if(price + if(`item.name` < 'ítem 3', 30, 0) > 160, 'yes', 'no')"))
        .cache()
    )


def classifier(**settings):
    return mx.FMClassifier(**{"factors": 2, "numeric": ["price"], "batch_size": 200, "learning_rate": 0.3, **settings})


@pytest.fixture(scope="module")
def model(clicks):
    return mxbridge.spark.fit(classifier(), clicks, "clicked", code=CODE, policy=RoundPolicy(delays={0: math.inf}))


def as_pandas(data):
    return pd.DataFrame(data.collect(), columns=data.columns)


def test_a_classifier_learns_without_its_dead_worker(model, clicks):
    rows = as_pandas(clicks)
    assert model.classes_.tolist() == ["no", "yes"]
    assert roc_auc_score(rows["clicked"], model.predict_proba(rows)[:, 1]) > 0.97
    assert [step.step for step in model.history_] == list(range(10))
    for step in model.history_:
        assert 1 in step.responders
        assert 0 not in step.responders
        assert step.residual == 0
        assert step.waited > 0
    assert model.history_[0].loss == pytest.approx(math.log(2), abs=0.05)


def test_executors_python_and_the_command_line_predict_alike(model, clicks, tmp_path):
    model.save(tmp_path / "clicks.model")
    rows = as_pandas(mxbridge.spark.predict(tmp_path / "clicks.model", clicks))
    rows.to_csv(tmp_path / "clicks.csv", index=False)

    command = [sys.executable, "-m", "mxbridge", "predict", tmp_path / "clicks.model", tmp_path / "clicks.csv"]
    printed = subprocess.run(command, check=True, capture_output=True).stdout

    np.testing.assert_array_equal(rows["prediction"], model.predict_proba(rows)[:, 1])
    np.testing.assert_allclose(rows["prediction"], pd.read_csv(io.BytesIO(printed))["prediction"], rtol=1e-5)


def test_an_interrupted_fit_resumes_to_the_same_bits_whoever_straggles(model, clicks, tmp_path):
    def interrupt(step):
        if step.step == 6:
            raise KeyboardInterrupt

    options = {"code": CODE, "checkpoint": tmp_path / "checkpoint", "checkpoint_every": 4}
    with pytest.raises(KeyboardInterrupt):
        mxbridge.spark.fit(classifier(), clicks, "clicked", on_step=interrupt, **options)
    resumed = mxbridge.spark.fit(classifier(), clicks, "clicked", policy=RoundPolicy(delays={1: math.inf}), **options)

    rows = as_pandas(clicks)
    assert [step.step for step in resumed.history_] == [4, 5, 6, 7, 8, 9]
    np.testing.assert_array_equal(resumed.predict_proba(rows), model.predict_proba(rows))
    np.testing.assert_array_equal(mx.load_model(tmp_path / "checkpoint").predict_proba(rows), model.predict_proba(rows))


def test_a_regressor_matches_a_local_fit_on_whole_batches(clicks):
    settings = {"factors": 2, "factor_l2": 0.01, "epochs": 5, "batch_size": 2000}
    features, rows = ["item.name", "clicked"], as_pandas(clicks)
    code = gradient_code("reed_solomon", 5, 2)

    fitted = mxbridge.spark.fit(mx.FMRegressor(**settings), clicks, "PRICE", features=features, code=code)
    scored = as_pandas(mxbridge.spark.predict(fitted, clicks, column="guess"))

    expected = mx.FMRegressor(**settings).fit(rows[features], rows["price"]).predict(rows)
    np.testing.assert_allclose(scored["guess"], expected, rtol=1e-5)
    assert np.ptp(expected) > 10


def test_a_run_that_resumes_with_more_epochs_records_them(clicks, tmp_path):
    options = {"code": CODE, "checkpoint": tmp_path / "checkpoint"}
    mxbridge.spark.fit(classifier(batch_size=2000, epochs=1), clicks, "clicked", **options)
    longer = mxbridge.spark.fit(classifier(batch_size=2000, epochs=3), clicks, "clicked", **options)
    longer.save(tmp_path / "longer")

    assert [step.step for step in longer.history_] == [1, 2]
    for loaded in (mx.load_model(tmp_path / "longer"), mx.load_model(tmp_path / "checkpoint")):
        assert (loaded.epochs, loaded.epochs_) == (3, 3)


@pytest.mark.parametrize("argument", ["optimizer", "factor_optimizer"])
def test_a_rate_that_would_freeze_on_its_way_to_the_driver_is_refused(clicks, argument):
    decaying = adagrad.create_hash_optimizer(lambda step: 0.1 / (1 + step))
    with pytest.raises(ValueError, match="a function or a tensor cannot reach the driver"):
        mxbridge.spark.fit(mx.FMClassifier(factors=2, **{argument: decaying}), clicks, "clicked", code=CODE)


def test_the_default_code_uses_every_slot_and_classes_keep_their_type(spark, clicks):
    data = clicks.selectExpr("user", "price > 150 as dear")
    settings = spark.sparkContext._jsc.sc().conf()
    settings.set("spark.default.parallelism", "40")  # clusters often set this to several times their cores
    try:
        fitted = mxbridge.spark.fit(mx.FMClassifier(batch_size=2000), data, "dear")
    finally:
        settings.remove("spark.default.parallelism")
    assert fitted.classes_.tolist() == [False, True]
    assert {worker // 2 for worker in fitted.history_[0].responders} == {0, 1, 2, 3}


def test_a_missed_deadline_is_a_timeout_error(clicks):
    policy = RoundPolicy(deadline=0.3, delays={0: math.inf, 1: math.inf})
    with pytest.raises(TimeoutError, match=r"workers \{0, 1.* raise the deadline"):
        mxbridge.spark.fit(classifier(), clicks, "clicked", code=CODE, policy=policy)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"clicked": "user % 3"}, "must hold two classes, got .*: use FMRegressor"),
        ({"clicked": "if(user % 7 = 0, null, clicked)"}, "'clicked' is missing in"),
        ({"price": "if(user % 7 = 0, 'cheap', string(price))"}, "^'price' must be a number .* got 'cheap'"),
        ({"price": "double('inf')"}, "'price' is beyond the limit"),
        ({"price": "day"}, "'price' must hold numbers, got date"),
        ({"clicked": "array(clicked)"}, "'clicked' must hold text, numbers, booleans or dates, got array<string>"),
        ({"user": "struct(user)"}, "'user' must hold text, .* arrays of them, or vectors, got struct<user:bigint>"),
    ],
)
def test_bad_data_gets_a_plain_error(clicks, change, message):
    data = clicks.withColumns({name: sql.expr(expression) for name, expression in change.items()})
    with pytest.raises(ValueError, match=message):
        mxbridge.spark.fit(classifier(), data, "clicked", code=CODE)


def test_bad_arguments_get_a_plain_error(model, clicks, tmp_path):
    with pytest.raises(ValueError, match=r"label must be the name of exactly one of the columns \[user, .* 'click'"):
        mxbridge.spark.fit(classifier(), clicks, "click")
    with pytest.raises(ValueError, match="features must be a column's name or a list of them, got 3"):
        mxbridge.spark.fit(classifier(), clicks, "clicked", features=3)
    with pytest.raises(ValueError, match="on_step must be a function"):
        mxbridge.spark.fit(classifier(), clicks, "clicked", on_step=True)
    with pytest.raises(ValueError, match="must be a PySpark DataFrame"):
        mxbridge.spark.fit(classifier(), pd.DataFrame(), "clicked")
    with pytest.raises(ValueError, match="code must come from"):
        mxbridge.spark.fit(classifier(), clicks, "clicked", code="cyclic")
    with pytest.raises(ValueError, match=r"delays must name workers in \[0, 3\]"):
        mxbridge.spark.fit(classifier(), clicks, "clicked", code=CODE, policy=RoundPolicy(delays={4: 1}))
    with pytest.raises(ValueError, match="must have one column named 'price'"):
        mxbridge.spark.predict(model, clicks.drop("price"))
    with pytest.raises(ValueError, match="'user' must hold single values, got array<bigint>"):
        mxbridge.spark.predict(model, clicks.withColumn("user", sql.array("user")))
    with pytest.raises(ValueError, match="'price' cannot be both numeric and categorical"):
        mxbridge.spark.fit(classifier(categorical=["price"]), clicks, "clicked")
    with pytest.raises(ValueError, match="already has a column 'day'"):
        mxbridge.spark.predict(model, clicks, column="day")
    with pytest.raises(FileNotFoundError):
        mxbridge.spark.predict(tmp_path / "absent", clicks)
    (tmp_path / "notes.txt").write_text("not a model")
    with pytest.raises(ValueError, match=r"notes\.txt"):
        mxbridge.spark.predict(tmp_path / "notes.txt", clicks)
