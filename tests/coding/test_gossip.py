import itertools
import math

import numpy as np
import pytest
from scipy.sparse import csr_matrix
from sklearn.linear_model import Ridge

import mxbridge as mx
from mxbridge.coding import EncodedRidge, RoundPolicy, gradient_code

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(600, 3))  # more than one block of rows
Y = X @ [1, -2, 0.5] + RANDOM.normal(size=600)
KITE = [(0, 1), (1, 2), (2, 0), (2, 3), (3, 4)]
IN_TURN = RoundPolicy(delays=np.where(np.eye(5), math.inf, 0))


def fit(graph, **settings):
    usual = {"workers": 5, "k": 4, "policy": IN_TURN, "learning_rate": 1e-3, "max_iter": 12, "fit_intercept": False}
    return EncodedRidge(7.0, graph=graph, **{**usual, **settings}).fit(X, Y)


def coded_gradient(worker, model):
    parts = [X[part::5].T @ (X[part::5] @ model - Y[part::5]) + 7 / 5 * model for part in range(5)]
    return gradient_code("stochastic", 5, 1).matrix[worker] @ parts


def adjacency(links):
    matrix = np.zeros((5, 5), bool)
    matrix[tuple(np.transpose(links))] = True
    return matrix | matrix.T


@pytest.mark.parametrize("graph", [KITE, set(KITE), adjacency(KITE), csr_matrix(adjacency(KITE) + np.eye(5))])
def test_a_straggler_takes_no_step_but_still_averages(graph):
    degrees = adjacency(KITE).sum(axis=1)
    mixing = adjacency(KITE) / (1 + np.maximum.outer(degrees, degrees))
    mixing += np.diag(1 - mixing.sum(axis=1))
    models = np.zeros((5, 3))
    for step in range(12):
        models = mixing @ [own - 1e-3 * (i != step % 5) * coded_gradient(i, own) for i, own in enumerate(models)]

    model = fit(graph)
    np.testing.assert_allclose(model.worker_coef_, models, atol=1e-12)
    np.testing.assert_allclose(model.coef_, models.mean(axis=0), atol=1e-12)


def test_the_complete_graph_is_stochastic_gradient_coding_at_a_fifth_of_the_rate():
    shared = np.zeros(3)
    for step in range(12):
        shared = shared - 1e-3 / 5 * sum(coded_gradient(i, shared) for i in range(5) if i != step % 5)
    np.testing.assert_allclose(fit(itertools.combinations(range(5), 2)).worker_coef_, [shared] * 5, atol=1e-12)


def test_the_defaults_come_near_the_optimum_on_a_ring_and_reach_it_on_the_complete_graph():
    expected = Ridge().fit(X + 5, Y)
    model = EncodedRidge(method="gossip").fit(X + 5, Y)
    assert model.score(X + 5, Y) > expected.score(X + 5, Y) - 1e-3
    assert np.ptp(model.worker_coef_, axis=0).min() > 1e-3

    model.set_params(graph=np.ones((8, 8))).fit(X + 5, Y)
    assert model.converged_
    np.testing.assert_allclose([*model.coef_, model.intercept_], [*expected.coef_, expected.intercept_], atol=1e-7)
    assert not hasattr(model.set_params(method="lbfgs", graph=None).fit(X, Y), "worker_coef_")


@pytest.mark.parametrize(("workers", "graph"), [(1, []), (2, [(0, 1)]), (2, [(0, 1), (0, 1)]), (2, [[0, 1], [1, 0]])])
def test_the_smallest_graphs_are_read_either_way(workers, graph):
    assert EncodedRidge(workers=workers, graph=graph).fit(X, Y).converged_


@pytest.mark.parametrize("alpha", [0, 7])
def test_too_high_a_rate_diverges(alpha):
    with pytest.raises(mx.DivergenceError, match="learning rate"):
        EncodedRidge(alpha, method="gossip", learning_rate=1.0).fit(X, Y)


@pytest.mark.parametrize(
    ("graph", "settings", "message"),
    [
        ([(0, 1), (1, 2), (3, 4)], {}, r"graph is disconnected: no path leads from worker 0 to workers \{3, 4\}"),
        ([], {}, "graph is disconnected"),
        ([(0, 5)], {}, r"two workers in \[0, 4\], got \[0, 5\]"),
        ([(0, 1, 2)], {}, "graph must be pairs"),
        ([(0, 1.5)], {}, "graph must be pairs"),
        (np.triu(np.ones((5, 5))), {}, "must be symmetric"),
        (KITE, {"copies": 6}, r"copies must be in \[1, 5\]"),
        (KITE, {"learning_rate": 0}, "learning_rate must be in"),
        (KITE, {"method": "lbfgs"}, "only the method gossip takes graph"),
        (KITE, {"optimizer": mx.optimizers.adagrad.create_hash_optimizer(0.1)}, "takes an optimizer, got gossip"),
    ],
)
def test_impossible_settings_are_named(graph, settings, message):
    with pytest.raises(ValueError, match=message):
        fit(graph, **settings)
