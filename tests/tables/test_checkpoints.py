"""What a checkpoint holds, and what is refused."""

import json
from pathlib import Path

import numpy as np
import pytest
import safetensors
import safetensors.numpy

import mxbridge as mx
from cases import FACTORIES, MXREC_FACTORIES, contents, optimizer
from file_contents import overwrite, rewrite
from mxbridge._jvm import java_class

STORED = Path(__file__).parent.parent / "stored"


def create(module, **settings):
    start = mx.initializers.truncated_normal(0.1)
    defaults = {"name": module, "initializer": start, "seed": 3, "access_threshold": 2, "padding_keys": [-1]}
    return mx.create_table(3, optimizer(module), **{**defaults, **settings})


def train(table, steps):
    for step in steps:
        random = np.random.default_rng(step)
        keys = random.integers(-1, 40, 30)
        table.apply_gradients(keys, table.lookup(keys) + random.normal(size=(30, 3)))
        table.evict(idle_steps=3, keep=15 if step % 4 == 3 else None)
    return table


@pytest.fixture
def file(tmp_path):
    train(create("lazy_adam"), range(3)).save(tmp_path / "table.safetensors")
    return tmp_path / "table.safetensors"


def test_training_resumes_with_the_same_bits_in_a_new_process(tmp_path, run_python):
    mx.save_tables(tmp_path / "halfway", {module: train(create(module), range(5)) for module in FACTORIES})
    run_python(f"""
        import runpy, mxbridge as mx
        train = runpy.run_path({__file__!r})["train"]
        mx.save_tables("end", {{name: train(table, range(5, 10)) for name, table in mx.load_tables("halfway").items()}})
    """)
    resumed = mx.load_tables(tmp_path / "end")
    assert list(resumed) == list(FACTORIES)
    for module, table in resumed.items():
        assert contents(table) == contents(train(create(module), range(10)))
        assert (table.name, table.optimizer) == (module, optimizer(module))


def test_the_safetensors_package_reads_a_checkpoint(file):
    table = mx.load_table(file)
    with safetensors.safe_open(file, "np") as stored:
        keys = stored.get_tensor("keys")
        assert (keys.dtype, sorted(keys)) == (np.int64, table.keys().tolist())
        np.testing.assert_array_equal(stored.get_tensor("weights"), table.lookup(keys, is_train=False), strict=True)
        np.testing.assert_array_equal(stored.get_tensor("slot/velocity"), table.slot("velocity", keys), strict=True)
        assert stored.get_tensor("counts").min() >= 2 > stored.get_tensor("pending_counts").max()
        assert stored.metadata().items() >= {"format_version": "1", "step": "3", "seed": "3"}.items()
        assert json.loads(stored.metadata()["optimizer"])["beta2"] == 0.999


@pytest.mark.parametrize("module", FACTORIES)
def test_a_file_has_version_1_unless_one_of_its_tables_needs_more(module, tmp_path):
    mx.save_tables(tmp_path / "both", {"first": create(module), "second": create("adagrad")})
    with safetensors.safe_open(tmp_path / "both", "np") as stored:
        assert stored.metadata()["format_version"] == ("1" if module in MXREC_FACTORIES else "2")


@pytest.mark.parametrize(
    ("sample", "modules"), [("tables-v1", list(MXREC_FACTORIES)), ("optimizers-v2", ["lazy_adamw", "rowwise_adagrad"])]
)
def test_a_stored_file_resumes_as_it_always_did(sample, modules):
    tables = mx.load_tables(STORED / f"{sample}.safetensors")
    expected = json.loads((STORED / f"{sample}.json").read_text())
    assert list(tables) == modules
    for module, table in tables.items():
        assert table.optimizer == optimizer(module)
        keys = np.arange(-1, 45)
        table.apply_gradients(keys, table.lookup(keys) + 1)  # admits the pending keys, and draws their rows
        table.evict(keep=20)
        assert table.to_arrow(slots=True).to_pydict() == expected[module]


def test_a_stored_file_of_one_table_loads():
    alone = mx.load_table(STORED / "table-v1.safetensors")
    assert contents(alone) == contents(mx.load_tables(STORED / "tables-v1.safetensors")["ftrl"])


def test_an_empty_table_and_awkward_names_survive(tmp_path):
    names = ['q"uote', "a/b", "日本語", "__metadata__", '"header_crc32c":"', "\n"]
    mx.save_tables(tmp_path / "ü 1", {name: create("ftrl", name=name) for name in names})
    assert [(key, table.name, len(table)) for key, table in mx.load_tables(tmp_path / "ü 1").items()] == [
        (name, name, 0) for name in names
    ]
    assert '"header_crc32c":"/weights' in safetensors.numpy.load_file(tmp_path / "ü 1")


def test_a_schedule_is_stored_and_a_function_leaves_its_last_value(tmp_path):
    def next_rate(rate, **replacement):
        table = mx.create_table(1, optimizer("gradient_descent", rate), initializer=mx.initializers.zeros())
        for _ in range(2):
            table.apply_gradients([0], [[0]])
        table.save(tmp_path / "table")
        table = mx.load_table(tmp_path / "table", **replacement)
        table.apply_gradients([0], [[-1]])
        return table.lookup(0).item()

    by_iteration = java_class("org.nd4j.linalg.schedule.ScheduleType").ITERATION
    assert next_rate(java_class("org.nd4j.linalg.schedule.ExponentialSchedule")(by_iteration, 1.0, 0.5)) == 0.25
    assert next_rate(lambda step: 0.5**step) == 0.5
    assert next_rate(1, learning_rate=lambda step: 0.5**step) == 0.25
    assert next_rate(1, learning_rate=3) == 3


def test_the_cap_is_stored_and_can_be_replaced(tmp_path):
    table = create("adagrad", max_bytes=100_000, access_threshold=1)
    table.lookup(np.arange(1_000))
    table.save(tmp_path / "table")
    with pytest.raises(mx.TableFullError):
        mx.load_table(tmp_path / "table").lookup(np.arange(5_000))
    with pytest.raises(mx.TableFullError):
        mx.load_table(tmp_path / "table", max_bytes=20_000)
    assert len(mx.load_table(tmp_path / "table", max_bytes=10**6).lookup(np.arange(5_000))) == 5_000


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda metadata, *_: metadata.update(format_version="3"), "format version 3.*upgrade mxbridge"),
        (lambda metadata, *_: metadata.update(rows=str(10**15)), "not as the metadata says"),
        (lambda metadata, *_: metadata.update(dim="-3"), "dim must be"),
        (lambda metadata, *_: metadata.pop("seed"), "lacks 'seed'"),
        (lambda metadata, *_: metadata.update(optimizer='{"@class":"java.io.File"}'), "[Nn]ot a subtype"),
        (lambda metadata, *_: metadata.update(initializer="[" * 100_000), "cannot be loaded"),
        (lambda metadata, header, _: header.pop("weights"), "'weights' is missing"),
        (overwrite("keys", np.array([5, 5])), "stored twice"),
        (overwrite("keys", np.array([-1])), "padding key"),
        (overwrite("weights", np.array([np.nan], np.float32)), "must be finite"),
        (overwrite("counts", np.array([-1], np.int32)), "impossible count"),
    ],
)
def test_right_checksums_do_not_excuse_wrong_contents(file, change, cause):
    rewrite(file, lambda *parts: None)
    assert mx.load_table(file).step == 3
    rewrite(file, change)
    with pytest.raises(ValueError, match=cause):
        mx.load_table(file)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda good: b"", "truncated"),
        (lambda good: good[:100], "truncated: it ends within its header"),
        (lambda good: good[:-1], "truncated: it has"),
        (lambda good: good[:-9] + b"\xff" + good[-8:], "tensor '.*' does not match its checksum"),
        (lambda good: good.replace(b'"step":"3"', b'"step":"4"'), "header does not match its checksum"),
        (lambda good: b"user,movie\n1,2\n", "not an mxbridge checkpoint"),
        (lambda good: safetensors.numpy.save({"weights": np.ones(3)}), "not one of mxbridge's"),
    ],
)
def test_a_refusal_gives_its_cause(file, damage, cause):
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(ValueError, match=cause):
        mx.load_table(file)


def test_the_wrong_path_or_function_is_named(tmp_path):
    mx.save_tables(tmp_path / "two", {"a": create("ftrl"), "b": create("ftrl")})
    with pytest.raises(ValueError, match=r"\[a, b\]: load it with load_tables"):
        mx.load_table(tmp_path / "two")
    with pytest.raises(FileNotFoundError, match="absent"):
        mx.load_table(tmp_path / "absent")
    with pytest.raises(ValueError, match="folder"):
        mx.load_table(tmp_path)
    with pytest.raises(FileNotFoundError, match="folder does not exist"):
        create("ftrl").save(tmp_path / "absent" / "table")
    with pytest.raises(OSError, match="is a folder"):
        create("ftrl").save(tmp_path)


def test_saving_follows_a_link_and_the_working_folder_and_keeps_permissions(file, monkeypatch):
    file.chmod(0o640)
    monkeypatch.chdir(file.parent)
    Path("latest").symlink_to(file)
    create("ftrl").save("latest")
    assert (Path("latest").is_symlink(), file.stat().st_mode & 0o777, mx.load_table(file).name) == (True, 0o640, "ftrl")


def test_a_failing_write_leaves_the_old_checkpoint(file, run_python):
    before = file.read_bytes()
    run_python("""
        import os, resource, numpy as np, pytest, mxbridge as mx
        table = mx.load_table("table.safetensors")
        table.assign(np.arange(100_000), np.ones((100_000, 3)))
        for limit in (100, 500_000, 5_000_000):
            resource.setrlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
            with pytest.raises(OSError, match="was not written, and is as it was"):
                table.save("table.safetensors")
    """)
    assert file.read_bytes() == before
    assert sorted(path.name for path in file.parent.iterdir()) == ["script.py", "table.safetensors"]
