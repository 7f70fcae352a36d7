import pickle

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file

import mxbridge as mx
from mxbridge.optimizers import gradient_descent

CHANCES = np.array([0.01, 0.03, 0.1])


def clicks(count):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"ad": random.integers(3, size=count)})
    return X, (random.random(count) < CHANCES[X.ad]).astype(int)


def keys_of(model, folder, table="linear"):
    model.save(folder / "model")
    return set(load_file(folder / "model")[f"{table}/keys"].tolist())


def test_weights_make_up_for_negatives_that_were_left_out():
    X, y = clicks(400_000)
    kept = (y == 1) | (np.arange(len(y)) % 20 == 0)
    model = mx.FMClassifier().fit(X[kept], y[kept], np.where(y[kept], 1, 20))
    assert model.predict_proba({"ad": [0, 1, 2]})[:, 1] == pytest.approx(CHANCES, rel=0.1)


def test_a_row_of_weight_three_pulls_as_three_rows_do():
    def fit(rows, weights, rate):
        optimizer = gradient_descent.create_hash_optimizer(rate)
        model = mx.FMRegressor(optimizer=optimizer, factors=2, l2=0.1, factor_l2=0.2, epochs=9, batch_size=8)
        return model.fit(X.iloc[rows], y[rows], weights).predict(X)

    X, y = pd.DataFrame({"a": list("xxyz"), "b": [["p"], ["p", "q"], ["q"], []]}), np.array([1, 2, 4, 8])
    # Weights are divided by their mean, which is 1.5.
    assert fit([0, 1, 2, 3], [3, 1, 1, 1], 0.075) == pytest.approx(fit([0, 0, 0, 1, 2, 3], None, 0.05), abs=1e-5)


def test_only_the_ratios_of_weights_matter():
    X, y = clicks(2000)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    usual, *others = (mx.FMClassifier(epochs=2).fit(X, y, weights * unit).predict_proba(X) for unit in (1, 1e-9, 1e9))
    for other in others:
        assert other == pytest.approx(usual, abs=1e-6)


def test_a_row_that_weighs_nothing_is_as_if_it_were_not_there(tmp_path):
    X = pd.DataFrame({"id": np.arange(300), "tags": [[row, row + 1] for row in range(300)], "w": np.arange(300) % 3})
    weighted, without = (
        mx.FMRegressor(factors=2, epochs=2).fit(rows, rows.id.to_numpy(), "w") for rows in (X, X[X.w > 0])
    )
    assert list(weighted.feature_names_in_) == ["id", "tags"]
    assert keys_of(weighted, tmp_path) == keys_of(without, tmp_path)
    np.testing.assert_array_equal(weighted.predict(X), without.predict(X))


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, -0.5], "row 1: the weight 'sample_weight' is -0.5"),
        ([np.nan, 1], "row 0: the weight 'sample_weight' is missing or NaN"),
        ([1, np.inf], "row 1: inf in column 'sample_weight'"),
        ([1, "heavy"], "row 1: 'heavy' in column 'sample_weight' is not a number"),
        ([0, 0], "no rows whose weight is above zero"),
        ([1], "sample_weight must have a value for each of the 2 rows"),
    ],
)
def test_bad_weights_are_refused_and_teach_nothing(weights, message):
    X = {"a": ["x", "y"]}
    model = mx.FMRegressor().fit(X, [0, 1])
    before = model.predict(X)
    with pytest.raises(ValueError, match=message):
        model.partial_fit(X, [5, 5], weights)
    np.testing.assert_array_equal(model.predict(X), before)


@pytest.mark.parametrize("batch_size", [1, 64])
def test_min_count_counts_rows_once_however_many_passes_there_are(tmp_path, batch_size):
    ids = [f"id{count}" for count in range(1, 7) for _ in range(count)]
    model = mx.FMRegressor(min_count=4, factors=2, epochs=10, batch_size=batch_size).fit({"x": ids}, np.arange(21))
    assert keys_of(model, tmp_path, "factors") == set(mx.hash_keys(["id4", "id5", "id6"], field="x").tolist())
    model = pickle.loads(pickle.dumps(model)).partial_fit({"x": ["id3", "id2"]}, [0, 1])
    assert keys_of(model, tmp_path) == {1, *mx.hash_keys(["id3", "id4", "id5", "id6"], field="x").tolist()}


def test_max_rows_keeps_the_common_keys_even_with_batches_larger_than_it(tmp_path):
    random = np.random.default_rng(0)
    X = {"common": random.integers(10, size=20_000), "rare": random.integers(10**9, size=20_000)}
    model = mx.FMRegressor(max_rows=200, factors=2, epochs=1, batch_size=1024).fit(X, X["common"])
    assert len(keys_of(model, tmp_path)) <= 200
    assert len(keys_of(model, tmp_path, "factors")) <= 200
    assert model.predict({"common": range(10), "rare": [None] * 10}) == pytest.approx(range(10), abs=0.3)
    assert mx.load_model(tmp_path / "model").get_params()["max_rows"] == 200
