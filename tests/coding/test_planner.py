"""Expected times are closed forms. A plan is a mean over sampled rounds, so it meets them to about a percent."""

import itertools
import math
import pickle

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import gammaln

from mxbridge.coding import plan


def pareto(rounds, workers, shape, seed=0):
    """Each worker's delays are evenly spaced quantiles in a random order, which tames the mean of a heavy tail."""
    edges = np.linspace(0, 1, rounds + 1) ** (1 - 1 / shape)
    means = np.diff(edges) * rounds / (1 - 1 / shape)
    return np.random.default_rng(seed).permuted(np.tile(means, (workers, 1)), axis=1).T


def pareto_order(n, k, shape):
    """The mean of the k-th of n Pareto times."""
    return math.exp(gammaln(n + 1) + gammaln(n - k + 1 - 1 / shape) - gammaln(n - k + 1) - gammaln(n + 1 - 1 / shape))


def harmonic(n):
    return sum(1 / i for i in range(1, n + 1))


def by_name(found):
    return {candidate.name: candidate for candidate in found.candidates}


def loads(code):
    return np.count_nonzero(code.matrix, axis=1).tolist()


@pytest.fixture(scope="module")
def twelve():
    return plan(pareto(10_000, 12, 1.5), work=6)


def test_every_s_has_the_time_of_its_order_statistic(twelve):
    found = by_name(twelve)
    assert found["wait_all"].seconds == pytest.approx(0.5 + pareto_order(12, 12, 1.5), rel=0.01)
    for d in range(2, 13):
        cyclic = d / 2 + pareto_order(12, 13 - d, 1.5)
        assert found[f"cyclic, s = {d - 1}"].seconds == pytest.approx(cyclic, rel=0.02)
        if 12 % d == 0:
            fractional = d / 2 + pareto_order(12 // d, 12 // d, 1.5 * d)
            assert found[f"fractional, s = {d - 1}"].seconds == pytest.approx(fractional, rel=0.01)


@pytest.mark.parametrize(
    ("name", "seconds", "cost"),
    [
        ("wait_all", 14.673, 42),
        ("cyclic, s = 2", 4.650, 41.40),
        ("cyclic, s = 3", 4.450, 45.30),
        ("fractional, s = 2", 3.154, 35.37),
        ("fractional, s = 3", 3.386, 39.66),
    ],
)
def test_a_step_costs_the_time_that_its_tasks_run(twelve, name, seconds, cost):
    assert (by_name(twelve)[name].seconds, by_name(twelve)[name].cost) == pytest.approx((seconds, cost), rel=0.01)


def test_the_plan_is_the_quickest_candidate(twelve):
    assert repr(twelve.code) == "gradient_code('fractional', 12, 2, seed=0)"
    assert twelve.policy.relaunch_after is None
    assert (twelve.seconds, twelve.cost) == pytest.approx((3.154, 35.37), rel=0.01)
    assert next(each.name for each in twelve.candidates if each.name.startswith("cyclic")) == "cyclic, s = 3"


def test_a_hundred_rounds_nearly_always_find_the_best_s():
    random = np.random.default_rng(0)
    chosen = [plan(1 + random.pareto(1.5, (100, 12)), work=6).code.stragglers for _ in range(100)]
    assert chosen.count(2) >= 98


def test_a_delay_that_grows_with_the_load_calls_for_less_redundancy():
    seconds_a_part = 0.5 + pareto(5000, 12, 1.5)
    found = plan(np.zeros_like(seconds_a_part), work=12, speeds=1 / seconds_a_part)
    best = next(each for each in found.candidates if each.policy.relaunch_after is None)
    assert best.name == "fractional, s = 1"
    assert best.seconds == pytest.approx(1 + 2 * pareto_order(6, 6, 3), rel=0.01)  # 6.012


@pytest.mark.parametrize("interleaved", [False, True])
def test_uneven_edges_get_a_hierarchical_code_with_loads_by_speed(interleaved):
    order = np.arange(9).reshape(3, 3).T.ravel() if interleaved else np.arange(9)
    edge, member = order // 3, order % 3
    delays = [30.0 * ((edge == e) | (member == m)) for e, m in np.ndindex(3, 3)]
    speeds = np.array([1, 1, 2, 2, 2, 2, 2, 4, 4])[order]
    found = plan(delays, work=20, speeds=speeds, edges=3 if interleaved else edge)

    assert found.candidates[0].name == "hierarchical, s = 1, edge s = 1, loads by speed"
    assert loads(found.code) == np.array([4, 4, 8, 8, 8, 8, 8, 16, 16])[order].tolist()
    assert (found.seconds, found.cost) == pytest.approx((4, 36))
    assert min(each.seconds for each in found.candidates if "hierarchical" not in each.name) == pytest.approx(20 / 3)
    if interleaved:
        assert by_name(found)["hierarchical, s = 1, edge s = 1"].seconds == pytest.approx(200 / 27)  # 7.407


def test_loads_by_speed_beat_equal_loads_and_coupons_drawn_by_speed():
    random = np.random.default_rng(0)
    shift, rate = np.array([1] * 6 + [0.5] * 2), np.array([1] * 6 + [2] * 2)
    seconds_a_part = shift + random.exponential(1 / rate, (15_000, 8))
    found = plan(np.zeros_like(seconds_a_part), work=20, speeds=1 / seconds_a_part)

    assert found.candidates[0].name == "wait_all, loads by speed"
    np.testing.assert_allclose(found.code.matrix.mean(axis=1) * 20, [2] * 6 + [4] * 2)
    assert found.seconds == pytest.approx(2 + 2 * harmonic(8), rel=0.01)  # 7.436
    pairs = by_name(found)["fractional, s = 1, loads by speed"]
    assert pairs.seconds == pytest.approx(4 + 2 * harmonic(4), rel=0.01)  # 8.167
    assert by_name(found)["wait_all"].seconds == pytest.approx(8.657, rel=0.01)

    # The coupons that were not built: each worker draws its own parts, and the step ends when all are covered.
    pace = np.array(
        [brentq(lambda x, a=a, m=m: math.exp(m * (x - a)) - 1 - m * x, a, 9) for a, m in zip(shift, rate, strict=True)]
    )
    drawn = np.round(20 * math.log(20) / (rate / (1 + rate * pace)).sum() / pace)
    assert (pace[[0, 7]], drawn[[0, 7]].tolist()) == (pytest.approx([2.1462, 1.0731], abs=1e-4), [9, 18])
    holds = random.random((15_000, 8, 20)).argsort(axis=2) < drawn[:, None]
    ends = np.where(holds, (drawn * seconds_a_part)[:, :, None], np.inf).min(axis=1).max(axis=1)
    assert ends[np.isfinite(ends)].mean() == pytest.approx(15.71, rel=0.01)
    assert found.seconds < ends[np.isfinite(ends)].mean() / 2


@pytest.fixture(scope="module")
def hundred_tasks():
    """With a second of work each, the tasks of an uncoded step take Pareto(1, 2) seconds."""
    return pareto(2000, 100, 2) - 1


def relaunches(found, cancels):
    return [
        each
        for each in found.candidates
        if each.name.startswith("wait_all,") and each.policy.cancel_on_relaunch == cancels
    ]


def test_with_no_spare_slots_a_relaunch_cancels_at_the_best_time(hundred_tasks):
    found = plan(hundred_tasks, work=100)
    (cancelling,) = relaunches(found, cancels=True)
    assert (cancelling.seconds, cancelling.cost) == pytest.approx((8.422, 187.5), rel=0.03)
    assert cancelling.policy.relaunch_after == pytest.approx(math.sqrt(pareto_order(100, 100, 2)), rel=0.2)
    assert not [each for each in found.candidates if each.policy.relaunch_after and not each.policy.cancel_on_relaunch]


def test_spare_slots_bound_how_early_a_second_copy_starts(hundred_tasks):
    (twins,) = relaunches(plan(hundred_tasks, work=100, spare_slots=100), cancels=False)
    assert twins.policy.relaunch_after < 0.1
    assert (twins.seconds, twins.cost) == pytest.approx((pareto_order(100, 100, 4), 800 / 3), rel=0.02)
    (few,) = relaunches(plan(hundred_tasks, work=100, spare_slots=4), cancels=False)
    assert few.policy.relaunch_after == pytest.approx(math.sqrt(100 / 4), rel=0.03)


def test_a_cap_on_the_cost_is_used_up_and_not_passed(hundred_tasks):
    found = plan(hundred_tasks, work=100, spare_slots=100, max_cost=200)
    assert found.code.scheme == "wait_all"
    assert 199.5 < found.cost <= 200
    assert found.seconds < 5.725  # the best under this cap if losing copies ran on
    assert found.candidates[0].cost > 200


def test_the_first_100_of_110_tasks_have_the_time_of_an_mds_code():
    found = by_name(plan(pareto(1000, 110, 2), work=0))["cyclic, s = 10"]
    assert (found.seconds, found.cost) == pytest.approx((pareto_order(110, 100, 2), 187.2), rel=0.01)


@pytest.mark.parametrize("work", [0, 5])
def test_equal_delays_call_for_no_redundancy(work):
    found = plan(np.full((3, 6), 0.25), work=work, edges=2, spare_slots=6)
    assert (found.code.scheme, found.policy.relaunch_after) == ("wait_all", None)
    assert found.seconds == pytest.approx(0.25 + work / 6)


def test_workers_that_are_late_together_stay_so():
    together = [[9, 9, 0, 0], [0, 0, 9, 9]]
    assert plan(together, work=4).candidates[0].name == "cyclic, s = 2"
    assert plan(np.array(together)[:, [0, 2, 1, 3]], work=4).candidates[0].name == "fractional, s = 1"


def allowed_survivors(code, edges, random, most):
    """Sets that lack as many workers as a code allows for: all of them, or a sample."""
    members = [np.flatnonzero(edges == edge) for edge in range(edges.max() + 1)]
    if code.scheme == "hierarchical":
        for _ in range(most):
            kept = random.permutation(len(members))[code._options["edge_stragglers"] :]
            yield np.concatenate([random.permutation(members[edge])[code.stragglers :] for edge in kept])
    elif math.comb(code.workers, code.stragglers) <= most:
        yield from itertools.combinations(range(code.workers), code.workers - code.stragglers)
    else:
        yield from (random.permutation(code.workers)[code.stragglers :] for _ in range(most))


@pytest.mark.parametrize(
    ("edges", "stride", "most"),
    [
        ([0], 1, 1),
        ([0, 1] * 3, 1, 20),
        ([0, 0, 1, 1, 1, 2, 2, 2, 2], 1, 126),
        ([0, 1, 2] * 4, 1, 30),
        (list(range(8)) * 8, 9, 3),
    ],
    ids=lambda value: len(value) if isinstance(value, list) else "",
)
def test_every_candidate_decodes_from_the_survivors_that_it_allows(edges, stride, most):
    random, edges = np.random.default_rng(len(edges)), np.array(edges)
    found = plan(random.random((2, len(edges))), work=1, speeds=random.lognormal(0, 1, len(edges)), edges=edges)
    for candidate in found.candidates[::stride]:
        for arrived in allowed_survivors(candidate.code, edges, random, most):
            weights = candidate.code.decode(arrived)
            assert not np.delete(weights, arrived).any()
            assert np.abs(weights @ candidate.code.matrix - 1).max() < 1e-8, candidate.name


def test_a_plan_prints_as_a_table_and_survives_pickling(twelve):
    reason, header, first, *rest = str(twelve).splitlines()
    assert reason == twelve.reason
    assert reason.startswith("Chose fractional, s = 2, at 3.1")
    assert header.split() == ["seconds", "cost", "candidate"]
    assert first.split(maxsplit=3) == ["*", f"{twelve.seconds:.4g}", f"{twelve.cost:.4g}", "fractional, s = 2"]
    assert any(line.endswith("  wait_all") for line in rest)
    copy = pickle.loads(pickle.dumps(twelve))
    assert (str(copy), repr(copy.code)) == (str(twelve), repr(twelve.code))


def test_a_plan_plots_time_against_cost(twelve):
    *families, chosen = twelve.plot().axes[0].collections
    points = sorted(tuple(point) for family in families for point in family.get_offsets())
    assert points == sorted((each.cost, each.seconds) for each in twelve.candidates)
    assert chosen.get_offsets().tolist() == [[twelve.cost, twelve.seconds]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"delays": [[0, -1]]}, "delays must be finite and 0 or more seconds, got -1.0 for worker 1 in round 0"),
        ({"delays": [[0, 0], [math.nan, 0]]}, "got NaN for worker 0 in round 1"),
        ({"delays": [[0, math.inf]]}, "got Infinity .* give a dead worker the deadline"),
        ({"delays": [1, 2]}, "delays must be a matrix"),
        ({"delays": np.zeros((0, 2))}, "delays must be a matrix"),
        ({"delays": np.zeros((1, 1025))}, r"workers must be in \[1, 1024\]"),
        ({"work": -1}, "work must be finite"),
        ({"work": "6"}, "work must be a number"),
        ({"speeds": [1, 0]}, "speeds must be finite and above 0"),
        ({"speeds": [1, 2, 3]}, r"speeds must have shape \(2,\)"),
        ({"edges": 3}, r"edges must be in \[1, 2\]"),
        ({"spare_slots": -1}, "spare_slots must be 0 or more"),
        ({"max_cost": math.nan}, "max_cost must be 0 or more"),
        ({"max_cost": 2.5}, "no candidate meets max_cost=2.5: the cheapest is wait_all, which costs 3.0"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        plan(**{"delays": [[1, 1]], "work": 1, **arguments})
