"""Names a new model's columns to Java's ``Survey``, which measures them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from mxbridge._checks import wrong_type
from mxbridge._jvm.classes import PySparkModels
from mxbridge._models.estimators import FMClassifier, FMRegressor
from mxbridge._models.model import Field, Label
from mxbridge.spark._columns import find_column, find_columns, find_features, listed

_CLASS_TYPES = {
    "boolean": "bool",
    **dict.fromkeys(("byte", "short", "integer", "long"), "int"),
    **dict.fromkeys(("float", "double", "decimal"), "float"),
}


@dataclass(frozen=True)
class Survey:
    """What an untrained model needs to know of its data."""

    fields: list[Field]
    label: Label
    classes: list[str]
    class_type: str
    weight: str | None
    rows: int
    keys_in_a_row: int


def survey(
    entry: PySparkModels,
    estimator: FMClassifier | FMRegressor,
    data: Any,
    label: str,
    features: Sequence[str] | None,
    weight: str | None,
) -> Survey:
    """Finds the columns, the kind of each, the curves' knots and the classes."""
    label = find_column(data, label, "label")
    weight = weight if weight is None else find_column(data, weight, "weight")
    if not isinstance(estimator.multi_separator, str) or not estimator.multi_separator:
        raise wrong_type("multi_separator", "one or more characters", estimator.multi_separator)
    others = [name for name in data.columns if name not in (label, weight)]
    request = {
        "features": find_features(data, others if features is None else features, label),
        "label": label,
        "weight": weight,
        **{role: _names(data, getattr(estimator, role), role) for role in ("numeric", "categorical", "multi")},
        "separator": estimator.multi_separator,
        "classify": isinstance(estimator, FMClassifier),
    }
    found = entry.survey(data._jdf, json.dumps(request))
    target = found["label"]
    return Survey(
        list(map(Field.from_json, found["fields"])),
        Label(label, found["mean"], target["scale"], target["usual_weight"]),
        target["classes"],
        _CLASS_TYPES.get(data.schema[label].dataType.typeName(), "text"),
        weight,
        found["rows"],
        found["keys"],
    )


def _names(data: Any, columns: object, argument: str) -> list[str]:
    return find_columns(data, [_name_at(data, column) for column in listed(columns, argument)], argument)


def _name_at(data: Any, column: object) -> object:
    is_position = isinstance(column, Integral) and not isinstance(column, bool) and 0 <= int(column) < len(data.columns)
    return data.columns[column] if is_position else column
