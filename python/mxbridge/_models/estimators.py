"""``FMClassifier``, ``FMRegressor`` and ``load_model``.

What needs pyarrow is imported where it is used, which keeps ``import mxbridge`` quick.
"""

from __future__ import annotations

import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mxbridge._checks import FilePath
from mxbridge._estimator import Classifier, Estimator, Regressor
from mxbridge._models import sparse
from mxbridge._models.model import Model
from mxbridge._models.settings import Settings
from mxbridge.optimizers._optimizer import Optimizer
from mxbridge.optimizers._rates import Rates

if TYPE_CHECKING:
    from mxbridge._models.labels import Classes

_Self = TypeVar("_Self", bound="_FactorizationMachine")


class _FactorizationMachine(Estimator):
    """What the two estimators share."""

    _machine: Model

    def __init__(
        self,
        *,
        factors: int = 0,
        optimizer: Optimizer | str | None = None,
        factor_optimizer: Optimizer | str | None = None,
        numeric: Sequence[str | int] = (),
        learning_rate: float | None = None,
        l2: float | None = None,
        factor_l2: float | None = None,
        epochs: int | None = None,
        batch_size: int | None = None,
        seed: int = 0,
        categorical: Sequence[str | int] = (),
        multi: Sequence[str | int] = (),
        multi_separator: str = "|",
        min_count: int = 1,
        max_rows: int | None = None,
    ) -> None:
        """Settings left at None are chosen for the data.

        Args:
            factors: The length of each feature's vector, whose dot products model pairs of features. 0 is linear.
            optimizer: One from :mod:`mxbridge.optimizers`, or its module's name. The default is ``"ftrl"``.
            factor_optimizer: The factors' own. By default they use ``optimizer`` or, as Ftrl would erase their random
                start, Adagrad beside Ftrl.
            numeric: The columns that are quantities, by name or position. The model learns a curve in each. A
                column of fractional numbers is one anyway.
            learning_rate: For optimizers given by name or left out.
            l2: The penalty on a linear weight, each time that its feature occurs.
            factor_l2: The same for factors. ``fit`` chooses it on held-out rows.
            epochs: Passes over the rows. ``fit`` chooses it on held-out rows, or makes one pass over a large table.
            batch_size: Rows in a step. Their gradients are summed.
            seed: For the shuffle, the held-out rows and the factors' start.
            categorical: Columns of fractional numbers whose every value is to be a category instead.
            multi: Columns of text that holds several values. A column of lists is taken so anyway.
            multi_separator: What stands between those values.
            min_count: The rows in which a value must occur before it gets weights.
            max_rows: The most values that have weights. Rare and stale ones make way for new ones.
        """
        self.factors = factors
        self.optimizer = optimizer
        self.factor_optimizer = factor_optimizer
        self.numeric = numeric
        self.learning_rate = learning_rate
        self.l2 = l2
        self.factor_l2 = factor_l2
        self.epochs = epochs
        self.batch_size = batch_size
        self.seed = seed
        self.categorical = categorical
        self.multi = multi
        self.multi_separator = multi_separator
        self.min_count = min_count
        self.max_rows = max_rows

    def fit(self: _Self, X: Any, y: Any, sample_weight: Any = None) -> _Self:
        """Trains a new model.

        Args:
            X: An Arrow, pandas or Polars table, a dict of columns, a 2-D array or a SciPy sparse matrix.
            y: The labels, or the name of their column.
            sample_weight: How much each row counts, or the name of that column. Only their ratios matter.
        """
        self._start(X, y, sample_weight, None)
        return self

    def save(self, path: FilePath) -> None:
        """Writes the file that :func:`load_model`, ``mxbridge predict`` and Java read."""
        self._check_fitted()
        self._machine.save(path)

    def save_delta(self, path: FilePath) -> None:
        """Writes what ``partial_fit`` has changed since the last save, delta or load, for :func:`load_model`."""
        self._check_fitted()
        self._machine.save(path, "DELTA")

    def apply_delta(self, path: FilePath) -> None:
        """Brings the model forward by the delta that follows its last save, delta or load.

        Raises:
            ValueError: The delta is damaged or is not the next, or the model has trained since. It stays as it was.
        """
        self._check_fitted()
        self._machine.apply_delta(path)
        self.epochs_ = self._machine.training.get("epochs")

    def __getstate__(self) -> dict[str, Any]:
        state = dict(vars(self))
        if "_machine" in state:
            with tempfile.TemporaryDirectory(prefix="mxbridge-") as folder:
                self._machine.save(path := Path(folder, "model"), "ASIDE")
                state["_machine"] = path.read_bytes()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(self._defaults() | state)  # an older pickle lacks the later arguments
        if "_machine" in state:
            with tempfile.TemporaryDirectory(prefix="mxbridge-") as folder:
                (path := Path(folder, "model")).write_bytes(state["_machine"])
                self._machine = Model.load_temporary(path)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        tags.input_tags.sparse = True
        return tags

    def _settings(self) -> Settings:
        return Settings(**{field.name: getattr(self, field.name) for field in fields(Settings)})

    def _start(self, X: Any, y: Any, weights: Any, given: Any, *, one_pass: bool = False) -> None:
        from mxbridge._models.frames import new_rows, with_classes
        from mxbridge._models.training import train

        settings = self._settings()
        kinds = {"numeric": self.numeric, "categorical": self.categorical, "multi": self.multi}
        rows, classes = new_rows(X, y, weights, self.multi_separator, **kinds), None
        if isinstance(self, Classifier):
            rows, classes = with_classes(rows, given)
        model = train(rows, settings, one_pass=one_pass).model
        if classes:
            model.training["class_type"] = classes.kind
        if sparse.is_sparse(X):
            model.training[sparse.WIDTH] = X.shape[1]
        self._adopt(model, classes)

    def _continue(self, X: Any, y: Any, weights: Any, classes: Any) -> None:
        from mxbridge._models.frames import rows_for
        from mxbridge._models.training import learn_more

        if self.__sklearn_is_fitted__():
            learn_more(self._machine, rows_for(self._machine, X, y, weights), self._settings())
        else:
            self._start(X, y, weights, classes, one_pass=True)

    def _adopt(self, model: Model, classes: Classes | None = None) -> None:
        from mxbridge._models.labels import Classes

        self._machine = model
        for stale in ("history_", "plan_"):  # of an earlier fit on Spark
            vars(self).pop(stale, None)
        self.feature_names_in_ = np.array([field.name for field in model.fields], dtype=object)
        self.n_features_in_ = model.training.get(sparse.WIDTH, len(model.fields))
        if sparse.WIDTH in model.training:
            del self.feature_names_in_
        self.epochs_ = model.training.get("epochs")
        self.factor_l2_ = model.describe()["factor_l2"]
        if model.classes:
            self.classes_ = (classes or Classes.restore(model.classes, model.training.get("class_type"))).values

    def _scores(self, X: Any) -> NDArray[np.float64]:
        from mxbridge._models.frames import predict

        self._check_fitted()
        return predict(self._machine, X)


class FMClassifier(_FactorizationMachine, Classifier):
    """A factorization machine for two classes, which is logistic regression when ``factors`` is 0.

    Every distinct value of a categorical column is a feature, a number's effect is a curve, and a missing value
    adds nothing.

    Attributes:
        classes_: The negative and the positive class.
        epochs_: The passes that were made.
        factor_l2_: The penalty that the factors had.
        feature_names_in_: The columns' names. A sparse matrix has none.
        n_features_in_: Their number.

    Examples:
        >>> import mxbridge as mx
        >>> rows = {"city": ["Graz", "Lyon"] * 200, "clicked": [1, 0] * 200}
        >>> model = mx.FMClassifier(epochs=2).fit(rows, "clicked")
        >>> model.predict({"city": ["Lyon", "Graz"]}).tolist()
        [0, 1]
    """

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> FMClassifier:
        """Makes one pass over more rows. The first call needs ``classes`` unless ``y`` holds both."""
        self._continue(X, y, sample_weight, classes)
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The probabilities of the two ``classes_``, as an array of shape ``(rows, 2)``."""
        positive = self._scores(X)
        return np.column_stack([1 - positive, positive])

    def predict(self, X: Any) -> NDArray[Any]:
        """The likelier class of each row."""
        positive = self._scores(X) > 0.5
        return self.classes_.take(positive)

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """The share of rows whose class is predicted correctly. A class may have any spelling that fitting takes."""
        from mxbridge._data.frames import as_column
        from mxbridge._models.labels import Classes

        self._check_fitted()
        targets = Classes(self.classes_, self._machine.classes).targets(as_column(y, "y"), "y")
        known = np.array([*self.classes_, None], object)  # a label that is neither class is never right
        return super().score(X, known[np.nan_to_num(targets, nan=-1).astype(int)], sample_weight)


class FMRegressor(_FactorizationMachine, Regressor):
    """A factorization machine with squared loss, which is linear regression when ``factors`` is 0.

    Every distinct value of a categorical column is a feature, a number's effect is a curve, and a missing value
    adds nothing.

    Attributes:
        epochs_: The passes that were made.
        factor_l2_: The penalty that the factors had.
        feature_names_in_: The columns' names. A sparse matrix has none.
        n_features_in_: Their number.

    Examples:
        >>> import mxbridge as mx
        >>> rows = {"film": ["Alien", "Cats"] * 500, "rating": [5.0, 1.0] * 500}
        >>> model = mx.FMRegressor(epochs=5).fit(rows, "rating")
        >>> model.predict({"film": ["Cats", "Alien"]}).round().tolist()
        [1.0, 5.0]
    """

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> FMRegressor:
        """Makes one pass over more rows. The label's scale and the curves' knots follow the rows."""
        self._continue(X, y, sample_weight, None)
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        """The predicted value of each row."""
        return self._scores(X)


def load_model(
    path: FilePath, *, deltas: Iterable[FilePath] = (), learning_rate: Rates = None
) -> FMClassifier | FMRegressor:
    """Reads a model that ``save`` or ``mxbridge train`` wrote. ``partial_fit`` carries on where it stopped.

    Args:
        path: The file.
        deltas: What ``save_delta`` or ``mxbridge train --save-delta`` wrote after it, in order.
        learning_rate: Replaces the stored rate of both optimizers or, as a dict, of ``"linear"`` or ``"factors"``. Of a
            tensor or a function, a file holds only the last value.
    """
    return estimator_of(Model.load(path, learning_rate, deltas))


def estimator_of(model: Model) -> FMClassifier | FMRegressor:
    """The fitted estimator whose arguments would train such a model."""
    described = model.describe()
    optimizer, factor_optimizer = model.optimizers()
    estimator = (FMClassifier if model.classes else FMRegressor)(
        optimizer=optimizer,
        factor_optimizer=factor_optimizer,
        **_column_arguments(model),
        **{name: described[name] for name in ("factors", "l2", "factor_l2", "seed", "min_count", "max_rows")},
        **model.training.get("given", {}),
    )
    estimator._adopt(model)
    return estimator


def _column_arguments(model: Model) -> dict[str, Any]:
    """The arguments with which a new fit takes each column as this model does."""
    bags = [field for field in model.fields if field.kind == "bag"]
    return {
        "numeric": tuple(field.name for field in model.fields if field.numeric and not field.details.get("guessed")),
        "categorical": tuple(field.name for field in model.fields if field.kind == "category"),
        "multi": tuple(field.name for field in bags),
        "multi_separator": bags[0].details["separator"] if bags else "|",
    }
