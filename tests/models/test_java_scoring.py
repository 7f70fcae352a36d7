"""Java and Python give the same predictions from one file."""

import random
import subprocess
from pathlib import Path

import jpype
import numpy as np
import pytest

import mxbridge as mx
from mxbridge._jvm import JARS, java_class
from mxbridge._jvm.discovery import find_runtime

EXAMPLE = Path(__file__).parents[2] / "examples" / "ScoreRows.java"


def test_a_java_process_scores_as_the_command_and_the_estimator_do(mxbridge, clicks):
    rows = clicks[:600].assign(price=clicks.price.mask(clicks.price > 90))
    rows[:500].to_csv("data.csv", index=False)
    rows.rename(columns=str.title).to_csv("rows.tsv", index=False, sep="\t")
    mxbridge("train data.csv --label click --numeric price --factors 3 --epochs 3 --output model")
    command = [find_runtime().home / "bin" / "java", "-cp", JARS / "*", EXAMPLE, "model", "rows.tsv"]
    printed = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    from_java = np.array(printed.split(), float)
    assert len(set(from_java)) > 400
    np.testing.assert_array_equal(from_java, mxbridge("predict model rows.tsv").predictions)
    np.testing.assert_array_equal(from_java, mx.load_model("model").predict_proba(rows)[:, 1])


def texts(chance):
    pieces = [*" \t\u00a007-.e\u0301é😀\x01", ".0", "true", "FALSE", "Tru"]
    return ["".join(chance.choices(pieces, k=chance.randrange(4))) for _ in range(1500)]


def floats(chance):
    return [round(chance.uniform(-9, 9), chance.randrange(18)) * 10.0 ** chance.randint(-30, 30) for _ in range(500)]


@pytest.mark.parametrize(
    ("values", "boxed"),
    [
        (texts(random.Random(0)), jpype.JString),
        (floats(random.Random(1)), jpype.JDouble),
        (np.array(floats(random.Random(2)), np.float32), jpype.JFloat),
        ([0, -1, 2**53 + 1, 2**53, -(2**63)], jpype.JLong),
        ([True, False], jpype.JBoolean),
    ],
    ids=["text", "double", "float", "long", "boolean"],
)
def test_a_java_value_is_the_key_that_python_made_of_it(tmp_path, values, boxed):
    model = mx.FMRegressor(epochs=1, categorical="x").fit(
        {"x": values}, np.random.default_rng(0).normal(size=len(values))
    )
    model.save(tmp_path / "model")
    with java_class("io.mxbridge.model.FactorizationMachine").load(tmp_path / "model") as loaded:
        from_java = [loaded.predict(java_class("java.util.Map").of("x", boxed(value))) for value in values]
    assert from_java == model.predict({"x": values}).tolist()
    assert len(set(from_java)) > len(set(values)) / 2
