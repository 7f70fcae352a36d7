"""Opens a command's model, and finds in its data the columns that the options or the model name."""

from argparse import Namespace
from contextlib import AbstractContextManager, ExitStack
from dataclasses import fields

from mxbridge._cli.terminal import note
from mxbridge._data.files import open_data
from mxbridge._data.source import Source, quoted
from mxbridge._data.text.delimited import Dialect
from mxbridge._jvm.classes import ServedModelBridges
from mxbridge._jvm.files import interruptible
from mxbridge._models.columns import find_fields
from mxbridge._models.encoded import Encoded
from mxbridge._models.model import Model, Predictor
from mxbridge._models.rows import Column, Rows


def open_model(path: str, deltas: list[str]) -> Predictor:
    """MODEL, which is a model's file or an export of one, after its deltas."""
    with interruptible(), ExitStack() as on_failure:
        if not (exported := ServedModelBridges().open_if_export(path)):
            return Model.load(path, deltas=deltas)
        on_failure.callback(exported.close)
        for delta in deltas:
            exported.export().apply_delta(delta)
        on_failure.pop_all()
    return Predictor(exported)


def dialect_of(arguments: Namespace, model: Predictor | None, *, as_trained: bool = False) -> Dialect:
    """The options for text files. By default there is a header if the model's training rows had one.

    ``as_trained`` also makes defaults of the other options that those rows were read with.
    """
    training = model.training if model else {}
    usual = {**(training.get("dialect", {}) if as_trained else {}), "header": training.get("header", True)}
    given = {field.name: value for field in fields(Dialect) if (value := getattr(arguments, field.name)) is not None}
    return Dialect(**(usual | given))


def open_for(model: Predictor, arguments: Namespace, *others: str | None) -> AbstractContextManager[Source]:
    """DATA, in which the model's fields and these ``others`` are wanted."""
    wanted = [*(field.name for field in model.fields), *filter(None, others)]
    return open_data(arguments.data, dialect_of(arguments, model), wanted)


def warn_of_unknown_values(model: Predictor, first_rows: Encoded, source: Source) -> None:
    """Notes each column that seems to be in another format than in training."""
    for doubt in model.doubts(first_rows):
        note(f"{source.name}: {doubt}")


def labelled_rows(source: Source, model: Predictor, label: str | None, weight: str | None) -> Rows:
    """The label and the weight are the model's unless they are given. Rows may lack the model's weight."""
    found = find_fields(source, model, labelled=True)
    if weight is None and (usual := model.training.get("weight")) and source.find(usual):
        weight = usual
    target = column_of(source, label or model.label)
    return Rows(source, found, target, model.classes, weight_of(source, weight, target))


def column_of(source: Source, name: str) -> Column:
    """The column that an option names."""
    position = source.position(name)
    return Column(source.columns[position], position=position)


def weight_of(source: Source, name: str | None, label: Column) -> Column | None:
    """The column of weights, if there is one."""
    if name is None:
        return None
    if (weight := column_of(source, name)) == label:
        raise ValueError(f"the label {quoted(label.name)} cannot also be the weight")
    return weight
