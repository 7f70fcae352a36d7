import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mxbridge as mx
from mxbridge.optimizers import adagrad


@pytest.fixture
def model(mxbridge, clicks):
    fitted = mx.FMClassifier(factors=2, numeric=["price"], epochs=2, factor_l2=0.01).fit(clicks, "click")
    fitted.save("model")
    return fitted


def test_predict_gives_one_row_for_each_row_even_an_empty_one(mxbridge, model):
    Path("rows.csv").write_text("price,note,City,user\n3,x,Lyon,001\n\n,,,\n9,y,Atlantis,\n")
    rows = {"price": [3, None, 9], "city": ["Lyon", None, None], "user": ["001", None, None]}
    np.testing.assert_array_equal(mxbridge("predict model rows.csv").predictions, model.predict_proba(rows)[:, 1])


def test_predict_says_when_it_has_scored_the_bare_separators_that_end_a_spreadsheet(mxbridge, model):
    Path("rows.csv").write_text("user,city,price\n,,\n001,Lyon,3\n")
    assert mxbridge("predict model rows.csv").err == ""
    Path("rows.csv").write_text("user,city,price\n001,Lyon,3\n,,\n,,\n")
    outcome = mxbridge("predict model rows.csv")
    assert len(outcome.predictions) == 3
    assert "rows.csv ends in rows with no values" in outcome.err


def test_predict_writes_only_the_header_for_no_rows(mxbridge, model):
    Path("rows.csv").write_text("user,city,price\n")
    assert mxbridge("predict model rows.csv").out == "prediction\n"


def test_an_id_is_one_key_in_csv_in_parquet_and_after_pandas_made_it_a_float(mxbridge):
    ids = [2**53 + 1, 2**53, 42, 7]
    pd.DataFrame({"id": ids * 50, "y": [1, 2, 3, 4] * 50}).to_parquet("data.parquet")
    mxbridge("train data.parquet --label y --output model")
    Path("rows.csv").write_text(f"id\n{ids[0]}\n{ids[1]}\n42.0\n7\n007\n")
    assert mxbridge("predict model rows.csv").predictions == pytest.approx([1, 2, 3, 4, 2.5], abs=0.05)


def test_predict_warns_of_a_column_in_a_format_that_training_never_saw(mxbridge, model, clicks):
    clicks[:50].assign(user=clicks.user.astype(int)).to_csv("rows.csv", index=False)
    outcome = mxbridge("predict model rows.csv")
    assert len(outcome.predictions) == 50
    assert outcome.err == "mxbridge: rows.csv: 'user' has no values that training saw: check its format\n"


def test_predict_names_a_missing_column(mxbridge, model):
    Path("rows.csv").write_text("user,price\n001,3\n")
    assert "rows.csv: row 1: there is no column 'city'" in mxbridge("predict model rows.csv").refusal


def test_inspect_describes_a_model(mxbridge, model):
    printed = " ".join(mxbridge("inspect model").out.split())
    for fact in ("with 2 factors", "positive 1", "categorical user, city", "numeric price", "rows 3,000", "MxFtrl"):
        assert fact in printed
    tables = mxbridge("inspect model --json").json["tables"]
    knots = 13  # a quarter of the root of 3,000
    assert (tables["linear"]["rows"], tables["factors"]["rows"]) == (30 + 3 + knots + 1, 30 + 3 + knots)


def test_inspect_describes_a_checkpoint_which_predict_refuses(mxbridge):
    with mx.create_table(4, adagrad.create_hash_optimizer(), name="items\x1b[2J") as table:
        table.apply_gradients([1, 2, 3], np.ones((3, 4)))
        table.save("table")
    assert r"table items\x1b[2J rows 3 dim 4 step 1" in " ".join(mxbridge("inspect table").out.split())
    assert "holds only tables" in mxbridge("predict table table").refusal


@pytest.mark.parametrize("command", ["inspect model", "predict model model"])
@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data[:-1] + b"\x55", lambda data: b"a,b\n"])
def test_a_damaged_model_is_one_line(mxbridge, model, command, damage):
    Path("model").write_bytes(damage(Path("model").read_bytes()))
    assert str(Path("model").absolute()) in mxbridge(command).refusal


@pytest.mark.parametrize("command", ["inspect absent", "predict absent rows.csv"])
def test_a_missing_model_is_one_line(mxbridge, command):
    assert "absent: no such file" in mxbridge(command).refusal.lower()


def test_doctor_passes_a_sound_installation(mxbridge):
    outcome = mxbridge("doctor")
    assert outcome.status == 0
    assert f"kernel  {mx.info()['kernel']}" in outcome.out
    assert "ok      nd4j" in outcome.out


def test_doctor_says_how_to_fix_a_missing_jvm(tmp_path):
    environment = {**os.environ, "JAVA_HOME": str(tmp_path)}
    command = [sys.executable, "-m", "mxbridge", "doctor"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (1, "")
    assert "FAILED  java" in done.stdout
    assert "install a JDK" in done.stdout
