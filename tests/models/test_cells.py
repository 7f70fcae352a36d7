"""What a cell means: its key, its number or its class."""

import datetime as dt
import json
import random
import uuid
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from safetensors import safe_open

import mxbridge as mx
from mxbridge._data.frames import Frame
from mxbridge._jvm import java_class
from mxbridge._models.rows import Column, Rows
from random_table import keys_in

ID = uuid.UUID("0f8fad5b-d9cb-469f-a165-70867728950e")
NOON = dt.datetime(2024, 5, 1, 12, tzinfo=dt.timezone.utc)


def cells_of(values, name="x", **how):
    chunks = Rows(Frame({name: values}, "X"), [Column(name, position=0, **how)]).chunks()
    return np.concatenate([chunk.rows.cells[:, 0] for chunk in chunks])


SPELT = {
    "decimals": (pa.array([Decimal(0), Decimal(7), Decimal("1E-8")], pa.decimal128(38, 10)), ["0", "7", "1e-08"]),
    "wide decimals": (pa.array([Decimal(10**60 + 1)], pa.decimal256(70, 2)), [str(10**60 + 1)]),
    "whole numbers": (["7.00", "0E-10", "0.E-10", "-0.0", "-0", "x"], ["7", "0", "x"]),
    "exponents": (["1.0E-5", "0.00001", "1e+20", "2.5e3", "x"], ["1e-05", "1" + "0" * 20, "2500", "x"]),
    "spare digits": (["1.000000000000000056e-01", "1.9999999999999998E23"], ["0.1", "2" + "0" * 23]),
    "ids in hexadecimal": (["1e3", "1000", "12e-3", "+1", "1"], ["1e3", "1000", "12e-3", "+1", "1"]),
    "versions": (["1.1", "1.9", "1.10"], ["1.1", "1.9", "1.10"]),
    "prices": (["1.10", "2.25", "3.00", "NA"], ["1.1", "2.25", "3", "NA"]),
    "floats as text": (["1", "NaN", "Infinity", "-inf"], ["1", "inf", "-inf"]),
    "names like them": (["Nan", "Infinity", "Bo"], ["Nan", "Infinity", "Bo"]),
    "halves": (np.array([0.1, np.nan], np.float16), ["0.1"]),
    "midnight": (["2024-05-01 00:00:00", "2024-05-01T00:00Z", "2024/5/1", "1.5.2024"], ["2024-05-01"]),
    "months by name": (["1 May 2024", "01-MAY-2024", "May 1, 2024", "1 Sept 2024"], ["2024-05-01", "2024-09-01"]),
    "one instant": (
        ["2024-05-01T14:00:00+02:00", "2024-05-01 12:00:00.000 UTC", "2024-05-01 06:30-0530", "2024-05-02 00:00+12"],
        ["2024-05-01 12:00:00"],
    ),
    "two zones": ([NOON, NOON.astimezone(dt.timezone(dt.timedelta(hours=-7)))], ["2024-05-01 12:00:00"]),
    "nanoseconds": ([pd.Timestamp("2024-05-01 12:00:00.000000010")], ["2024-05-01 12:00:00.00000001"]),
    "a time among dates": ([NOON.date(), NOON], ["2024-05-01", "2024-05-01 12:00:00"]),
    "NumPy's days": (np.array(["2024-05-01", "NaT"], "datetime64[D]"), ["2024-05-01"]),
    "no dates": (
        ["2024-13-01", "01/05/2024", "25:00", "1 Mai 2024"],
        ["2024-13-01", "01/05/2024", "25:00", "1 Mai 2024"],
    ),
    "times of day": (["03:04", "03:04:00.000", "03:04:05.60"], ["03:04:00", "03:04:05.6"]),
    "durations": (pd.to_timedelta(["1 day", "90.5s", "-1h"]), ["1 days", "0 days 00:01:30.5", "-1 days 23:00:00"]),
    "durations in seconds": (pa.array([86400], pa.duration("s")), ["1 days"]),
    "durations as text": (["1 days 00:00:00", "-1 days +23:00:00"], ["1 days", "-1 days 23:00:00"]),
    "UUIDs": ([ID, None], [str(ID)]),
    "UUIDs as text and bytes": (pd.Series([str(ID).upper(), ID], dtype=object), [str(ID)]),
    "bytes": ([ID.bytes, b"sixteen letters.", bytes(16)], [str(ID), "sixteen letters.", str(uuid.UUID(int=0))]),
    "intervals": (pd.cut(pd.Series([1, 7, 99]), [0, 5, 10]), ["(0, 5]", "(5, 10]"]),
    "intervals in Arrow": (pa.array(pd.cut(pd.Series([1, 7, 99]), [0, 5, 10])), ["(0, 5]", "(5, 10]"]),
    "periods": (pd.period_range("2024-05", periods=2, freq="M"), ["2024-05", "2024-06"]),
    "a decimal among text": (["x", Decimal("1.50"), Decimal("100"), Decimal("NaN")], ["x", "1.5", "100"]),
    "Polars categories": (pl.Series(["a", None, "b"], dtype=pl.Categorical), ["a", "b"]),
    "a Polars enum": (pl.Series(["b", None], dtype=pl.Enum(["a", "b"])), ["b"]),
    "Polars bytes": (pl.Series([b"a", None]), ["a"]),
    "Polars' widest integers": (pl.Series([2**100, None], dtype=pl.Int128), [str(2**100)]),
    "runs": (pa.RunEndEncodedArray.from_arrays([2, 5, 6], ["a", "b", "c"]).slice(2), ["b", "c"]),
    "chunks with their own dictionaries": (
        pa.chunked_array([pa.array([each]).dictionary_encode() for each in "ab"]),
        ["a", "b"],
    ),
    "nothing but nulls": ([None, None], []),
}


@pytest.mark.parametrize("kind", SPELT)
def test_a_value_is_the_key_of_its_one_spelling(tmp_path, kind):
    values, texts = SPELT[kind]
    mx.FMRegressor(epochs=1, categorical="x").fit({"x": values}, np.arange(len(values))).save(tmp_path / "model")
    assert keys_in(tmp_path / "model") - {1} == set(mx.hash_keys(texts, field="x").tolist())


@pytest.mark.parametrize("spelling", ["VERSION_1", "TEXT", "NUMBER"])
def test_text_that_is_hashed_where_it_lies_needed_no_respelling(spelling):
    chance = random.Random(0)
    pieces = [*"0157-+.eE:/ ,Té", "00", "2024", "-05-01", "03:04", "May", "True", "inf", "NaN", " days", str(ID)]
    texts = ["".join(chance.choices(pieces, k=chance.randrange(6))) for _ in range(20_000)]
    texts += ["May 1, 2024", str(ID).upper(), "F" + str(ID)[1:], "1" * 500]
    spelt = [java_class("io.mxbridge.model.internal.cell.Spelling").valueOf(spelling).of(text) for text in texts]
    keys = mx.hash_keys([str(each or "") for each in spelt], field="x")
    assert cells_of(texts, spelling=spelling).tolist() == np.where([each is None for each in spelt], 0, keys).tolist()


def test_a_field_of_numbers_stays_one_through_a_file_and_in_java(tmp_path):
    model = mx.FMRegressor(categorical=["fee", "version"]).fit({"fee": [1.5, 2.0], "version": ["1.5", "2"]}, [0, 1])
    model.save(tmp_path / "model")
    with safe_open(tmp_path / "model", "np") as file:
        assert json.loads(json.loads(file.metadata()["application"])["model"])["version"] == 3
    (expected,) = model.predict({"fee": [1.5], "version": [None]})
    assert mx.load_model(tmp_path / "model").predict({"fee": ["1.50"], "version": ["1.50"]}) == [expected]
    with java_class("io.mxbridge.model.FactorizationMachine").load(tmp_path / "model") as loaded:
        assert loaded.predict(java_class("java.util.Map").of("fee", "1.50", "version", "1.50")) == expected


def test_an_estimator_warns_of_a_column_with_no_known_values():
    days = pd.date_range("2024-05-01", periods=30)
    model = mx.FMRegressor(epochs=1).fit({"day": days}, np.arange(30))
    with pytest.warns(UserWarning, match="X: 'day' has no values that training saw") as caught:
        model.predict({"day": days.strftime("%d/%m/%Y")})
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (pl.Series([[[1]], [[2]]]), "column 'x' holds 'large_list"),
        (pl.Series([{"a": 1}, {"a": 2}]), "column 'x' holds 'struct"),
        (pa.array([[("a", "b")], []], pa.map_(pa.string(), pa.string())), "column 'x' holds 'map"),
        (pa.array([(1, 2, 3), None], pa.month_day_nano_interval()), "column 'x' holds 'month_day_nano_interval"),
        (pa.UnionArray.from_sparse(pa.array([0, 0], pa.int8()), [pa.array([1, 2])]), "column 'x' holds 'sparse_union"),
        ([b"a", b"\xff"], "row 1: in column 'x', bytes must be UTF-8 text or a UUID"),
    ],
)
def test_values_that_are_not_single_are_refused_with_no_error_of_arrows(values, message):
    with pytest.raises(ValueError, match=message) as caught:
        mx.FMRegressor(epochs=1).fit({"x": values}, [0, 1])
    assert not isinstance(caught.value, pa.ArrowException)
    with pytest.raises(ValueError, match=r"\by\b") as caught:
        mx.FMClassifier(epochs=1).fit({"x": [0, 1]}, values)
    assert not isinstance(caught.value, pa.ArrowException)


def test_numbers_are_read_as_python_reads_them():
    chance = random.Random(0)
    texts = [f"{chance.uniform(-9, 9) * 10 ** chance.randint(-9, 12):.{chance.randrange(18)}f}" for _ in range(5000)]
    assert cells_of(texts, kind="curve").view(float).tolist() == [float(text) for text in texts]


@pytest.mark.parametrize(
    ("values", "numbers"),
    [
        (["１８.５", "$1,200.50", "-$3", "4 $", "TRUE", "5."], [18.5, 1200.5, -3, 4, 1, 5]),
        (pa.array([Decimal(0), Decimal("1.25"), None], pa.decimal128(38, 10)), [0, 1.25, np.nan]),
        (pl.Series(["1.5", None], dtype=pl.Categorical), [1.5, np.nan]),
    ],
)
def test_a_quantity_is_read_in_any_plain_form(values, numbers):
    np.testing.assert_array_equal(cells_of(values, kind="curve").view(float), numbers)


@pytest.mark.parametrize(
    ("text", "message"),
    [("€2", "use one currency"), ("5%", "not a number"), ("10²", "not a number"), ("-", "not a"), ("1e31", "beyond")],
)
def test_a_doubtful_quantity_is_refused_with_its_row(text, message):
    with pytest.raises(ValueError, match=f"row 1: .*{message}"):
        cells_of(["$1", text], kind="curve")


def test_a_unit_is_passed_over_only_if_the_columns_name_has_it():
    assert cells_of(["1.5 kg", "2kg", "3"], "Weight (kg)", kind="curve").view(float).tolist() == [1.5, 2, 3]
    assert cells_of(["5%"], "share_pct", kind="curve").view(float).tolist() == [5]
    for name, text in [("weight", "1.5 kg"), ("weight_g", "1.5 kg"), ("weight_kg", "kg")]:
        with pytest.raises(ValueError, match="is not a number"):
            cells_of([text], name, kind="curve")


@pytest.mark.parametrize("kind", [pl.String, pl.Categorical, pl.Enum(["yes", "no"])], ids=str)
def test_a_polars_label_of_text_is_as_good_as_a_list(kind):
    X, y = {"x": list("abab")}, ["no", "yes", "no", "yes"]
    model = mx.FMClassifier().fit(pl.DataFrame({**X, "y": pl.Series(y, dtype=kind)}), "y")
    assert model.predict(X).tolist() == y
    np.testing.assert_array_equal(model.predict_proba(X), mx.FMClassifier().fit(X, y).predict_proba(X))


@pytest.mark.parametrize(
    ("trained", "later"),
    [
        (["FALSE", "TRUE"], [["FALSE", "TRUE"], ["false", "True"], [False, True]]),
        (["0.00", "1.00"], [["0.00", "1.00"], ["0", "+1"], [0, 1], [0.0, 1.0], [Decimal("0.0"), Decimal("1.0")]]),
        (["2024-05-01T00:00", "2024-05-02T00:00"], [[dt.date(2024, 5, 1), dt.date(2024, 5, 2)]]),
    ],
)
def test_a_label_keeps_its_class_in_any_spelling(mxbridge, trained, later):
    Path("data.csv").write_text(f"x,y\na,{trained[0]}\nb,{trained[1]}\n")
    mxbridge("train data.csv --label y --output from_file")
    X = {"x": ["a", "b"]}
    mx.FMClassifier().fit(X, trained).save("from_frame")
    for path in ("from_file", "from_frame"):
        low, high = before = mx.load_model(path).predict_proba(X)[:, 1]
        for labels in later:
            after = mx.load_model(path).partial_fit(X, labels).predict_proba(X)[:, 1]
            assert after[0] < low < high < after[1], (path, labels, before)
            assert mx.load_model(path).score(X, labels) == 1


def test_an_estimator_joins_the_spellings_of_a_class_and_takes_any_two_values_as_two():
    X = {"x": list("abab")}
    assert mx.FMClassifier().fit(X, ["0", "1", "0.0", "1.00"]).predict(X).tolist() == ["0", "1", "0", "1"]
    for pair in (["EU", "NA"], ["1.1", "1.10"]):
        assert mx.FMClassifier().fit(X, pair * 2).predict(X).tolist() == pair * 2


@pytest.mark.parametrize("options", ["--label y", "--label y --positive 1", "--label x --numeric y"])
@pytest.mark.parametrize(
    "value", ["1" * 500_000 + "x", "1" + ".000" * 200_000 + "x", "0." + "0" * 900_000 + "x"], ids=len
)
def test_a_very_long_value_is_refused_with_its_row(mxbridge, options, value):
    """A pattern or a parser that is quadratic would take hours over these."""
    Path("data.csv").write_text(f"x,y\na,0\nb,1\na,0\nb,1\na,{value}\n")
    assert "row 6: " in mxbridge(f"train data.csv {options} --output model").refusal
