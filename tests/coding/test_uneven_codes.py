import math
import pickle

import numpy as np
import pytest

from mxbridge.coding import gradient_code

SPEEDS = [1, 1, 2, 2, 2, 2, 2, 4, 4]


def loads(code):
    return np.count_nonzero(code.matrix, axis=1).tolist()


def test_hierarchical_loads_follow_the_speeds_of_edges_and_then_of_workers():
    code = gradient_code("hierarchical", 9, 1, speeds=SPEEDS, edges=list("aaabbbccc"), edge_stragglers=1)
    assert code.matrix.shape == (9, 20)
    assert loads(code) == [4, 4, 8, 8, 8, 8, 8, 16, 16]
    for edge, member in np.ndindex(3, 3):
        arrived = [worker for worker in range(9) if worker // 3 != edge and worker % 3 != member]
        np.testing.assert_allclose(code.decode(arrived) @ code.matrix, 1, rtol=0, atol=1e-11)
        assert code.decode(arrived[1:]) is None


def test_loads_lie_end_to_end_and_nobody_holds_a_part_twice():
    code = gradient_code("cyclic", 4, 1, speeds=[1, 100, 1, 1], parts=4)
    assert (code.matrix != 0).astype(int).tolist() == [[1, 1, 0, 0], [1, 1, 1, 1], [0, 0, 1, 0], [0, 0, 0, 1]]


@pytest.mark.parametrize("scheme", ["fractional", "coupon"])
@pytest.mark.parametrize(("s", "expected"), [(0, [4, 2, 2, 2, 4, 2, 2, 2]), (1, [8, 4, 4, 4, 8, 4, 4, 4])])
def test_workers_of_like_speed_form_the_groups(scheme, s, expected):
    code = gradient_code(scheme, 8, s, speeds=[2, 1, 1, 1, 2, 1, 1, 1], parts=20)
    assert loads(code) == expected
    assert set(code.matrix.flat) == {0, 1}
    assert (code.decode([0, 1, 3, 6]) is not None) == (s == 1)


@pytest.mark.parametrize(("scheme", "s"), [("wait_all", 0), ("cyclic", 1), ("hierarchical", 0)])
def test_a_worker_too_slow_to_get_a_part_is_not_waited_for(scheme, s):
    code = gradient_code(scheme, 4, s, speeds=[1, 1e-6, 1, 1])
    assert loads(code)[1] == 0
    np.testing.assert_allclose(code.decode([0, 2, 3][s:]) @ code.matrix, 1, atol=1e-10)


def test_many_copies_over_many_unequal_workers_decode_accurately():
    random = np.random.default_rng(1)
    code = gradient_code("cyclic", 64, 47, speeds=random.lognormal(0, 1, 192)[128:])
    for _ in range(60):
        assert np.abs(code.decode(random.permutation(64)[47:]) @ code.matrix - 1).max() < 1e-9


def test_an_uneven_code_is_rebuilt_from_its_pickle_and_its_repr():
    code = gradient_code("hierarchical", 9, 1, speeds=np.array(SPEEDS), edges=3, edge_stragglers=1, seed=5)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(code)).matrix, code.matrix)
    np.testing.assert_array_equal(eval(repr(code)).matrix, code.matrix)


@pytest.mark.parametrize(
    ("scheme", "s", "options", "message"),
    [
        ("cyclic", 1, {"speeds": [1, 2, 3]}, "each of the 4 workers"),
        ("cyclic", 1, {"speeds": [1, 0, 1, 1]}, "above 0, got 0.0 for worker 1"),
        ("cyclic", 1, {"speeds": [1, 1, math.nan, 1], "parts": 4}, "got NaN for worker 2"),
        ("cyclic", 1, {"speeds": [1] * 4, "parts": 0}, r"parts must be in \[1, 4096\]"),
        ("cyclic", 1, {"parts": 8}, "parts is for codes with speeds"),
        ("fractional", 2, {"speeds": [1] * 4}, "use stragglers=1 or 3"),
        ("reed_solomon", 1, {"speeds": [1] * 4}, "scheme with speeds must be one of fractional, cyclic"),
        ("hierarchical", 1, {"speeds": [1] * 4, "edges": [0, 0, 0, 1]}, "for 1 workers on an edge"),
        ("hierarchical", 0, {"speeds": [1] * 4, "edge_stragglers": 2}, "for 2 edges"),
        ("hierarchical", 0, {"speeds": [1] * 4, "edges": [0, 1]}, "edges must be a count, or"),
    ],
)
def test_impossible_settings_are_named(scheme, s, options, message):
    with pytest.raises(ValueError, match=message):
        gradient_code(scheme, 4, s, **options)
