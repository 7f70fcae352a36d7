import itertools
import math
import pickle

import numpy as np
import pytest

from mxbridge.coding import gradient_code

EXACT = ["fractional", "cyclic", "reed_solomon"]


def survivors(workers, stragglers):
    return itertools.combinations(range(workers), workers - stragglers)


def coverage(code, arrived):
    weights = code.decode(arrived)
    assert not np.delete(weights, list(arrived)).any(), "an absent worker has a weight"
    return weights @ code.matrix


@pytest.mark.parametrize("scheme", EXACT)
def test_an_exact_code_decodes_from_every_set_of_survivors(scheme):
    for n in range(1, 13):
        for s in (s for s in range(n) if scheme != "fractional" or n % (s + 1) == 0):
            code = gradient_code(scheme, n, s)
            assert (np.count_nonzero(code.matrix, axis=1) == s + 1).all()
            worst = max(np.abs(coverage(code, arrived) - 1).max() for arrived in survivors(n, s))
            assert worst < 1e-8, (n, s)


@pytest.mark.parametrize("scheme", EXACT)
def test_an_exact_code_is_exact_or_waits_for_any_set(scheme):
    code = gradient_code(scheme, 8, 3)
    for arrived in itertools.chain.from_iterable(survivors(8, missing) for missing in range(9)):
        if len(arrived) >= 5 or code.decode(arrived) is not None:
            np.testing.assert_allclose(coverage(code, arrived), 1, atol=1e-9)


def test_fractional_repetition_needs_only_one_worker_of_each_group():
    code = gradient_code("fractional", 6, 2)
    np.testing.assert_array_equal(code.matrix, np.kron(np.eye(2), np.ones((3, 3))))
    assert code.decode({1, 5}).tolist() == [0, 1, 0, 0, 0, 1]
    assert code.decode([0, 1, 2]) is None
    assert code.decode(np.array([False, True, False, False, False, True])).tolist() == [0, 1, 0, 0, 0, 1]


def test_reed_solomon_has_the_published_matrix():
    n, s = 7, 2
    alpha = np.exp(2j * np.pi / n)
    lacking = [[r for r in range(n) if (j - r) % n > s] for j in range(n)]
    expected = [[np.prod([1 - alpha ** (i - r) for r in lacking[j]]) for j in range(n)] for i in range(n)]
    np.testing.assert_allclose(gradient_code("reed_solomon", n, s).matrix, expected, atol=1e-12)


def test_an_inaccurate_decoding_waits_for_more_workers():
    code = gradient_code("reed_solomon", 64, 15)
    assert code.decode(range(49)) is None
    gradients = np.random.default_rng(0).normal(size=(64, 50))
    weights = next(found for count in range(49, 65) if (found := code.decode(range(count))) is not None)
    np.testing.assert_allclose((weights @ (code.matrix @ gradients)).real, gradients.sum(axis=0), atol=1e-5)


def test_the_baselines_have_no_redundancy():
    wait, drop = gradient_code("wait_all", 4, 1), gradient_code("drop_slowest", 4, 1)
    assert wait.matrix.tolist() == drop.matrix.tolist() == np.eye(4).tolist()
    assert wait.decode([0, 1, 2]) is None
    assert wait.decode(range(4)).tolist() == [1, 1, 1, 1]
    assert drop.decode([0, 1]) is None
    assert drop.decode([0, 1, 3]).tolist() == [4 / 3, 4 / 3, 0, 4 / 3]


@pytest.mark.parametrize(("n", "d", "r"), [(12, 2, 6), (12, 3, 4), (8, 2, 7), (8, 4, 1)])
def test_the_approximate_residual_has_the_published_mean(n, d, r):
    code = gradient_code("approximate", n, n - r, copies=d)
    squares = [np.sum((coverage(code, arrived) - 1) ** 2) for arrived in survivors(n, n - r)]
    assert np.mean(squares) == pytest.approx(n * math.comb(n - d, r) / math.comb(n, r))


@pytest.mark.parametrize("seed", range(5))
def test_a_bernoulli_code_decodes_by_least_squares(seed):
    code = gradient_code("approximate", 12, 4, copies=3, assignment="bernoulli", seed=seed)
    assert code.matrix.any(axis=0).all()
    assert code.matrix.any(axis=1).all()
    arrived = np.random.default_rng(seed).permutation(12)[:8]
    rows = code.matrix[arrived]
    best = np.linalg.lstsq(rows.T, np.ones(12), rcond=None)[0] @ rows
    np.testing.assert_allclose(coverage(code, arrived), best, atol=1e-10)
    assert code.decode(arrived[:7]) is None


def test_a_bernoulli_code_has_about_as_many_copies_as_asked():
    code = gradient_code("approximate", 400, 40, copies=8, assignment="bernoulli", decoder="scaled")
    assert code.matrix.sum(axis=0).mean() == pytest.approx(8, rel=0.05)


def test_the_scaled_decoder_is_unbiased():
    code = gradient_code("approximate", 8, 3, copies=2, decoder="scaled")
    assert code.decode(range(5)).tolist() == [8 / (5 * 2)] * 5 + [0] * 3
    np.testing.assert_allclose(np.mean([coverage(code, arrived) for arrived in survivors(8, 3)], axis=0), 1)


def test_the_coupon_code_waits_as_long_as_a_coupon_collector():
    batches, workers, waits = 4, 48, []
    for seed in range(600):
        code = gradient_code("coupon", workers, 0, batches=batches, seed=seed)
        waits.append(next(count for count in range(workers + 1) if code.decode(range(count)) is not None))
    harmonic = sum(1 / k for k in range(1, batches + 1))
    assert np.mean(waits) == pytest.approx(batches * harmonic, abs=0.5)  # three standard errors


def test_the_coupon_code_never_misses_a_batch():
    for seed in range(50):
        code = gradient_code("coupon", 8, 1, seed=seed)
        assert code.matrix.shape == (8, 4)
        assert coverage(code, range(8)).tolist() == [1] * 4


@pytest.mark.parametrize("copies", [2, [1, 2, 3, 4, 1, 2, 3, 8]])
def test_the_stochastic_code_is_unbiased_over_all_patterns(copies):
    code, p = gradient_code("stochastic", 8, 2, copies=copies), 2 / 8
    assert (np.count_nonzero(code.matrix, axis=0) == copies).all()
    assert np.ptp(np.count_nonzero(code.matrix, axis=1)) == 0
    mean = sum(
        p**missing * (1 - p) ** (8 - missing) * coverage(code, arrived)
        for missing in range(8)
        for arrived in survivors(8, missing)
    )
    np.testing.assert_allclose(mean, 1)
    assert not code.decode([]).any()


@pytest.mark.parametrize(
    ("edges", "members", "lost_edges", "lost_members", "levels"),
    [
        (2, 4, 1, 1, {}),
        (3, 4, 1, 1, {}),
        (4, 3, 1, 1, {}),
        (3, 4, 1, 2, {"outer": "reed_solomon", "inner": "reed_solomon"}),
    ],
)
def test_the_hierarchical_code_survives_lost_edges_and_workers(edges, members, lost_edges, lost_members, levels):
    code = gradient_code(
        "hierarchical", edges * members, lost_members, edges=edges, edge_stragglers=lost_edges, **levels
    )
    for live in survivors(edges, lost_edges):
        for choice in itertools.product(survivors(members, lost_members), repeat=len(live)):
            arrived = [member * edges + edge for edge, kept in zip(live, choice, strict=True) for member in kept]
            np.testing.assert_allclose(coverage(code, arrived), 1, atol=1e-9)
    assert code.decode([0]) is None


def test_the_seed_fixes_a_random_code():
    code = gradient_code("cyclic", 6, 2, seed=5)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(code)).matrix, code.matrix)
    assert (gradient_code("cyclic", 6, 2, seed=6).matrix != code.matrix).any()
    assert repr(code) == "gradient_code('cyclic', 6, 2, seed=5)"


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (("fractional", 8, 2), {}, "use stragglers=1 or 3, or workers=6 or 9, or the cyclic scheme"),
        (("cyclic", 4, 4), {}, "use stragglers=3"),
        (("wait_all", 4, -1), {}, "use stragglers=0"),
        (("cyclic", 200, 1), {}, "at most 128 workers"),
        (("reed_solomon", 128, 40), {}, r"too much precision .* use stragglers=\d+ or \d+"),
        (("approximate", 9, 2), {}, "use copies=1 or 3"),
        (("approximate", 8, 2), {"decoder": "best"}, "decoder must be one of least_squares, scaled"),
        (("coupon", 12, 0), {}, "use batches=10"),
        (("stochastic", 4, 1), {"copies": [1, 2]}, "one for each of the 4 parts"),
        (("stochastic", 4, 1), {"copies": 5}, r"copies must be in \[1, 4\]"),
        (("hierarchical", 9, 1), {"edges": 4}, "use edges=3"),
        (("hierarchical", 8, 4), {}, r"stragglers must be in \[0, 3\] for 4 workers on an edge"),
        (("fractional", 0, 0), {}, r"workers must be in \[1, 1024\]"),
        (("fractional", 8.0, 1), {}, "workers must be an integer"),
        (("fractional", 8, 1), {"copies": 2}, "no option 'copies'"),
        (("fountain", 8, 1), {}, "scheme must be one of fractional, cyclic"),
    ],
)
def test_impossible_settings_are_refused_with_the_nearest_that_work(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        gradient_code(*arguments, **options)


@pytest.mark.parametrize("arrived", [[4], [-1], [0.5], [True, False], 3])
def test_unknown_workers_are_refused(arrived):
    with pytest.raises(ValueError, match="arrived"):
        gradient_code("fractional", 4, 1).decode(arrived)


def test_a_code_that_is_built_again_keeps_the_copies_that_it_was_given():
    copies = [1, 2, 3]
    codes = [gradient_code("stochastic", 3, 1, copies=given) for given in (copies, iter(copies))]
    copies[0] = 3
    for code in codes:
        assert np.count_nonzero(pickle.loads(pickle.dumps(code)).matrix, axis=0).tolist() == [1, 2, 3]
