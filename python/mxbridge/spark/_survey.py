"""Works out a new model's fields and label from a DataFrame, by aggregates alone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from mxbridge._data.objects import from_python
from mxbridge._jvm.classes import PySparkModels
from mxbridge._models.labels import Classes
from mxbridge._models.model import Field, Label
from mxbridge.spark._columns import find_column, find_columns, find_features, listed, quoted

# Spellings that differ can be one class, so more than two groups are fetched.
_MOST_LABEL_GROUPS = 32
_QUANTITY_TYPES = ("byte", "short", "integer", "long", "float", "double", "decimal", "boolean", "string", "void")


@dataclass(frozen=True)
class Survey:
    """What an untrained model needs to know of its data."""

    fields: list[Field]
    label: Label
    classes: list[str]
    class_type: str | None
    rows: int


def survey(
    entry: PySparkModels,
    data: Any,
    label: str,
    features: Sequence[str] | None,
    numeric: Sequence[str | int],
    *,
    classify: bool,
) -> Survey:
    """Finds the columns, the scale of the numeric ones, and the classes."""
    label = find_column(data, label, "label")
    names = find_features(
        data, [name for name in data.columns if name != label] if features is None else features, label
    )
    quantities = find_columns(data, [_name_at(data, column) for column in listed(numeric, "numeric")], "numeric")
    if strays := [name for name in quantities if name not in names]:
        raise ValueError(f"numeric must name features, got {strays[0]!r}, which is not among {names}")

    rows, measured = _measure(entry, data, quantities if classify else [*quantities, label])
    if not rows:
        raise ValueError("the data has no rows")
    spellings = entry.spellings(data._jdf, names)
    lines = {
        name: Field(name, "line", details={"center": each.mean, "scale": each.stddev})
        for name, each in measured.items()
    }
    fields = [lines.get(name, Field(name, spelling=each)) for name, each in zip(names, spellings, strict=True)]
    if not classify:
        return Survey(fields, measured[label], [], None, rows)
    classes, positives = _count_classes(data, label)
    return Survey(fields, Label(label, mean=positives / rows), classes.names, classes.kind, rows)


def _measure(entry: PySparkModels, data: Any, names: list[str]) -> tuple[int, dict[str, Label]]:
    _require_type(data, names, _QUANTITY_TYPES, "numbers")
    rows, *moments = entry.moments(data._jdf, names)
    return rows, {name: _scaled(name, *moments[2 * at : 2 * at + 2]) for at, name in enumerate(names)}


def _scaled(name: str, mean: float | None, stddev: float | None) -> Label:
    if mean is None or stddev is None:
        raise ValueError(f"the column {name!r} must hold numbers, and has none")
    if not (math.isfinite(mean) and math.isfinite(stddev)):
        raise ValueError(f"the column {name!r} must hold finite numbers, but its mean is {mean}")
    # Spark adds partitions up in any order. Rounding keeps that out of the model's bits.
    digits = 6 - math.ceil(math.log10(stddev or abs(mean) or 1))
    return Label(name, mean=round(mean, digits), stddev=round(stddev, digits))


def _count_classes(data: Any, label: str) -> tuple[Classes, int]:
    """The classes, and the number of positive rows."""
    _require_type(data, [label], (*_QUANTITY_TYPES, "date"), "text, numbers, booleans or dates")
    column = data[quoted(label)]
    if dict(data.dtypes)[label].startswith("decimal"):
        column = column.cast("double")
    values, counts = zip(*data.groupBy(column).count().take(_MOST_LABEL_GROUPS), strict=True)
    labels = from_python([value.strip() or None if isinstance(value, str) else value for value in values])
    classes = Classes.among(labels, label)
    if len(classes.names) != 2:
        fix = ": use FMRegressor for a quantity" if len(classes.names) > 2 else ""
        raise ValueError(f"the label {label!r} must hold two classes, got {classes.values[:5].tolist()}{fix}")
    targets = classes.targets(labels, label)
    if missing := int(np.dot(np.isnan(targets), counts)):
        raise ValueError(f"the label {label!r} is missing in {missing} rows: fill it in, or remove those rows")
    return classes, int(np.dot(targets, counts))


def _require_type(data: Any, names: list[str], types: tuple[str, ...], allowed: str) -> None:
    for field in data.schema:
        if field.name in names and field.dataType.typeName() not in types:
            kind = field.dataType.simpleString()
            raise ValueError(f"the column {field.name!r} must hold {allowed}, got {kind}: cast it first")


def _name_at(data: Any, column: object) -> object:
    is_position = isinstance(column, Integral) and not isinstance(column, bool) and 0 <= int(column) < len(data.columns)
    return data.columns[column] if is_position else column
