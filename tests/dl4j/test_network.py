import copy
import gc
import subprocess
import sys

import jpype
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import mxbridge as mx
from mxbridge import dl4j
from mxbridge._jvm import java_class
from mxbridge.optimizers import ftrl, gradient_descent, lazy_adam

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(40, 3)).astype(np.float32)
Y = (X @ np.array([[1.0], [-2.0], [0.5]])).astype(np.float32)
IDS = RANDOM.integers(-5, 5, size=(40, 2))


def settings(optimizer=None):
    updater = optimizer or gradient_descent.create_hash_optimizer(0.05)
    return dl4j.NeuralNetConfiguration.Builder().seed(3).updater(updater)


def regression(n_in=3, n_out=1):
    output = dl4j.OutputLayer.Builder(dl4j.LossFunctions.LossFunction.MSE)
    return output.nIn(n_in).nOut(n_out).activation(dl4j.Activation.IDENTITY).build()


def dense(n_in, n_out):
    return dl4j.DenseLayer.Builder().nIn(n_in).nOut(n_out)


def linear(optimizer=None):
    return dl4j.Network(settings(optimizer).list(regression()).build())


def classifier():
    output = dl4j.OutputLayer.Builder().nIn(3).nOut(3).activation(dl4j.Activation.SOFTMAX).build()
    return dl4j.Network(settings().list(output).build())


def hashed(optimizer=None):
    layer = dl4j.HashEmbeddingLayer.Builder().name("ids").nIn(2).nOut(3).initializer(mx.initializers.constant(0.25))
    return dl4j.Network(settings(optimizer).list(layer.build(), regression(6)).build())


def two_way_graph():
    return dl4j.Network(
        settings()
        .graphBuilder()
        .addInputs("id", "numbers")
        .addLayer("rows", dl4j.HashEmbeddingLayer.Builder().nOut(2).build(), "id")
        .addLayer("first", regression(5), "rows", "numbers")
        .addLayer("second", regression(3, 3), "numbers")
        .setOutputs("first", "second")
        .build()
    )


def lists(matrix):
    return pa.FixedSizeListArray.from_arrays(pa.array(matrix.ravel()), matrix.shape[1])


def trained(net, data, **options):
    net.fit(data, **options)
    return net.params


def test_fit_predict_and_history_agree_with_numpy():
    net = linear()
    w, b = net.params[:3, None].astype(float), float(net.params[3])
    losses = []
    for _ in range(2):
        for start in (0, 16, 32):
            x, y = X[start : start + 16], Y[start : start + 16]
            error = x @ w + b - y
            losses.append(np.mean(error**2))
            w, b = w - 0.05 * 2 * x.T @ error / len(x), b - 0.05 * 2 * error.mean()

    first = net.fit((X, Y), batch_size=16, shuffle=False)
    second = net.fit((X, Y), batch_size=16, shuffle=False)

    assert first + second == net.history == pytest.approx(losses, rel=1e-5)
    assert net.step == 6
    np.testing.assert_allclose(net.predict(X, batch_size=7), X @ w + b, atol=1e-5)


FORMS = {
    "float64 and a vector of labels": lambda: [X.astype(float), Y[:, 0]],
    "column-major": lambda: (np.asfortranarray(X), Y),
    "nested lists": lambda: (X.tolist(), Y.tolist()),
    "dict": lambda: {"y": Y, "x": X},
    "Arrow columns, sliced": lambda: (lists(np.vstack([X * 9, X])).slice(40), pa.array(Y[:, 0])),
    "Arrow table": lambda: pa.table({"features": lists(X), "label": Y[:, 0]}),
    "data frame and series": lambda: (pd.DataFrame(X), pd.Series(Y[:, 0])),
    "list of batches": lambda: [(X[:20], Y[:20]), (X[20:], Y[20:])],
    "two tables": lambda: (pd.DataFrame(X), pd.DataFrame(Y)),
    "two record batches": lambda: pa.table({"x": lists(X), "y": Y[:, 0]}).to_batches(20),
    "record batch reader": lambda: pa.table({"x": lists(X), "y": Y[:, 0]}).to_reader(20),
    "batch_generator": lambda: mx.batch_generator([X, Y], 20, shuffle=False, epochs=1),
    "batch_generator on Arrow": lambda: mx.batch_generator([lists(X), pa.array(Y[:, 0])], 20, shuffle=False, epochs=1),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_the_data_gives_the_same_model(form):
    expected = trained(linear(), (X, Y), batch_size=20, shuffle=False)
    np.testing.assert_array_equal(trained(linear(), FORMS[form](), batch_size=20, shuffle=False), expected)


@pytest.mark.parametrize("wrap", [np.asarray, lists], ids=["numpy", "arrow"])
@pytest.mark.parametrize(("make", "x"), [(linear, X), (hashed, IDS)], ids=["floats", "ids"])
def test_inputs_of_the_networks_type_are_read_in_place(make, x, wrap):
    net = make()
    seen = []

    def note(model, *counts):
        seen.append([array.data().addressPointer().address() for array in (model.getInput(), model.getLabels())])

    quiet = ["onEpochStart", "onEpochEnd", "onForwardPass", "onBackwardPass", "onGradientCalculation"]
    methods = {"iterationDone": note} | dict.fromkeys(quiet, lambda *_: None)
    net.java.setListeners(jpype.JProxy("org.deeplearning4j.optimize.api.TrainingListener", dict=methods))
    net.fit((wrap(x), Y), batch_size=30, shuffle=False)

    assert seen == [[x.ctypes.data, Y.ctypes.data], [x[30:].ctypes.data, Y[30:].ctypes.data]]
    assert net.java.getInput() is None


def test_predict_reads_a_table_as_the_matrix_or_by_the_inputs_name():
    net = linear()
    coordinates = pd.DataFrame(X, columns=["x", "y", "z"], index=np.arange(40)[::-1] ** 2)
    for table in (coordinates, pl.DataFrame(X), pa.table({"y": Y[:, 0], "x": lists(X)})):
        np.testing.assert_array_equal(net.predict(table), net.predict(X))


def test_layers_that_work_in_place_leave_the_callers_array_alone():
    conf = settings().inferenceWorkspaceMode(dl4j.WorkspaceMode.NONE)
    net = dl4j.Network(conf.list(dl4j.ActivationLayer(dl4j.Activation.RELU), regression()).build())
    x = X.copy()
    net.predict(x)
    np.testing.assert_array_equal(x, X)


FIRST_LAYERS = {
    "dense with dropout": lambda: dense(3, 3).dropOut(0.5),
    "batch normalization": lambda: dl4j.BatchNormalization.Builder().nIn(3).nOut(3).dropOut(0.5),
    "PReLU": lambda: dl4j.PReLULayer.Builder().inputShape(3).nIn(3).nOut(3),
}


@pytest.mark.parametrize("first", FIRST_LAYERS)
@pytest.mark.parametrize("behind_a_merge", [False, True])
def test_training_leaves_the_callers_array_alone(first, behind_a_merge):
    graph = settings().graphBuilder().addInputs("x")
    if behind_a_merge:
        graph.addVertex("merged", dl4j.MergeVertex(), "x")
    graph.addLayer("first", FIRST_LAYERS[first]().build(), "merged" if behind_a_merge else "x")
    x = X.copy()
    dl4j.Network(graph.addLayer("y", regression(), "first").setOutputs("y").build()).fit((x, Y), shuffle=False)
    np.testing.assert_array_equal(x, X)


def test_params_is_a_view_that_outlives_the_network():
    net = linear()
    params = net.params
    params[:] = [1, 2, 3, 4]
    assert net.predict([[1, 1, 1]]).tolist() == [[10]]
    net.fit((X, Y))
    after = np.array(net.java.params().toFloatVector())
    del net
    gc.collect()
    jpype.JClass("java.lang.System").gc()
    linear().fit((X, Y))
    np.testing.assert_array_equal(params, after)
    assert params.tolist() != [1, 2, 3, 4]


def test_a_float64_network_stays_in_float64():
    net = dl4j.Network(settings().dataType(dl4j.DataType.DOUBLE).list(regression()).build())
    net.params[:] = [1, 0, 0, 0]
    assert net.predict(np.array([[1 + 1e-12, 0, 0]])).tolist() == [[1 + 1e-12]]


def test_ftrl_is_bound_without_being_asked():
    params = trained(linear(ftrl.create_hash_optimizer(0.5, l1_regularization_strength=1.5)), (X, Y), batch_size=40)
    assert params[1] < 0
    assert params[3] == 0


def test_one_configuration_starts_independent_networks():
    conf = settings(lazy_adam.create_hash_optimizer(0.1)).list(regression()).build()
    first = dl4j.Network(conf)
    expected = trained(first, (X, Y)).copy()
    first.java.setLearningRate(0.0)
    np.testing.assert_array_equal(trained(dl4j.Network(conf), (X, Y)), expected)


def test_a_networks_new_rate_does_not_reach_the_optimizer_that_it_was_given():
    optimizer = lazy_adam.create_hash_optimizer(0.1)
    tuning = dl4j.FineTuneConfiguration.Builder().updater(optimizer).build()
    dl4j.TransferLearning.Builder(linear().java).fineTuneConfiguration(tuning).build().setLearningRate(0.5)
    assert optimizer.java.getLearningRate(0, 0) == 0.1


def test_shuffling_takes_every_row_once_in_a_new_order_each_epoch():
    net = linear(gradient_descent.create_hash_optimizer(0))
    net.params[:] = 0
    losses = np.sqrt(net.fit((X[:10], np.arange(10)), epochs=2, batch_size=1)).round().reshape(2, 10).tolist()
    assert sorted(losses[0]) == sorted(losses[1]) == list(range(10))
    assert list(range(10)) != losses[0] != losses[1]


def test_steps_cut_an_endless_generator_into_epochs():
    net = linear()
    with pytest.raises(ValueError, match="never ends: pass steps"):
        net.fit(mx.batch_generator([X, Y], 8))
    assert len(net.fit(mx.batch_generator([X, Y], 8), epochs=2, steps=7)) == 14
    assert len(net.fit((X, Y), steps=5)) == 5
    assert net.java.getEpochCount() == 3


def test_an_iterator_that_runs_out_says_so():
    with pytest.raises(ValueError, match="one pass, not 2"):
        linear().fit(iter([(X, Y)]), epochs=2)
    with pytest.raises(ValueError, match="none left"):
        linear().fit(iter([(X, Y)]), steps=2)


def test_class_numbers_train_as_one_hot_rows():
    classes = X.argmax(axis=1)
    np.testing.assert_array_equal(trained(classifier(), (X, classes)), trained(classifier(), (X, np.eye(3)[classes])))


def test_a_rate_may_be_a_python_function():
    net = linear(gradient_descent.create_hash_optimizer(lambda step: 0.05 if step == 0 else 0))
    np.testing.assert_array_equal(
        trained(net, (X, Y), epochs=3, batch_size=40), trained(linear(), (X, Y), batch_size=40)
    )


def test_a_graph_takes_its_arrays_in_order_grouped_or_by_name():
    ids = IDS[:, 0]
    expected = trained(two_way_graph(), [ids, X, Y, X])
    table = pa.table({"second": lists(X), "unused": ids, "numbers": lists(X), "id": ids, "first": Y[:, 0]})
    for data in (([ids, X], [Y, X]), table):
        net = two_way_graph()
        np.testing.assert_array_equal(trained(net, data), expected)
    assert [output.shape for output in net.predict([ids, X])] == [(40, 1), (40, 3)]
    np.testing.assert_array_equal(net.predict(table)[0], net.predict([ids, X])[0])


def test_ids_that_floats_would_merge_get_a_row_each():
    net = hashed()
    ids = [[16777216, 16777217], [2**53 + 1, 2**53]]
    net.fit((ids, [1.0, 2.0]))
    net.predict([[7, 8]])
    assert sorted(net.tables["ids"].keys()) == [16777216, 16777217, 2**53, 2**53 + 1]
    with pytest.raises(ValueError, match="must be integers, got float64"):
        net.fit((np.array(ids, float), [1.0, 2.0]))


def test_tables_are_live_and_take_the_layers_initializer():
    net = hashed()
    assert net.tables["ids"].lookup([1]).tolist() == [[0.25] * 3]
    net.tables["ids"].assign([2], [[1, 2, 3]])
    net.params[:] = [1] * 6 + [0]
    assert net.predict([[1, 2]]).tolist() == [[6.75]]


def test_dl4js_own_embedding_is_lazy_without_being_asked():
    embedding = dl4j.EmbeddingLayer.Builder().nIn(4).nOut(3).build()
    net = dl4j.Network(settings(ftrl.create_hash_optimizer(0.1)).l2(0.1).list(embedding, regression()).build())
    rows = net.params[:12].reshape(4, 3, order="F")
    before = rows.copy()
    net.fit(([0, 2], [1.0, 2.0]))
    assert (rows != before).any(axis=1).tolist() == [True, False, True, False]


def embedded(vocabulary):
    layer = dl4j.EmbeddingSequenceLayer.Builder().nIn(vocabulary).nOut(1).build()
    return dl4j.Network(settings().list(layer, dl4j.GlobalPoolingLayer(), regression(1)).build())


@pytest.mark.parametrize("index", [4, -1, 1.5, 2**32 + 1])
def test_an_index_that_an_embedding_lacks_is_refused_before_any_step(index):
    net = embedded(4)
    with pytest.raises(ValueError, match=f"indices from 0 to 3, got {index} in row 2"):
        net.fit(([[0, 1], [2, 3], [0, index]], Y[:3]), batch_size=1, shuffle=False)
    assert net.step == 0


def test_float64_indices_stay_apart_in_a_float32_network():
    net = embedded(2**24 + 2)
    net.params[-4:] = [3, 5, 1, 0]  # the last two rows, and then the output's weight and bias
    assert net.predict(np.array([2**24, 2**24 + 1], np.float64)).tolist() == [[3], [5]]


def test_a_sparse_loss_takes_the_class_numbers_that_its_output_has():
    output = dl4j.OutputLayer.Builder(dl4j.LossFunctions.LossFunction.SPARSE_MCXENT).nIn(3).nOut(3)
    net = dl4j.Network(settings().list(output.activation(dl4j.Activation.SOFTMAX).build()).build())
    with pytest.raises(ValueError, match="classes from 0 to 2, got 3 in row 2"):
        net.fit((X, CLASSES + 1))
    np.testing.assert_allclose(trained(net, (X, CLASSES)), trained(classifier(), (X, CLASSES)), atol=1e-6)


def test_a_transfer_learning_result_is_taken_over_and_bound():
    base = hashed()
    base.fit((IDS, Y))
    tuning = dl4j.FineTuneConfiguration.Builder().updater(ftrl.create_hash_optimizer(0.1)).build()
    tuned = dl4j.Network(dl4j.TransferLearning.Builder(base.java).fineTuneConfiguration(tuning).build())
    np.testing.assert_array_equal(tuned.predict(IDS), base.predict(IDS))
    assert len(tuned.fit((IDS, Y))) == 2


def test_model_serializer_opens_the_zip(tmp_path, monkeypatch):
    net = linear(ftrl.create_hash_optimizer(0.1))
    net.fit((X, Y))
    monkeypatch.chdir(tmp_path)
    net.save("net.zip")
    restored = dl4j.Network(dl4j.ModelSerializer.restoreMultiLayerNetwork(str(tmp_path / "net.zip")))
    np.testing.assert_array_equal(trained(restored, (X, Y)), trained(net, (X, Y)))


def test_model_serializer_keeps_the_slots_and_last_rate_of_a_python_function(tmp_path):
    optimizer = lazy_adam.create_hash_optimizer(lambda step: 0.1 if step == 0 else 0.01)
    net = dl4j.Network(settings(optimizer).list(dense(3, 4).build(), regression(4)).build())
    net.fit((X, Y))
    dl4j.ModelSerializer.writeModel(net.java, str(tmp_path / "net.zip"), True)
    np.testing.assert_array_equal(trained(dl4j.load(tmp_path / "net.zip"), (X, Y)), trained(net, (X, Y)))


def test_save_keeps_the_slots_of_an_attention_vertex_under_a_python_function(tmp_path):
    attention = dl4j.AttentionVertex.Builder().nInQueries(3).nInKeys(3).nInValues(3).nOut(3).nHeads(1)
    net = dl4j.Network(
        settings(lazy_adam.create_hash_optimizer(lambda step: 0.1 if step == 0 else 0.01))
        .graphBuilder()
        .addInputs("x")
        .addLayer("rnn", dl4j.SimpleRnn.Builder().nOut(3).build(), "x")
        .addVertex("attention", attention.projectInput(True).build(), "rnn", "rnn", "rnn")
        .addLayer("pool", dl4j.GlobalPoolingLayer(), "attention")
        .addLayer("y", regression(), "pool")
        .setOutputs("y")
        .setInputTypes(dl4j.InputType.recurrent(3))
        .build()
    )
    data = (X.reshape(10, 3, 4), Y[:10])
    net.fit(data, epochs=2)
    net.save(tmp_path / "net.zip")
    np.testing.assert_array_equal(trained(dl4j.load(tmp_path / "net.zip"), data), trained(net, data))


def test_a_loaded_network_trains_on_with_its_tables_and_needs_them(tmp_path):
    net = hashed(lazy_adam.create_hash_optimizer(0.1))
    net.fit((IDS, Y), batch_size=8)
    net.save(tmp_path / "net.zip")
    assert dl4j.load(tmp_path / "net.zip").fit((IDS, Y), batch_size=8) == net.fit((IDS, Y), batch_size=8)
    assert list(mx.load_tables(tmp_path / "net.zip.tables")) == ["ids"]

    (tmp_path / "net.zip.tables").unlink()
    with pytest.raises(ValueError, match="needs its tables"):
        dl4j.load(tmp_path / "net.zip")
    with pytest.raises(FileNotFoundError):
        dl4j.load(tmp_path / "other.zip")


def test_the_bar_shows_the_loss_on_stderr_and_only_where_it_is_wanted(capfd):
    linear().fit((X, Y))
    assert capfd.readouterr() == ("", "")
    losses = linear().fit((X, Y), epochs=2, progress=True)
    printed = capfd.readouterr()
    assert printed.out == ""
    assert "4/4" in printed.err
    assert f"loss={losses[-1]:.4g}" in printed.err


def with_value(array, row, value):
    changed = array.astype(float)
    changed[row] = value
    return changed


CLASSES = np.arange(40) % 3


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (X, {}, "must be 2 arrays, for x, y, got 1"),
        ((X, CLASSES[:5]), {}, r"same number of rows, got \[40, 5\]"),
        ((X[:0], CLASSES[:0]), {}, "no examples"),
        ({"x": X}, {}, r"lacks \['y'\]"),
        ((with_value(X, 37, np.nan), CLASSES), {}, "finite in float32, got nan in row 37"),
        ((with_value(X, 2, 1e300), CLASSES), {}, "finite in float32, got 1e.300 in row 2"),
        ((X, np.arange(40)), {}, "classes from 0 to 2, got 3 in row 3"),
        ((X, CLASSES / 2), {}, "integer classes"),
        ((X, CLASSES.astype(str)), {}, "real numbers"),
        ((X, pa.array([None, *CLASSES[1:]])), {}, "null at row 0"),
        ((X[:, :2], CLASSES), {}, "2 columns"),
        ((X, X[:, :2]), {}, "(?i)labels"),
        ((X, CLASSES), {"epochs": 0}, "epochs must be at least 1"),
        ((X, CLASSES), {"batch_size": 1.5}, "batch_size must be an integer"),
    ],
)
def test_bad_data_is_refused_and_leaves_a_network_that_still_trains(data, options, message):
    net = classifier()
    with pytest.raises(ValueError, match=message):
        net.fit(data, **options)
    np.testing.assert_array_equal(trained(net, (X, CLASSES)), trained(classifier(), (X, CLASSES)))


@pytest.mark.parametrize(("make", "x"), [(linear, X), (hashed, IDS)], ids=["floats", "ids"])
def test_a_run_that_diverges_says_so(make, x):
    with pytest.raises(mx.DivergenceError, match="lower the learning rate"):
        make(gradient_descent.create_hash_optimizer(10)).fit((x, Y), epochs=100)


def test_what_cannot_be_trained_is_refused_at_once():
    with pytest.raises(ValueError, match="DL4J configuration"):
        dl4j.Network("model.zip")
    with pytest.raises(ValueError, match=r"build\(\) returns"):
        dl4j.Network(settings().list())
    normalized = settings(ftrl.create_hash_optimizer(0.1)).list(
        dl4j.BatchNormalization.Builder().nIn(3).nOut(3).build(), regression()
    )
    with pytest.raises(ValueError, match="BatchNormalization"):
        dl4j.Network(normalized.build())
    with pytest.raises(AttributeError, match="no 'DenseLayr'"):
        dl4j.DenseLayr  # noqa: B018


@pytest.mark.parametrize(
    "name", ["ActivationLReLU", "Cropping2D", "DropConnect", "LastTimeStepVertex", "VariationalAutoencoder"]
)
def test_configuration_classes_of_subpackages_are_found(name):
    assert getattr(dl4j, name).class_.getSimpleName() == name


def test_copying_a_network_names_the_ways_that_work():
    with pytest.raises(TypeError, match="use save and load"):
        copy.deepcopy(linear())


def test_samediff_trains_with_javacpps_limits_off():
    graph = java_class("org.nd4j.autodiff.samediff.SameDiff").create()
    assert java_class("org.bytedeco.javacpp.Pointer").maxBytes() == 0  # SameDiff sizes its array cache from this
    nd4j = java_class("org.nd4j.linalg.factory.Nd4j")
    x, y = (graph.placeHolder(name, dl4j.DataType.FLOAT, -1, width) for name, width in (("x", 3), ("y", 1)))
    weights = graph.var("w", nd4j.zeros(dl4j.DataType.FLOAT, 3, 1))
    graph.math().square(x.mmul(weights).sub(y)).mean().markAsLoss()
    config = java_class("org.nd4j.autodiff.samediff.TrainingConfig").builder().updater(ftrl.create_hash_optimizer(1))
    graph.setTrainingConfig(config.dataSetFeatureMapping("x").dataSetLabelMapping("y").build())
    dl4j.MxUpdaters.install(graph)
    batch = java_class("org.nd4j.linalg.dataset.DataSet")(*(nd4j.create(jpype.JArray.of(a)) for a in (X, Y)))
    for _ in range(60):
        graph.fit(batch)
    np.testing.assert_allclose(weights.getArr().toFloatVector(), [1, -2, 0.5], atol=1e-3)


def test_importing_and_inspecting_the_module_start_no_jvm():
    script = "import inspect, jpype, mxbridge as mx; inspect.getmembers(mx.dl4j); assert not jpype.isJVMStarted()"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_fitting_with_no_output_layer_is_a_value_error():
    net = dl4j.Network(settings().list(dense(3, 1).build()).build())
    with pytest.raises(ValueError, match=r"(?i)output layer"):
        net.fit([X, Y])
