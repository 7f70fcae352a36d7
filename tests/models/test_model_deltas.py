"""Deltas of estimators, and of the command line's daily job."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mxbridge as mx
from file_contents import read, replay
from stored_inputs import STORED, record


def day(number, rows=300):
    """Ids drift and prices grow, so that keys come and go, knots are added and the label's scale moves."""
    random = np.random.default_rng(number)
    user, price = random.integers(200, size=rows) + 100 * number, random.uniform(1, 2, rows) * 30**number
    return pd.DataFrame({"user": user.astype(str), "price": price, "y": price * (1 + user % 3)})


def learn(model, number):
    return model.partial_fit(day(number).drop(columns="y"), day(number).y)


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("settings", [{}, {"factors": 2, "min_count": 2, "max_rows": 200, "batch_size": 50}])
def test_a_model_and_its_deltas_equal_a_full_save_and_train_on_alike(settings):
    model = learn(mx.FMRegressor(**settings), 0)
    model.save("base")
    replica = mx.load_model("base")
    for number in (1, 2):
        learn(model, number).save_delta(f"{number}.delta")
        replica.apply_delta(f"{number}.delta")
    model.save("full")
    assert replay("base", "1.delta", "2.delta") == replay("full")
    assert read("base")[0]["application"] != read("full")[0]["application"]
    expected = model.predict(day(2))
    learn(model, 3).save("later")
    for other in replica, mx.load_model("base", deltas=["1.delta", "2.delta"]):
        np.testing.assert_array_equal(other.predict(day(2)), expected)
        learn(other, 3).save("other")
        assert replay("other") == replay("later")


def test_a_pickle_or_a_copy_neither_breaks_a_chain_nor_starts_one():
    model = learn(mx.FMRegressor(), 0)
    model.save("base")
    learn(model, 1)
    for other in pickle.loads(pickle.dumps(model)), copy.deepcopy(model):
        with pytest.raises(ValueError, match="save in full first"):
            other.save_delta("refused")
    model.save_delta("delta")
    np.testing.assert_array_equal(mx.load_model("base", deltas=["delta"]).predict(day(1)), model.predict(day(1)))


def test_a_delta_of_a_models_tables_alone_leaves_the_model_as_it_was():
    model = learn(mx.FMRegressor(), 0)
    model.save("base")
    expected, tables = model.predict(day(0)), mx.load_tables("base")
    tables["linear"].evict(keep=0)
    mx.save_delta("delta", tables)
    with pytest.raises(ValueError, match="delta cannot be applied: it holds only tables"):
        model.apply_delta("delta")
    np.testing.assert_array_equal(model.predict(day(0)), expected)


def test_a_stored_delta_of_a_model_predicts_as_recorded():
    model = mx.load_model(STORED / "regressor-v3.model", deltas=[STORED / "regressor-v3.1.delta"])
    rows = record("models-v3.json")["rows"]
    np.testing.assert_allclose(model.predict(rows), record("deltas-v1.json")["predictions"], rtol=1e-6)


@pytest.fixture
def first_day(mxbridge):
    for number in range(4):
        day(number).to_csv(f"{number}.csv", index=False)
    assert mxbridge("train 0.csv --label y --factors 2 --factor-l2 0.1 --epochs 1 --output base").status == 0


@pytest.mark.parametrize("options", ["", "--validate 0.csv --epochs 6"])
def test_days_saved_as_deltas_and_merged_equal_days_saved_whole(mxbridge, first_day, options):
    Path("whole").write_bytes(Path("base").read_bytes())
    for number, deltas in (1, ""), (2, "1.delta"), (3, ""):
        assert mxbridge(f"train {number}.csv {options} --init whole --output whole").status == 0
        line = f"train {number}.csv {options} --init base --deltas {deltas} --save-delta --output {number}.delta"
        assert mxbridge(line).status == 0
        if number == 2:
            assert mxbridge("merge base 1.delta 2.delta --output base").out == "Saved base\n"
    assert replay("base", "3.delta") == replay("whole")
    assert len(read("3.delta")[1]["linear/keys"]) < 0.6 * len(read("whole")[1]["linear/keys"])
    mx.export(mx.load_model("base"), "export", precision="fp32")
    for model in "base", "export":
        assert mxbridge(f"predict {model} 3.csv --deltas 3.delta").out == mxbridge("predict whole 3.csv").out
        assert "follow" in mxbridge(f"evaluate {model} 3.csv --deltas 1.delta").refusal


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train 1.csv --label y --save-delta --output new", "need --init"),
        ("train 1.csv --init base --save-delta --output base", "whole model, which a delta would destroy"),
        ("train 2.csv --init base --deltas delta --save-delta --output delta", "would overwrite the delta file"),
        ("train 1.csv --init base --max-rows 1000 --save-delta --output new", "leave out --save-delta this once"),
        ("merge base delta delta --output new", "has its changes already"),
        ("merge base delta --output delta", "would overwrite the delta file"),
        ("evaluate delta 1.csv", "delta is a delta, not a checkpoint"),
    ],
)
def test_a_command_that_would_break_a_chain_is_refused(mxbridge, first_day, line, cause):
    mxbridge("train 1.csv --init base --save-delta --output delta")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert cause in mxbridge(line).refusal
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_inspect_describes_a_delta_and_merge_keeps_the_form_of_a_lone_table(mxbridge):
    table = mx.create_table(1, mx.optimizers.ftrl.create_hash_optimizer(0.1))
    table.lookup([1, 2, 3, 4])
    table.save("base")
    table.apply_gradients([1, 5], [[1], [1]])
    table.remove([2, 3, 4])
    table.save_delta("delta")
    base, delta = (mxbridge(f"inspect {name} --json").json for name in ("base", "delta"))
    facts = {
        "parent": base["tables"][""]["id"],
        "parent_step": 0,
        "changed_rows": 2,
        "removed": 3,
        "rows": 2,
        "step": 1,
    }
    assert delta["type"] == "delta"
    assert delta["tables"][""].items() >= facts.items()
    lines = {" ".join(line.split()) for line in mxbridge("inspect delta").out.splitlines()}
    assert lines >= {"kind delta", f"follows {facts['parent']}, saved at step 0", "changed 2 rows", "removed 3 keys"}
    assert mxbridge("merge base delta --output merged").status == 0
    assert replay("merged") == replay("base", "delta")
