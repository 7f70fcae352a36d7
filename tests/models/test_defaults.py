"""Default settings hold whatever the number of columns, and however unlike the first rows are to the later ones."""

import pickle

import numpy as np
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.metrics import log_loss, mean_squared_error

import mxbridge as mx
from mxbridge._models import passes
from mxbridge._models import rows as rows_module
from mxbridge._models.settings import OPTIMIZERS
from mxbridge.optimizers import ftrl, gradient_descent

KINDS = [mx.FMClassifier, mx.FMRegressor]
HELD_OUT = 1000


def labels_for(kind, signal, random):
    if kind is mx.FMClassifier:
        return (random.logistic(size=len(signal)) < signal).astype(int)
    return 5e4 + 1e4 * (signal + random.normal(size=len(signal)))


def loss(model, X, y):
    """As a share of the best constant's."""
    if isinstance(model, mx.FMClassifier):
        return log_loss(y, model.predict_proba(X)) / log_loss(y, np.full(len(y), y.mean()))
    return mean_squared_error(y, model.predict(X)) / y.var()


def wide_loss(kind, columns, width, rows, **settings):
    """After one pass over columns of three values, of which the first tells the label."""
    random = np.random.default_rng(0)
    X = random.integers(3, size=(rows + HELD_OUT, width), dtype=np.int8)
    if columns.endswith("copies"):
        X[:] = X[:, :1]
    if columns == "skewed":
        X[:, 1:] *= random.random((len(X), width - 1)) < 0.15
    y = labels_for(kind, 2.0 * (X[:, 0] - 1), random)
    numeric = range(width) if columns.startswith("numeric") else ()
    model = kind(numeric=list(numeric), **{"batch_size": 1024, **settings}).partial_fit(X[:rows], y[:rows])
    return loss(model, X[rows:], y[rows:])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("factors", [0, 2])
@pytest.mark.parametrize("columns", ["independent", "skewed", "copies", "numeric", "numeric copies"])
def test_one_pass_over_260_columns_learns(kind, factors, columns):
    assert wide_loss(kind, columns, 260, 12 * 1024, factors=factors) < 0.9


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("columns", ["independent", "copies"])
def test_every_optimizer_given_by_name_beats_a_constant(optimizer, columns):
    assert wide_loss(mx.FMRegressor, columns, 260, 8 * 1024, factors=2, optimizer=optimizer) < 1


@pytest.mark.parametrize(
    ("width", "rows", "settings"),
    [
        (4096, 512, {"batch_size": 128, "factors": 2}),
        (24, 4096, {"factors": 16}),
        (40, 2 * 65_536, {"batch_size": 65_536}),
        (100, 1000, {"batch_size": 1}),
    ],
)
def test_copies_of_a_column_are_learned_at_any_width_and_batch_size(width, rows, settings):
    assert wide_loss(mx.FMRegressor, "copies", width, rows, **settings) < 0.6


def test_factors_find_a_pair_among_many_columns():
    X = np.random.default_rng(0).integers(4, size=(21_000, 40))
    y = (X[:, 0] + X[:, 1]) % 2
    model = mx.FMClassifier(factors=4, factor_l2=0.003, epochs=2).fit(X[:20_000], y[:20_000])
    assert model.score(X[20_000:], y[20_000:]) > 0.99


def test_a_rate_that_is_given_is_not_paced():
    # As the labels have mean 0 and deviation 1, each of the 50 weights of "x" moves by rate × Σy = 0.1.
    X = np.tile(np.array(list("xxxz"))[:, None], 50)
    for given in (
        {"optimizer": gradient_descent.create_hash_optimizer(0.1)},
        {"optimizer": "gradient_descent", "learning_rate": 0.1},
    ):
        model = mx.FMRegressor(epochs=1, batch_size=4, **given).fit(X, [1, 1, -1, -1])
        assert model.predict(X[2:]) == pytest.approx([5, -5], rel=1e-5)


@pytest.mark.parametrize("rate", [0.1, lambda _: 0.1], ids=["number", "function"])
def test_a_rate_that_is_given_to_a_loaded_model_is_not_paced(tmp_path, rate):
    X = np.tile(np.array(list("xxxz"))[:, None], 50)
    untaught = mx.FMRegressor(optimizer="gradient_descent", batch_size=4).partial_fit(X, [0, 0, 0, 0])
    untaught.save(tmp_path / "model")
    model = mx.load_model(tmp_path / "model", learning_rate=rate).partial_fit(X, [1, 1, -1, -1])
    assert model.predict(X[2:]) == pytest.approx([5, -5], rel=1e-5)


def test_a_loaded_model_is_fitted_anew_as_the_first_was(tmp_path):
    X = np.random.default_rng(0).integers(3, size=(2000, 50))
    first = mx.FMRegressor(factors=2, factor_l2=0.01, epochs=1, optimizer="gradient_descent").fit(X, X[:, 0])
    first.save(tmp_path / "model")
    again = pickle.loads(pickle.dumps(clone(mx.load_model(tmp_path / "model")))).fit(X, X[:, 0])
    np.testing.assert_array_equal(again.predict(X), first.predict(X))


def priced(kind, count, random):
    price, city = random.normal(size=count), random.integers(4, size=count)
    return {"price": 5e4 + 1e4 * price, "city": city}, labels_for(kind, 1.5 * price + 0.7 * (city - 1.5), random)


def with_outlier(values):
    return np.r_[1e15, values[1:]]


# For each call of partial_fit that is odd, what becomes of its values.
ODD_PRICES = {
    "empty": {0: lambda x: x * np.nan},
    "zero": {0: lambda x: x * 0},
    "constant": {0: lambda x: x * 0 + 5e4},
    "tiny": {0: lambda x: x * 1e-8},
    "huge": {0: lambda x: x * 1e6},
    "growing": {0: lambda x: x * 1e-6, 1: lambda x: x * 1e-4, 2: lambda x: x * 1e-2},
    "early outlier": {0: with_outlier},
    "late outlier": {11: with_outlier},
}
ODD_LABELS = {name: ODD_PRICES[name] for name in ("zero", "tiny", "early outlier", "late outlier")}


def loss_of_stream(kind, factors, odd_prices=(), odd_labels=()):
    random = np.random.default_rng(0)
    model = kind(numeric=["price"], factors=factors, batch_size=20)
    for call in range(12):
        X, y = priced(kind, 1000, random)
        X["price"] = odd_prices[call](X["price"]) if call in odd_prices else X["price"]
        y = odd_labels[call](y) if call in odd_labels else y
        model.partial_fit(X, y, **({"classes": [0, 1]} if kind is mx.FMClassifier else {}))
    return loss(model, *priced(kind, 4000, random))


@pytest.fixture(scope="module", params=[(kind, factors) for kind in KINDS for factors in (0, 4)], ids=str)
def fair(request):
    return *request.param, loss_of_stream(*request.param)


@pytest.mark.parametrize("odd", ODD_PRICES)
def test_a_column_that_is_odd_for_a_while_is_learned_as_a_fair_one_is(fair, odd):
    kind, factors, expected = fair
    margin = 0.04 if odd in ("tiny", "huge", "growing") else 0.02  # new knots must unlearn the end that they start from
    assert loss_of_stream(kind, factors, ODD_PRICES[odd]) < min(expected + margin, 0.8)


@pytest.mark.parametrize("factors", [0, 4])
@pytest.mark.parametrize("odd", ODD_LABELS)
def test_a_label_that_is_odd_for_a_while_is_learned_as_a_fair_one_is(factors, odd):
    assert loss_of_stream(mx.FMRegressor, factors, (), ODD_LABELS[odd]) < loss_of_stream(mx.FMRegressor, factors) + 0.02


@pytest.mark.parametrize("positives", [0, 1])
def test_a_first_call_with_hardly_any_of_one_class_is_outgrown(positives):
    first = {0: lambda y: (np.arange(len(y)) < positives).astype(int)}
    assert loss_of_stream(mx.FMClassifier, 0, (), first) < loss_of_stream(mx.FMClassifier, 0) + 0.02


def test_a_column_that_keeps_jumping_to_and_fro_ends_with_a_scale_for_both():
    random = np.random.default_rng(0)
    model = mx.FMRegressor(numeric=["price"], batch_size=100)
    for call in range(40):
        price = random.normal(5, 1, 2000) * (1 if call % 2 else 1e4)
        model.partial_fit({"price": price}, price / 1e4 + random.normal(size=2000))
    assert model.predict({"price": [5, 5e4]}) == pytest.approx([0, 5], abs=0.5)


def test_rare_large_values_still_count():
    random = np.random.default_rng(0)
    spent = np.where(random.random(50_000) < 0.002, 5e4, 0)
    model = mx.FMRegressor(numeric=["spent"], epochs=25).fit({"spent": spent}, spent + random.normal(size=len(spent)))
    assert model.predict({"spent": [0, 5e4]}) == pytest.approx([0, 5e4], abs=500)


@pytest.mark.parametrize("width", [1, 40])
def test_a_model_that_is_saved_and_loaded_while_its_scales_change_has_the_same_bits(width):
    random = np.random.default_rng(0)
    unbroken, resumed = (mx.FMRegressor(numeric=list(range(width)), factors=2, batch_size=3) for _ in range(2))
    for size, count in [(0, 300), (1e4, 3), (1e4, 300), (1e4, 300), (1, 900), (1, 900), (1e8, 30)]:
        X = size * random.normal(5, 1, (count, width))
        unbroken.partial_fit(X, X[:, 0])
        resumed = pickle.loads(pickle.dumps(resumed.partial_fit(X, X[:, 0])))
    np.testing.assert_array_equal(resumed.predict(X), unbroken.predict(X))


@pytest.fixture
def small_buffers(monkeypatch):
    """Makes a table of a few thousand rows a stream."""
    monkeypatch.setattr(rows_module, "BUFFER_ROWS", 2048)


@pytest.mark.parametrize("start", [np.nan, 0])
@pytest.mark.usefixtures("small_buffers")
def test_a_column_may_be_unused_in_the_first_buffer_of_a_stream(start):
    random = np.random.default_rng(0)
    (X, y), held_out = (priced(mx.FMClassifier, count, random) for count in (20_000, 4000))
    fair = loss(mx.FMClassifier(numeric=["price"]).fit(pa.table(X).to_reader(512), y), *held_out)
    X["price"][:4096] = start
    model = mx.FMClassifier(numeric=["price"]).fit(pa.table(X).to_reader(512), y)
    assert model.epochs_ == 1
    assert loss(model, *held_out) < fair + 0.03


@pytest.mark.usefixtures("small_buffers")
def test_the_names_of_ftrl_and_its_slots_change_nothing():
    X, y = priced(mx.FMClassifier, 20_000, np.random.default_rng(0))
    names = ({}, {"accum_name": "n"}, {"accum_name": "z", "linear_name": "accum", "name": "Adam"})
    usual, *renamed = (
        mx.FMClassifier(numeric=["price"], optimizer=ftrl.create_hash_optimizer(0.1, **each)).fit(X, y)
        for each in names
    )
    assert usual.epochs_ == 1
    for model in renamed:
        np.testing.assert_array_equal(model.predict_proba(X), usual.predict_proba(X))


def test_batches_that_are_gathered_ahead_give_the_bits_of_those_that_are_not(monkeypatch):
    X = np.random.default_rng(0).integers(50, size=(40_000, 16))
    ahead = mx.FMRegressor(epochs=1, batch_size=8192).fit(X, X[:, 0]).predict(X[:100])
    monkeypatch.setattr(passes, "_WEIGHTS_IN_A_CALL", 1)  # one batch in a call, so none is ahead
    np.testing.assert_array_equal(mx.FMRegressor(epochs=1, batch_size=8192).fit(X, X[:, 0]).predict(X[:100]), ahead)
