import json
import shutil

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from safetensors import safe_open
from safetensors.numpy import load_file

import mxbridge as mx
from export_cases import PRECISIONS, decoded, random_table, table_of
from stored_inputs import STORED


@pytest.fixture
def path(tmp_path):
    return tmp_path / "rows.export"


def test_an_export_is_safetensors_with_no_slots_or_counts(path):
    table = random_table(40_000, 5, name="ünï")
    mx.export(table, path)
    keys, rows = decoded(path)
    assert load_file(path).keys() == {"keys", "weights", "index"}
    assert_array_equal(keys, table.keys())
    assert_array_equal(rows, table.lookup(keys))
    assert safe_open(path, "numpy").metadata()["name"] == "ünï"


def test_the_index_is_as_the_format_says(path):
    mx.export(random_table(300, 2), path)
    tensors = load_file(path)
    slots, mask = tensors["index"].view(np.uint32).tolist(), 2 ** (300).bit_length() - 1
    for row, h in enumerate(tensors["keys"].view(np.uint64).tolist()):
        h = (h ^ h >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        h = (h ^ h >> 27) * 0x94D049BB133111EB % 2**64
        h ^= h >> 31
        slot = (h >> 32) * len(slots) >> 32
        while slots[slot] != h % 2**32 & ~mask | row + 1:
            assert slots[slot]
            slot = (slot + 1) % len(slots)


def test_fp16_rounds_as_numpy_does_at_and_between_all_halves(path):
    halves = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float32)
    ties = (halves[:-1] + halves[1:]) / 2
    values = np.concatenate([halves, ties, np.nextafter(ties, 0), np.nextafter(ties, 1e9), [65519.99, 1e-40, 1e-9]])
    rows = np.stack([values, -values], 1).astype(np.float32)
    mx.export(table_of(np.arange(len(rows)), rows), path, precision="fp16")
    with mx.open_export(path) as served:
        got = served.lookup(np.arange(len(rows)))
    assert got.tobytes() == decoded(path)[1].tobytes() == rows.astype(np.float16).astype(np.float32).tobytes()


@pytest.mark.parametrize("dim", [1, 3, 17])
def test_int8_rows_of_extreme_values_are_finite_and_within_half_a_step(dim, path):
    ramp = np.random.default_rng(dim).uniform(-1, 1, dim)
    rows = [np.full(dim, value) for value in (0, 0.3, 1e-40, 1e30, -1e30)]
    rows += [ramp * size for size in (1, 1e-40, 1e-44, 1e30)] + [np.resize([1e30, 1e-40, 0], dim), 1 + ramp * 1e-6]
    rows = np.array(rows, np.float32)
    mx.export(table_of(np.arange(len(rows)), rows), path, precision="int8")
    with mx.open_export(path) as served:
        assert served.table().precision == ("fp32" if dim == 1 else "int8")
        got = served.lookup(np.arange(len(rows)))
        pooled = served.lookup_pooled(np.arange(len(rows))[:, None])
    assert_array_equal(got[:5], rows[:5])
    half_step = np.ptp(rows.astype(float), axis=1, keepdims=True) / 510
    rounding = 2 * np.spacing(np.abs(rows).max(axis=1, keepdims=True)).astype(float)
    assert (np.abs(got - rows.astype(float)) <= half_step + rounding).all()
    assert (np.abs(pooled - rows.astype(float)) <= half_step + rounding).all()


@pytest.mark.parametrize(
    ("precision", "row"),
    [("fp16", [1e30]), ("fp16", [0, -65520, 0]), ("fp16", [1e30] * 17), ("int8", [3e38, -3e38, 0])],
)
def test_weights_that_a_precision_cannot_hold_are_refused_and_the_old_file_stays(precision, row, path):
    path.write_bytes(b"old")
    with pytest.raises(ValueError, match=f"key 7 has weights .* {precision} cannot hold: export in fp32"):
        mx.export(table_of([7], [row]), path, precision=precision)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [b"old"]


def test_int8_at_dim_64_is_under_an_eighth_of_a_lazy_adam_checkpoint(path, tmp_path):
    table = random_table(1000, 64)
    table.save(tmp_path / "saved")
    mx.export(table, path, precision="int8")
    assert path.stat().st_size < (tmp_path / "saved").stat().st_size / 8


@pytest.mark.parametrize("precision", PRECISIONS)
def test_a_checkpoint_exports_as_its_tables_do(precision, path, tmp_path):
    tables = {"b": random_table(50, 16), "a/x": random_table(9, 2), "none": table_of([], np.empty((0, 4)))}
    mx.save_tables(tmp_path / "saved", tables)
    mx.export(tables, path, precision=precision)
    mx.export(tmp_path / "saved", tmp_path / "other", precision=precision)
    assert path.read_bytes() == (tmp_path / "other").read_bytes()
    with mx.open_export(path) as served:
        assert served.tables == list(served) == ["b", "a/x", "none"]
        assert not served["none"].lookup([1]).any()
        assert served["none"].nearest(np.ones(4), 3)[0].size == 0


@pytest.mark.parametrize("folder", ["torch-save-v1", "spark-ml-v1"])
def test_a_sharded_save_exports_the_rows_of_all_its_shards(folder, path):
    files = sorted((STORED / folder).rglob("*.safetensors"))
    mx.export(STORED / folder, path)
    with mx.open_export(path) as served:
        assert served.tables == json.loads(safe_open(files[0], "numpy").metadata()["tables"])
        assert served.metadata == json.loads(safe_open(files[0], "numpy").metadata()["application"])
        for name in served.tables:
            shards = [decoded(file, name + "/") for file in files]
            assert len(served[name]) == sum(len(keys) for keys, _ in shards) > len(shards[0][0])
            for keys, rows in shards:
                assert_array_equal(served[name].lookup(keys), rows)


def test_keys_that_a_rank_does_not_own_are_left_out_and_unsharded_tables_are_whole(path, tmp_path):
    keys = np.arange(100)
    for rank in range(2):
        shard = table_of(keys, np.stack([keys, np.full(100, rank)], 1))
        tables = {"split": shard, "whole": shard} if rank == 0 else {"split": shard}
        mx.save_tables(tmp_path / f"tables-{'0' * 16}-{rank}.safetensors", tables)
    manifest = {"format": "mxbridge.torch", "format_version": 1, "id": "0" * 16, "tables": {"split": 2, "whole": 1}}
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    mx.export(tmp_path, path)
    found, rows = decoded(path, "split/")
    assert found.tolist() == rows[:, 0].tolist() == decoded(path, "whole/")[0].tolist() == keys.tolist()
    assert 30 < rows[:, 1].sum() < 70


def test_a_model_exports_its_tables_and_its_header(clicks, path, tmp_path):
    model = mx.FMClassifier(factors=4, epochs=1).fit(clicks.drop(columns="click")[:200], clicks["click"][:200])
    model.save(tmp_path / "model")
    mx.export(model, path)
    with mx.open_export(path) as served:
        assert served.metadata == json.loads(safe_open(tmp_path / "model", "numpy").metadata()["application"])
        assert len(served.tables) == 2
        for name in served.tables:
            keys, rows = decoded(tmp_path / "model", name + "/")
            assert_array_equal(served[name].lookup(keys), rows)


def test_bad_sources_are_refused(path, tmp_path):
    table = random_table(5, 4)
    table.save(saved := tmp_path / "saved")
    mx.export(table, path)
    shutil.copytree(STORED / "spark-ml-v1", tmp_path / "spark")
    next((tmp_path / "spark").rglob("shard-00001*")).unlink()
    (tmp_path / "flipped").write_bytes(saved.read_bytes()[:-1] + b"\x55")
    for source, target, error, message in [
        ({}, path, ValueError, "source must be"),
        (mx.FMRegressor(), path, ValueError, "fit"),
        (saved, saved, ValueError, "would overwrite"),
        (path, tmp_path / "again", ValueError, "is an export, not a checkpoint"),
        (tmp_path, path, ValueError, "holds neither"),
        (tmp_path / "flipped", path, ValueError, "checksum"),
        (tmp_path / "spark", path, FileNotFoundError, "shard-00001"),
    ]:
        with pytest.raises(error, match=message):
            mx.export(source, target)
    with pytest.raises(ValueError, match="precision must be 'fp32', 'fp16' or 'int8', got 'int4'"):
        mx.export(table, path, precision="int4")
    with pytest.raises(ValueError, match="is a checkpoint, not an export"):
        mx.open_export(saved)


def test_a_flipped_bit_or_a_cut_anywhere_is_refused_even_beside_a_sound_copy(path, tmp_path):
    mx.export(random_table(20, 8), path, precision="int8")
    whole, random = path.read_bytes(), np.random.default_rng(0)
    with mx.open_export(path):
        for at in random.integers(len(whole), size=60):
            flipped = whole[:at] + bytes([whole[at] ^ 1 << random.integers(8)]) + whole[at + 1 :]
            for contents in (flipped, whole[:at]):
                (tmp_path / "bad").write_bytes(contents)
                with pytest.raises(ValueError, match="bad "):
                    mx.open_export(tmp_path / "bad")


def test_the_command_exports_and_inspect_describes(mxbridge):
    mx.save_tables("saved", {"wide": random_table(1200, 16), "short": random_table(5, 2)})
    assert mxbridge("export saved --output small --precision int8").status == 0
    described = mxbridge("inspect small --json").json
    assert (described["type"], described["precision"]) == ("export", "int8")
    tables = described["tables"].items()
    assert [(name, t["rows"], t["precision"]) for name, t in tables] == [("wide", 1200, "int8"), ("short", 5, "fp32")]
    assert "1,200" in mxbridge("inspect small").out
    assert "would overwrite" in mxbridge("export saved --output saved").refusal
    assert "no such file" in mxbridge("export absent --output small").refusal
