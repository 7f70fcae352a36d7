"""Files that earlier releases wrote, which every later one must open. Add to tests/stored, and never rewrite it."""

import json
from pathlib import Path

import numpy as np
import pytest

import mxbridge as mx
from cases import optimizer
from mxbridge import dl4j

STORED = Path(__file__).parents[1] / "stored"


def record(name):
    return json.loads((STORED / name).read_text(encoding="utf-8"))


@pytest.mark.parametrize("kind", ["classifier", "regressor"])
def test_a_model_of_version_1_predicts_and_trains_as_recorded(kind):
    expected = record("models-v1.json")
    rows, expected = expected["rows"], expected[kind]
    model = mx.load_model(STORED / f"{kind}-v1.model")

    def predictions():
        return model.predict_proba(rows)[:, 1] if kind == "classifier" else model.predict(rows)

    np.testing.assert_allclose(predictions(), expected["predictions"], rtol=1e-6)
    model.partial_fit(rows, expected["labels"])
    np.testing.assert_allclose(predictions(), expected["after_more_training"], rtol=1e-5)


def test_a_network_and_its_tables_of_version_1_predict_and_train_as_recorded():
    expected = record("network-v1.json")
    ids = np.array(expected["ids"])
    net = dl4j.load(STORED / "network-v1.zip")
    assert net.tables["ids"].keys().tolist() == expected["keys"]
    np.testing.assert_allclose(net.predict(ids), expected["predictions"], rtol=1e-5)
    net.fit((ids, expected["labels"]), epochs=3, shuffle=False)
    np.testing.assert_allclose(net.predict(ids), expected["after_more_training"], rtol=1e-4)


def test_a_configuration_of_version_1_keeps_its_optimizers_and_bindings():
    conf = dl4j.MultiLayerConfiguration.fromJson((STORED / "configuration-v1.json").read_text(encoding="utf-8"))
    layers = [layer.getLayer() for layer in conf.getConfs()]
    adam = {"beta1": 0.8, "beta2": 0.9, "epsilon": 1e-4}
    ftrl = {
        "learning_rate_power": -0.3,
        "initial_accumulator_value": 0.2,
        "l1_regularization_strength": 0.01,
        "l2_regularization_strength": 0.02,
        "l2_shrinkage_regularization_strength": 0.03,
    }
    expected = [
        (optimizer("lazy_adam", **adam), ["RowBinding(rows=5, columns=2, step=BEFORE_UPDATER)"]),
        (optimizer("lazy_adam_by_addr", **adam), []),
        (optimizer("adagrad", initial_accumulator_value=0.3), []),
        (optimizer("adagrad_by_addr", initial_accumulator_value=0.4), []),
        (optimizer("gradient_descent", weight_decay=0.005), ["WeightBinding()"]),
        (optimizer("gradient_descent_by_addr", weight_decay=0.006), ["WeightBinding()"]),
        (optimizer("ftrl", **ftrl), ["WeightBinding()"]),
    ]
    found = [(layer.getIUpdater(), list(map(str, layer.getRegularization()))) for layer in layers]
    assert found == [(settings.java, bindings) for settings, bindings in expected]
