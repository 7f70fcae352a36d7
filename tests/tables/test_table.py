"""Keys, rows, addresses and refusals."""

import numpy as np
import pytest
from scipy import stats

import mxbridge as mx
from cases import FACTORIES, contents, optimizer
from mxbridge import initializers

EXTREMES = [0, -1, -2, -(2**63), 2**63 - 1]


@pytest.fixture
def table():
    with mx.create_table(2, optimizer("adagrad"), name="users") as table:
        table.apply_gradients([1, 2, 3], np.ones((3, 2)))
        yield table


def single(module, weight, **settings):
    table = mx.create_table(1, optimizer(module, **settings))
    table.assign([7], [[weight]])
    return table


def test_a_sum_of_negative_zeros_keeps_its_sign(kernel):
    table = mx.create_table(19, optimizer("gradient_descent", 1))
    zeros = np.full((3, 19), -0.0, np.float32)
    table.assign([7, 8], zeros[:2])
    table.apply_gradients([7, 8, 7], zeros)
    expected = zeros[:2] - [zeros[0] + zeros[2], zeros[1]]
    assert table.lookup([7, 8]).tobytes() == expected.tobytes()


def test_repeated_ids_are_summed_before_the_update():
    table = single("adagrad", 0.0)
    table.apply_gradients([7, 7], [[1], [2]])
    assert table.lookup(7).item() == pytest.approx(-0.095346, abs=1e-6)


def test_repeats_are_summed_in_batch_order(kernel):
    table = mx.create_table(9, optimizer("gradient_descent", 1), initializer=initializers.zeros())
    table.apply_gradients([1, 2] * 3, np.repeat([[1e8], [1e8], [1], [-1e8], [-1e8], [1]], 9, axis=1))
    np.testing.assert_array_equal(table.lookup([1, 2]), [[0] * 9, [-1] * 9])


def test_no_key_is_reserved_through_growth_and_saving(tmp_path):
    table = mx.create_table(1, optimizer("lazy_adam"))
    assert not any(key in table for key in EXTREMES)
    table.assign(EXTREMES, np.arange(5)[:, None])
    table.lookup(np.arange(1, 100_001))
    table.save(tmp_path / "t")
    for each in (table, mx.load_table(tmp_path / "t")):
        assert len(each) == 100_005
        assert each.lookup(EXTREMES, is_train=False).ravel().tolist() == [0, 1, 2, 3, 4]


def test_ids_never_pass_through_floats(table):
    ids = [16777216, 16777217, 2**53 + 1]
    table.lookup(ids)
    assert table.keys().tolist() == [1, 2, 3, *ids]
    assert 2**53 not in table


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "u8", ">i8", ">u8"])
def test_other_integers_are_the_same_keys(table, dtype):
    np.testing.assert_array_equal(table.lookup(np.array([3, 1], dtype)), table.lookup([3, 1]))


def test_uint64_keeps_its_bits(table):
    np.testing.assert_array_equal(table.lookup(np.array([2**64 - 1], np.uint64)), table.lookup([-1]))
    np.testing.assert_array_equal(table.lookup([2**64 - 1, -5]), table.lookup([-1, -5]))
    assert 2**64 - 1 in table


@pytest.mark.parametrize("shape", [(), (0,), (4,), (2, 3), (2, 0, 3)])
def test_rows_have_the_shape_of_the_ids_and_one_more_axis(table, shape):
    ids = np.ones(shape, np.int64)
    assert table.lookup(ids).shape == table.lookup(table.addresses(ids)).shape == (*shape, 2)
    table.apply_gradients(ids, np.zeros((*shape, 2)))
    assert table.step == 2


def test_inference_reads_zeros_and_changes_nothing(table):
    before = contents(table)
    assert table.lookup([99], is_train=False).tolist() == table.slot("accumulator", [99]).tolist() == [[0, 0]]
    table.addresses([98])
    assert contents(table) == before


def test_a_new_row_depends_only_on_seed_name_and_key():
    def row(before=(), module="adagrad", **settings):
        table = mx.create_table(8, optimizer(module), **{"name": "a", "seed": 1, **settings})
        table.lookup(np.array(before, np.int64))
        return table.lookup(5).tolist()

    assert row() == row(before=range(1000, 0, -1)) == row(module="ftrl")
    assert row(seed=2) != row() != row(name="b")


@pytest.mark.parametrize(
    ("initializer", "distribution"),
    [
        (initializers.normal(0.5, mean=2), stats.norm(2, 0.5)),
        (initializers.truncated_normal(3), stats.truncnorm(-2, 2, scale=3)),
        (initializers.uniform(-1, 3), stats.uniform(-1, 4)),
    ],
    ids=["normal", "truncated_normal", "uniform"],
)
def test_an_initializer_has_its_distribution(initializer, distribution):
    rows = mx.create_table(50, optimizer("gradient_descent"), initializer=initializer).lookup(np.arange(20_000))
    assert stats.kstest(rows.ravel(), distribution.cdf).pvalue > 0.001
    assert np.sum(rows > distribution.isf(1e-4)) == pytest.approx(100, abs=35)
    assert abs(np.corrcoef(rows[1:].ravel(), rows[:-1].ravel())[0, 1]) < 0.005


def test_constant_initializers_and_slots_start_as_given():
    ftrl = optimizer("ftrl", initial_accumulator_value=0.5)
    table = mx.create_table(2, ftrl, initializer=initializers.constant(3))
    assert table.lookup([1]).tolist() == [[3, 3]]
    assert (table.slot("accum", 1).tolist(), table.slot("linear", 1).tolist()) == ([0.5, 0.5], [0, 0])


def test_assign_sets_only_what_it_is_given_and_the_last_repeat_counts(table):
    table.assign([1, 9, 9], [[1, 1], [2, 2], [3, 3]])
    assert table.lookup([1, 9]).tolist() == [[1, 1], [3, 3]]
    np.testing.assert_allclose(table.slot("accumulator", [1, 9]), [[1.9, 1.9], [0.9, 0.9]])
    table.assign([9], [[0, 0]], slots={"accumulator": [[4, 5]]})
    assert table.slot("accumulator", 9).tolist() == [4, 5]


@pytest.mark.parametrize("dim", [1, 8192])
def test_the_smallest_and_largest_dims_train(dim):
    table = mx.create_table(dim, optimizer("lazy_adam"), initializer=initializers.zeros())
    table.apply_gradients([4, 5, 4], np.ones((3, dim)))
    np.testing.assert_allclose(table.lookup([4, 5, 6], is_train=False), np.outer([-0.1, -0.1, 0], [1] * dim), rtol=1e-5)


def test_addresses_outlast_growth_eviction_and_their_keys_array(table):
    keys = np.array([1, 50])
    addresses = table.addresses(keys)
    keys[:] = 0
    first = table.lookup(addresses)
    table.lookup(np.arange(100, 50_000))
    np.testing.assert_array_equal(table.lookup(addresses), first)
    table.remove([1])
    table.assign([-7], [[9, 9]])  # into the row that key 1 had
    assert table.lookup(addresses, is_train=False).tolist() == [[0, 0], first[1].tolist()]
    table.apply_gradients(addresses, np.ones((2, 2)))
    assert table.lookup(-7).tolist() == [9, 9]


def test_ftrl_solves_a_weight_from_its_slots_even_for_a_zero_gradient():
    table = single("ftrl", 0.5)
    table.assign([8], [[0.25]])
    table.apply_gradients([7], [[0]])
    assert table.lookup([7, 8]).tolist() == [[0], [0.25]]


def test_ftrl_at_rate_zero_advances_only_its_accumulator():
    table = single("ftrl", 0.5, learning_rate=0, initial_accumulator_value=1)
    table.apply_gradients([7], [[2]])
    assert [table.lookup(7).item(), table.slot("accum", 7).item(), table.slot("linear", 7).item()] == [0.5, 5, 0]


def test_ftrl_at_a_huge_power_is_held_back():
    table = single("ftrl", 0.5, learning_rate_power=-50)
    with pytest.raises(mx.DivergenceError, match="key 7"):
        table.apply_gradients([7], [[0.01]])
    assert (table.lookup(7).item(), table.slot("linear", 7).item()) == (0.5, 0)


def test_a_tiny_epsilon_does_not_become_zero():
    table = single("lazy_adam", 0.5, epsilon=1e-50)
    table.apply_gradients([7], [[0]])
    assert table.lookup(7).item() == 0.5


def test_beta2_of_one_freezes_the_weights_whatever_the_gradient():
    table = single("lazy_adam", 0.5, beta2=1, epsilon=1e-50)
    table.apply_gradients([7], [[1e14]])
    assert table.lookup(7).item() == 0.5


def test_a_value_that_diverges_is_held_back_and_the_rest_applies(kernel):
    table = mx.create_table(19, optimizer("gradient_descent_by_addr", 10, weight_decay=1))
    rows = np.ones((2, 19), np.float32)
    rows[1, [3, 17]] = 1e38
    table.assign([5, 6], rows)
    with pytest.raises(mx.DivergenceError, match="key 6"):
        table.apply_gradients([5, 6], np.zeros((2, 19)))
    np.testing.assert_array_equal(table.lookup([5, 6]), np.where(rows == 1, -9, rows))
    assert table.step == 1


@pytest.mark.parametrize("module", FACTORIES)
@pytest.mark.parametrize("poison", [[np.nan, 0], [0, np.inf], [-np.inf, np.inf], [6e14, 6e14], [1e300, 0]], ids=str)
def test_a_poisoned_gradient_names_its_key_and_changes_nothing(module, poison, kernel):
    table = mx.create_table(11, optimizer(module))
    table.lookup([1, 2])
    before = contents(table)
    for column in (2, 10):
        grads = np.ones((4, 11))
        grads[[1, 3], column] = poison
        with pytest.raises(ValueError, match="key 77 "):
            table.apply_gradients([1, 77, 3, 77], grads)
    assert contents(table) == before


def test_a_negative_nan_is_refused_before_anything_is_compiled(run_python):
    run_python("""
        import numpy as np, pytest, mxbridge as mx
        table = mx.create_table(16, mx.optimizers.adagrad.create_hash_optimizer())
        grads = np.zeros((2, 16), np.float32)
        grads[1, 3] = np.copysign(np.nan, -1)
        with pytest.raises(ValueError, match="key 2 has NaN: nothing was applied"):
            table.apply_gradients([1, 2], grads)
        assert (len(table), table.step, mx.info()["kernel"]) == (0, 0, "simd")
    """)


def test_it_is_the_sum_that_is_limited(table):
    table.apply_gradients([1, 1, 2], [[2e15, 0], [-2e15, 0], [9e14, 0]])
    assert table.step == 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: t.lookup([1.0]), "ids must be 64-bit integers"),
        (lambda t: t.lookup(np.array([1.0])), "ids must be integers, got float64"),
        (lambda t: t.lookup(np.array([True])), "ids must be integers"),
        (lambda t: t.lookup(["a"]), "hash_keys"),
        (lambda t: t.lookup(None), "ids must be integers"),
        (lambda t: t.lookup([2**64]), "ids must be 64-bit integers"),
        (lambda t: t.lookup([[1], [2, 3]]), "ids cannot be read"),
        (lambda t: t.lookup([None, 9007199254740993]), "null at row 0"),
        (lambda t: t.lookup(np.ma.array([8, 9], mask=[0, 1])), "null at row 1"),
        (lambda t: t.lookup([9], is_train="no"), "is_train must be True or False"),
        (lambda t: t.lookup([9], out=np.empty((2, 2), np.float32)), r"out must have shape \(1, 2\)"),
        (lambda t: t.lookup([9], out=np.empty((1, 2))), "out must be float32"),
        (lambda t: t.lookup([9], out=np.empty((1, 4), np.float32)[:, ::2]), "C-contiguous"),
        (lambda t: t.lookup([9], out=np.frombuffer(bytes(8), np.float32).reshape(1, 2)), "writable"),
        (lambda t: t.lookup([9], out=[[0, 0]]), "must be a NumPy array"),
        (lambda t: t.apply_gradients([8, 9], np.ones((1, 2))), r"grads must have shape \(2, 2\), got \(1, 2\)"),
        (lambda t: t.apply_gradients([8, 9], np.ones(4)), "grads must have shape"),
        (lambda t: t.apply_gradients([9], [["a", "b"]]), "grads must be real numbers"),
        (lambda t: t.apply_gradients([9], [[1j, 0]]), "grads must be real numbers"),
        (lambda t: t.apply_gradients([9], None), "grads must be real numbers"),
        (lambda t: t.assign([8, 9], [[0, 0], [0, np.nan]]), "rows must be finite, but key 9"),
        (lambda t: t.assign([9], [[0, 0]], slots={"accumulator": [[np.inf, 0]]}), "'accumulator' must be finite"),
        (lambda t: t.assign([9], [[0, 0]], slots={"momentum": [[0, 0]]}), r"slots \['accumulator'\]"),
        (lambda t: t.assign([9], [[0, 0]], slots=[[0, 0]]), "slots must be"),
        (lambda t: t.slot("momentum", [1]), r"\[accumulator\], got 'momentum'"),
        (lambda t: 1.0 in t, "key must be an integer"),
        (lambda t: t.lookup(mx.create_table(2, t.optimizer).addresses([9])), "another table's"),
        (lambda t: t.apply_gradients(mx.create_table(2, t.optimizer).addresses([9]), [[0, 0]]), "another table's"),
        (lambda t: t.evict(), "idle_steps, keep or both"),
        (lambda t: t.evict(idle_steps=0), "idle_steps must be in"),
        (lambda t: t.evict(idle_steps=1, keep=-1), "keep must be at least 0"),
        (lambda t: t.save(3), "path must be"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(table, call, message):
    before = contents(table)
    with pytest.raises(ValueError, match=message):
        call(table)
    assert contents(table) == before


@pytest.mark.parametrize(
    ("argument", "value"),
    [
        *(("dim", dim) for dim in (0, 8193, 2**40, 2.0, True)),
        ("optimizer", "adagrad"),
        ("name", 3),
        ("name", "x" * 256),
        ("initializer", np.zeros),
        ("seed", 2**64),
        ("access_threshold", 0),
        ("padding_keys", [0.5]),
        ("padding_keys", range(5000)),
        ("max_bytes", 0),
        ("max_bytes", 100),
    ],
)
def test_a_bad_setting_is_named(argument, value):
    with pytest.raises(ValueError, match=f"{argument} must"):
        mx.create_table(**{"dim": 2, "optimizer": optimizer("adagrad"), argument: value})


@pytest.mark.parametrize(
    ("initializer", "argument"),
    [
        (initializers.normal(-1), "stddev"),
        (initializers.uniform(1, 0), "maxval"),
        (initializers.constant(1e39), "value"),
    ],
)
def test_a_bad_initializer_is_named(initializer, argument):
    with pytest.raises(ValueError, match=f"{argument} must be in"):
        mx.create_table(2, optimizer("adagrad"), initializer=initializer)


def test_a_closed_table_refuses_everything_and_its_results_stay_valid(table, tmp_path):
    rows, addresses, exported = table.lookup([1]), table.addresses([1]), table.to_arrow()
    expected = rows.tolist()
    table.close()
    table.close()
    for call in [
        lambda: table.lookup([1]),
        lambda: table.lookup(addresses),
        lambda: table.apply_gradients(addresses, [[0, 0]]),
        lambda: table.lookup_pooled([[1]]),
        lambda: table.assign([1], [[0, 0]]),
        lambda: table.evict(keep=0),
        lambda: table.save(tmp_path / "t"),
        lambda: len(table),
        lambda: table.step,
        table.keys,
    ]:
        with pytest.raises(ValueError, match="table 'users' is closed"):
            call()
    assert rows.tolist() == exported["weights"].to_pylist()[:1] == expected
    assert not list(tmp_path.iterdir())
