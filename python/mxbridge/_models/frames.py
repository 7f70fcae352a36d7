"""The estimators' ``X`` and ``y`` as rows for a model."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mxbridge._data.frames import Frame, as_column
from mxbridge._data.objects import from_python
from mxbridge._models import sparse, version1
from mxbridge._models.columns import choose_fields, find_fields
from mxbridge._models.labels import Classes
from mxbridge._models.model import Predictor
from mxbridge._models.rows import Column, Rows

Names = Sequence[str | int] | str


def new_rows(X: Any, y: Any, sample_weight: Any, separator: str, **kinds: Names) -> Rows:
    """The rows for a new model, which learns from every column. Their labels are numbers."""
    if sparse.is_sparse(X) and (named := [kind for kind, columns in kinds.items() if len(columns)]):
        raise ValueError(f"{named[0]} must be empty for a sparse matrix, whose values are all taken as they are")
    frame = Frame(sparse.as_table(X) if sparse.is_sparse(X) else X, "X")
    label, weight = _label(frame, y), _weight(frame, sample_weight)
    names = {kind: _names_of(frame, kind, columns) for kind, columns in kinds.items()}
    return Rows(frame, choose_fields(frame, label, separator=separator, weight=weight, **names), label, weight=weight)


def with_classes(rows: Rows, given: Any) -> tuple[Rows, Classes]:
    """The same rows for a classifier. The classes are those of the labels, in order, unless they are given."""
    assert isinstance(rows.source, Frame) and rows.label
    name = "y" if given is None else "classes"
    column = rows.source.column(rows.label.position) if given is None else as_column(given, name)
    classes = Classes.among(column, name)
    if given is not None and len(classes.names) == 2:
        classes = replace(Classes.of(column, name), values=np.asarray(given))
    if (count := len(classes.names)) != 2:
        fix = "give partial_fit both as classes if y has one class"
        if count > 2:
            fix = "use FMRegressor for a continuous target. Only binary classification is supported."
        raise ValueError(f"{name} must hold two classes, got {count}: {fix}")
    return replace(rows, classes=classes.names), classes


def rows_for(model: Predictor, X: Any, y: Any, sample_weight: Any) -> Rows:
    """More labelled rows for a model that already has its fields."""
    frame = _frame_for(model, X)
    label, weight = _label(frame, y), _weight(frame, sample_weight)
    return Rows(frame, _fields_in(frame, model), label, model.classes, weight)


def predict(model: Predictor, X: Any) -> NDArray[np.float64]:
    """The model's number or probability for each row of a table."""
    frame = _frame_for(model, X)
    predictions = [np.empty(0)]
    for chunk in Rows(frame, _fields_in(frame, model)).chunks():
        for doubt in model.doubts(chunk.rows) if len(predictions) == 1 else ():
            warnings.warn(f"{frame.name}: {doubt}", stacklevel=4)
        predictions.append(model.predict(chunk.rows))
    return np.concatenate(predictions)


def _fields_in(frame: Frame, model: Predictor) -> list[Column]:
    if frame.has_names:
        return find_fields(frame, model)
    try:
        return find_fields(frame, model)
    except ValueError:  # in the words that scikit-learn's users know
        name = "FMClassifier" if model.classes else "FMRegressor"
        expected = f"{name} is expecting {len(model.fields)} features as input"
        raise ValueError(f"X has {len(frame.columns)} features, but {expected}") from None


def _frame_for(model: Predictor, X: Any) -> Frame:
    if width := model.training.get(sparse.WIDTH):
        X = sparse.as_table(X, width)
    elif sparse.is_sparse(X):
        X = sparse.as_dense(X)
    return Frame(X, "X", version1.from_python if model.version == 1 else from_python)


def _label(frame: Frame, y: Any) -> Column:
    if y is None:
        raise ValueError("fitting requires y to be passed, but the target y is None")
    if isinstance(y, str):
        position = frame.position(y)
        return Column(frame.columns[position], position=position)
    name = getattr(y, "name", None)
    return Column(name if name and isinstance(name, str) else "y", position=frame.append(y, "y"))


def _weight(frame: Frame, given: Any) -> Column | None:
    if given is None:
        return None
    if isinstance(given, str):
        return _label(frame, given)
    weights = np.full(frame.rows, given) if isinstance(given, Real) else given
    return Column("sample_weight", position=frame.append(weights, "sample_weight"))


def _names_of(frame: Frame, kind: str, columns: Names) -> list[str]:
    count = len(frame.columns)
    for column in (listed := [columns] if isinstance(columns, str) else list(columns)):
        is_position = isinstance(column, int | np.integer) and not isinstance(column, bool) and 0 <= column < count
        if not (is_position or isinstance(column, str)):
            raise ValueError(f"{kind} must hold names, or positions in [0, {count - 1}], got {column!r}")
    return [column if isinstance(column, str) else frame.columns[column] for column in listed]
