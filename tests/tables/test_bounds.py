"""Tables that evict by themselves, under max_rows and idle_steps."""

import json
from collections import OrderedDict
from pathlib import Path

import numpy as np
import pytest
import safetensors
import safetensors.numpy

import mxbridge as mx
from cases import contents, optimizer

STORED = Path(__file__).parents[1] / "stored"


def create(**settings):
    return mx.create_table(2, optimizer("adagrad"), **settings)


def step(table, keys):
    table.apply_gradients(keys, table.lookup(keys) + 1)


def drifting(steps, batch, drift, seed=0):
    """Zipf keys whose ranks slide, so that each key is hot for a while."""
    random = np.random.default_rng(seed)
    return [random.zipf(1.1, batch) % 10**6 - int(drift * number) for number in range(steps)]


def stored_state(table, path):
    table.save(path)
    tensors = safetensors.numpy.load_file(path)
    columns = ("keys", "counts", "last_steps")
    return [sorted(zip(*(tensors[group + name] for name in columns), strict=True)) for group in ("", "pending_")]


@pytest.mark.parametrize("cap", [1, 7, 300, 5000])
@pytest.mark.parametrize("threshold", [1, 3])
def test_no_call_passes_the_cap_or_evicts_its_own_keys(cap, threshold):
    table = create(max_rows=cap, access_threshold=threshold, padding_keys=[0])
    random = np.random.default_rng(cap)
    for _ in range(120):
        keys = random.integers(0, 20 * cap, random.integers(1, cap + 1))
        before = table.keys()
        held, rows = np.intersect1d(before, keys), table.lookup(before, is_train=False)
        call = random.integers(4)
        if call == 0:
            table.assign(keys, np.ones((len(keys), 2)))
            held = np.setdiff1d(keys, [0])
        elif call == 1:
            table.apply_gradients(keys, np.ones((len(keys), 2)))
        else:
            table.lookup(np.repeat(keys, call - 1))
        after, stats = table.keys(), table.stats()
        assert len(after) == stats["admitted"] - stats["evicted"] <= cap
        assert len(after) == cap or not stats["evicted"]
        assert stats["pending"] <= 4 * cap
        assert np.isin(held, after).all()
        untouched = np.isin(before, after) & ~np.isin(before, keys)
        assert np.array_equal(table.lookup(before[untouched], is_train=False), rows[untouched])
    assert table.stats()["evicted"] > 0


def test_a_batch_with_more_distinct_keys_than_the_cap_is_refused_whole(tmp_path):
    table = create(max_rows=4, idle_steps=1, padding_keys=[-1])
    step(table, [1, 2, 3, 4, -1, 4])
    before = contents(table), stored_state(table, tmp_path / "table")
    keys, rows = np.arange(3, 8), np.ones((5, 2))
    for call in (table.lookup, lambda ids: table.apply_gradients(ids, rows), lambda ids: table.assign(ids, rows)):
        with pytest.raises(mx.TableFullError, match=r"5 distinct keys, but max_rows .* is 4"):
            call(keys)
    other = create(max_rows=5)
    other.lookup(np.arange(10, 15))
    with pytest.raises(mx.TableFullError):
        mx.TableGroup({"other": other, "table": table}).lookup({"other": keys, "table": keys})
    assert other.keys().tolist() == [10, 11, 12, 13, 14]
    assert table.lookup(keys, is_train=False)[:2].all()
    assert (contents(table), stored_state(table, tmp_path / "table")) == before


def test_keys_that_await_their_update_outlast_all_others():
    table = create(max_rows=20_000)
    for _ in range(8):
        step(table, np.arange(20_000))
    waiting = np.arange(10**6, 10**6 + 19_900).reshape(-1, 100)
    for keys in waiting:
        table.lookup(keys)
    assert np.isin(waiting, table.keys()).all()


@pytest.mark.parametrize("updates", [True, False])
def test_frequent_keys_outlast_rare_ones_but_not_for_ever(updates):
    table = create(max_rows=4000)
    use = (lambda keys: step(table, keys)) if updates else table.lookup
    hot, rare = np.arange(100), iter(np.arange(1000, 10**6).reshape(-1, 200))
    use(np.repeat(hot, 1000))
    for _ in range(30):
        use(next(rare))
    assert np.isin(hot, table.keys()).mean() > 0.9  # LRU would have dropped them all
    for _ in range(200):
        use(next(rare))
    assert not np.isin(hot, table.keys()).any()


@pytest.mark.parametrize("drift", [0, 1, 20])
def test_the_hit_rate_is_at_least_that_of_an_exact_lru(drift):
    table, recent = create(max_rows=3000), OrderedDict()
    hits = lru_hits = 0
    for keys in drifting(600, 250, drift):
        hits += table.lookup(keys, is_train=False).any(axis=1).sum()
        step(table, keys)
        lru_hits += sum(key in recent for key in keys.tolist())
        for key in keys.tolist():
            recent[key] = recent.pop(key, None)
        while len(recent) > 3000:
            recent.popitem(last=False)
    assert hits >= lru_hits


@pytest.mark.parametrize("idle_steps", [1, 5, 40])
@pytest.mark.parametrize("threshold", [1, 1000])
def test_idle_keys_go_on_time(idle_steps, threshold, tmp_path):
    table, last_used = create(idle_steps=idle_steps, access_threshold=threshold, padding_keys=[-5]), {}
    for number, keys in enumerate(np.random.default_rng(0).integers(0, 10**4, (110, 100))):
        step(table, keys)
        last_used |= dict.fromkeys(keys.tolist(), number)
        if number % 9 == 0:
            held = {entry[0] for group in stored_state(table, tmp_path / "table") for entry in group}
            assert held >= {key for key, last in last_used.items() if number - last <= idle_steps}
            assert held <= {key for key, last in last_used.items() if number - last <= idle_steps + idle_steps // 8}
    assert not table.lookup(-5).any()


@pytest.mark.parametrize(
    "settings",
    [{"max_rows": 6000}, {"idle_steps": 16}, {"max_rows": 3000, "idle_steps": 24, "access_threshold": 2}],
    ids=str,
)
def test_the_same_keys_go_on_any_thread_count_and_after_any_resume(settings, threads, tmp_path):
    def run(thread_count, resume_every):
        threads(thread_count)
        table = create(**settings)
        for number, keys in enumerate(drifting(70, 3000, 3)):
            table.lookup(keys)
            if number % resume_every == 1:
                table.save(tmp_path / "table")
                table = mx.load_table(tmp_path / "table")
            if not 30 < number < 50:  # for a while no step is taken
                table.apply_gradients(keys, np.ones((len(keys), 2)))
        assert table.stats()["evicted"] > 1000
        return contents(table), stored_state(table, tmp_path / "table")

    assert run(1, 1) == run(4, 1) == run(3, 4)


def test_memory_stops_growing_at_the_cap_and_the_index_shrinks_after_idle_keys():
    table, sizes = create(max_rows=10_000), []
    for keys in np.arange(300_000).reshape(-1, 500):
        step(table, keys)
        sizes.append(table.stats()["bytes"])
    assert sizes[-1] <= 1.1 * sizes[60] < 10_000 * 100
    idle = create(idle_steps=2)
    idle.lookup(np.arange(100_000))
    full = idle.stats()["bytes"]
    for _ in range(20):
        step(idle, [1])
    assert len(idle) == 1
    assert idle.stats()["bytes"] < full - 100_000 * 25


def test_a_small_table_is_small():
    table = mx.create_table(64, optimizer("lazy_adam"))
    table.lookup([1, 2, 3])
    assert table.stats()["bytes"] < 5000


@pytest.mark.parametrize("keep", [1, 500, 39_000, 59_999])
def test_evict_keeps_exactly_the_best_of_a_large_table(keep, threads):
    threads(3)
    random = np.random.default_rng(keep)
    keys = random.integers(-(2**63), 2**63, 60_000)
    counts, steps = random.integers(1, 4, len(keys)), random.integers(0, 3, len(keys))
    table = create()
    for number in range(3):
        step(table, np.repeat(keys[steps == number], counts[steps == number]))
    rows = table.lookup(keys, is_train=False)
    assert table.evict(keep=keep) == len(keys) - keep
    best = np.lexsort((keys, -steps, -counts))[:keep]
    assert np.array_equal(table.keys(), np.sort(keys[best]))
    table.lookup(np.arange(len(keys) - keep))  # takes every freed row
    assert np.array_equal(table.lookup(keys[best], is_train=False), rows[best])


@pytest.mark.parametrize("name", ["max_rows", "idle_steps"])
@pytest.mark.parametrize("value", [0, -1, 2**31, 1.5, True, "9"])
def test_a_bad_bound_is_refused_by_name(name, value):
    with pytest.raises(ValueError, match=name):
        create(**{name: value})


@pytest.mark.parametrize(("settings", "version"), [({}, "1"), ({"max_rows": 9}, "2"), ({"idle_steps": 9}, "2")])
def test_only_a_bounded_table_needs_version_2(settings, version, tmp_path):
    create(**settings).save(tmp_path / "table")
    with safetensors.safe_open(tmp_path / "table", "numpy") as file:
        metadata = file.metadata()
    assert metadata["format_version"] == version
    assert {name: int(metadata[name]) for name in ("max_rows", "idle_steps") if name in metadata} == settings


def test_a_stored_bounded_table_goes_on_as_it_would_have():
    table = mx.load_table(STORED / "bounded-v2.safetensors")
    for number in range(20):
        step(table, np.arange(30) ** 2 % 41 + 13 * number)
    assert table.to_arrow(slots=True).to_pydict() == json.loads((STORED / "bounded-v2.json").read_text())


def test_keys_that_move_into_the_places_of_removed_ones_are_admitted_as_themselves():
    table, keys = create(idle_steps=1000, access_threshold=2), np.arange(5000)
    step(table, keys)
    table.remove(keys[:500])
    step(table, keys[500:])  # its search for idle keys evicts none, but closes the index's gaps
    np.testing.assert_array_equal(table.keys(), keys[500:])
    assert table.stats()["pending"] == 0
