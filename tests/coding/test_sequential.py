import math
import warnings

import numpy as np
import pytest
from scipy.fft import dct
from sklearn.base import clone
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Lasso, Ridge

from mxbridge.coding import EncodedLasso, EncodedRidge, RoundPolicy

X = np.diag(0.8 ** np.arange(32)) @ dct(np.eye(32), axis=0, norm="ortho")
Y = X[:, 3] - 2 * X[:, 12] + 3 * X[:, 25]
OPTIMUM = 0.0575655


def decaying(levels, stage_iter, max_iter):
    """Fits ½‖Xw − y‖² + 0.01·‖w‖₁. Returns that objective after each iteration, and how many workers it waited for."""
    settings = {"levels": levels, "stage_iter": stage_iter, "workers": len(levels), "max_iter": max_iter}
    model = EncodedLasso(0.01 / 32, method="sequential", fit_intercept=False, tol=0, **settings).fit(X, Y)
    return 32 * model.history_.objective, model.history_.responders.sum(axis=1)


def mean_waits(answers):
    """For that many of four workers, each of which takes Exp(1) seconds."""
    return np.cumsum(1 / np.arange(4, 0, -1))[answers - 1]


def test_each_stage_waits_for_one_more_worker_and_gets_further():
    objective, answers = decaying((2, 4, 6, 20), (10, 30, 100), 500)
    assert answers.tolist() == [1] * 10 + [2] * 30 + [3] * 100 + [4] * 360
    np.testing.assert_allclose(objective[[9, 39, 139]], [0.28897, 0.10304, 0.06259], atol=5e-6)
    assert objective[-1] == pytest.approx(OPTIMUM, abs=5e-8)


def test_low_ranks_save_waiting_at_first_and_next_to_none_in_the_end():
    # A fifth level that is never reached keeps the fourth to plain steps, without the last stage's momentum.
    staged, answers = decaying((2, 4, 6, 20, 0), (10, 30, 100, 3100), 3100)
    uncoded, _ = decaying((0, 0, 0, 32, 0), 3100, 3100)
    seconds = np.cumsum(mean_waits(answers))
    assert staged[139] < 1.1 * OPTIMUM
    assert seconds[139] == pytest.approx(128.3, abs=0.05)
    assert (np.argmax(uncoded < 1.1 * OPTIMUM) + 1) * mean_waits(4) == pytest.approx(160.4, abs=0.05)

    lasso = Lasso(0.01 / 32, fit_intercept=False, tol=1e-13, max_iter=100_000).fit(X, Y)
    near = (np.sum((X @ lasso.coef_ - Y) ** 2) / 2 + 0.01 * np.abs(lasso.coef_).sum()) * (1 + 1e-6)
    assert max(staged[-1], uncoded[-1]) < near
    gain = 1 - seconds[np.argmax(staged < near)] / ((np.argmax(uncoded < near) + 1) * mean_waits(4))
    assert gain == pytest.approx(0.003, abs=0.001)


@pytest.mark.parametrize(
    ("ours", "theirs"), [(EncodedLasso(0.1), Lasso(0.1, tol=1e-12, max_iter=10_000)), (EncodedRidge(0.5), Ridge(0.5))]
)
def test_the_optimum_is_reached_without_two_dead_workers(ours, theirs):
    features, labels = load_diabetes(return_X_y=True)
    dead = RoundPolicy(delays={1: math.inf, 4: math.inf})
    model = clone(ours).set_params(method="sequential", k=6, policy=dead).fit(features + 1, labels)
    theirs.fit(features + 1, labels)
    assert model.converged_
    np.testing.assert_allclose([*model.coef_, model.intercept_], [*theirs.coef_, theirs.intercept_], atol=1e-4)


@pytest.mark.parametrize("shape", [(5, 12), (30, 1)])
def test_more_features_than_rows_or_fewer_than_workers(shape):
    random = np.random.default_rng(0)
    features, labels = random.normal(size=shape), random.normal(size=shape[0])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        model = EncodedRidge(method="sequential").fit(features, labels)
    np.testing.assert_allclose(model.coef_, Ridge().fit(features, labels).coef_, atol=1e-8)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"levels": (16, 16)}, "levels must be 4 counts of 0 or more"),
        ({"levels": (8, 8, 8, 9)}, "levels must add up to the 32 features"),
        ({"levels": (8, 8, 8, 8.5)}, "levels must be an integer"),
        ({"stage_iter": (1, 2)}, "one for each of the 3 levels before the last"),
        ({"stage_iter": -1}, "stage_iter must be one count of 0 or more"),
        ({"stage_iter": 5, "method": "auto"}, "only the method sequential takes stage_iter"),
        ({"method": "gossip"}, "the method for the LASSO must be one of"),
    ],
)
def test_impossible_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        EncodedLasso(1e-4, **{"method": "sequential", "workers": 4, **settings}).fit(X, Y)


def test_too_many_features_to_decompose_are_refused():
    with pytest.raises(ValueError, match="sequential takes at most 2048 features, got 2049"):
        EncodedRidge(method="sequential").fit(np.eye(2, 2049), [0, 1])
