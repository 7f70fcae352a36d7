"""What ``train --init`` takes from its model, and the options that it refuses because the model says otherwise."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace

from mxbridge._cli.destinations import check_destinations
from mxbridge._cli.summary import kind_of
from mxbridge._data.source import as_words, folded, quoted
from mxbridge._jvm.classes import CheckpointReaders
from mxbridge._models.labels import class_of
from mxbridge._models.model import Field, Model
from mxbridge._models.settings import Settings, optimizer_name

_Contradictions = Iterator[tuple[str, object, str]]
"""Yields an option's name, its value, and what the model says instead."""

_UNBOUNDED = {"min_count": 1, "max_rows": None}


def resume(arguments: Namespace, settings: Settings) -> tuple[Model, Settings]:
    """Loads the model, with the bounds that it did not have yet. Returns it with the settings of this run."""
    check_destinations({"output": arguments.output, "plot": arguments.plot}, {"delta": arguments.deltas})
    if arguments.save_delta and CheckpointReaders().is_checkpoint(arguments.output):
        raise ValueError(
            f"--output {arguments.output} is a whole model, which a delta would destroy: choose another name"
        )
    model = Model.load(arguments.init, deltas=arguments.deltas)
    described = model.describe()
    found = (each for check in (_of_settings, _of_label, _of_fields) for each in check(model, arguments))
    if contradiction := next(found, None):
        option, value, fact = contradiction
        cause = f"--{option.replace('_', '-')} {quoted(value)} contradicts {arguments.init}, {fact}"
        raise ValueError(f"{cause}: leave the option out, or train a new model without --init")
    bounds = {name: getattr(settings, name) or described[name] for name in _UNBOUNDED}
    if not bounds.items() <= described.items():
        if arguments.save_delta:
            raise ValueError("a delta cannot hold a new --min-count or --max-rows: leave out --save-delta this once")
        model = model.bounded(**bounds)
    batch_size = settings.batch_size or model.training.get("given", {}).get("batch_size")
    return model, replace(settings, seed=described["seed"], batch_size=batch_size)


def _of_settings(model: Model, arguments: Namespace) -> _Contradictions:
    described, (linear, factors) = model.describe(), model.optimizers()
    own = {name: described[name] for name in ("factors", "seed") if name in arguments.given}
    own.update({name: described[name] for name, none in _UNBOUNDED.items() if described[name] != none})
    own.update(l2=described["l2"], optimizer=optimizer_name(linear))
    own.update(learning_rate=float(linear.java.getLearningRate(described["step"], 0)))
    if model.factors:
        own.update(factor_l2=described["factor_l2"], factor_optimizer=optimizer_name(factors))
    for name, value in own.items():
        if (given := getattr(arguments, name)) not in (None, value):
            yield name, given, f"which has {value}"


def _of_label(model: Model, arguments: Namespace) -> _Contradictions:
    # An estimator calls its label y when it is given an array, which says nothing of the column in a file.
    is_unnamed = model.label == "y" and "y" not in model.training.get("columns", [])
    if arguments.label is not None and as_words(arguments.label) != as_words(model.label):
        is_feature = any(as_words(arguments.label) == as_words(field.name) for field in model.fields)
        if is_feature or not is_unnamed:
            yield "label", arguments.label, f"whose label is {quoted(model.label)}"
    if arguments.positive is not None and not model.classes:
        yield "positive", arguments.positive, "whose label is a number"
    elif arguments.positive is not None and class_of(arguments.positive) != class_of(model.classes[1]):
        yield "positive", arguments.positive, f"whose positive label is {quoted(model.classes[1])}"


def _of_fields(model: Model, arguments: Namespace) -> _Contradictions:
    def field_called(name: str) -> Field | None:
        alike = [field for field in model.fields if as_words(field.name) == as_words(name)]
        return max(alike, key=lambda field: folded(field.name) == folded(name), default=None)

    weight = arguments.weight or model.training.get("weight")
    left_out = {as_words(name) for name in (*arguments.ignore, arguments.label or model.label, weight) if name}
    named = set()
    for option in ("features", "numeric", "categorical", "multi"):
        for name in getattr(arguments, option):
            if field := field_called(name):
                named.add(field.name)
                if option not in ("features", kind_of(field)):
                    yield option, name, f"which takes that column as {kind_of(field)}"
            elif as_words(name) not in left_out:
                yield option, name, "which has no such feature"
    for field in model.fields:
        if arguments.features and field.name not in named:
            yield "features", ",".join(arguments.features), f"which also learns from {quoted(field.name)}"
        if field.kind == "bag" and arguments.multi_separator not in (None, own := field.details["separator"]):
            yield "multi_separator", arguments.multi_separator, f"which has {quoted(own)}"
    for name in filter(field_called, arguments.ignore):
        yield "ignore", name, "which learns from that column"
    if weight and field_called(weight) and as_words(weight) != as_words(model.training.get("weight", "")):
        yield "weight", weight, "which has that column as a feature"
