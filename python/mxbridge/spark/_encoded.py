"""The encoded solvers on DataFrames."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from mxbridge._checks import wrong_type
from mxbridge._jvm import bridge, calling
from mxbridge.coding._inputs import two_classes
from mxbridge.coding._solvers import EncodedLogisticRegression, EncodedModel
from mxbridge.coding._solving import solve
from mxbridge.spark._driver import driver_classes, java_frame

_Model = TypeVar("_Model", bound=EncodedModel)


def fit_encoded(
    estimator: _Model, data: Any, label: str = "label", *, features: str | Sequence[str] = "features"
) -> _Model:
    """Fits an estimator of ``mxbridge.coding`` on a DataFrame, with a task slot for each worker, and returns it.

    Each block of rows is encoded where it lies, and the features never reach the driver. It raises what ``fit`` does.

    Args:
        estimator: Afterwards it also predicts from NumPy and Arrow with no Spark.
        data: A PySpark DataFrame.
        label: The name of a numeric column or, for a classifier, of any column with two values.
        features: The names of numeric columns, or the name of one column of arrays or of Spark ML vectors.
    """
    _check_model(estimator, "estimator")
    frame = java_frame(data)
    vector, names = _feature_array(data, features)
    target = _column(data, label)
    with driver_classes(data.sparkSession) as find_class:
        solver = estimator._solver(find_class, _optimizer_on_driver(estimator, find_class))
        classes = None
        if isinstance(estimator, EncodedLogisticRegression):
            found = [row[0] for row in data.select(target).distinct().take(3)]
            if any(value is None or value != value for value in found):
                raise ValueError(f"column {label!r} has a null or NaN: drop such rows first")
            classes = two_classes(np.array(found))
            target = target == max(found)
        rows = find_class("io.mxbridge.spark.internal.SparkRows")(frame, vector._jc, target._jc)
        try:
            solution = solve(find_class, solver, rows, int(estimator.workers))
        finally:
            rows.close()
    estimator._adopt(solution, names, classes)
    return estimator


def predict_encoded(model: EncodedModel, data: Any, *, features: str | Sequence[str] = "features") -> Any:
    """Adds a ``prediction`` column, and for a classifier the ``probability`` of ``classes_[1]``, on the executors.

    The model becomes a Spark SQL expression, so the executors need neither Python nor our jars. A row with a null or
    NaN feature gets nulls, and an array of the wrong length fails the job.

    Args:
        model: A fitted encoded estimator of ``mxbridge.coding``.
        data: A PySpark DataFrame.
        features: As in :func:`fit_encoded`.
    """
    from pyspark.sql import functions as sql

    _check_model(model, "model")
    model._check_fitted()
    java_frame(data)
    vector, names = _feature_array(data, features)
    if names is not None:
        model._check_features(len(names), names)

    # One string crosses to the driver at once, where an array literal would take a call for each value.
    coefficients = sql.from_json(sql.lit(json.dumps(model.coef_.ravel().tolist())), "array<double>")
    products = sql.zip_with(vector, coefficients, lambda value, weight: value * weight)
    score = sql.aggregate(products, sql.lit(np.ravel(model.intercept_).item()), lambda total, term: total + term)
    misfit = vector.isNotNull() & (sql.size(vector) != model.n_features_in_)
    refusal = sql.format_string(f"a row has %d features, but the model has {model.n_features_in_}", sql.size(vector))
    score = sql.when(misfit, sql.raise_error(refusal)).otherwise(sql.nanvl(score, sql.lit(None)))

    added = {"prediction": score}
    if isinstance(model, EncodedLogisticRegression):
        negative, positive = model.classes_.tolist()
        added = {
            "prediction": sql.when(score > 0, positive).when(score <= 0, negative),
            "probability": 1 / (1 + sql.exp(-score)),
        }
    if taken := [name for name in data.columns if name.lower() in added]:
        raise ValueError(f"data already has a column {taken[0]!r}: drop or rename it first")
    return data.withColumns(added)


def _check_model(model: object, name: str) -> None:
    if not isinstance(model, EncodedModel):
        raise wrong_type(name, "an EncodedRidge, EncodedLasso or EncodedLogisticRegression", model)


def _optimizer_on_driver(model: EncodedModel, find_class: Callable[[str], Any]) -> Any:
    if (optimizer := model._optimizer()) is None:
        return None
    with calling:
        text = str(bridge("SolverBridge").toJson(optimizer.java))
    return find_class("io.mxbridge.bridge.SolverBridge").fromJson(text)


def _feature_array(data: Any, features: str | Sequence[str]) -> tuple[Any, list[str] | None]:
    """One column of arrays of doubles, and the features' names if each has a column of its own."""
    from pyspark.sql import functions as sql
    from pyspark.sql.types import ArrayType, BooleanType, NumericType

    names = [features] if isinstance(features, str) else list(features)
    if not names:
        raise ValueError("features must name at least one column, got none")
    columns = [_column(data, name) for name in names]
    kinds = [field.dataType for field in data.select(columns).schema]
    if len(names) == 1 and type(kinds[0]).__name__ == "VectorUDT":
        from pyspark.ml.functions import vector_to_array

        return sql.when(columns[0].isNotNull(), vector_to_array(columns[0])), None
    is_array = len(names) == 1 and isinstance(kinds[0], ArrayType)
    for name, kind in zip(names, kinds, strict=True):
        if not isinstance(kind.elementType if is_array else kind, NumericType | BooleanType):
            raise ValueError(f"features must be numbers, but column {name!r} is {kind.simpleString()}")
    if is_array:
        return columns[0].cast("array<double>"), None
    return sql.array([column.cast("double") for column in columns]), names


def _column(data: Any, name: str) -> Any:
    if name not in data.columns:
        shown = ", ".join(data.columns[:20]) + (", ..." if len(data.columns) > 20 else "")
        raise ValueError(f"data has no column {name!r}: it has {shown}")
    return data["`" + name.replace("`", "``") + "`"]  # a dot in a bare name would mean a field of a struct
