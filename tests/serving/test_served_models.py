"""An export scores as its model does, whichever way the rows come."""

import datetime
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from sklearn.metrics import roc_auc_score

import mxbridge as mx
import stored_inputs as inputs
from mxbridge._jvm import java_class
from stored_inputs import STORED, record


@pytest.fixture
def serve(tmp_path):
    def serve(model, precision="fp32"):
        mx.export(model, tmp_path / "export", precision=precision)
        return mx.open_export(tmp_path / "export")

    return serve


@pytest.fixture(scope="module")
def rows(clicks):
    """A column of each kind, with gaps."""
    tags = [[f"t{at % 5}", f"t{at % 7}"][: at % 3] for at in range(len(clicks))]
    changed = clicks.assign(price=clicks.price.mask(clicks.price > 90), tags=tags, click=clicks.click == 1)
    return changed.rename(columns={"user": "user_id"})


@pytest.fixture(scope="module")
def model(rows):
    return mx.FMClassifier(factors=12, epochs=2).fit(rows, "click")


@pytest.fixture(scope="module")
def served(model, tmp_path_factory):
    mx.export(model, path := tmp_path_factory.mktemp("served") / "export", precision="fp32")
    with mx.open_export(path) as served:
        yield served


def records(frame):
    return frame.to_dict("records")


@pytest.mark.parametrize(
    "form",
    [lambda frame: frame, pa.Table.from_pandas, pl.from_pandas, lambda frame: frame.to_dict("list"), records],
    ids=["pandas", "arrow", "polars", "columns", "records"],
)
def test_a_table_gets_its_models_answers_to_the_bit(served, model, rows, form):
    expected = model.predict_proba(rows)
    assert len(set(expected[:, 1])) > 2500
    np.testing.assert_array_equal(served.predict_proba(form(rows)), expected, strict=True)
    np.testing.assert_array_equal(served.predict(form(rows)), model.predict(rows), strict=True)


def test_one_dict_gets_one_answer(served, model, rows):
    some = rows[:200]
    assert [served.predict_proba(row).tolist() for row in records(some)] == model.predict_proba(some).tolist()
    assert [served.predict(row) for row in records(some)] == model.predict(some).tolist()
    assert served.classes.tolist() == [False, True]
    assert served.fields == ["user_id", "city", "price", "tags"]
    assert served.predict([]).shape == (0,)
    assert served.predict_proba([]).shape == (0, 2)


def test_names_match_as_a_tables_do_and_an_absent_field_is_missing(served, model):
    expected = model.predict_proba({"user_id": ["007"], "city": ["Lyon"], "price": [None], "tags": [None]})[0]
    for row in (
        {"user_id": "007", "city": "Lyon"},
        {"userId": "007", " CITY": "Lyon", "request": object()},
        {"user_id": "007", "userId": "008", "city": "Lyon", "price": pd.NA},
        {"User Id": "008", "USER_ID": "007", "city": "Lyon", "price": float("nan"), "tags": []},
    ):
        np.testing.assert_array_equal(served.predict_proba(row), expected)
        np.testing.assert_array_equal(served.predict_proba([row, row]), [expected, expected])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"usr": 1}, "must name some of the model's fields, such as 'user_id', .* got 'usr'"),
        ({"City": "a", "CITY": "b"}, "'CITY' and 'City' are both the field 'city'"),
        ({"user_id": "007", "city": ["a"]}, "in column 'city', a field takes one value"),
        ([{"city": "a"}, {"city": {"a": 1}}], "row 1: in column 'city'"),
        (pd.DataFrame({"city": ["a"]}), "there is no column 'user_id'"),
        ("007", "must be an Arrow, pandas or Polars table"),
    ],
)
def test_bad_rows_are_refused_with_the_reason(served, given, message):
    with pytest.raises(ValueError, match=message):
        served.predict(given)


VALUES = [
    *("007", "7", 7.5, 2**70, -3, 1e22, 1e-5, True, "é😀", 'a"\\', " padded ", "2024/5/1", b"bytes", float("inf")),
    *(np.int32(11), np.float32(0.1), np.float64(0.25), np.bool_(False), Decimal("1.50"), uuid.UUID(int=5)),
    datetime.date(2024, 5, 2),
    datetime.datetime(2024, 5, 3, 4, 5, 6, 700),
    datetime.datetime(2024, 5, 4, tzinfo=datetime.timezone(datetime.timedelta(hours=2))),
    datetime.time(3, 4),
    datetime.timedelta(days=2),
    pd.Timestamp("2024-05-06 07:08:09.000000001"),
]


def test_a_value_of_any_type_is_the_key_that_a_table_makes_of_it(serve):
    model = mx.FMRegressor(categorical="x")
    for label, value in enumerate(VALUES):
        model.partial_fit({"x": [value] * 2}, [label, label + 0.5])
    served = serve(model)
    expected = [model.predict({"x": [value]})[0] for value in VALUES]
    assert len({*expected, served.predict({"x": "new"})}) == len(VALUES) + 1
    assert [served.predict({"x": value}) for value in VALUES] == expected


def test_a_model_of_one_bag_tells_a_row_from_a_column(serve):
    model = mx.FMRegressor(epochs=3).fit({"tags": [["a", "b"], ["a"], ["c"]] * 9}, [1, 2, 4] * 9)
    served, expected = serve(model), model.predict({"tags": [["a", "b"], ["c"]]})
    assert [served.predict({"tags": bag}) for bag in (["b", "a"], "a|b", {"a", "b"}, np.array(["a", "b"]))] == [
        expected[0]
    ] * 4
    np.testing.assert_array_equal(served.predict({"tags": [["a", "b"], ["c"]]}), expected)


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("kind", ["classifier", "regressor"])
def test_a_stored_model_scores_as_recorded_once_exported(serve, kind, version):
    stored, file = record(f"models-v{version}.json"), STORED / f"{kind}-v{version}.model"
    served, model = serve(file), mx.load_model(file)
    each = [dict(zip(stored["rows"], values, strict=True)) for values in zip(*stored["rows"].values(), strict=True)]
    for given in (stored["rows"], each):
        np.testing.assert_array_equal(served.predict(given), model.predict(stored["rows"]))
    scores = [served.predict_proba(row)[1] if kind == "classifier" else served.predict(row) for row in each]
    np.testing.assert_allclose(scores, stored[kind]["predictions"], rtol=1e-6)


@pytest.mark.parametrize("version", [1, 2])
def test_java_values_keep_their_recorded_keys(serve, tmp_path, version):
    serve(STORED / f"spellings-v{version}.model")
    one = java_class("java.util.Collections").singletonMap
    with java_class("io.mxbridge.serve.Export").open(tmp_path / "export") as export:
        found = [export.model().predict(one("x", value)) for value in inputs.java_spellings()]
    assert found == record(f"spellings-v{version}.json")["java"]


def test_a_model_of_a_sparse_matrix_takes_matrices_and_maps(serve):
    stored = record("models-v3.json")["matrix"]
    served, matrix = serve(STORED / "matrix-v3.model"), scipy.sparse.csr_array(np.array(stored["rows"]))
    np.testing.assert_allclose(served.predict(matrix), stored["predictions"], rtol=1e-6)
    maps = [served.predict({"X": dict(enumerate(row))}) for row in stored["rows"]]
    np.testing.assert_array_equal(maps, served.predict(matrix))
    with pytest.raises(ValueError, match="predicts a number"):
        served.predict_proba(matrix)


@pytest.mark.parametrize("precision", ["fp16", "int8"])
def test_fewer_bits_cost_little_accuracy(serve, precision):
    random = np.random.default_rng(0)
    users, items = random.normal(size=(2, 60, 3))
    user, item = random.integers(60, size=(2, 8000))
    rows, truth = {"user": user, "item": item}, (users[user] * items[item]).sum(axis=1)
    labels = truth + random.normal(size=len(truth))

    rating = mx.FMRegressor(factors=16, epochs=8, factor_l2=0.01).fit(rows, labels)
    exact, rounded = rating.predict(rows), serve(rating, precision).predict(rows)
    errors = [np.sqrt(np.mean((each - labels) ** 2)) for each in (exact, rounded)]
    assert errors[0] < 0.6 * labels.std()  # the factors carry the signal
    assert (exact != rounded).any()
    assert errors[1] - errors[0] <= 0.002

    click = mx.FMClassifier(factors=16, epochs=8, factor_l2=0.01).fit(rows, labels > 0)
    aucs = [roc_auc_score(labels > 0, each.predict_proba(rows)[:, 1]) for each in (click, serve(click, precision))]
    assert aucs[0] > 0.8
    assert aucs[0] - aucs[1] <= 0.001


def test_a_reload_brings_other_fields_and_classes_and_a_pin_keeps_the_old(serve, tmp_path):
    old = mx.FMClassifier(numeric="a", epochs=3).fit({"a": [1, 2] * 9}, ["no", "yes"] * 9)
    new = mx.FMClassifier(epochs=3).fit({"b": ["x", "y"] * 9, "a": ["p", "q"] * 9}, [3, 4] * 9)
    served = serve(old)
    pinned = served.pin()
    assert served.predict({"a": 2}) == "yes"
    mx.export(new, tmp_path / "export")
    served.reload()
    assert served.predict({"b": "y"}) == 4
    assert served.predict([{"a": "p"}]).tolist() == [3]
    assert pinned.predict({"a": 2}) == "yes"


def test_an_export_takes_the_knots_and_scales_of_its_models_deltas(serve, tmp_path):
    random = np.random.default_rng(0)
    model = mx.FMRegressor(factors=4, numeric="x").partial_fit({"x": random.random(600)}, random.random(600))
    model.save(tmp_path / "base")
    served, probe = serve(model), [{"x": x} for x in (0.5, 3, 30, 70)]
    assert len(set(served.predict(probe)[1:])) == 1  # all lie beyond the last knot
    for _ in range(3):
        x = random.uniform(0, 100, 3000)
        model.partial_fit({"x": x}, 50 * x).save_delta(tmp_path / "delta")
        served.apply_delta(tmp_path / "delta")
        np.testing.assert_array_equal(served.predict(probe), model.predict(probe))
    assert served.predict(probe[3]) > served.predict(probe[2]) + 500


def test_plain_tables_have_no_model(serve):
    table = mx.create_table(2, mx.optimizers.adagrad.create_hash_optimizer())
    with pytest.raises(ValueError, match="no model"):
        serve(table).predict({"a": 1})


def test_the_commands_give_an_export_its_models_output(mxbridge, clicks):
    clicks.to_csv("data.csv", index=False)
    mxbridge("train data.csv --label click --factors 3 --epochs 2 --output model")
    mx.export("model", "export", precision="fp32")
    by_model, by_export = (mxbridge(f"predict {file} data.csv --keep user --explain 2") for file in ("model", "export"))
    assert by_export == by_model
    assert by_export.out.count("\n") == len(clicks) + 1
    assert mxbridge("predict export data.csv --keep user --explain 2 --output out.csv").status == 0
    assert pd.read_csv("out.csv").prediction.nunique() > 2500
    by_model, by_export = (
        mxbridge(f"evaluate {file} data.csv --group city --json").json for file in ("model", "export")
    )
    assert by_export | {"table_bytes": 0} == by_model | {"table_bytes": 0}
    assert "would overwrite" in mxbridge("predict export data.csv --output export").refusal


def test_scoring_an_export_starts_no_nd4j(run_python, model, rows, tmp_path):
    mx.export(model, tmp_path / "export")
    rows[:50].to_parquet(tmp_path / "rows.parquet")
    rows[:50].to_csv(tmp_path / "rows.csv")
    run_python("""
        from pathlib import Path
        import mxbridge as mx
        import pyarrow.parquet as pq
        from mxbridge.__main__ import main

        def has_nd4j():
            return "libnd4j" in Path("/proc/self/maps").read_text()

        served = mx.open_export("export")
        assert len(served.predict(pq.read_table("rows.parquet"))) == 50
        assert 0 < served.predict_proba({"city": "Lyon"})[1] < 1
        assert main("predict export rows.csv --explain 1 --keep city --output out.csv".split()) == 0
        assert main("evaluate export rows.parquet".split()) == 0
        assert not has_nd4j()
        mx.create_table(1, mx.optimizers.adagrad.create_hash_optimizer()).lookup([1])
        assert has_nd4j()
    """)
