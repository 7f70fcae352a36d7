"""What a delta holds, what it follows, and what is refused."""

import threading
from pathlib import Path

import numpy as np
import pytest

import mxbridge as mx
from cases import contents, optimizer
from file_contents import overwrite, read, replay, rewrite
from mxbridge._jvm import java_class
from stored_inputs import STORED, record


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def create(rows=100, rate=0.1, **settings):
    table = mx.create_table(2, optimizer("lazy_adam", rate), **settings)
    table.assign(np.arange(rows), np.ones((rows, 2)))
    return table


def train(table, keys):
    table.apply_gradients(keys, table.lookup(keys) + 1)


def listed(file, name):
    return sorted(read(file)[1][name].tolist())


@pytest.fixture
def chain():
    """A table that was saved as ``base``, ``1``, ``2`` and ``3``."""
    table = create(padding_keys=[-1])
    table.save("base")
    for number in (1, 2, 3):
        train(table, [number, 50, 100 + number])
        table.remove([10 + number])
        table.save_delta(str(number))
    return table


def test_a_delta_holds_the_keys_that_were_updated_looked_up_or_removed_and_no_others():
    table = create(access_threshold=2, padding_keys=[-1])
    table.save("base")
    table.apply_gradients([1], [[1, 1]])
    table.lookup([2, 200, -1])
    table.lookup([3, 300], is_train=False)
    table.remove([4, 5, 400, -1])
    table.lookup([5])
    table.save_delta("first")
    assert [listed("first", name) for name in ("keys", "pending_keys", "removed_keys")] == [[1, 2], [5, 200], [4, 5]]
    table.save_delta("second")
    assert sum(tensor.size for tensor in read("second")[1].values()) == 0
    assert contents(mx.load_table("base", deltas=["first", "second"])) == contents(table)


def test_an_update_is_in_the_delta_after_the_one_that_had_its_lookup():
    table = create()
    table.save("base")
    addresses = table.addresses([7])
    table.lookup(addresses)
    table.save_delta("first")
    table.apply_gradients(addresses, [[1, 1]])
    table.save_delta("second")
    assert listed("first", "keys") == listed("second", "keys") == [7]


def test_counts_that_fade_in_a_full_table_that_takes_no_steps_are_in_the_delta():
    table = create(rows=0, max_rows=1000)
    table.lookup(np.arange(4000) % 1000)
    table.save("base")
    table.lookup(np.arange(1000, 1100))
    table.save_delta("delta")
    table.save("full")
    assert 2 in read("delta")[1]["counts"]
    assert replay("base", "delta") == replay("full")


def test_after_many_removals_a_delta_names_the_keys_that_stay():
    table = create(rows=4000)
    table.save("base")
    table.remove(np.arange(1000, 4000))
    train(table, [0, 3999])
    table.save_delta("delta")
    assert (listed("delta", "keys"), listed("delta", "kept_keys")) == ([0, 3999], list(range(1, 1000)))
    assert contents(mx.load_table("base", deltas=["delta"])) == contents(table)


def test_keys_that_churn_for_ever_after_one_save_take_no_more_memory():
    live_bytes = java_class("io.mxbridge.internal.memory.Block").liveBytes
    saved, unsaved = tables = [create(rows=5000, max_rows=5000) for _ in range(2)]
    saved.save("base")
    growth = []
    for table in tables:
        before = live_bytes()
        for first in range(5000, 100_000, 500):
            train(table, np.arange(first, first + 500))
        growth.append(live_bytes() - before)
    assert growth[0] <= growth[1] + 1.25 * 5000
    saved.save_delta("delta")
    assert contents(mx.load_table("base", deltas=["delta"])) == contents(unsaved)


@pytest.mark.parametrize(
    ("deltas", "cause"),
    [
        (["2"], r"2 cannot be applied: it follows \w+, saved at step 1, but the table is \w+, at step 0"),
        (["1", "3"], "3 cannot be applied: .* none missing"),
        (["2", "1"], "2 cannot be applied: .* in order"),
        (["1", "1"], "1 cannot be applied: the table has its changes already"),
        (["1", "2", "1"], "1 cannot be applied: it follows"),
        (["foreign"], "foreign cannot be applied: .* of one base"),
        (["1", "cut"], "cut is truncated"),
        (["base"], "base is a checkpoint, not a delta"),
    ],
)
def test_a_delta_out_of_place_is_refused_with_nothing_changed(chain, deltas, cause):
    other = create(padding_keys=[-1], seed=1)
    other.save("other")
    other.save_delta("foreign")
    Path("cut").write_bytes(Path("2").read_bytes()[:-1])
    with pytest.raises(ValueError, match=cause):
        mx.load_table("base", deltas=deltas)
    replica, applied = mx.load_table("base"), []
    for delta in deltas:
        if delta != str(len(applied) + 1):
            with pytest.raises(ValueError, match=cause):
                replica.apply_delta(delta)
            break
        replica.apply_delta(delta)
        applied.append(delta)
    for rest in ["1", "2", "3"][len(applied) :]:
        replica.apply_delta(rest)
    assert contents(replica) == contents(chain)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda metadata, *_: metadata.update(format_version="2"), "format version 2.*upgrade mxbridge"),
        (lambda metadata, *_: metadata.update(rows="99"), "would leave 100 rows"),
        (lambda metadata, *_: metadata.update(changed_rows="4"), "not as the metadata says"),
        (lambda metadata, *_: metadata.update(removed=str(10**15)), "not as the metadata says"),
        (lambda metadata, *_: metadata.update(padding_keys="[]"), "settings are not those"),
        (lambda metadata, *_: metadata.pop("parent"), "lacks 'parent'"),
        (overwrite("keys", np.array([5, 5])), "stored twice"),
        (overwrite("removed_keys", np.array([-1])), "would leave 101 rows"),
        (overwrite("weights", np.array([np.inf], np.float32)), "must be finite"),
        (overwrite("last_steps", np.array([9])), "impossible count or age"),
    ],
)
def test_right_checksums_do_not_excuse_a_wrong_delta(chain, change, cause):
    replica, good = mx.load_table("base"), Path("1").read_bytes()
    rewrite(Path("1"), change)
    with pytest.raises(ValueError, match=cause):
        replica.apply_delta("1")
    assert contents(replica) == contents(mx.load_table("base"))
    Path("1").write_bytes(good)
    for delta in "123":
        replica.apply_delta(delta)
    assert replica.evict(idle_steps=1) == chain.evict(idle_steps=1)  # nothing was left pinned
    assert contents(replica) == contents(chain)


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table.lookup([1]),
        lambda table: table.remove([1]),
        lambda table: table.apply_gradients(np.array([], int), np.zeros((0, 2))),
    ],
)
def test_a_table_that_has_changed_takes_no_delta(chain, change):
    replica = mx.load_table("base")
    change(replica)
    with pytest.raises(ValueError, match="has changed since it was saved or loaded"):
        replica.apply_delta("1")


def test_misuses_are_named(chain):
    with pytest.raises(ValueError, match="nothing to follow: save in full first"):
        create().save_delta("delta")
    with pytest.raises(ValueError, match="load the delta's base"):
        create().apply_delta("1")
    with pytest.raises(ValueError, match="base is a full checkpoint, which a delta would destroy"):
        chain.save_delta("base")
    with pytest.raises(ValueError, match="1 is a delta, not a checkpoint"):
        mx.load_table("1")
    for deltas in ("123", Path("1"), {"1", "2"}, [1], None):
        with pytest.raises(ValueError, match="deltas must be a list of paths, in order"):
            mx.load_table("base", deltas=deltas)
    with pytest.raises(FileNotFoundError, match="absent"):
        mx.load_table("base", deltas=["1", "absent"])
    assert sorted(path.name for path in Path().iterdir()) == ["1", "2", "3", "base"]


def test_a_full_save_starts_a_new_chain_unless_nothing_has_changed(chain):
    chain.save("copy")
    mx.load_table("base", deltas=["1", "2", "3"]).save("merged")
    train(chain, [0])
    chain.save_delta("4")
    for base, deltas in ("copy", "4"), ("merged", "4"), ("base", "1234"):
        assert contents(mx.load_table(base, deltas=list(deltas))) == contents(chain)
    train(chain, [0])
    chain.save("new")
    chain.save_delta("5")
    assert contents(mx.load_table("new", deltas=["5"])) == contents(chain)
    with pytest.raises(ValueError, match="5 cannot be applied"):
        mx.load_table("merged", deltas=["4", "5"])


def test_the_rate_follows_a_delta_unless_it_is_read_at_each_step():
    table = create(rate=lambda step: 0.5**step)
    table.save("base")
    for _ in range(3):
        train(table, [0])
    table.save_delta("delta")
    stored, live = mx.load_table("base"), mx.load_table("base", learning_rate=lambda step: 0.5**step)
    for replica in stored, live:
        replica.apply_delta("delta")
    assert stored.optimizer == mx.load_table("base", deltas=["delta"]).optimizer == optimizer("lazy_adam", 0.25)
    for each in table, live:
        train(each, [0])
    assert contents(live) == contents(table)


def test_a_chain_has_its_last_cap_and_a_delta_that_does_not_fit_changes_nothing():
    create(max_bytes=50_000).save("base")
    table = mx.load_table("base", max_bytes=10**6)
    train(table, np.arange(5000))
    table.save_delta("delta")
    assert contents(mx.load_table("base", deltas=["delta"])) == contents(table)
    replica = mx.load_table("base")
    with pytest.raises(mx.TableFullError, match="max_bytes is 50000"):
        replica.apply_delta("delta")
    assert contents(replica) == contents(mx.load_table("base"))


def test_a_delta_fits_under_the_cap_that_its_table_kept_to():
    table = create(rows=0, max_bytes=400_000, access_threshold=2)
    table.lookup(np.arange(9000))
    table.save("base")
    table.evict(keep=0)
    with pytest.raises(mx.TableFullError):
        for first in range(10_000, 30_000, 50):
            table.assign(np.arange(first, first + 50), np.ones((50, 2)))
    table.save_delta("delta")
    replica = mx.load_table("base", deltas=["delta"])
    assert contents(replica) == contents(table)
    assert replica.stats()["bytes"] <= 400_000


def test_a_replica_searches_and_reads_the_rows_that_a_delta_brings(chain):
    replica = mx.load_table("base")
    addresses = replica.addresses([11, 101, 50])
    replica.lookup(addresses, is_train=False)
    replica.nearest([-1, -1], 1)
    for delta in "123":
        replica.apply_delta(delta)
    np.testing.assert_array_equal(
        replica.lookup(addresses, is_train=False), chain.lookup([11, 101, 50], is_train=False)
    )
    np.testing.assert_array_equal(replica.nearest([-1, -1], 100), chain.nearest([-1, -1], 100))


def test_a_group_saves_and_takes_deltas_as_one():
    users, items = create(name="users"), create(name="items")
    group = mx.TableGroup({"user": users, "item": items, "seen": items})
    mx.save_tables("base", group)
    group.apply_gradients({"user": [1], "item": [2], "seen": [300]}, np.ones((1, 6)))
    mx.save_delta("delta", group)
    assert (listed("delta", "user/keys"), listed("delta", "item/keys")) == ([1], [2, 300])
    expected = {"user": contents(users), "item": contents(items)}
    assert {name: contents(table) for name, table in mx.load_tables("base", deltas=["delta"]).items()} == expected

    replicas, stale = mx.load_tables("base"), mx.load_tables("base")["item"]
    stale.lookup([1])
    with pytest.raises(ValueError, match="table 'items' has changed"):
        mx.apply_delta("delta", {**replicas, "item": stale})
    with pytest.raises(ValueError, match="it follows"):
        mx.apply_delta("delta", {"user": replicas["item"], "item": replicas["user"]})
    with pytest.raises(ValueError, match=r"holds the tables \[user, item\], but was given only one"):
        replicas["user"].apply_delta("delta")
    mx.apply_delta("delta", mx.TableGroup({**replicas, "seen": replicas["item"]}))
    assert {name: contents(table) for name, table in replicas.items()} == expected


def test_a_delta_may_leave_tables_out_but_not_join_those_saved_apart():
    tables = {"frozen": create(), "trained": create()}
    mx.save_tables("base", tables)
    train(tables["trained"], [1])
    mx.save_delta("part", {"trained": tables["trained"]})
    mx.save_delta("both", tables)
    assert contents(mx.load_tables("base", deltas=["part", "both"])["trained"]) == contents(tables["trained"])
    train(tables["trained"], [1])
    tables["trained"].save("alone")
    with pytest.raises(ValueError, match="saved or loaded apart"):
        mx.save_delta("refused", tables)


def test_deltas_saved_while_threads_train_lose_no_step_and_readers_see_each_whole():
    table = mx.create_table(2, optimizer("gradient_descent", 1), initializer=mx.initializers.zeros())
    keys, stop, mixed = np.arange(3000), threading.Event(), []
    table.lookup(keys)
    table.save("base")
    replica = mx.load_table("base")

    def keep_training():
        while not stop.wait(0.0005):
            table.apply_gradients(keys, -np.ones((3000, 2)))

    def keep_reading():
        while not stop.wait(0.0005):
            mixed.append(np.ptp(replica.lookup(keys, is_train=False)))

    threads = [threading.Thread(target=target) for target in (keep_training, keep_reading)]
    for thread in threads:
        thread.start()
    try:
        for _ in range(20):
            table.save_delta("latest")
            replica.apply_delta("latest")
            assert (replica.lookup(keys, is_train=False) == replica.step).all()
    finally:
        stop.set()
        for thread in threads:
            thread.join()
    assert (replica.step > 0, set(mixed)) == (True, {0})


def test_stored_deltas_apply_to_a_checkpoint_that_has_no_id():
    deltas = [STORED / f"table-v1.{number}.delta" for number in (1, 2)]
    table = mx.load_table(STORED / "table-v1.safetensors", deltas=deltas)
    assert "id" not in read(STORED / "table-v1.safetensors")[0]
    assert ("removed" in read(deltas[0])[0], "kept" in read(deltas[1])[0]) == (True, True)
    table.save("merged")
    assert replay("merged") == replay(STORED / "table-v1.safetensors", *deltas)
    assert table.to_arrow(slots=True).to_pydict() == record("deltas-v1.json")["table"]
