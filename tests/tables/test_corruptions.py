"""Every kind of file refuses every kind of damage. ``make soak-files`` tries more of it."""

import os

import numpy as np
import pytest

import mxbridge as mx
from cases import contents, optimizer
from mxbridge._jvm import java_class

TRIALS = int(os.environ.get("MXBRIDGE_CORRUPTIONS", "200"))
"""For each way of reading a file."""


def corruptions(good, seed):
    random = np.random.default_rng(seed)
    for trial in range(TRIALS):
        bad = bytearray(good)
        at = int(random.integers(len(good) if trial % 10 else 16))
        span = slice(at, at + int(random.integers(1, 64)))
        match random.integers(5):
            case 0:
                bad[at] ^= 1 << random.integers(8)
            case 1:
                bad[span] = bytes(byte ^ int(random.integers(1, 256)) for byte in bad[span])
            case 2:
                del bad[at:]
            case 3:
                del bad[span]
            case 4:
                bad[at:at] = random.bytes(span.stop - at)
        yield bad


def require_all_refused(file, read, seed):
    """Returns what ``read`` makes of the file once it is whole again."""
    good, live_bytes = file.read_bytes(), java_class("io.mxbridge.internal.memory.Block").liveBytes
    before = live_bytes()
    for bad in corruptions(good, seed):
        file.write_bytes(bad)
        with pytest.raises(ValueError, match=rf"{file.name} (is|has) [^\n]+$"):
            read(file)
    assert live_bytes() <= before
    file.write_bytes(good)
    return read(file)


@pytest.fixture
def table(tmp_path):
    """Saved as ``base`` and then ``delta``, each with rows and pending keys, and the second with removals."""
    table = mx.create_table(3, optimizer("lazy_adam"), access_threshold=2, padding_keys=[-1])
    for step in range(6):
        random = np.random.default_rng(step)
        keys = random.integers(-1, 60, 30)
        table.apply_gradients(keys, table.lookup(keys) + random.normal(size=(30, 3)))
        table.evict(idle_steps=3)
        if step == 2:
            table.save(tmp_path / "base")
    table.save_delta(tmp_path / "delta")
    return table


def test_a_corrupt_checkpoint_is_refused(table, tmp_path):
    assert require_all_refused(tmp_path / "base", mx.load_table, 0).step == 3


def test_a_corrupt_delta_is_refused_by_a_load(table, tmp_path):
    loaded = require_all_refused(tmp_path / "delta", lambda file: mx.load_table(tmp_path / "base", deltas=[file]), 1)
    assert contents(loaded) == contents(table)


def test_a_corrupt_delta_leaves_a_table_ready_for_the_whole_one(table, tmp_path):
    replica = mx.load_table(tmp_path / "base")
    require_all_refused(tmp_path / "delta", replica.apply_delta, 2)
    assert contents(replica) == contents(table)


@pytest.mark.parametrize(("precision", "seed"), [("fp32", 3), ("int8", 4)])
def test_a_corrupt_export_is_refused(tmp_path, precision, seed):
    table = mx.create_table(16, optimizer("adagrad"))
    rows = table.lookup(np.arange(30))
    mx.export(table, tmp_path / "export", precision=precision)
    with require_all_refused(tmp_path / "export", mx.open_export, seed) as served:
        np.testing.assert_allclose(served.lookup(np.arange(30)), rows, atol=1e-3)


def test_a_corrupt_delta_leaves_a_served_export_ready_for_the_whole_one(table, tmp_path):
    mx.export(mx.load_table(tmp_path / "base"), tmp_path / "export", precision="fp32")
    with mx.open_export(tmp_path / "export") as served:
        require_all_refused(tmp_path / "delta", served.apply_delta, 5)
        np.testing.assert_array_equal(served.lookup(np.arange(60)), table.lookup(np.arange(60), is_train=False))
