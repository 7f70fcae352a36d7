"""Pickles that earlier releases wrote. They name private modules, which must therefore stay importable."""

import pickle

import numpy as np
import pytest

import mxbridge as mx
import stored_inputs as inputs
from cases import FACTORIES, optimizer
from stored_inputs import ROWS, STORED, record

RECORDED = record("pickles-v1.json")


def unpickled(name):
    return pickle.loads((STORED / "pickles-v1" / f"{name}.pickle").read_bytes())


@pytest.mark.parametrize("name", RECORDED["optimizers"])
def test_an_optimizer_takes_the_same_steps(name):
    assert inputs.three_steps(unpickled(name)) == RECORDED["optimizers"][name]
    assert name not in FACTORIES or unpickled(name) == optimizer(name)


@pytest.mark.parametrize(
    ("name", "settings"), [("lazy_adamw", {"weight_decay": 0.2}), ("rowwise_adagrad", {"epsilon": 1e-3})]
)
def test_an_optimizer_that_came_with_version_2_keeps_its_settings(name, settings):
    assert pickle.loads((STORED / "pickles-v2" / f"{name}.pickle").read_bytes()) == optimizer(name, **settings)


def test_a_plan_keeps_its_figures_and_its_code_with_loads_by_speed():
    plan = pickle.loads((STORED / "pickles-v2" / "plan.pickle").read_bytes())
    assert (plan.seconds, plan.cost, plan.policy.relaunch_after) == (pytest.approx(4), pytest.approx(36), None)
    assert np.count_nonzero(plan.code.matrix, axis=1).tolist() == [4, 4, 8, 8, 8, 8, 8, 16, 16]


@pytest.mark.parametrize("name", RECORDED["codes"])
def test_a_gradient_code_has_the_same_matrix(name):
    code = unpickled(name)
    assert isinstance(code, mx.coding.GradientCode)
    np.testing.assert_allclose(code.matrix, RECORDED["codes"][name], rtol=1e-12)


@pytest.mark.parametrize(
    ("name", "kind", "labels"),
    [("classifier", mx.FMClassifier, inputs.CLICKED), ("regressor", mx.FMRegressor, inputs.RATINGS)],
)
def test_an_estimator_predicts_and_trains_as_recorded(name, kind, labels):
    model, expected = unpickled(name), RECORDED["models"][name]

    def predictions():
        return model.predict_proba(ROWS)[:, 1] if name == "classifier" else model.predict(ROWS)

    assert type(model) is kind
    np.testing.assert_allclose(predictions(), expected["predictions"], rtol=1e-6)
    model.partial_fit(ROWS, labels)
    np.testing.assert_allclose(predictions(), expected["after_more_training"], rtol=1e-5)


def test_an_estimator_from_spark_keeps_its_predictions_and_history():
    model = unpickled("fitted_on_spark")
    expected = record("coded-v1.json")["ftrl"]["predictions"]
    np.testing.assert_allclose(model.predict_proba(inputs.CODED_ROWS)[:, 1], expected, rtol=1e-6)
    assert [report.step for report in model.history_] == [0, 1]


def test_an_unfitted_estimator_keeps_its_settings_and_can_be_fitted():
    made = mx.FMRegressor(factors=2, optimizer=optimizer("lazy_adam"), numeric=["price"], epochs=2)
    model = unpickled("unfitted")
    assert model.get_params() == made.get_params()
    assert (
        model.fit(ROWS, inputs.RATINGS).predict(ROWS).tolist() == made.fit(ROWS, inputs.RATINGS).predict(ROWS).tolist()
    )


@pytest.mark.parametrize("name", RECORDED["encoded"])
def test_an_encoded_model_keeps_its_predictions_and_history(name):
    model, expected = unpickled(name), RECORDED["encoded"][name]
    assert model.predict(inputs.POINTS).tolist() == pytest.approx(expected["predictions"])
    assert len(model.history_) == expected["iterations"]


def test_an_initializer_draws_the_same_rows():
    assert inputs.first_rows(unpickled("initializer")) == RECORDED["initializers"]["initializer"]


def test_a_policy_keeps_its_settings():
    policy = unpickled("policy")
    assert isinstance(policy, mx.coding.RoundPolicy)
    assert (policy.deadline, policy.relaunch_after, policy.delays) == (9, 2, {1: 0.5})


def test_errors_functions_and_classes_are_found_by_their_stored_names():
    assert [type(error) for error in unpickled("errors")] == [mx.DivergenceError, mx.TableFullError, mx.JvmError]
    assert [getattr(mx, each.__name__) is each for each in unpickled("functions")] == [True] * 13
