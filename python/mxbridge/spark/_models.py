"""Fits a factorization machine on a DataFrame, and scores one. Models cross to Spark's driver and back as files."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

from mxbridge._checks import FilePath, integer, wrong_type
from mxbridge._jvm.classes import PySparkModels
from mxbridge._models.estimators import FMClassifier, FMRegressor
from mxbridge._models.model import Model, preparing
from mxbridge.coding._codes import GradientCode
from mxbridge.coding._policy import RoundPolicy, java_policy
from mxbridge.optimizers._optimizer import Optimizer
from mxbridge.spark._codes import announce_choice, check_code, count_workers, plan_builder
from mxbridge.spark._columns import check_new_column, warn_of_zone
from mxbridge.spark._driver import driver_classes, java_frame, optimizer_json
from mxbridge.spark._survey import Survey, survey

_Model = TypeVar("_Model", FMClassifier, FMRegressor)

_LARGEST_DEFAULT_BATCH = 65_536
_DEFAULT_STEPS = 256
_URI = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:/")  # one letter would be a Windows drive


@dataclass(frozen=True)
class StepReport:
    """What happened in one step of coded training."""

    step: int
    """Counts from 0, and carries on after a resume."""
    loss: float
    """The mean log loss or squared error of the step's rows, before the update."""
    responders: tuple[int, ...]
    """The workers that answered before the step went ahead."""
    waited: float
    """The seconds until they had."""
    residual: float
    """``‖aᵀB − 1‖``: no more than rounding error if every part of the data counted exactly once."""
    relaunches: int
    """How many tasks were started again, because they were slow or had failed."""
    rows: int
    """How many table rows were sent to the workers."""


def fit(
    estimator: _Model,
    data: Any,
    label: str,
    *,
    features: Sequence[str] | None = None,
    weight: str | None = None,
    code: GradientCode | Literal["auto"] | None = None,
    policy: RoundPolicy | None = None,
    checkpoint: FilePath | None = None,
    checkpoint_every: int = 100,
    on_step: Callable[[StepReport], object] | None = None,
) -> _Model:
    """Fits an estimator on a DataFrame, whose rows stay on the executors, without waiting for stragglers.

    Returns the estimator, which is then like one fitted locally. Its ``history_`` has each :class:`StepReport`.

    Args:
        estimator: An ``FMClassifier`` or ``FMRegressor``. Nothing is tuned here: ``epochs`` defaults to 1, and
            ``batch_size``, which counts the rows of all workers together, to a 256th of the data or at most 65,536.
        data: A PySpark DataFrame. It is read several times, and must give the same rows in the same order.
        label: The column to predict.
        features: The columns to learn from. The default is all but the label and the weight. Arrays are sets of
            values, and MLlib's vectors are sparse features.
        weight: The column that says how much each row counts. Only the ratios matter.
        code: From :func:`mxbridge.coding.gradient_code`. The default is fractional repetition that allows for one
            straggler, with a worker for each of the cluster's task slots, up to 64. ``"auto"`` times as many
            workers for at most a tenth of the run, and chooses a code and a relaunch for them. It says which on
            stderr, and leaves the whole :class:`mxbridge.coding.Plan` in the estimator's ``plan_``.
        policy: The deadline, relaunch and injected delays of each step.
        checkpoint: A file on the driver that keeps the model and the position. If it exists, training resumes from it.
        checkpoint_every: The steps between two checkpoints. One is also written at the end, and when a step misses its
            deadline or is interrupted.
        on_step: Is called after each step.

    Raises:
        TimeoutError: Too few workers answered a step by the deadline.

    Examples:
        >>> from pyspark.sql import SparkSession
        >>> import mxbridge.spark
        >>> spark = SparkSession.builder.config(map=mxbridge.spark.settings()).getOrCreate()
        >>> clicks = spark.range(200).selectExpr("id % 7 as item", "id % 7 < 3 as clicked")
        >>> model = mxbridge.spark.fit(mxbridge.FMClassifier(learning_rate=1.0, batch_size=100), clicks, "clicked")
        >>> model.predict({"item": [0, 6]}).tolist()
        [True, False]
    """
    if not isinstance(estimator, FMClassifier | FMRegressor):
        raise ValueError(f"estimator must be an FMClassifier or an FMRegressor, got {estimator!r}")
    frame = java_frame(data)
    settings = estimator._settings()
    for optimizer in (settings.optimizer, settings.factor_optimizer):
        if isinstance(optimizer, Optimizer):
            optimizer_json(optimizer)  # it travels in the model's file, which cannot refuse it
    check_code(code)
    if on_step is not None and not callable(on_step):
        raise wrong_type("on_step", "a function of a StepReport, or None", on_step)

    with driver_classes(data.sparkSession) as find_class, tempfile.TemporaryDirectory(prefix="mxbridge-") as folder:
        entry = PySparkModels(find_class)
        with preparing():
            found = survey(entry, estimator, data, label, features, weight)
        warn_of_zone(data, [field.name for field in found.fields if not field.numeric])
        workers = count_workers(code, entry.slots(frame))  # after the survey, whose jobs waited for the first executors
        rules = java_policy(policy, workers, find_class)
        epochs = settings.epochs or 1
        batch_size = settings.batch_size or _default_batch_size(found, workers, settings.max_rows)
        plan = plan_builder(find_class, code, workers, batch_size)
        plan.examples(found.rows).epochs(epochs).seed(settings.seed).policy(rules)
        if checkpoint is not None:
            plan.checkpoint(_java_path(entry, checkpoint), integer(checkpoint_every, "checkpoint_every", 32))

        file = Path(folder, "model")
        with closing(Model.create(found.fields, found.label, found.classes, settings)) as untrained:
            untrained.training.update(_notes(data, found, estimator), epochs=epochs, batch_size=batch_size)
            untrained.save(file)
        training = entry.start(str(file), frame, found.weight, plan.build())
        with closing(training), closing(training.model()) as model:
            chosen = announce_choice(find_class, training)
            history = _take_steps(entry, training, on_step)
            model.save(_java_path(entry, file))
        estimator._adopt(Model.load_temporary(file))

    vars(estimator).update(history_=history, **({"plan_": chosen} if chosen else {}))
    return estimator


def predict(model: FMClassifier | FMRegressor | FilePath, data: Any, *, column: str = "prediction") -> Any:
    """Returns a DataFrame with one more column, which the executors compute when it is used.

    Args:
        model: A fitted estimator, a model file on the driver, or the URI of one on any of Hadoop's file systems.
        data: A PySpark DataFrame with a column for each of the model's features.
        column: The new column's name. It holds the predicted number, or the positive class's probability.
    """
    frame = java_frame(data)
    check_new_column(data, column, "column")
    with driver_classes(data.sparkSession) as find_class, tempfile.TemporaryDirectory(prefix="mxbridge-") as folder:
        if isinstance(model, FMClassifier | FMRegressor):
            model._check_fitted()
            model._machine.save(file := Path(folder, "model"), "ASIDE")
            source = _java_path(PySparkModels(find_class), file)
        elif isinstance(model, str) and _URI.match(model):
            source = model
        elif isinstance(model, str | os.PathLike):
            source = _java_path(PySparkModels(find_class), model)
        else:
            raise ValueError(f"model must be an FMClassifier, an FMRegressor or a model file, got {model!r}")
        scored = find_class("io.mxbridge.spark.SparkScoring").predict(source, frame, column)
    warn_of_zone(data, getattr(model, "feature_names_in_", data.columns))
    return type(data)(scored, data.sparkSession)


def _take_steps(
    entry: PySparkModels, training: Any, on_step: Callable[[StepReport], object] | None
) -> list[StepReport]:
    history = []
    for _ in range(training.remainingSteps()):
        number, loss, responders, *rest = entry.step(training)
        history.append(StepReport(number, loss, tuple(responders), *rest))
        if on_step is not None:
            on_step(history[-1])
    return history


def _default_batch_size(found: Survey, workers: int, max_rows: int | None) -> int:
    """A bounded table must have room for all the keys of a batch."""
    usual = min(max(found.rows // _DEFAULT_STEPS, workers), _LARGEST_DEFAULT_BATCH)
    return usual if max_rows is None else min(usual, max(max_rows // (2 * found.keys_in_a_row), 1))


def _notes(data: Any, found: Survey, estimator: FMClassifier | FMRegressor) -> dict[str, Any]:
    """What ``load_model`` and the command line read about a model's training."""
    given = {"epochs": estimator._settings().epochs, "batch_size": estimator._settings().batch_size}
    notes = {"columns": data.columns, "header": True, "rows": found.rows, "given": given}
    return {**notes, "class_type": found.class_type} if found.classes else notes


def _java_path(entry: PySparkModels, path: FilePath) -> Any:
    if not isinstance(path, str | os.PathLike) or (isinstance(path, str) and _URI.match(path)):
        raise wrong_type("a model or checkpoint", "the path of a file on the driver", path)
    return entry.path(str(Path(path).absolute()))
