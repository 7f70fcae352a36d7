"""Sequences, bags and masks, from Python."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from mxbridge import dl4j
from small_networks import X, Y, linear, listed, settings, trained

LISTS = [[5, 2**62, 5], [-1], [7, 5], [2**62, 8, 9, 7], [9]]
PADDED = np.array([row + [123] * (4 - len(row)) for row in LISTS])
MASK = PADDED != 123
LABELS = Y[:5]

FORMS = {
    "lists": LISTS,
    "arrays": [np.array(row) for row in LISTS],
    "sliced arrow": pa.array([[0, 0], *LISTS])[1:],
    "pandas": pd.Series(LISTS),
    "objects": pd.Series(LISTS).to_numpy(),
    "polars": pl.Series(LISTS),
}


@pytest.mark.parametrize("kind", ["sequence", "bag"])
@pytest.mark.parametrize("form", FORMS)
def test_lists_train_and_predict_as_padded_ids_with_a_mask_do(kind, form):
    net, twin = listed(kind), listed(kind)
    net.fit((FORMS[form], LABELS), epochs=2, batch_size=2)
    twin.fit({"x": dl4j.Masked(PADDED, MASK), "y": LABELS}, epochs=2, batch_size=2)
    assert net.tables["ids"].keys().tolist() == [-1, 5, 7, 8, 9, 2**62]
    np.testing.assert_array_equal(net.params, twin.params)
    np.testing.assert_array_equal(net.predict(FORMS[form], batch_size=3), twin.predict(dl4j.Masked(PADDED, MASK)))


def test_a_bag_is_the_mean_of_its_rows_and_an_empty_one_is_zeros():
    net = listed("bag")
    net.fit((LISTS, LABELS))
    means = np.array([*(net.tables["ids"].lookup(row).mean(axis=0) for row in LISTS), np.zeros(3)])
    np.testing.assert_allclose(net.predict([*LISTS, []])[:, 0], means @ net.params[:3] + net.params[3], atol=1e-6)
    np.testing.assert_array_equal(net.predict([np.array(LISTS[0])]), net.predict(LISTS[:1]))
    np.testing.assert_array_equal(net.predict([[]])[0], net.params[3:])


def test_masked_labels_count_for_nothing():
    wrong = Y.copy()
    wrong[::2] = 1000
    keep = np.arange(40) % 2
    np.testing.assert_array_equal(
        trained(linear(), (X, dl4j.Masked(wrong, keep))), trained(linear(), (X, dl4j.Masked(Y, keep)))
    )
    assert not np.allclose(trained(linear(), (X, wrong)), trained(linear(), (X, Y)))


@pytest.mark.parametrize("layout", ["NCW", "NWC"])
def test_a_label_for_each_step_is_evaluated_where_its_mask_is_set(layout):
    layout = dl4j.RNNFormat.valueOf(layout)
    steps = dl4j.HashEmbeddingSequenceLayer.Builder().nOut(3).outputDataFormat(layout).build()
    output = dl4j.RnnOutputLayer.Builder().nIn(3).nOut(4).dataFormat(layout).build()
    net = dl4j.Network(settings().list(steps, output).build())
    classes, axis = PADDED % 4, 1 if layout == dl4j.RNNFormat.NCW else 2
    data = LISTS, dl4j.Masked(np.moveaxis(np.eye(4)[classes], 2, axis), MASK)
    net.fit(data, epochs=3)

    probabilities = np.moveaxis(net.predict(LISTS, batch_size=2), axis, 2)[MASK]
    assert net.evaluate(data, batch_size=2) == pytest.approx(
        {
            "loss": -np.log(probabilities[np.arange(MASK.sum()), classes[MASK]]).sum() / 5,
            "accuracy": (probabilities.argmax(axis=1) == classes[MASK]).mean(),
        },
        rel=1e-5,
    )


@pytest.mark.parametrize(
    ("ids", "message"),
    [
        (dl4j.Masked(PADDED, MASK[:3]), "5 rows of numbers"),
        (dl4j.Masked(PADDED, MASK[:, :2]), r"mask of shape \[5, 4\]"),
        (dl4j.Masked(PADDED, MASK * np.nan), "must be finite"),
        ([[1.5], [2], [3], [4], [5]], "integers, got 1.5"),
        ([["a"], ["b"], ["c"], ["d"], ["e"]], "hash_keys"),
        (pa.array([[1], None, [3], [4], [5]]), "null at row 1"),
    ],
)
def test_bad_lists_and_masks_are_refused_and_leave_nothing_behind(ids, message):
    net = listed("bag")
    with pytest.raises(ValueError, match=message):
        net.fit((ids, LABELS))
    np.testing.assert_array_equal(trained(net, (PADDED, LABELS)), trained(listed("bag"), (PADDED, LABELS)))
