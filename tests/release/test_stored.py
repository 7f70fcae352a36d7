"""Files that earlier releases wrote, which every later one must open. Add to tests/stored, and never rewrite it."""

import shutil
import zipfile

import numpy as np
import pyarrow as pa
import pytest

import mxbridge as mx
import stored_inputs as inputs
from cases import optimizer
from mxbridge import dl4j
from mxbridge._jvm import java_class
from stored_inputs import STORED, record

MODEL_VERSIONS = pytest.mark.parametrize("version", [1, 2])


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("kind", ["classifier", "regressor"])
def test_a_model_predicts_and_trains_as_recorded(kind, version):
    expected = record(f"models-v{version}.json")
    rows, expected = expected["rows"], expected[kind]
    model = mx.load_model(STORED / f"{kind}-v{version}.model")

    def predictions():
        return model.predict_proba(rows)[:, 1] if kind == "classifier" else model.predict(rows)

    np.testing.assert_allclose(predictions(), expected["predictions"], rtol=1e-6)
    model.partial_fit(rows, expected["labels"])
    np.testing.assert_allclose(predictions(), expected["after_more_training"], rtol=1e-5)


@pytest.mark.parametrize("precision", ["fp32", "fp16", "int8"])
def test_an_export_of_version_1_and_its_delta_give_the_recorded_rows(precision):
    expected = record("exports-v1.json")
    with mx.open_export(STORED / f"group-{precision}-v1.export") as served:
        assert served.lookup(expected["batch"], concat=True).tolist() == expected[precision]["rows"]
        served.apply_delta(STORED / "group-v1.delta")
        assert served.lookup(expected["batch"], concat=True).tolist() == expected[precision]["after_the_delta"]


def test_a_model_of_a_sparse_matrix_predicts_as_recorded():
    expected = record("models-v3.json")["matrix"]
    model = mx.load_model(STORED / "matrix-v3.model")
    np.testing.assert_allclose(model.predict(np.array(expected["rows"])), expected["predictions"], rtol=1e-6)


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


@MODEL_VERSIONS
@pytest.mark.parametrize("column", inputs.SPELLINGS)
def test_a_model_keeps_its_keys_also_once_saved_again(tmp_path, column, version):
    if version == 1 and column in ("decimals", "timestamps with an offset") and pa.__version__.startswith("16."):
        pytest.xfail("version 1 goes by Arrow's text, which for these was another in pyarrow 16")
    mx.load_model(STORED / f"spellings-v{version}.model").save(tmp_path / "again")
    for path in (STORED / f"spellings-v{version}.model", tmp_path / "again"):
        predictions = mx.load_model(path).predict({"x": inputs.SPELLINGS[column]})
        assert predictions.tolist() == record(f"spellings-v{version}.json")["python"][column]


@MODEL_VERSIONS
def test_a_model_keeps_the_keys_of_java_values(version):
    predictions = inputs.java_predictions(STORED / f"spellings-v{version}.model", inputs.java_spellings())
    assert predictions == record(f"spellings-v{version}.json")["java"]


def test_a_graph_with_two_tables_of_version_1_predicts_and_trains_as_recorded():
    expected, ids = record("graph-v1.json"), (inputs.IDS, inputs.IDS[::-1])
    net = dl4j.load(STORED / "graph-v1.zip")
    np.testing.assert_allclose(net.predict(ids), expected["predictions"], rtol=1e-5)
    net.fit((*ids, inputs.TARGETS), epochs=3, shuffle=False)
    np.testing.assert_allclose(net.predict(ids), expected["after_more_training"], rtol=1e-4)


def test_a_graph_with_a_shared_table_of_version_2_predicts_trains_and_evicts_as_recorded():
    expected = record("graph-v2.json")
    net = dl4j.load(STORED / "graph-v2.zip")
    np.testing.assert_allclose(net.predict(expected["data"]), expected["predictions"], rtol=1e-5)
    net.fit(expected["data"], epochs=3, shuffle=False)
    assert net.tables["items"].keys().tolist() == expected["keys_after"]
    np.testing.assert_allclose(net.predict(expected["data"]), expected["after_more_training"], rtol=1e-4)


def test_a_samediff_graph_of_version_1_trains_on_as_recorded():
    expected, points = record("samediff-v1.json"), inputs.POINTS
    file = java_class("java.io.File")(str(STORED / "samediff-v1.fb"))
    graph = java_class("org.nd4j.autodiff.samediff.SameDiff").load(file, True)
    assert list(graph.getArrForVarName("w").toFloatVector()) == expected["weights"]
    graph.fit(inputs.data_set(points, points[:, :1] - points[:, 1:]))
    assert list(graph.getArrForVarName("w").toFloatVector()) == pytest.approx(expected["after_more_training"], rel=1e-5)


def test_coded_training_keeps_the_choice_in_a_checkpoint_of_version_2(tmp_path):
    expected = record("coded-v2.json")
    shutil.copy(STORED / "coded-network-v2.zip", tmp_path / "checkpoint")
    network, steps = inputs.coded_network(tmp_path / "checkpoint", epochs=12, plan=inputs.auto_plan())
    assert steps == expected["steps"]
    np.testing.assert_allclose(network.params, expected["params"], rtol=1e-5)
    with zipfile.ZipFile(tmp_path / "checkpoint") as saved:
        assert expected["choice"] in saved.read("mxbridge-progress.txt").decode()


def test_coded_training_of_a_network_resumes_from_a_checkpoint_of_version_1(tmp_path):
    expected = record("coded-v1.json")["network"]
    shutil.copy(STORED / "coded-network-v1.zip", tmp_path / "checkpoint")
    network, steps = inputs.coded_network(tmp_path / "checkpoint", epochs=2)
    assert steps == expected["steps"]
    np.testing.assert_allclose(network.params, expected["params"], rtol=1e-5)
