"""The streamed figures against scikit-learn's, on scores that no model is needed for."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.calibration import calibration_curve
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error

from mxbridge._models import breakdowns, metrics
from mxbridge._models.breakdowns import Calibration, Groups
from mxbridge._models.metrics import Metrics

SCORES = {
    "usual": lambda merit: 1 / (1 + np.exp(-merit)),
    "close": lambda merit: 0.3 + 1e-12 * merit,
    "tiny": lambda merit: np.exp(5 * merit - 100),
    "saturated": lambda merit: 1 / (1 + np.exp(-30 * merit)),
    "few": lambda merit: merit.round() / 20 + 0.5,
    "one common": lambda merit: np.where(abs(merit) < 0.7, 0.5, merit / 20 + 0.5),
}


def rows_of(scores, count, *, weighted=True):
    """The share of positives drifts, so that what was summed up early is unlike what comes late."""
    random = np.random.default_rng(0)
    merit = random.normal(size=count)
    labels = (random.logistic(size=count) < merit + np.linspace(-2, 1, count)).astype(float)
    weights = random.choice([0, 0.5, 1, 20], count) if weighted else None
    return SCORES[scores](merit), labels, weights


def streamed(measure, *columns):
    for start in range(0, len(columns[0]), 700):
        measure.add(*(None if column is None else column[start : start + 700] for column in columns))
    return measure.figures()


@pytest.mark.parametrize("scores", SCORES)
@pytest.mark.parametrize("weighted", [False, True])
def test_auc_and_log_loss_are_exact_while_the_scores_are_held(scores, weighted):
    predictions, labels, weights = rows = rows_of(scores, 5000, weighted=weighted)
    expected = {
        "auc": roc_auc_score(labels, predictions, sample_weight=weights),
        "log_loss": log_loss(labels, predictions, sample_weight=weights),
    }
    assert streamed(Metrics(binary=True), *rows) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("scores", SCORES)
@pytest.mark.parametrize("weighted", [False, True])
def test_auc_stays_close_once_they_are_summed_up(scores, weighted, monkeypatch):
    monkeypatch.setattr(metrics, "_MOST_SCORES", 10_000)
    monkeypatch.setattr(metrics, "_QUANTILES", 2048)
    predictions, labels, weights = rows = rows_of(scores, 60_000, weighted=weighted)
    expected = roc_auc_score(labels, predictions, sample_weight=weights)
    assert streamed(Metrics(binary=True), *rows)["auc"] == pytest.approx(expected, abs=1 / 2048)


def test_rmse_and_its_baseline_are_weighted_and_keep_their_digits_far_from_zero():
    predictions, labels, weights = rows_of("usual", 5000)
    measured, offset = Metrics(binary=False), 1e9
    figures = streamed(measured, predictions + offset, labels + offset, weights)
    assert figures["rmse"] == pytest.approx(root_mean_squared_error(labels, predictions, sample_weight=weights))
    constant = root_mean_squared_error(labels, np.full(5000, 0.25), sample_weight=weights)
    assert measured.figures_of_constant(offset + 0.25)["rmse"] == pytest.approx(constant)


@pytest.mark.parametrize("scores", ["usual", "few"])
def test_calibration_has_scikit_learns_deciles(scores):
    predictions, labels, _ = rows = rows_of(scores, 5000, weighted=False)
    bins = pd.DataFrame(streamed(Calibration(), *rows)["bins"])
    expected = calibration_curve(labels, predictions, n_bins=10, strategy="quantile")
    np.testing.assert_allclose([bins.mean_label, bins.mean_prediction], expected)


def test_calibration_keeps_its_weighted_means_when_rows_are_pooled(monkeypatch):
    monkeypatch.setattr(breakdowns, "_FEWEST_POOLED", 5000)
    predictions, labels, weights = rows = rows_of("usual", 30_000)
    figures = streamed(Calibration(), *rows)
    assert figures["ratio"] == pytest.approx((weights @ predictions) / (weights @ labels), rel=1e-12)
    assert [each["weight"] for each in figures["bins"]] == pytest.approx([weights.sum() / 10] * 10, rel=0.01)


@pytest.mark.parametrize("scores", ["usual", "close", "one common"])
@pytest.mark.parametrize(("held", "error"), [(1 << 19, 1e-12), (3000, 1e-4)])
def test_each_group_has_its_own_auc(scores, held, error, monkeypatch):
    monkeypatch.setattr(breakdowns, "_FEWEST_POOLED", held)
    predictions, labels, weights = rows = rows_of(scores, 40_000)
    names = np.minimum(np.random.default_rng(1).zipf(2, 40_000), 8).astype(str)
    names[np.flatnonzero(labels * weights)[:5]] = "all positive"
    figures = streamed(Groups(binary=True), pa.array(names), *rows)
    assert figures["groups"].pop("all positive")["auc"] is None
    own = [names == name for name in figures["groups"]]
    expected = [roc_auc_score(labels[each], predictions[each], sample_weight=weights[each]) for each in own]
    assert [group["auc"] for group in figures["groups"].values()] == pytest.approx(expected, abs=error)
    assert figures["group_auc"] == pytest.approx(np.average(expected, weights=np.array(own) @ weights), abs=error)


def test_a_group_is_one_in_all_its_spellings():
    names = pa.array(["Zürich", "Zu\u0308rich ", "42", "42.0", "042", None, " "])
    groups = streamed(Groups(binary=False), names, np.zeros(7), np.ones(7), None)["groups"]
    assert {name: each["rows"] for name, each in groups.items()} == {"Zürich": 2, "42": 2, "042": 1, "": 2}
