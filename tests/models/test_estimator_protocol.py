import numpy as np
import pytest
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

import mxbridge as mx
from mxbridge._estimator import Classifier, Regressor

X = np.arange(12.0).reshape(-1, 1)
WEIGHTS = np.arange(1, 13)


class Line(Regressor):
    def __init__(self, *, slope=1.0, note=None):
        self.slope = slope
        self.note = note

    def fit(self, X, y):
        self.intercept_ = np.mean(y - self.slope * X[:, 0])
        return self

    def predict(self, X):
        self._check_fitted()
        return self.slope * X[:, 0] + self.intercept_


class Above(Classifier):
    def predict(self, X):
        return np.where(X[:, 0] > 4, "yes", "no")


def test_a_search_over_a_pipeline_finds_the_true_slope():
    search = GridSearchCV(make_pipeline(FunctionTransformer(), Line()), {"line__slope": [1, 3, 5]}, cv=2)
    assert search.fit(X, 3 * X[:, 0] + 2).predict(np.array([[20.0]])) == pytest.approx([62])


def test_a_clone_has_the_parameters_and_is_not_fitted():
    copy = clone(Line(slope=2).fit(X, X[:, 0]))
    assert repr(copy) == "Line(slope=2)"
    with pytest.raises(NotFittedError, match="call fit first"):
        copy.predict(X)


def test_an_unknown_parameter_changes_nothing():
    line = Line()
    with pytest.raises(ValueError, match="no parameter 'slop': it takes slope, note"):
        line.set_params(note="x", slop=2)
    assert line.get_params() == {"slope": 1.0, "note": None}


@pytest.mark.parametrize("y", [X[:, 0] ** 2, np.ones(12)])
def test_a_regressor_scores_as_scikit_learn_does(y):
    line = Line().fit(X, y)
    assert is_regressor(line)
    assert line.score(X, y, WEIGHTS) == pytest.approx(r2_score(y, line.predict(X), sample_weight=WEIGHTS))


def test_a_classifier_scores_as_scikit_learn_does():
    y = ["no", "yes", "yes"] * 4
    assert is_classifier(Above())
    assert Above().score(X, y, WEIGHTS) == pytest.approx(accuracy_score(y, Above().predict(X), sample_weight=WEIGHTS))


REPEATS = "training is stochastic, and a repeated row is learned in other batches than its first copy"
EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": REPEATS,
    "check_sample_weight_equivalence_on_sparse_data": REPEATS,
    "check_complex_data": "any Python object is a category by its text, a complex number too",
    "check_supervised_y_2d": "a table of one column is taken as y with no warning, as data frames give it",
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [mx.FMClassifier, mx.FMRegressor])
def test_the_estimators_pass_the_checks_of_scikit_learn(kind):
    results = check_estimator(kind(), expected_failed_checks=EXPECTED_FAILURES, on_fail=None)
    outcomes = {result["check_name"]: result["status"] for result in results if result["status"] != "passed"}
    outcomes.pop("check_array_api_input", None)  # it runs only where SciPy was started for it
    assert outcomes == dict.fromkeys(EXPECTED_FAILURES, "xfail")
    assert len(results) > 50
