"""Evaluation and early stopping, from Python."""

import numpy as np
import pytest
from sklearn import metrics

from mxbridge import dl4j
from mxbridge.optimizers import lazy_adam
from small_networks import CLASSES, IDS, X, Y, classifier, hashed, linear, regression, settings

CLICKED = (Y[:, 0] + X[:, 0] ** 3 > 0.5).astype(int)


def test_each_output_gets_the_figures_of_its_loss_with_no_penalty():
    click = dl4j.OutputLayer.Builder(dl4j.LossFunctions.LossFunction.XENT).activation(dl4j.Activation.SIGMOID)
    kind = dl4j.OutputLayer.Builder(dl4j.LossFunctions.LossFunction.SPARSE_MCXENT).nIn(3).nOut(3)
    graph = settings().l2(0.1).graphBuilder().addInputs("x").addLayer("click", click.nIn(3).nOut(1).build(), "x")
    graph.addLayer("kind", kind.build(), "x").addLayer("price", regression(), "x").setOutputs("click", "kind", "price")
    net = dl4j.Network(graph.build())
    net.fit((X, CLICKED, CLASSES, Y), epochs=5)

    clicks, kinds, prices = net.predict(X)
    squares = metrics.mean_squared_error(Y, prices)
    assert net.evaluate((X, CLICKED, CLASSES, Y), batch_size=16) == pytest.approx(
        {
            "loss": metrics.log_loss(CLICKED, clicks) + metrics.log_loss(CLASSES, kinds) + squares,
            "click/accuracy": metrics.accuracy_score(CLICKED, clicks > 0.5),
            "click/auc": metrics.roc_auc_score(CLICKED, clicks),
            "kind/accuracy": metrics.accuracy_score(CLASSES, kinds.argmax(axis=1)),
            "price/rmse": squares**0.5,
        },
        rel=1e-4,
    )


def test_early_stopping_goes_back_to_the_best_epoch_and_trains_on_from_there():
    train, held_out = (IDS[:30], Y[:30]), (IDS[30:], Y[30:])
    net, twin = (hashed(lazy_adam.create_hash_optimizer(0.05)) for _ in range(2))
    params, table = net.params, net.tables["ids"]
    net.fit(train, epochs=50, batch_size=8, validation_data=held_out, patience=3)

    losses = [figures["loss"] for figures in net.validation_history]
    best = int(np.argmin(losses)) + 1
    assert len(losses) == best + 3 < 50
    assert net.evaluate(held_out) == net.validation_history[best - 1]
    twin.fit(train, epochs=best + 1, batch_size=8)
    net.fit(train, batch_size=8)
    np.testing.assert_array_equal(params, twin.params)
    np.testing.assert_array_equal(table.lookup(IDS, is_train=False), twin.tables["ids"].lookup(IDS, is_train=False))


def test_validation_changes_nothing_and_a_figure_that_should_rise_can_be_monitored():
    net, twin = classifier(), classifier()
    data = X, X.argmax(axis=1)
    net.fit(data, epochs=4, validation_data=[data, data])
    twin.fit(data, epochs=4)
    np.testing.assert_array_equal(net.params, twin.params)
    twin.fit(data, epochs=30, validation_data=data, patience=30, monitor="accuracy")
    accuracies = [figures["accuracy"] for figures in twin.validation_history]
    assert twin.evaluate(data)["accuracy"] == max(accuracies) > accuracies[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"patience": 2}, "needs validation_data"),
        ({"patience": 0, "validation_data": (X, Y)}, "patience must be at least 1"),
        ({"monitor": "auc", "validation_data": (X, Y)}, r"\['loss', 'rmse'\], got 'auc'"),
        ({"validation_data": (X, Y[:3])}, "same number of rows"),
        ({"validation_data": iter([(X, Y)]), "epochs": 2}, "one pass"),
    ],
)
def test_what_cannot_be_validated_is_refused_before_any_step(options, message):
    net = linear()
    with pytest.raises(ValueError, match=message):
        net.fit((X, Y), **options)
    assert net.step == 0
