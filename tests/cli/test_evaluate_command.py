from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error

import mxbridge as mx

TRAIN = "train data.csv --label click --epochs 1 --output model"


@pytest.fixture
def later(mxbridge, clicks):
    weighted = clicks.assign(w=np.random.default_rng(1).choice([0, 0.5, 1, 7], len(clicks)))
    weighted[:2000].to_csv("data.csv", index=False)
    weighted[2000:].to_csv("later.csv", index=False)
    return weighted[2000:]


@pytest.mark.parametrize(
    ("training", "options", "weighted"),
    [("--ignore w", "", False), ("--ignore w", "--weight w", True), ("--weight w", "", True)],
)
def test_the_figures_are_scikit_learns(mxbridge, later, training, options, weighted):
    mxbridge(f"{TRAIN} {training}")
    figures = mxbridge(f"evaluate model later.csv --group city --json {options}").json
    rows = later.assign(p=mxbridge("predict model later.csv").predictions, w=later.w if weighted else 1)

    def expected(some):
        pairs = (("auc", roc_auc_score), ("log_loss", log_loss))
        return pytest.approx({name: metric(some.click, some.p, sample_weight=some.w) for name, metric in pairs})

    assert {name: figures[name] for name in ("auc", "log_loss")} == expected(rows)
    assert figures["calibration"]["ratio"] == pytest.approx((rows.p @ rows.w) / (rows.click @ rows.w))
    assert figures["groups"].keys() == {"Zürich", "Graz, Süd", "Lyon", ""}
    for city, some in rows.groupby(rows.city.fillna("")):
        assert {name: figures["groups"][city][name] for name in ("auc", "log_loss")} == expected(some)
        assert figures["groups"][city]["rows"] == (some.w > 0).sum()


def test_it_has_the_keys_and_the_figures_of_a_test_in_training(mxbridge, later):
    trained = mxbridge(f"{TRAIN} --weight w --test later.csv --json").json
    figures = mxbridge("evaluate model later.csv --json").json
    assert figures.pop("calibration")
    assert figures == {**trained, "rows": (later.w > 0).sum(), "table_bytes": figures["table_bytes"]}


def test_rows_that_lack_the_models_weights_count_once_each(mxbridge, later):
    later.drop(columns="w").to_csv("later.csv", index=False)
    trained = mxbridge(f"{TRAIN} --weight w --test later.csv --json").json
    expected = pytest.approx(log_loss(later.click, mxbridge("predict model later.csv").predictions))
    assert trained["log_loss"] == mxbridge("evaluate model later.csv --json").json["log_loss"] == expected


def test_a_number_is_measured_by_partition_with_the_label_named(mxbridge, later):
    model = mx.FMRegressor(epochs=1).fit(later[["user", "city"]], later.price.to_numpy())
    model.save("model")
    later.to_parquet("logs", partition_cols=["click"])
    assert "there is no column 'y'" in mxbridge("evaluate model logs").refusal
    figures = mxbridge("evaluate model logs --label price --weight w --group click --json").json
    for found, rows in ((figures, later), (figures["groups"]["1"], later[later.click == 1])):
        expected = root_mean_squared_error(rows.price, model.predict(rows), sample_weight=rows.w)
        assert found["rmse"] == pytest.approx(expected)


def test_groups_stay_in_line_with_their_rows_past_bare_separators(mxbridge, later):
    mxbridge(f"{TRAIN} --ignore w")
    Path("few.csv").write_text("g,user,city,price,click\na,001,Lyon,3,1\n,,,,\nb,001,Lyon,3,0\nb,002,Lyon,3,0\n")
    figures = mxbridge("evaluate model few.csv --group g --json").json
    assert {name: each["mean_label"] for name, each in figures["groups"].items()} == {"a": 1, "b": 0}
    assert figures["group_auc"] is None


def test_the_report_and_the_plot_show_the_figures(mxbridge, later):
    mxbridge(f"{TRAIN} --weight w")
    figures = mxbridge("evaluate model later.csv --group user --json").json
    printed = mxbridge("evaluate model later.csv --group user --plot figures.svg").out
    for fact in (f"{figures['auc']:.4f}", f"{figures['group_auc']:.4f}", "weighted by 'w'", "10 smaller groups"):
        assert fact in printed
    for legend in ("calibrated", f"AUC {figures['auc']:.4f}"):
        assert f"<!-- {legend}" in Path("figures.svg").read_text()


def test_one_class_has_no_auc(mxbridge, later):
    mxbridge(f"{TRAIN} --ignore w")
    later[later.click == 0].to_csv("later.csv", index=False)
    figures = mxbridge("evaluate model later.csv --json").json
    assert (figures["auc"], figures["calibration"]["ratio"]) == (None, None)
    assert "undefined" in mxbridge("evaluate model later.csv --group city --plot figures.svg").out


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("", "there are no rows"),
        ("001,Lyon,3,1,0\n", "no rows whose weight is above zero"),
        ("001,Lyon,3,1,1\n001,Lyon,3,1,-1\n", "later.csv: row 3: "),
        ("001,Lyon,3,2,1\n", "later.csv: row 2: the label 'click' is '2', a third value"),
    ],
)
def test_rows_that_cannot_be_measured_are_one_line(mxbridge, later, rows, cause):
    mxbridge(f"{TRAIN} --weight w")
    Path("later.csv").write_text(f"user,city,price,click,w\n{rows}")
    assert cause in mxbridge("evaluate model later.csv").refusal
