"""Trains a new model on a source of any size. The command line and the estimators both come here."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from mxbridge._models.metrics import Metrics, mean_loss
from mxbridge._models.model import Model, preparing
from mxbridge._models.passes import ModelSpec, Report, batch_size_for, learn
from mxbridge._models.rows import Chunk, Rows
from mxbridge._models.settings import Settings
from mxbridge._models.tuning import FEWEST_ROWS, Trial, Tuner

_EPOCHS_FOR_FEW_ROWS = 20
_FEWEST_ROWS_IN_A_POINT = 2000
_LABELS_COMPARED = 10_000
_LARGEST_BATCH = 16_384


@dataclass
class Run:
    """A model and the record of its training."""

    model: Model
    epochs: int
    batch_size: int
    largest_batch: int
    first_pass: Metrics
    """Each row as it was predicted just before it was first learned."""
    trial: Trial | None
    looks_sorted: bool = False
    """Whether the labels differ so much from one shuffle buffer to another that the model will favour the last."""
    curve: list[tuple[int, float]] = field(default_factory=list)
    """The number of rows learned so far, and the loss of those since the point before."""


def train(
    rows: Rows,
    settings: Settings,
    *,
    one_pass: bool = False,
    validate: bool = False,
    report: Report = lambda *_: None,
    after_pass: Callable[[Model], None] = lambda _: None,
) -> Run:
    """Trains a model.

    Rows that fit the shuffle buffer are read once, and settings left open are chosen on a part of them before all are
    learned. More rows than that are read again for each pass, of which there is one by default.

    Args:
        rows: What to learn.
        settings: The user's choices.
        one_pass: Whether to make just one pass, and try nothing out before it.
        validate: Whether to measure on held-out rows even if there is nothing to choose.
        report: Shows progress.
        after_pass: Is given the model after each pass over all rows.
    """
    with closing(rows.buffers()) as buffers:
        with preparing():
            first = next(buffers)
        batch_size = settings.batch_size or batch_size_for(len(first.rows))
        small = first.last and not one_pass
        spec = ModelSpec.of(rows, first.rows, whole=small)
        trial = None
        if small and len(first.rows) >= FEWEST_ROWS and (validate or _is_undecided(settings)):
            trial = Tuner(spec, first.rows, settings.seed, report).tune(settings, batch_size)
        chosen = trial.settings if trial else settings
        epochs = 1 if one_pass else chosen.epochs or (_EPOCHS_FOR_FEW_ROWS if small else 1)
        model = spec.build(chosen)
        grows = not (small or settings.batch_size) and model.suits_large_batches()
        largest = _LARGEST_BATCH if grows else batch_size
        run = Run(model, epochs, batch_size, largest, Metrics(binary=bool(rows.classes)), trial)
        shuffler = np.random.default_rng(settings.seed)
        streamed = not first.last
        chunks = chain([first], buffers) if streamed else [first]
        del first  # or its buffers would stay beside those of the later passes
        for epoch in range(epochs):
            with closing(rows.buffers()) as again:  # reads nothing until it is iterated
                _make_pass(run, again if epoch and streamed else chunks, epoch, shuffler, report)
            after_pass(run.model)
    model.training.update(
        columns=rows.source.columns,
        header=rows.source.has_names,
        rows=run.first_pass.rows,
        epochs=epochs,
        batch_size=run.batch_size,
        given={"epochs": settings.epochs, "batch_size": settings.batch_size},
    )
    return run


def learn_more(model: Model, rows: Rows, settings: Settings) -> None:
    """Makes one more pass, once every row is known to be sound."""
    rows.check()
    shuffler = np.random.default_rng([settings.seed, 3, model.describe()["step"]])
    with closing(rows.buffers()) as buffers:
        for chunk in buffers:
            batch_size = settings.batch_size or batch_size_for(len(chunk.rows))
            for _ in learn(model, chunk.rows, shuffler.permutation(len(chunk.rows)), batch_size, first_pass=True):
                pass
            model.training["rows"] = model.training.get("rows", 0) + len(chunk.rows)


def evaluate(model: Model, rows: Rows) -> Metrics:
    """Measures a model on labelled rows."""
    metrics = Metrics(binary=bool(model.classes))
    for chunk in rows.chunks():
        metrics.add(model.predict(chunk.rows), chunk.rows.labels)
    return metrics


def _is_undecided(settings: Settings) -> bool:
    return settings.epochs is None or (settings.factors > 0 and settings.factor_l2 is None)


def _make_pass(run: Run, chunks: Iterable[Chunk], epoch: int, shuffler: np.random.Generator, report: Report) -> None:
    before = 0.0
    for chunk in chunks:
        run.batch_size = max(run.batch_size, batch_size_for(8 * run.first_pass.rows, run.largest_batch))
        order, done = shuffler.permutation(len(chunk.rows)), 0
        if not epoch:
            run.looks_sorted |= _stands_out(chunk.rows.labels[order[:_LABELS_COMPARED]], run.first_pass)
        for predictions, learned in learn(run.model, chunk.rows, order, run.batch_size, first_pass=not epoch):
            labels = chunk.rows.labels[learned]
            if not epoch:
                run.first_pass.add(predictions, labels)
            _extend_curve(run, predictions, labels)
            done += len(labels)
            share = before + (chunk.progress - before) * done / len(order)
            report("training", (epoch + share) / run.epochs, run.curve[-1][1])
        before = chunk.progress


def _stands_out(labels: NDArray[np.float64], earlier: Metrics) -> bool:
    if not earlier.rows or len(labels) < 1000:
        return False
    return bool(abs(labels.mean() - earlier.label_mean) > max(labels.std(), earlier.label_stddev) / 2)


def _extend_curve(run: Run, predictions: NDArray[np.float64], labels: NDArray[np.float64]) -> None:
    """Points lie close together at first, where the loss falls fastest."""
    learned = run.curve[-1][0] if run.curve else 0
    pieces = max(len(labels) // max(learned // 8, _FEWEST_ROWS_IN_A_POINT, len(labels) // 16), 1)
    for some, their in zip(np.array_split(predictions, pieces), np.array_split(labels, pieces), strict=True):
        learned += len(their)
        run.curve.append((learned, mean_loss(some, their, binary=bool(run.model.classes))))
