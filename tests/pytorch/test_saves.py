import copy
import json
import shutil

import numpy as np
import pytest
import torch
from torch import nn

import mxbridge as mx
import mxbridge.torch as mxt
from cases import contents, optimizer
from stored_inputs import STORED
from torch_cases import Clicks, assert_same, batch_at, train


@pytest.fixture
def model():
    model = Clicks()
    train(model, range(3))
    return model


def test_a_state_dict_loads_strictly_in_a_new_process_and_training_goes_on_with_the_same_bits(tmp_path, run_python):
    model = Clicks(max_rows=45)
    train(model, range(8))
    assert model.items.stats()["evicted"]
    torch.save(model.state_dict(), tmp_path / "model.pt")
    run_python("""
        import sys
        import mxbridge as mx

        assert "torch" not in sys.modules
        sys.modules["torch"] = None  # as if it were not installed
        mx.create_table(2, mx.optimizers.adagrad.create_hash_optimizer()).lookup([1])
        try:
            import mxbridge.torch
        except ModuleNotFoundError as error:
            message = str(error)
        assert "mxbridge[torch]" in message
        del sys.modules["torch"]

        import torch
        from torch_cases import Clicks, batch_at, train

        model = Clicks(max_rows=45)
        model.load_state_dict(torch.load("model.pt", weights_only=True), strict=True)
        scores = model.eval()(batch_at(9)).detach()
        train(model.train(), range(8, 14))
        torch.save((scores, model.state_dict()), "later.pt")
    """)
    scores, later = torch.load(tmp_path / "later.pt")
    assert torch.equal(scores, model.eval()(batch_at(9)))
    train(model.train(), range(8, 14))
    assert_same([later], [model.state_dict()])


def test_a_tables_deltas_go_on_across_copies_saves_and_loads_of_its_model(model, tmp_path):
    model.items.save(tmp_path / "base")
    train(model, range(3, 5))
    state = model.state_dict()
    copy.deepcopy(model)
    mxt.save(model, tmp_path / "folder")
    train(model, range(5, 7))
    model.items.save_delta(tmp_path / "first")
    assert contents(mx.load_table(tmp_path / "base", deltas=[tmp_path / "first"])) == contents(model.items)
    model.load_state_dict(state)
    model.items.save_delta(tmp_path / "second")
    loaded = mx.load_table(tmp_path / "base", deltas=[tmp_path / "first", tmp_path / "second"])
    assert contents(loaded) == contents(model.items)


@pytest.mark.parametrize("road", ["state_dict", "folder"])
def test_a_load_replaces_the_contents_of_the_table_that_others_hold(model, tmp_path, road):
    state, keys = model.state_dict(), model.items.keys()
    rows = model.items.lookup(keys, is_train=False)
    mxt.save(torch.compile(model), tmp_path)
    train(model, range(3, 6))
    model.items.lookup([1000] * 3)
    addresses = model.items.addresses(keys)
    model.items.lookup(addresses, is_train=False)
    model.load_state_dict(state) if road == "state_dict" else mxt.load(model, tmp_path)
    assert_same([model.state_dict()], [state])
    np.testing.assert_array_equal(model.items.lookup(addresses, is_train=False), rows)
    assert model.items.nearest(rows[0], 1, metric="cosine")[0] == keys[0]


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("weights", lambda t: t[:-1], "weights must be torch.float32 of shape"),
        ("weights", lambda t: t * torch.nan, "finite"),
        ("keys", lambda t: t.float(), "keys must be torch.int64"),
        ("keys", torch.zeros_like, "stored twice"),
        ("header", lambda t: t + 1, "version 2, newer"),
        ("header", lambda t: t[:2], "header must be"),
        ("slot/momentum", None, "another optimizer"),
    ],
)
def test_a_bad_state_dict_is_refused_and_the_table_kept(model, name, change, message):
    before, state = model.state_dict(), model.state_dict()
    tensor = state.pop(f"features.user.{name}")
    if change:
        state[f"features.user.{name}"] = change(tensor)
    with pytest.raises(RuntimeError, match=message):
        model.load_state_dict(state, strict=False)
    assert_same([model.state_dict()], [before])


def test_a_save_replaces_the_last_and_a_failed_one_leaves_it(model, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    mxt.save(Clicks(), tmp_path, extra=1)
    mxt.save(model, tmp_path, extra={"epoch": 3})
    files, state = sorted(tmp_path.iterdir()), model.state_dict()
    assert [file.suffix for file in files] == [".pt", ".json", ".txt", ".safetensors"]
    assert list(mx.load_tables(files[-1])) == ["features.user", "features.item"]
    with pytest.raises(ValueError, match="only tensors and plain values"):
        mxt.save(model, tmp_path, extra=nn.Linear(1, 1))
    model.items.close()
    with pytest.raises(ValueError, match="closed"):
        mxt.save(model, tmp_path)
    assert sorted(tmp_path.iterdir()) == files
    loaded = Clicks()
    assert mxt.load(loaded, tmp_path) == {"epoch": 3}
    assert_same([loaded.state_dict()], [state])


def flip(file):
    contents = file.read_bytes()
    file.write_bytes(contents[:-9] + bytes([contents[-9] ^ 1]) + contents[-8:])


def make_newer(file):
    file.write_text(json.dumps({**json.loads(file.read_text()), "format_version": 2}))


@pytest.mark.parametrize(
    ("pattern", "damage", "message"),
    [
        ("*.safetensors", flip, "is damaged"),
        ("*.safetensors", lambda file: file.unlink(), "no such file"),
        ("*.pt", flip, "checksum"),
        ("*.json", lambda file: file.unlink(), "holds no save"),
        ("*.json", lambda file: file.write_text("[1"), "is damaged"),
        ("*.json", make_newer, "upgrade mxbridge"),
    ],
)
def test_a_damaged_save_is_refused_and_no_table_changes(model, tmp_path, pattern, damage, message):
    mxt.save(Clicks(), tmp_path, extra=torch.ones(3))
    damage(next(tmp_path.glob(pattern)))
    before = model.state_dict()
    with pytest.raises((ValueError, FileNotFoundError), match=message):
        mxt.load(model, tmp_path)
    assert_same([model.state_dict()], [before])


def test_a_save_of_another_model_and_a_strangers_manifest_are_refused(tmp_path):
    mxt.save(mxt.Embedding(3, optimizer("adagrad")), tmp_path)
    with pytest.raises(ValueError, match=r"holds the tables \['table'\], but the model has \['features.user'"):
        mxt.load(Clicks(), tmp_path)
    for other in (mxt.Embedding(4, optimizer("adagrad")), mxt.Embedding(3, optimizer("rowwise_adagrad"))):
        with pytest.raises(ValueError, match="same dim and optimizer"):
            mxt.load(other, tmp_path)
    (tmp_path / "manifest.json").write_text("{}")
    with pytest.raises(ValueError, match="use another folder"):
        mxt.save(Clicks(), tmp_path)


@pytest.mark.parametrize("road", ["state_dict", "two ranks' save"])
def test_what_was_stored_in_version_1_predicts_and_trains_as_recorded(road, tmp_path):
    expected, model = json.loads((STORED / "torch-v1.json").read_text()), Clicks()
    if road == "state_dict":
        model.load_state_dict(torch.load(STORED / "torch-state-v1.pt", weights_only=True))
    else:
        model.load_state_dict(mxt.load(model, shutil.copytree(STORED / "torch-save-v1", tmp_path / "s")), strict=False)
    assert model.items.keys().tolist() == expected["items"]
    assert model.eval()(batch_at(99)).tolist() == pytest.approx(expected["scores"], abs=1e-6)
    train(model.train(), range(4, 8))
    assert model.eval()(batch_at(99)).tolist() == pytest.approx(expected["after_more_training"], abs=1e-5)


def test_each_stored_rank_holds_the_keys_that_the_documented_hash_gives_it():
    def splitmix64(seed):
        z = (seed + 0x9E3779B97F4A7C15) % 2**64
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        return z ^ z >> 31

    for rank in range(2):
        (file,) = (STORED / "torch-save-v1").glob(f"tables-*-{rank}.safetensors")
        keys = [key for table in mx.load_tables(file).values() for key in table.keys().tolist()]
        assert {(splitmix64(key) >> 32) * 2 >> 32 for key in keys} == {rank}
