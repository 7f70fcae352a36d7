"""Admission, padding, eviction and the cap."""

import numpy as np
import pytest

import mxbridge as mx
from cases import contents, optimizer


def create(dim=2, module="adagrad", **settings):
    return mx.create_table(dim, optimizer(module), initializer=mx.initializers.constant(1), **settings)


def fill(table, start=0, batch=100):
    """Looks up new keys until the table refuses, and returns the first key of the refused batch."""
    for first in range(start, start + 10**6, batch):
        before = table.stats()
        try:
            table.lookup(np.arange(first, first + batch))
        except mx.TableFullError:
            assert table.stats() == before
            return first
    pytest.fail("the cap was never reached")


def test_a_key_is_admitted_in_the_batch_in_which_its_count_reaches_the_threshold():
    table = create(1, access_threshold=3)
    assert table.lookup([1, 1, 2, 2, 2]).ravel().tolist() == [0, 0, 1, 1, 1]
    table.lookup([1, 1], is_train=False)
    table.apply_gradients([1, 3], [[5], [5]])
    assert (table.keys().tolist(), table.stats()["pending"]) == ([2], 1)
    assert table.lookup([1]).tolist() == [[1]]
    assert table.slot("accumulator", 1) == pytest.approx(0.9)


def test_a_padding_key_reads_zeros_and_is_never_stored(tmp_path):
    table = create(padding_keys=[-1])
    table.apply_gradients([-1, 4], np.zeros((2, 2)))
    table.assign([-1], [[3, 3]])
    assert table.remove([-1]) == 0
    assert table.evict(keep=1) == 0
    table.save(tmp_path / "t")
    for each in (table, mx.load_table(tmp_path / "t")):
        assert each.lookup([-1, 4]).tolist() == [[0, 0], [1, 1]]
        assert (each.keys().tolist(), -1 in each) == ([4], False)


def test_idleness_counts_the_steps_since_a_key_was_looked_up_or_updated():
    table = create()
    for key in range(4):
        table.apply_gradients([key], [[1, 1]])
    table.lookup([0])
    table.lookup([1], is_train=False)
    assert table.evict(idle_steps=3) == 0
    assert table.evict(idle_steps=2) == 1
    assert table.keys().tolist() == [0, 2, 3]


def test_keep_keeps_the_most_often_seen():
    table = create()
    table.lookup(np.repeat([10, 20, 30, 40], [1, 70_000, 2, 65_536]))
    assert table.evict(keep=9) == 0
    assert table.evict(keep=2) == 2
    assert table.keys().tolist() == [20, 40]


def test_a_freed_row_is_reused_and_starts_fresh():
    table = mx.create_table(4, optimizer("lazy_adam"))
    table.apply_gradients([1], np.ones((1, 4)))
    row = table._java.java.engine().rowAddress(1)
    assert table.evict(keep=0) == 1
    rows = table.lookup([2, 1])
    assert table._java.java.engine().rowAddress(2) == row
    np.testing.assert_array_equal(rows, mx.create_table(4, optimizer("lazy_adam")).lookup([2, 1]))
    assert not table.slot("momentum", [2, 1]).any()
    assert table.stats().items() >= {"rows": 2, "admitted": 3, "evicted": 1}.items()


@pytest.mark.parametrize("cap", [100_000, 5_000_000])
def test_a_table_uses_most_of_its_cap_and_never_more(cap, tmp_path):
    table = create(16, max_bytes=cap)
    fill(table, batch=cap // 10_000)
    assert 0.7 * cap < len(table) * 16 * 2 * 4 < table.stats()["bytes"] <= cap
    table.save(tmp_path / "t")
    assert contents(mx.load_table(tmp_path / "t")) == contents(table)


@pytest.mark.parametrize(
    "call",
    [
        lambda table, keys: table.lookup(keys),
        lambda table, keys: table.lookup_pooled([keys]),
        lambda table, keys: table.apply_gradients(keys, np.ones((len(keys), 2))),
        lambda table, keys: table.assign(keys, np.zeros((len(keys), 2))),
    ],
)
def test_a_batch_that_would_pass_the_cap_is_refused_whole(call, tmp_path):
    table = create(max_bytes=50_000)
    refused = fill(table)
    table.save(tmp_path / "before")
    with pytest.raises(mx.TableFullError, match="max_bytes is 50000"):
        call(table, np.arange(refused - 50, refused + 100))
    table.save(tmp_path / "after")
    assert (tmp_path / "after").read_bytes() == (tmp_path / "before").read_bytes()
    call(table, np.arange(50))


def test_eviction_makes_room_for_ever():
    table = create(16, max_bytes=200_000)
    next_key = first_fill = fill(table)
    for _ in range(20):
        table.evict(keep=100)
        next_key = fill(table, next_key)
        assert len(table) >= 0.9 * first_fill


def test_pending_counts_are_capped_and_evicted():
    table = create(max_bytes=100_000, access_threshold=2)
    fill(table)
    assert len(table) == 0 < table.stats()["pending"]
    assert table.evict(keep=10) == 0
    assert table.stats()["pending"] == 0
    assert table.stats()["bytes"] < 10_000
    assert table.lookup([0, 1, 1]).tolist() == [[0, 0], [1, 1], [1, 1]]


@pytest.mark.parametrize("settings", [{}, {"max_rows": 700}, {"idle_steps": 2}, {"max_bytes": 1 << 20}], ids=str)
@pytest.mark.parametrize("hint", [10, 100_000])
def test_a_hint_of_the_size_changes_no_result(hint, settings):
    plain, hinted = create(**settings), create(expected_keys=hint, **settings)
    for keys in np.random.default_rng(0).integers(3000, size=(12, 500)):
        for table in (plain, hinted):
            table.apply_gradients(keys, table.lookup(keys))
    assert contents(hinted) == contents(plain)


def test_a_hint_of_the_size_takes_the_indexs_memory_at_once():
    assert 24 * 10**5 < create(expected_keys=10**5).stats()["bytes"] < 40 * 10**5
    assert create(expected_keys=10**9, max_rows=100).stats()["bytes"] < 10**4


@pytest.mark.parametrize("hint", [-1, 2**31, 1.5])
def test_a_bad_hint_of_the_size_is_refused(hint):
    with pytest.raises(ValueError, match="expected_keys"):
        create(expected_keys=hint)
