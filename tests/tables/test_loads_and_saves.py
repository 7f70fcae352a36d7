"""Ctrl-C in a load or a save, and the settings that a load can replace."""

import contextlib
import gc
import signal
import sys

import numpy as np
import pandas as pd
import pytest

import mxbridge as mx
from cases import contents, optimizer
from file_contents import read
from mxbridge import dl4j
from mxbridge.__main__ import main
from mxbridge._jvm import java_class

KEYS = np.arange(30_000)


@contextlib.contextmanager
def signalled_within(java_method, handler=signal.default_int_handler):
    """Runs a signal handler once, when this thread first enters a Python function from inside a Java method."""
    frames = java_class("java.lang.Thread").currentThread().getStackTrace

    def on_event(_frame, event, _argument):
        names = (f"{frame.getClassName()}.{frame.getMethodName()}" for frame in (frames() if event == "call" else ()))
        if any(name.endswith(java_method) for name in names):
            sys.setprofile(None)
            signal.raise_signal(signal.SIGALRM)

    usual = signal.signal(signal.SIGALRM, handler)
    sys.setprofile(on_event)
    try:
        yield
    finally:
        sys.setprofile(None)
        signal.signal(signal.SIGALRM, usual)


@pytest.fixture(autouse=True)
def constant_polling(monkeypatch):
    """So that files need not be large enough to outlast the usual interval."""
    monkeypatch.setattr("mxbridge._jvm.files._POLL_MILLIS", 0)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A network, a model and a table, each with a file of several chunks."""
    folder = tmp_path_factory.mktemp("large")
    settings = dl4j.NeuralNetConfiguration.Builder().updater(optimizer("lazy_adam"))
    layers = dl4j.HashEmbeddingLayer.Builder().name("ids").nOut(64), dl4j.OutputLayer.Builder().nIn(64).nOut(1000)
    net = dl4j.Network(settings.list(*(layer.build() for layer in layers)).build())
    net.tables["ids"].lookup(KEYS)
    net.save(folder / "net.zip")
    model = mx.FMRegressor(factors=1024, epochs=1).fit(pd.DataFrame({"id": KEYS[:2000].astype(str)}), KEYS[:2000])
    model.save(folder / "model")
    return folder, net, model


@pytest.mark.parametrize(
    ("load", "name", "within"),
    [
        (mx.load_table, "net.zip.tables", "CheckpointReader.load"),
        (mx.load_tables, "net.zip.tables", "CheckpointReader.scan"),
        (mx.load_model, "model", "CheckpointReader.scan"),
        (dl4j.load, "net.zip", "ZipEntries.array"),
        (dl4j.load, "net.zip", "CheckpointReader.scan"),
    ],
)
def test_ctrl_c_ends_a_load_and_frees_what_it_had_read(large, load, name, within):
    live_bytes = java_class("io.mxbridge.internal.memory.Block").liveBytes
    gc.collect()
    before = live_bytes()
    with pytest.raises(KeyboardInterrupt), signalled_within(within):
        load(large[0] / name)
    assert live_bytes() <= before


def test_ctrl_c_ends_inspect(large, capsys):
    with signalled_within("CheckpointReader.verify"):
        assert main(["inspect", str(large[0] / "net.zip.tables")]) == 130
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("save", "within"),
    [
        (lambda path, net, _: net.tables["ids"].save(path), "Draft.fill"),
        (lambda path, net, _: mx.save_tables(path, net.tables), "CheckpointWriter.writeKeys"),
        (lambda path, _, model: model.save(path), "Draft.fill"),
        (lambda path, net, _: net.save(path), "ZipEntries.write"),
        (lambda path, net, _: net.save(path), "TablesFile.commit"),
    ],
)
def test_ctrl_c_ends_a_save_and_leaves_the_old_file(large, tmp_path, save, within):
    (tmp_path / "file").write_text("old")
    with pytest.raises(KeyboardInterrupt), signalled_within(within):
        save(tmp_path / "file", *large[1:])
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("file", "old")]
    assert large[1].tables["ids"].lookup([0]).shape == (1, 64)  # the table's lock is free


def test_a_handler_that_closes_the_table_being_saved_is_refused_rather_than_hung(large, tmp_path):
    table = large[1].tables["ids"]
    with (
        pytest.raises(ValueError, match="is being saved by this thread"),
        signalled_within("CheckpointWriter.writeKeys", lambda *_: table.close()),
    ):
        table.save(tmp_path / "file")
    assert len(table) == len(KEYS)


@pytest.fixture
def changed(tmp_path):
    """A table of 1,000 rows that was saved as ``base``, and has since had one row updated and one removed."""
    table = mx.create_table(2, optimizer("adagrad"))
    table.lookup(KEYS[:1000])
    table.save(tmp_path / "base")
    table.apply_gradients([1], [[1, 1]])
    table.remove([2])
    return table


@pytest.mark.parametrize("save", [mx.Table.save, mx.Table.save_delta])
@pytest.mark.parametrize(("fails_in", "rows"), [("writing", 2), ("renaming", 999)])
def test_the_delta_after_a_failed_save_holds_all_that_that_would_have(changed, tmp_path, save, fails_in, rows):
    handler = signal.default_int_handler if fails_in == "writing" else lambda *_: (tmp_path / "failed").mkdir()
    with pytest.raises((KeyboardInterrupt, OSError)), signalled_within("CheckpointWriter.writeKeys", handler):
        save(changed, tmp_path / "failed")
    changed.apply_gradients([3], [[1, 1]])
    changed.save_delta(tmp_path / "delta")
    assert len(read(tmp_path / "delta")[1]["keys"]) == rows
    assert contents(mx.load_table(tmp_path / "base", deltas=[tmp_path / "delta"])) == contents(changed)


def test_a_handler_may_save_in_full_in_the_middle_of_a_delta(changed, tmp_path):
    def on_signal(*_):
        changed.save(tmp_path / "emergency")
        with pytest.raises(ValueError, match="in the middle of a save"):
            changed.save_delta(tmp_path / "refused")

    with signalled_within("CheckpointWriter.writeKeys", on_signal):
        changed.save_delta(tmp_path / "first")
    assert contents(mx.load_table(tmp_path / "emergency")) == contents(changed)
    changed.remove([3])
    changed.save_delta(tmp_path / "second")
    loaded = mx.load_table(tmp_path / "base", deltas=[tmp_path / "first", tmp_path / "second"])
    assert contents(loaded) == contents(changed)


def test_ctrl_c_ends_the_reading_of_a_delta_with_nothing_changed(changed, tmp_path):
    changed.save_delta(tmp_path / "delta")
    replica = mx.load_table(tmp_path / "base")
    with pytest.raises(KeyboardInterrupt), signalled_within("CheckpointReader.patch"):
        replica.apply_delta(tmp_path / "delta")
    replica.apply_delta(tmp_path / "delta")
    assert contents(replica) == contents(changed)


def halving(step):
    return 0.5**step


def test_load_tables_replaces_rates_and_caps_for_all_or_by_name(tmp_path):
    def create():
        zeros = mx.initializers.zeros()
        table = mx.create_table(1, optimizer("gradient_descent", halving), initializer=zeros, max_bytes=100_000)
        for _ in range(2):
            table.apply_gradients([0], [[0]])
        return table

    def next_rates(**replacement):
        tables = mx.load_tables(tmp_path / "both", **replacement).values()
        for table in tables:
            table.apply_gradients([0], [[-1]])
        return [table.lookup(0).item() for table in tables]

    mx.save_tables(tmp_path / "both", {"a": create(), "b": create()})
    assert next_rates() == [0.5, 0.5]
    assert next_rates(learning_rate=halving) == [0.25, 0.25]
    assert next_rates(learning_rate={"b": 3}) == [0.5, 3]

    assert all(len(t.lookup(KEYS)) for t in mx.load_tables(tmp_path / "both", max_bytes=10**8).values())
    tables = mx.load_tables(tmp_path / "both", max_bytes={"a": 10**8})
    tables["a"].lookup(KEYS)
    with pytest.raises(mx.TableFullError):
        tables["b"].lookup(KEYS)
    with pytest.raises(ValueError, match=r"max_bytes must name some of \['a', 'b'\], got 'c'"):
        mx.load_tables(tmp_path / "both", max_bytes={"c": 1})


@pytest.mark.parametrize("again", [halving, {"linear": halving, "factors": halving}])
def test_a_model_can_be_given_its_rate_function_again(tmp_path, again):
    rows, labels = pd.DataFrame({"a": list("xyxz"), "b": list("ppqq")}), [1.0, 2.0, 4.0, 3.0]
    model = mx.FMRegressor(factors=2, optimizer=optimizer("adagrad", halving)).partial_fit(rows, labels)
    model.save(tmp_path / "model")
    frozen, resumed = mx.load_model(tmp_path / "model"), mx.load_model(tmp_path / "model", learning_rate=again)
    after = [each.partial_fit(rows, labels).predict(rows).tolist() for each in (frozen, model, resumed)]
    assert after[0] != after[1] == after[2]
