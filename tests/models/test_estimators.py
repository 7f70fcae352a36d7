import datetime
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from safetensors.numpy import load_file
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV

import mxbridge as mx
from mxbridge.optimizers import adagrad, ftrl, gradient_descent, lazy_adam


def quick(kind=mx.FMClassifier, **settings):
    return kind(**{"factors": 2, "numeric": ["price"], "epochs": 2, "factor_l2": 0.01, **settings})


def keys_of(tmp_path, values):
    """The keys that a column's values become, apart from the bias."""
    mx.FMRegressor(epochs=1, categorical="id").fit({"id": values}, np.arange(len(values))).save(tmp_path / "model")
    return set(load_file(tmp_path / "model")["linear/keys"].tolist()) - {1}


@pytest.mark.parametrize(
    "convert", [pa.table, pl.from_pandas, lambda frame: pa.table(frame).to_reader(7), lambda f: f.to_dict("records")]
)
def test_every_kind_of_table_gives_the_same_model(clicks, convert):
    X = clicks.drop(columns="click")
    expected = quick().fit(X, clicks.click).predict_proba(X)
    np.testing.assert_array_equal(quick().fit(convert(X), clicks.click).predict_proba(convert(X)), expected)


def test_a_slice_of_an_arrow_table_is_read_from_its_offset(clicks):
    model = quick().fit(clicks, "click")
    sliced = pa.table(clicks).cast(pa.schema({"user": "string", "city": "string", "price": "f8", "click": "i8"}))[13:99]
    np.testing.assert_array_equal(model.predict_proba(sliced), model.predict_proba(clicks)[13:99])


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ([16777216, 16777217, 2**53 + 1, -1], ["16777216", "16777217", "9007199254740993", "-1"]),
        (np.array([2**64 - 1], np.uint64), ["18446744073709551615"]),
        (["007", "7", "07.0", "1e3", "1.10"], ["007", "7", "07.0", "1e3", "1.10"]),
        (pd.Series([42, None, 10**15]), ["42", "1000000000000000"]),
        (pd.Series([2**53 + 1, None], dtype="Int64"), ["9007199254740993"]),
        (pd.Series([2**53 + 1, 0.5, "x", None], dtype=object), ["9007199254740993", "0.5", "x"]),
        (["42.0", " 42 ", "\u00a042", "", "  ", None], ["42"]),
        ([3.0, 0.1, 1e-5, 1e20, float("nan")], ["3", "0.1", "1e-05", "100000000000000000000"]),
        (np.array([0.1], np.float32), ["0.1"]),
        ([True, False], ["true", "false"]),
        (["TRUE", "True", "NA", "?"], ["true", "NA", "?"]),
        (["e\u0301", "\u00e9", "一二三"], ["\u00e9", "一二三"]),
        ([Decimal("1.50"), Decimal("100.00")], ["1.5", "100"]),
        ([datetime.datetime(2024, 1, 2), datetime.datetime(2024, 1, 2, 3, 4)], ["2024-01-02", "2024-01-02 03:04:00"]),
    ],
)
def test_a_value_is_the_key_of_its_text(tmp_path, values, texts):
    assert keys_of(tmp_path, values) == set(mx.hash_keys(texts, field="id").tolist())


def test_a_missing_value_counts_for_as_little_as_an_unseen_one(clicks):
    model = quick().fit(clicks, "click")
    rows = {"user": ["001"] * 3, "city": [None, "", "Atlantis"], "price": [None, np.nan, pd.NA]}
    first, *others = model.predict_proba(rows)[:, 1]
    assert others == pytest.approx([first, first])


def test_factors_learn_what_a_linear_model_cannot():
    a, b = np.random.default_rng(0).integers(6, size=(2, 2000))
    X, y = {"a": a, "b": b}, (a + b) % 2
    assert mx.FMClassifier().fit(X, y).score(X, y) < 0.6
    assert mx.FMClassifier(factors=4).fit(X, y).score(X, y) == 1


def test_numeric_columns_and_labels_of_any_size_need_no_scaling():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"time": 1.7e9 + random.uniform(0, 100, 2000), "dose": random.uniform(0, 1e-6, 2000)})
    y = 5e8 + 1e4 * (X.time - 1.7e9) - 1e12 * X.dose + random.normal(0, 1e4, 2000)
    standard = (X - X.mean()) / X.std()
    exact = LinearRegression().fit(standard, y).score(standard, y)
    assert mx.FMRegressor(numeric=["time", "dose"]).fit(X, y).score(X, y) == pytest.approx(exact, abs=1e-3)


def test_an_array_is_read_by_position():
    X = np.random.default_rng(0).normal(size=(500, 2))
    model = mx.FMRegressor(numeric=[0, 1]).fit(X, X @ [1, -2])
    assert model.predict([[1, 1], [0, 1]]) == pytest.approx([-1, -2], abs=0.05)
    with pytest.raises(ValueError, match="X has 3 features, but FMRegressor is expecting 2"):
        model.predict([[1, 1, 1]])


@pytest.mark.parametrize("classes", [[0, 1], [-1.0, 1.0], [False, True], ["0", "1"], ["no", "yes"]], ids=str)
def test_classes_keep_their_type_through_a_file(tmp_path, clicks, classes):
    X, y = clicks.drop(columns="click"), np.array(classes)[clicks.click]
    model = quick().fit(X, y)
    model.save(tmp_path / "model")
    loaded = mx.load_model(tmp_path / "model")
    assert repr(loaded.classes_.tolist()) == repr(classes)
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    assert loaded.score(X, y) > 0.7


def test_training_resumes_from_a_file_with_the_same_bits(tmp_path, clicks):
    model = quick(optimizer=lazy_adam.create_hash_optimizer(0.01), batch_size=50).partial_fit(clicks[:1000], "click")
    model.save(tmp_path / "model")
    before = model.predict_proba(clicks)
    resumed = mx.load_model(tmp_path / "model").partial_fit(clicks[1000:], "click")
    after = model.partial_fit(clicks[1000:], "click").predict_proba(clicks)
    np.testing.assert_array_equal(resumed.predict_proba(clicks), after)
    assert not np.allclose(before, after)


def test_partial_fit_can_start_on_one_class(clicks):
    model = mx.FMClassifier(numeric=["price"])
    with pytest.raises(ValueError, match="give partial_fit both as classes"):
        model.partial_fit(clicks[clicks.click == 0][:20], "click")
    model.partial_fit(clicks[clicks.click == 0][:20], "click", classes=[0, 1])
    for _ in range(3):
        model.partial_fit(clicks, "click")
    assert model.score(clicks, clicks.click) > 0.73


def test_the_factors_can_have_their_own_optimizer(tmp_path, clicks):
    sparse = ftrl.create_hash_optimizer(0.1, l1_regularization_strength=5)
    quick(optimizer=sparse, factor_optimizer=lazy_adam.create_hash_optimizer()).fit(clicks, "click").save(
        tmp_path / "m"
    )
    tensors = load_file(tmp_path / "m")
    assert {"linear/slot/accum", "factors/slot/momentum"} <= set(tensors)
    assert 0 < np.count_nonzero(tensors["linear/weights"]) < len(tensors["linear/weights"])


def test_a_step_follows_the_summed_gradient():
    # The labels have mean 0 and deviation 1, so each row's gradient is -y and SGD moves a weight by rate × Σy.
    model = mx.FMRegressor(optimizer=gradient_descent.create_hash_optimizer(0.1), epochs=1, batch_size=4)
    assert model.fit({"a": list("xxxz")}, [1, 1, -1, -1]).predict({"a": list("xz")}) == pytest.approx([0.1, -0.1])


def test_scikit_learn_can_search_and_pickle_it(clicks):
    still, moving = adagrad.create_hash_optimizer(0), adagrad.create_hash_optimizer(0.1)
    X = clicks.drop(columns="click")
    search = GridSearchCV(quick(), {"optimizer": [still, moving]}, scoring="roc_auc", cv=2).fit(X, clicks.click)
    assert search.best_params_["optimizer"] is moving
    restored = pickle.loads(pickle.dumps(search.best_estimator_))
    np.testing.assert_array_equal(restored.predict_proba(X), search.predict_proba(X))


def test_no_rows_give_no_predictions(clicks):
    assert quick().fit(clicks, "click").predict_proba(clicks[:0]).shape == (0, 2)


GOOD = {"user": ["001", "002"], "city": ["Lyon", None], "price": [1.0, 2.0]}


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (GOOD, [0], "y must have a value for each of the 2 rows"),
        (GOOD, [0, None], "row 1: the label 'y' is missing"),
        (GOOD, [0, 2], "y must be '0' or '1', got '2'"),
        (GOOD, None, "the target y is None"),
        ({**GOOD, "price": [1, np.inf]}, [0, 1], "row 1: inf in column 'price'"),
        ({**GOOD, "price": ["1", "dear"]}, [0, 1], "row 1: 'dear' in column 'price' is not a number"),
        ({**GOOD, "user": [[1], [2]]}, [0, 1], "column 'user' holds lists"),
        ({**GOOD, "user": [1]}, [0, 1], "columns of one length"),
        ({"user": [1, 2]}, [0, 1], "there is no column 'city'"),
        ("data.csv", [0, 1], "X must be an Arrow, pandas or Polars table"),
    ],
)
def test_bad_rows_are_refused_and_teach_nothing(clicks, X, y, message):
    model = quick().fit(clicks[:200], "click")
    before = model.predict_proba(GOOD)
    with pytest.raises(ValueError, match=message):
        model.partial_fit(X, y)
    np.testing.assert_array_equal(model.predict_proba(GOOD), before)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"factors": 1.5}, r"factors must be an integer in \[0, 1024\], got 1.5"),
        ({"l2": -1}, r"l2 must be in \[0, 10\], got -1"),
        ({"optimizer": "newton"}, "optimizer must be from a factory in mxbridge.optimizers"),
        ({"numeric": ["prize"]}, "did you mean 'price'"),
        ({"numeric": [9]}, r"positions in \[0, 3\], got 9"),
    ],
)
def test_bad_settings_are_refused_by_fit(clicks, settings, message):
    with pytest.raises(ValueError, match=message):
        quick(**settings).fit(clicks, "click")


def test_a_classifier_refuses_a_quantity_and_an_unfitted_model_refuses_to_predict(clicks):
    with pytest.raises(ValueError, match="use FMRegressor"):
        mx.FMClassifier().fit(clicks, "price")
    with pytest.raises(ValueError, match="not fitted yet"):
        mx.FMClassifier().predict(clicks)


def test_arrow_offsets_that_leave_the_text_are_refused():
    offsets = np.array([0, 1, 2], np.int32)
    column = pa.Array.from_buffers(pa.string(), 2, [None, pa.py_buffer(offsets), pa.py_buffer(b"ab")])
    offsets[1] = 1 << 30
    with pytest.raises(ValueError, match="must be valid Arrow strings"):
        mx.FMRegressor(epochs=1).fit(pa.table({"id": column}), [1.0, 2.0])
