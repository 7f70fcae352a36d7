import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mxbridge as mx
from export_cases import decoded, random_table, table_of
from mxbridge._jvm import java_class


@pytest.fixture(params=[("fp32", 17), ("fp16", 17), ("int8", 3), ("int8", 17), ("int8", 64)], ids=str)
def pair(request, tmp_path):
    """An export, and a table of the rows that NumPy reads from its file."""
    precision, dim = request.param
    mx.export(random_table(700, dim, padding_keys=[-1]), tmp_path / "export", precision=precision)
    with mx.open_export(tmp_path / "export") as served:
        yield served, table_of(*decoded(tmp_path / "export"), padding_keys=[-1])


def some_keys(table, size, random):
    return random.choice(np.append(table.keys(), [-1] * 50 + list(range(1, 50))), size)


def test_lookups_read_the_stored_rows_and_zeros_for_other_keys(pair):
    served, table = pair
    ids = some_keys(table, (3000, 3), np.random.default_rng(0))
    assert_array_equal(served.lookup(ids), table.lookup(ids, is_train=False))
    assert served.lookup(0).shape == (table.dim,)
    assert served.lookup([]).shape == (0, table.dim)
    assert (0 in served.table(), 1 in served.table(), len(served.table())) == (True, False, 700)


def test_bags_pool_as_the_table_does_on_any_number_of_threads(pair, threads):
    served, table = pair
    random = np.random.default_rng(1)
    offsets = np.cumsum([0, 0, 1, 32, 33, 300, 0, *random.integers(40, size=500)])
    bags = some_keys(table, offsets[-1], random), offsets
    for combiner in ("sum", "mean", "sqrtn"):
        for weights in (None, random.uniform(-1 if combiner != "mean" else 0, 2, offsets[-1])):
            expected = table.lookup_pooled(bags, combiner=combiner, weights=weights, is_train=False)
            threads(1)
            got = served.lookup_pooled(bags, combiner=combiner, weights=weights)
            threads(3)
            assert_array_equal(served.lookup_pooled(bags, combiner=combiner, weights=weights), got)
            assert_allclose(got, expected, rtol=0, atol=2e-4 if served.table().precision == "int8" else 0)


@pytest.mark.parametrize("dim", [1, 8, 15, 16, 31, 32, 33, 41, 64, 73, 128, 150])
def test_int8_bags_have_the_same_bits_on_both_kernels(tmp_path, dim):
    table, random = random_table(700, dim), np.random.default_rng(dim)
    mx.export(table, tmp_path / "export", precision="int8")
    bags, weights = some_keys(table, (200, 45), random), random.normal(size=200 * 45)
    kernels, pooled = java_class("io.mxbridge.internal.kernel.Kernels"), {}
    with mx.open_export(tmp_path / "export") as served:
        for simd in (False, True):
            kernels.allowSimd(simd)
            pooled[kernels.isSimd()] = served.lookup_pooled(bags, weights=weights)
    assert pooled[True].tobytes() == pooled[False].tobytes()
    rows = table_of(*decoded(tmp_path / "export")).lookup(bags, is_train=False)
    assert_allclose(pooled[True], np.einsum("bk,bkd->bd", weights.reshape(bags.shape), rows), rtol=0, atol=2e-4)


def test_the_largest_sum_of_codes_does_not_overflow(tmp_path, kernel):
    row = np.resize([1, -1, -1, 1, 1], 73)
    mx.export(table_of([5], [row]), tmp_path / "export", precision="int8")
    with mx.open_export(tmp_path / "export") as served:
        for size in range(1, 70):
            for sign in (1, -1):
                pooled = served.lookup_pooled([[5] * size], weights=np.full(size, sign))
                assert_allclose(pooled[0], sign * size * row, rtol=1e-5)


@pytest.mark.parametrize("metric", ["dot", "cosine"])
def test_nearest_is_that_of_the_table(pair, metric, kernel):
    served, table = pair
    queries = np.random.default_rng(2).normal(size=(20, table.dim))
    queries[3] = 0
    exclude = table.nearest(queries, 4)[0]
    for asked, k, left_out in [(queries, 10, exclude), (queries[0], 5, None), (queries[:2], 1000, exclude[:2])]:
        expected = table.nearest(asked, k, metric=metric, exclude=left_out)
        for got, wanted in zip(served.nearest(asked, k, metric=metric, exclude=left_out), expected, strict=True):
            assert_array_equal(got, wanted)


def test_a_group_keeps_its_features_and_combiners(tmp_path):
    users, items = table_of([1, 2], [[1, 2], [3, 4]]), table_of([5, 6, 7], np.arange(9).reshape(3, 3))
    group = mx.TableGroup({"user": users, "item": items, "seen": items}, combiners={"seen": "mean"})
    mx.export(group, tmp_path / "export")
    batch = pa.table({"user": [0, 2, 1], "item": [5, 9, 6], "seen": [[7], [5, 6], []], "w": [[1], [3, 1], []]})[1:]
    with mx.open_export(tmp_path / "export") as served:
        assert (served.tables, served.features) == (["user", "item"], ["user", "item", "seen"])
        matrix = served.lookup(batch, concat=True, weights={"seen": "w"})
        assert matrix.tolist() == [[3, 4, 0, 0, 0, 0.75, 1.75, 2.75], [1, 2, 3, 4, 5, 0, 0, 0]]
        expected = group.lookup(batch, is_train=False)
        assert {name: rows.tolist() for name, rows in served.lookup(batch.to_pydict()).items()} == {
            name: rows.tolist() for name, rows in expected.items()
        }
        assert served["seen"].lookup(7).tolist() == [6, 7, 8]
        with pytest.raises(ValueError, match="name one"):
            served.lookup([1])
        with pytest.raises(ValueError, match="one column 'item'"):
            served.lookup({"user": [1]})


def test_bad_input_is_refused(tmp_path):
    mx.export(random_table(5, 4), tmp_path / "export")
    with mx.open_export(tmp_path / "export") as served:
        table = served.table()
        for call, message in [
            (lambda: served.lookup([1.5]), "integers"),
            (lambda: served.lookup({"a": [1]}), "not of a group"),
            (lambda: served["users"], "got 'users'"),
            (lambda: served.lookup_pooled(([1, 2], [0, 3])), "offsets"),
            (lambda: served.lookup_pooled(([1, 2], [0, 2, 1, 2])), "must not decrease"),
            (lambda: served.lookup_pooled([[1]], weights=[np.nan]), "finite"),
            (lambda: served.nearest(np.ones(3), 1), "shape"),
            (lambda: served.nearest(np.ones(4), 0), "k must be"),
            (lambda: served.pin().reload(), "pinned"),
        ]:
            with pytest.raises(ValueError, match=message):
                call()
    with pytest.raises(ValueError, match="closed"):
        table.lookup([1])
