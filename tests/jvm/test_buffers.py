"""How NumPy, Arrow and DLPack memory crosses to Java, and where Java's own memory lies."""

import ctypes
import gc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mxbridge as mx
from cases import contents, optimizer
from mxbridge._jvm import java_class

KEYS = np.arange(10)
GRADS = np.arange(30, dtype=np.float32).reshape(10, 3)


class Recorder:
    """Notes the calls that pass through to the real bridge."""

    def __init__(self, owner):
        self.bridge, self.calls = owner._bridge.java, []
        owner._bridge.java = self

    def __getattr__(self, method):
        def call(*arguments):
            self.calls.append(arguments)
            return getattr(self.bridge, method)(*arguments)

        return call


def offering(inner, *methods):
    """Offers an object through one protocol and no other."""

    def forward(method):
        return lambda self, *arguments, **keywords: getattr(inner, method)(*arguments, **keywords)

    return type("Offering", (), {method: forward(method) for method in methods})()


def lists(matrix):
    return pa.FixedSizeListArray.from_arrays(pa.array(matrix.ravel()), matrix.shape[1])


def sgd_table():
    return mx.create_table(3, optimizer("gradient_descent", 1), initializer=mx.initializers.zeros())


def workspace_bytes():
    kind = java_class("org.nd4j.linalg.api.memory.enums.AllocationKind").WORKSPACE
    return java_class("org.nd4j.linalg.api.memory.AllocationsTracker").getInstance().bytesOnDevice(kind, 0)


def live_bytes():
    gc.collect()
    return workspace_bytes(), java_class("io.mxbridge.internal.memory.Block").liveBytes()


def span(workspace):
    """The memory of a workspace, as ND4J itself reports it."""
    assert workspace.getClass().getSuperclass().getName() == "org.nd4j.linalg.api.memory.abstracts.Nd4jWorkspace"
    field = workspace.getClass().getSuperclass().getDeclaredField("workspace")
    field.setAccessible(True)
    start = field.get(workspace).getHostPointer().address()
    return range(start, start + workspace.getCurrentSize())


def floats_at(address, count):
    return list((ctypes.c_float * count).from_address(address))


def as_arrow(array):
    return pa.array(array) if array.ndim == 1 else lists(array)


NO_COPY = {
    "numpy": lambda array: array,
    "arrow": as_arrow,
    "one chunk": lambda array: pa.chunked_array([as_arrow(array)]),
    "c array": lambda array: offering(as_arrow(array), "__arrow_c_array__"),
    "c stream": lambda array: offering(pa.chunked_array([as_arrow(array)]), "__arrow_c_stream__"),
    "dlpack": lambda array: offering(array, "__dlpack__", "__dlpack_device__"),
}
CONVERTED = {
    "list": lambda array: array.tolist(),
    "strided": lambda array: np.repeat(array, 2, axis=0)[::2],
    "reversed": lambda array: array[::-1].copy()[::-1],
    "fortran": np.asfortranarray,
    "big-endian": lambda array: array.astype(array.dtype.newbyteorder(">")),
    "unaligned": lambda array: np.frombuffer(b"x" + array.tobytes(), array.dtype, offset=1).reshape(array.shape),
    "arrow lists": lambda array: pa.array(array.tolist()),
    "chunks": lambda array: pa.chunked_array([as_arrow(array)[:3], as_arrow(array)[3:]]),
    "dictionary": lambda array: pa.array(array).dictionary_encode() if array.ndim == 1 else array,
    "tensor": lambda array: pa.FixedShapeTensorArray.from_numpy_ndarray(array) if array.ndim == 2 else array,
    "pandas": lambda array: (pd.Series if array.ndim == 1 else pd.DataFrame)(array, index=KEYS**2),
    "polars": pl.Series,
}


@pytest.mark.parametrize("form", NO_COPY)
def test_java_is_given_the_callers_own_memory_in_one_call(form):
    table = sgd_table()
    recorder = Recorder(table)
    table.apply_gradients(NO_COPY[form](KEYS), NO_COPY[form](GRADS))
    assert recorder.calls == [(KEYS.ctypes.data, 10, GRADS.ctypes.data)]


def test_java_writes_straight_into_the_result():
    table = sgd_table()
    recorder = Recorder(table)
    out = np.empty((10, 3), np.float32)
    assert table.lookup(KEYS, out=out) is out
    fresh = table.lookup(KEYS)
    assert [call[-1] for call in recorder.calls] == [out.ctypes.data, fresh.ctypes.data]


def test_java_writes_straight_into_an_arrow_export():
    table = sgd_table()
    table.assign(KEYS, GRADS)
    recorder = Recorder(table)
    exported = table.to_arrow()
    [(_, keys, [weights])] = recorder.calls
    assert exported["key"].chunk(0).buffers()[1].address == keys
    assert exported["weights"].chunk(0).values.buffers()[1].address == weights


def test_arrow_bags_are_read_in_place():
    table = sgd_table()
    recorder = Recorder(table)
    bags = pa.array([[1], [2, 3], [4]])[1:]
    table.lookup_pooled(bags)
    assert recorder.calls[0][:3] == (bags.values.buffers()[1].address + 8, 3, bags.buffers()[1].address + 4)


def test_dense_gradients_are_read_in_place():
    dense = optimizer("adagrad").bind(np.zeros((10, 3), np.float32))
    recorder = Recorder(dense)
    dense.apply_gradients(GRADS)
    assert recorder.calls == [(GRADS.ctypes.data,)]


@pytest.mark.parametrize("form", [*NO_COPY, *CONVERTED])
def test_every_layout_gives_the_same_result(form):
    table, convert = sgd_table(), {**NO_COPY, **CONVERTED}[form]
    table.apply_gradients(convert(KEYS), convert(GRADS))
    np.testing.assert_array_equal(table.lookup(convert(KEYS)), -GRADS)


def test_the_offsets_of_arrow_slices_are_honoured():
    table = sgd_table()
    table.lookup(KEYS)
    table.apply_gradients(pa.array(KEYS).slice(8, 2), lists(GRADS).slice(8, 2))
    np.testing.assert_array_equal(table.lookup(KEYS), np.where(KEYS[:, None] >= 8, -GRADS, 0))


@pytest.mark.parametrize(
    ("ids", "grads", "message"),
    [
        (pa.array([None, 9007199254740993]), GRADS[:2], "ids has a null at row 0"),
        (pa.array([1, 2, None])[1:], GRADS[:2], "ids has a null at row 1"),
        (pd.Series([1, None], dtype="Int64"), GRADS[:2], "ids has a null at row 1"),
        (pl.Series([1, None]), GRADS[:2], "ids has a null at row 1"),
        (pa.array([1.0, 2.0]), GRADS[:2], "ids must be integers"),
        ([1, 2], pa.array([[1, 2, 3], None]), "grads has a null at row 1"),
        ([1, 2], pa.array([[1, 2, 3], [1, None, 3]]), "grads has a null at row 1"),
        ([1, 2], pa.array([[1, 2, 3, 4], [1, 2]]), "row 0 has 4 and row 1 has 2"),
    ],
)
def test_bad_arrow_input_names_its_row_and_changes_nothing(ids, grads, message):
    table = sgd_table()
    with pytest.raises(ValueError, match=message):
        table.apply_gradients(ids, grads)
    assert (len(table), table.step) == (0, 0)


def test_a_table_goes_through_parquet_into_a_warm_start(tmp_path):
    table = mx.create_table(3, optimizer("lazy_adam"))
    table.apply_gradients(KEYS[::-1], GRADS)
    assert table.to_arrow().schema == pa.schema({"key": pa.int64(), "weights": pa.list_(pa.float32(), 3)})
    pq.write_table(table.to_arrow(slots=True), tmp_path / "rows.parquet", row_group_size=4)
    rows = pq.read_table(tmp_path / "rows.parquet")
    warm = mx.create_table(3, table.optimizer, access_threshold=5)
    warm.assign(rows["key"], rows["weights"], slots={name: rows[name] for name in ("momentum", "velocity")})
    assert contents(warm)[1:] == contents(table)[1:]


def test_rows_lie_in_nd4j_workspaces_and_never_move():
    table = mx.create_table(3, optimizer("adagrad", initial_accumulator_value=0.5))
    table.assign([7], [[1, 2, 3]])
    engine = table._java.java.engine()
    row = engine.rowAddress(7)
    table.lookup(np.arange(200_000))
    assert engine.rowAddress(7) == row
    assert floats_at(row, 6) == [1, 2, 3, 0.5, 0.5, 0.5]
    spans = [span(block.workspace()) for block in engine.blocks()]
    assert len(spans) > 1
    assert all(any(int(engine.rowAddress(key)) in each for each in spans) for key in range(0, 200_000, 997))


def test_a_bound_optimizers_state_lies_in_an_nd4j_workspace():
    dense = optimizer("adagrad", initial_accumulator_value=0.5).bind(np.zeros(2, np.float32))
    dense.apply_gradients([1, 2])
    state = int(dense._bridge.java.updater().getState()["accumulator"].data().addressPointer().address())
    assert state in span(dense._bridge.java.state().workspace())
    assert floats_at(state, 2) == [1.5, 4.5]


def test_closing_nd4js_workspaces_on_this_thread_leaves_ours():
    table = sgd_table()
    table.assign(KEYS, GRADS)
    java_class("org.nd4j.linalg.factory.Nd4j").getWorkspaceManager().destroyAllWorkspacesForCurrentThread()
    assert all(block.workspace().getCurrentSize() > 0 for block in table._java.java.engine().blocks())


def test_memory_is_returned_on_close_on_drop_and_over_many_reloads(run_python):
    # In a process of its own, where no other test's tables come and go.
    run_python(
        f"""
        import runpy, numpy as np, mxbridge as mx
        from mxbridge.optimizers.lazy_adam import create_hash_optimizer
        live_bytes = runpy.run_path({__file__!r})["live_bytes"]

        table = mx.create_table(16, create_hash_optimizer())
        addresses = table.addresses(np.arange(5_000))
        table.lookup(addresses)
        table.save("table")
        dense = create_hash_optimizer().bind(np.zeros(1_000_000))
        assert live_bytes()[0] >= 5_000 * 16 * 3 * 4 + 1_000_000 * 2 * 8
        table.close()
        del dense, addresses
        assert live_bytes() == (0, 0), live_bytes()
        for _ in range(200):
            with mx.load_table("table") as table:
                assert len(table) == 5_000
        cycle = [mx.load_table("table")]
        cycle.append(cycle)
        del cycle
        assert live_bytes() == (0, 0), live_bytes()
        """,
    )
