import gc

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import mxbridge as mx
from export_cases import PRECISIONS, decoded, eventually, table_of
from mxbridge._jvm import java_class

KEYS = np.arange(400)


def churn(table, random):
    for _ in range(random.integers(4)):
        keys = random.choice(KEYS, random.integers(60))
        match random.integers(6):
            case 0:
                table.remove(keys[:5])
            case 1:
                table.evict(keep=int(random.integers(150)))
            case _:
                table.lookup(keys)
                table.apply_gradients(keys, random.normal(size=(len(keys), table.dim)))


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("settings", [{}, {"max_rows": 120, "access_threshold": 2}], ids=["plain", "bounded"])
def test_an_export_with_its_deltas_equals_a_new_export(precision, settings, tmp_path):
    random = np.random.default_rng(len(settings))
    table = table_of(KEYS[:100], random.normal(size=(100, 9)), **settings)
    table.save(tmp_path / "base")
    table.assign([1000, 1001], np.ones((2, 9)))  # the export may be later than the save
    mx.export(table, tmp_path / "export", precision=precision)
    table.remove([1000])
    asked = np.append(KEYS, [1000, 1001])
    with mx.open_export(tmp_path / "export") as served:
        for _ in range(15):
            table.save_delta(tmp_path / "delta")
            served.apply_delta(tmp_path / "delta")
            mx.export(table, tmp_path / "new", precision=precision)
            with table_of(*decoded(tmp_path / "new")) as expected:
                assert_array_equal(served.lookup(asked), expected.lookup(asked, is_train=False))
                assert_array_equal(served.nearest(np.ones(9), 500)[0], expected.nearest(np.ones(9), 500)[0])
            assert (len(served.table()), served.table().step) == (len(table), table.step)
            assert (1001 in served.table()) == (1001 in table)
            churn(table, random)


@pytest.fixture
def chain(tmp_path, monkeypatch):
    """A table whose key 0 is ``step`` in the delta ``d/step``, and 0 in ``export``."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "d").mkdir()
    table = table_of([0], [[0]])
    table.save("d/base")
    mx.export("d/base", "export", precision="fp16")
    for step in (1, 2, 3):
        advance(table, step)
    return table


def advance(table, step):
    table.apply_gradients([1], [[1]])
    table.assign([0], [[step]])
    table.save_delta(f"d/{step}")


def test_a_missing_repeated_swapped_cut_or_foreign_delta_is_refused_with_nothing_changed(chain, tmp_path):
    (stranger := table_of([0], [[9]])).save("stranger")
    stranger.save_delta("foreign")
    second = (tmp_path / "d/2").read_bytes()
    (tmp_path / "cut").write_bytes(second[:-4])
    (tmp_path / "flipped").write_bytes(second[:-1] + bytes([second[-1] ^ 1]))
    with mx.open_export("export", deltas=["d/1"]) as served:
        for delta, message in {
            "d/3": "missing or out of order",
            "d/1": "already",
            "cut": "truncated",
            "flipped": "checksum",
            "foreign": "another base",
            "d/base": "is a checkpoint, not a delta",
        }.items():
            with pytest.raises(ValueError, match=message):
                served.apply_delta(delta)
            assert served.lookup(0) == 1
        served.apply_delta("d/2")
        served.apply_delta("d/3")
        advance(chain, 100_000)
        with pytest.raises(ValueError, match="fp16 cannot hold"):
            served.apply_delta("d/100000")
        assert not served.reload()
        assert served.lookup(0) == 3
    with pytest.raises(ValueError, match="out of order"):
        mx.open_export("export", deltas=["d/2", "d/1"])
    mx.export(table_of([0], [[0]]), "unsaved")
    with pytest.raises(ValueError, match="save them first"):
        mx.open_export("unsaved", deltas=["d/1"])


def test_a_watched_export_follows_a_folder_waits_at_a_gap_and_takes_a_new_base(chain, tmp_path):
    with mx.open_export("export", watch=True, deltas="d") as served:
        assert served.lookup(0) == 3
        chain.apply_gradients([1], [[1]])
        chain.save_delta("late")
        advance(chain, 10)
        eventually(lambda: "missing" in str(served.reload_failure))
        assert served.lookup(0) == 3
        (tmp_path / "late").rename("d/late")
        eventually(lambda: served.lookup(0) == 10)
        mx.export(chain, "export")
        advance(chain, 11)
        eventually(lambda: served.lookup(0) == 11 and served.table().precision == "fp32")


def test_a_full_save_straight_after_a_delta_keeps_the_chain(chain):
    chain.save("d/base")
    advance(chain, 4)
    with mx.open_export("export", deltas="d") as served:
        assert served.lookup(0) == 4


def test_deltas_that_change_the_same_rows_take_no_more_memory_and_closing_returns_it(chain):
    gc.collect()  # other tests' tables
    held, blocks = [], java_class("io.mxbridge.internal.memory.Block")
    with mx.open_export("export", deltas="d") as served:
        for step in range(4, 10):
            advance(chain, step)
            before = blocks.liveBytes()
            served.reload()
            held.append(blocks.liveBytes() - before)
    assert held == [0] * 6
    assert blocks.liveBytes() < before


def test_a_group_follows_deltas_whatever_its_tables_were_saved_as(tmp_path):
    tables = {"users": table_of([1], [[1]]), "items": table_of([1], [[2]])}
    mx.save_tables(tmp_path / "base", tables)
    mx.export(mx.TableGroup({"item": tables["items"], "user": tables["users"]}), tmp_path / "export")
    tables["items"].assign([1], [[7]])
    mx.save_delta(tmp_path / "delta", tables)
    with mx.open_export(tmp_path / "export", deltas=[tmp_path / "delta"]) as served:
        assert served.lookup({"user": [1], "item": [1]}, concat=True).tolist() == [[7, 1]]
