"""Ridge, LASSO and logistic regression on encoded data, as scikit-learn estimators."""

import sys
import warnings
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray

from mxbridge._checks import flag, integer, real, text
from mxbridge._estimator import Classifier, Estimator, Regressor
from mxbridge._jvm.classes import Limits, SolverBridge, SolverBuilder
from mxbridge._jvm.lifecycle import java_class
from mxbridge._jvm.protocol import FindClass
from mxbridge.coding._inputs import (
    packed,
    read_counts,
    read_features,
    read_graph,
    read_labels,
    read_numbers,
    two_classes,
)
from mxbridge.coding._policy import RoundPolicy, java_policy
from mxbridge.coding._solving import Solution, solve
from mxbridge.optimizers._optimizer import Optimizer, require_optimizer

_Self = TypeVar("_Self", bound="EncodedModel")


@dataclass(kw_only=True, eq=False, repr=False)
class EncodedModel(Estimator):
    """A linear model fitted by workers who hold encoded data, of whom each round takes the first ``k``.

    Args:
        frame: The encoding, by its name in :func:`frame`.
        workers: How many workers share the encoded data, from 1 to 1024.
        k: How many answers end a round. The default is all of them.
        fit_intercept: Whether there is an intercept, which is never penalised.
        max_iter: The most iterations.
        tol: The run ends when its gradient's norm is below this share of the first.
        seed: Fixes the frames.
        policy: Each round's deadline, relaunch and injected delays.

    Attributes:
        coef_: The coefficients, shaped as in scikit-learn.
        intercept_: The intercept, likewise.
        history_: The objective, the time and the responders of each iteration, as a :class:`SolverHistory`.
        n_iter_: How many iterations there were.
        objective_: The exact objective of the result.
        optimality_: The norm of its exact gradient, relative to the first. It is 0 at the optimum.
        converged_: Whether that is within 100 times ``tol``.
    """

    frame: str = "steiner"
    workers: int = 8
    k: int | None = None
    fit_intercept: bool = True
    max_iter: int = 1000
    tol: float = 1e-10
    seed: int = 0
    policy: RoundPolicy | None = None

    _model: ClassVar[str]
    _parameter: ClassVar[str] = "alpha"

    def fit(self: _Self, X: Any, y: Any) -> _Self:
        """Fits NumPy or Arrow data in this process, with a thread for each worker.

        Raises:
            ValueError: A setting is out of range, or the data is misshapen or not finite.
            TimeoutError: Fewer than ``k`` workers answered a round before the policy's deadline.
            DivergenceError: The objective grew.
        """
        features, names = read_features(X)
        labels, classes = self._targets(read_labels(y, len(features)))
        optimizer = self._optimizer()
        solver = self._solver(java_class, optimizer and optimizer.java)
        rows = SolverBridge().rows(features, labels, *features.shape)
        solution = solve(java_class, solver, rows, int(self.workers))
        self._adopt(solution, names, classes)
        return self

    def _targets(self, labels: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[Any] | None]:
        """The labels as Java takes them, and the classes that they stand for."""
        return read_numbers(labels, "y"), None

    def _optimizer(self) -> Optimizer | None:
        return None

    def _method(self) -> str:
        return "auto"

    def _solver(self, find_class: FindClass, optimizer: Any) -> Any:
        """Builds the solver in the JVM whose classes ``find_class`` returns, where the ranges are checked."""
        workers = integer(self.workers, "workers", bits=32)
        Limits(find_class).check_workers(workers)
        bridge = SolverBridge(find_class)
        builder = bridge.solver(
            self._model,
            real(getattr(self, self._parameter), self._parameter),
            text(self._method(), "method"),
            optimizer,
            text(self.frame, "frame"),
            workers,
            workers if self.k is None else integer(self.k, "k", bits=32),
            flag(self.fit_intercept, "fit_intercept"),
            integer(self.max_iter, "max_iter", bits=32),
            real(self.tol, "tol"),
            integer(self.seed, "seed"),
            java_policy(self.policy, workers, find_class),
        )
        self._configure(bridge, builder)
        return builder.build()

    def _configure(self, bridge: SolverBridge, builder: SolverBuilder) -> None:
        """Gives Java's builder the settings that only some methods have."""

    def _adopt(self, solution: Solution, names: list[str] | None, classes: NDArray[Any] | None) -> None:
        """Sets the fitted attributes, all at once, so that a fit that fails leaves the last one whole."""
        self.coef_: NDArray[np.float64] = solution.coefficients
        self.intercept_: Any = solution.intercept
        if classes is not None:
            self.classes_ = classes
            self.coef_, self.intercept_ = self.coef_[np.newaxis], np.array([self.intercept_])
        self.n_features_in_ = len(solution.coefficients)
        vars(self).pop("feature_names_in_", None)
        if names is not None:
            self.feature_names_in_ = np.array(names, dtype=object)
        vars(self).pop("worker_coef_", None)
        if len(solution.worker_coefficients):
            self.worker_coef_ = solution.worker_coefficients
        self.history_ = solution.history
        self.n_iter_ = len(solution.history)
        self.objective_ = solution.objective
        self.optimality_ = solution.optimality
        self.converged_ = solution.converged
        if shortfall := self._shortfall(solution):
            # Whoever filters ConvergenceWarning, a UserWarning, has already imported it.
            category = getattr(sys.modules.get("sklearn.exceptions"), "ConvergenceWarning", UserWarning)
            warnings.warn(f"{type(self).__name__} {shortfall}", category, stacklevel=3)

    def _shortfall(self, solution: Solution) -> str | None:
        if solution.converged:
            return None
        if solution.objective > solution.starting_objective:
            return (
                f"ended at an objective of {solution.objective:.3g}, above the {solution.starting_objective:.3g} of "
                "all-zero coefficients: wait for more workers, raise the penalty, or lower the learning rate"
            )
        if self.tol == 0 or not self._can_reach_the_optimum():
            return None
        advice = (
            "raise max_iter, or standardize the features"
            if self.n_iter_ == self.max_iter
            else "the workers that answered could not reach it, so raise k, or use a frame with more redundancy"
        )
        return f"stopped short of the optimum, with {solution.optimality:.1e} of the first gradient left: {advice}"

    def _can_reach_the_optimum(self) -> bool:
        return self.k in (None, self.workers) and self.frame != "gaussian"

    def _scores(self, X: Any) -> NDArray[np.float64]:
        self._check_fitted()
        features, names = read_features(X)
        self._check_features(features.shape[1], names)
        if not np.isfinite(features).all():
            row, column = np.argwhere(~np.isfinite(features))[0]
            raise ValueError(f"X must be finite, but feature {column} of row {row} is NaN or infinite")
        scores: NDArray[np.float64] = features @ self.coef_.ravel() + self.intercept_
        return scores

    def _check_features(self, count: int, names: list[str] | None) -> None:
        if count != self.n_features_in_:
            raise ValueError(f"X has {count} features, but the model was fitted on {self.n_features_in_}")
        for position, (given, fitted) in enumerate(
            zip(names or (), getattr(self, "feature_names_in_", ()), strict=False)
        ):
            if given != fitted:
                raise ValueError(f"feature {position} is {given!r}, but was {fitted!r} in fit: keep the same order")


@dataclass(kw_only=True, eq=False, repr=False)
class _LeastSquares(EncodedModel, Regressor):
    """What ridge and the LASSO share."""

    method: str = "auto"
    levels: Sequence[int] | None = None
    stage_iter: int | Sequence[int] | None = None

    def predict(self, X: Any) -> NDArray[np.float64]:
        """The predicted value of each row."""
        return self._scores(X)

    def _method(self) -> str:
        return self.method

    def _configure(self, bridge: SolverBridge, builder: SolverBuilder) -> None:
        if self.levels is not None:
            bridge.levels(builder, packed(read_counts(self.levels, "levels")))
        if self.stage_iter is not None:
            bridge.stage_iterations(builder, packed(read_counts(self.stage_iter, "stage_iter")))

    def _can_reach_the_optimum(self) -> bool:
        return self.method in ("sequential", "block_coordinate_descent") or super()._can_reach_the_optimum()


@dataclass(eq=False, repr=False)
class EncodedRidge(_LeastSquares):
    """Minimises ``‖y − Xw − b‖² + alpha·‖w‖²``, as scikit-learn's ``Ridge`` does.

    Args:
        alpha: The penalty, 0 or more.
        method: ``"lbfgs"`` and ``"gradient_descent"`` encode the rows, and end near the optimum when workers are left
            out. ``"block_coordinate_descent"`` encodes the features, and ends at it. So does ``"sequential"``, which is
            as in :class:`EncodedLasso`. With ``"gossip"``, each worker has a model of its own. ``"auto"`` is L-BFGS, or
            gradient descent if there is an optimizer, or gossip if there is a graph.
        optimizer: Any that is not row-wise, to take the steps of gradient descent. It is given the gradient of the
            objective over twice the number of rows. Without one, the step is found from the data.
        graph: For gossip, who averages with whom: pairs of workers, an adjacency matrix or a NetworkX graph. It must be
            connected. The default is a ring.
        copies: For gossip, how many workers hold each row. The default is 2.
        learning_rate: For gossip, a worker's step along its coded gradient of half the objective. The default is the
            largest that overshoots for no worker.

    The other arguments and the fitted attributes are those of :class:`EncodedModel`. After gossip, ``worker_coef_`` has
    each worker's coefficients, and ``coef_`` is their mean.
    """

    alpha: float = 1.0
    _: KW_ONLY
    optimizer: Optimizer | None = None
    graph: Any = None
    copies: int | None = None
    learning_rate: float | None = None

    _model = "ridge"

    def _optimizer(self) -> Optimizer | None:
        return None if self.optimizer is None else require_optimizer(self.optimizer)

    def _configure(self, bridge: SolverBridge, builder: SolverBuilder) -> None:
        super()._configure(bridge, builder)
        if self.graph is not None:
            bridge.graph(builder, int(self.workers), packed(read_graph(self.graph, self.workers)))
        if self.copies is not None:
            builder.copies(integer(self.copies, "copies", 32))
        if self.learning_rate is not None:
            builder.learning_rate(real(self.learning_rate, "learning_rate"))

    def _can_reach_the_optimum(self) -> bool:
        # An optimizer may add a penalty of its own, and models that gossip at a fixed rate never quite agree.
        gossips = self.method == "gossip" or self.graph is not None
        return self.optimizer is None and not gossips and super()._can_reach_the_optimum()


@dataclass(eq=False, repr=False)
class EncodedLasso(_LeastSquares):
    """Minimises ``‖y − Xw − b‖²/2n + alpha·‖w‖₁`` over n rows, as scikit-learn's ``Lasso`` does, by proximal gradient.

    Args:
        alpha: The penalty, 0 or more.
        method: ``"proximal_gradient"``, which ``"auto"`` is, encodes the rows. ``"sequential"`` encodes X's singular
            directions. It waits for 1 worker, then 2 and so on, with more directions at each stage, and from ``k`` it
            has them all and ends at the optimum.
        levels: For that, how many directions each of the ``k`` answers adds. They add up to the features. By default,
            ℓ answers give the share (ℓ/k)² of them.
        stage_iter: The iterations at each level but the last, or one number for all. The default is 10.

    The other arguments and the fitted attributes are those of :class:`EncodedModel`.
    """

    alpha: float = 1.0

    _model = "lasso"


@dataclass(eq=False, repr=False)
class EncodedLogisticRegression(EncodedModel, Classifier):
    """Minimises ``C·Σ log loss + ‖w‖²/2`` over two classes, as scikit-learn does, by block coordinate descent.

    Args:
        C: The inverse of the penalty, above 0.

    The other arguments and the fitted attributes are those of :class:`EncodedModel`. ``classes_`` has the two labels.
    """

    C: float = 1.0

    _model = "logistic"
    _parameter = "C"

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """The log odds of ``classes_[1]`` for each row."""
        return self._scores(X)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The probability of each class, as rows × 2."""
        return np.exp(-np.logaddexp(0, np.outer(self._scores(X), [1, -1])))

    def predict(self, X: Any) -> NDArray[Any]:
        """The likelier class of each row."""
        positive = self._scores(X) > 0
        return np.asarray(self.classes_[positive.astype(np.intp)])

    def _targets(self, labels: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[Any]]:
        classes = two_classes(labels)
        return (labels == classes[1]).astype(np.float64), classes

    def _can_reach_the_optimum(self) -> bool:
        return True
