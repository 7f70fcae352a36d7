import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.special import expit

import mxbridge as mx
from mxbridge._data.text import lines


@pytest.fixture
def model(mxbridge, clicks):
    fitted = mx.FMClassifier(factors=2, numeric=["price"], epochs=1).fit(clicks, "click")
    fitted.save("model")
    clicks[:300].to_csv("rows.csv", index=False)
    return fitted


def table_of(outcome):
    assert outcome.status == 0, outcome.err
    return list(csv.reader(io.StringIO(outcome.out, newline="")))


def test_many_files_are_scored_in_their_order_beside_what_is_kept(mxbridge, model, clicks):
    for day, rows in ((10, clicks[200:300]), (1, clicks[:100]), (2, clicks[100:200])):
        Path(f"logs/day={day}").mkdir(parents=True)
        if day == 2:
            rows.iloc[:, ::-1].to_parquet(f"logs/day={day}/part")
        else:
            rows.to_csv(f"logs/day={day}/part", index=False, sep=";", decimal=".,"[day == 1])
    header, *rows = table_of(mxbridge("predict model logs --keep DAY,user --keep city"))
    days, users, cities, predictions = map(list, zip(*rows, strict=True))
    assert header == ["day", "user", "city", "prediction"]
    assert days == ["1"] * 100 + ["2"] * 100 + ["10"] * 100
    assert (users, cities) == (list(clicks.user[:300]), list(clicks.city[:300].fillna("")))
    np.testing.assert_array_equal(np.array(predictions, float), model.predict_proba(clicks[:300])[:, 1])


FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(1)", " =1", "\t=1", "-1e3+cmd|' /C calc'!A0", '=HYPERLINK("a","b")', "＝1"]
HARMLESS = ["007", "-3", "-0.50", "+1", "-1e-5", "-1,5", "-12%", "a=b", 'say "a", twice', "two\nlines", "a;=1", ""]


def test_kept_text_stays_text_in_a_spreadsheet_and_numbers_stay_numbers(mxbridge, model):
    notes = FORMULAS + HARMLESS
    frame = pd.DataFrame({"=note": notes, "user": "001", "city": "Lyon", "price": -2.5})
    frame.to_csv("rows.csv", index=False, quoting=csv.QUOTE_ALL)
    frame.to_parquet("rows.parquet")
    for name in ("rows.csv", "rows.parquet"):
        header, *rows = table_of(mxbridge(f"predict model {name} --keep =note,price"))
        assert header == ["'=note", "price", "prediction"]
        assert [row[0] for row in rows] == [f"'{each}" for each in FORMULAS] + HARMLESS
        assert {row[1] for row in rows} == {"-2.5"}
        mxbridge(f"predict model {name} --keep =note --output scores.parquet")
        assert pq.read_table("scores.parquet")["=note"].to_pylist() == notes


def test_parquet_keeps_the_types_that_its_files_agree_on(mxbridge, model):
    features = {"user": ["001"], "city": pa.array(["Lyon"]).dictionary_encode(), "price": [3.5]}
    pq.write_table(pa.table({**features, "id": pa.array([1], pa.int32()), "tags": [["a", "b"]]}), "1.parquet")
    pq.write_table(pa.table({**features, "id": [2**53 + 1], "tags": pa.nulls(1)}), "2.parquet")
    Path("3.csv").write_text("user,city,price,id\n001,Lyon,3.5,007\n")

    assert mxbridge("predict model 1.parquet 2.parquet --keep id,city,tags --output scores.parquet").out == ""
    kept = {"id": [1, 2**53 + 1], "city": ["Lyon"] * 2, "tags": [["a", "b"], None]}
    assert pq.read_table("scores.parquet").drop_columns("prediction").to_pydict() == kept
    assert [row[0] for row in table_of(mxbridge("predict model ?.parquet --keep tags"))] == ["tags", "a|b", ""]
    mxbridge("predict model 2.parquet 3.csv --keep id --output scores.parquet")
    assert pq.read_table("scores.parquet")["id"].to_pylist() == [str(2**53 + 1), "007"]


@pytest.mark.parametrize("name", ["scores.csv", "scores.csv.gz", "scores.tsv", "scores.parquet"])
def test_an_output_is_replaced_whole_or_not_at_all(mxbridge, model, clicks, name, monkeypatch):
    monkeypatch.setattr(lines, "READ_BYTES", 1024)
    Path(name).write_text("old")
    Path(name).chmod(0o600)
    Path("broken.csv").write_text(Path("rows.csv").read_text() + "001,Lyon,cheap,1\n")
    assert "broken.csv: row 302:" in mxbridge(f"predict model rows.csv broken.csv --output {name}").refusal
    assert Path(name).read_text() == "old"

    def written(data):
        assert mxbridge(f"predict model {data} --keep click --output {name}").status == 0
        if "parquet" in name:
            return pd.read_parquet(name)
        return pd.read_csv(name, sep=",\t"["tsv" in name])

    np.testing.assert_allclose(written("rows.csv").prediction, model.predict_proba(clicks[:300])[:, 1], rtol=1e-12)
    assert Path(name).stat().st_mode & 0o777 == 0o600
    clicks[:0].to_csv("rows.csv", index=False)
    assert written("rows.csv").to_dict("list") == {"click": [], "prediction": []}
    assert {file.name for file in Path().iterdir()} == {"model", "rows.csv", "broken.csv", name}


@pytest.mark.parametrize("count", [1, 2, 9])
def test_the_contributions_the_rest_and_the_base_sum_to_the_score(mxbridge, model, count):
    table = pd.read_csv(io.StringIO(mxbridge(f"predict model rows.csv --explain {count}").out))
    shares = table.filter(like="contribution_")
    assert shares.shape == (300, min(count, 3))
    np.testing.assert_allclose(expit(shares.sum(axis=1) + table.rest + table.base), table.prediction, atol=1e-6)
    np.testing.assert_allclose(shares.sum(axis=1) + table.rest + table.base, table.score, atol=1e-12)
    assert (np.diff(shares.abs(), axis=1) <= 0).all()
    assert (table.rest == 0).all() == (count > 2)


def test_an_explanation_names_the_column_that_moved_the_score(mxbridge):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"-big": random.choice([-1, 1], 2000), "small": random.choice([-1, 1], 2000)})
    frame.assign(y=100 + 10 * frame["-big"] + frame.small).to_csv("rows.csv", index=False)
    mxbridge("train rows.csv --label y --output model")
    table = pd.read_csv(io.StringIO(mxbridge("predict model rows.csv --explain 1").out))
    assert set(table.feature_1) == {"'-big"}
    np.testing.assert_allclose(table.contribution_1, 10 * frame["-big"], atol=0.5)
    np.testing.assert_allclose(table.score, table.prediction, rtol=1e-6)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--keep nobody", "there is no column 'nobody'"),
        ("--keep score --explain 1", "'score' is also a column of the output"),
        ("--explain 0", "expected a whole number from 1"),
        ("--output rows.csv", "would overwrite the data file"),
        ("--output model", "would overwrite the model file"),
        ("--output .", "is a folder"),
    ],
)
def test_a_bad_option_is_one_line(mxbridge, model, clicks, options, cause):
    clicks[:5].assign(score=1).to_csv("rows.csv", index=False)
    assert cause in mxbridge(f"predict model rows.csv {options}").refusal
