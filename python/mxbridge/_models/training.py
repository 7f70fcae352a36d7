"""Trains a model, new or not, on a source of any size. The command line and the estimators both come here."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from mxbridge._models.encoded import Encoded
from mxbridge._models.metrics import Loss, Metrics, Numbers
from mxbridge._models.model import Model, preparing
from mxbridge._models.passes import ModelSpec, Report, batch_size_for, learn
from mxbridge._models.rows import Chunk, Rows
from mxbridge._models.settings import Settings
from mxbridge._models.tuning import FEWEST_ROWS, MOST_EPOCHS, PATIENCE, EarlyStop, Measure, Tuner, measure

_EPOCHS_FOR_FEW_ROWS = 20
_PATIENCE_OF_A_STREAM = 2  # its passes are dear, and its losses are not noisy
_FEWEST_ROWS_IN_A_POINT = 2000
_LABELS_COMPARED = 10_000
_LARGEST_BATCH = 16_384


@dataclass
class Run:
    """A model and the record of its training."""

    model: Model
    epochs: int
    """The passes that the model has had from this run. Until the run ends, the most that it may have."""
    batch_size: int
    largest_batch: int
    first_pass: Metrics
    """Each row as it was predicted just before it was first learned."""
    trial: EarlyStop | None = None
    """That of a model with the same settings, on rows that were held out from it."""
    validation: EarlyStop | None = None
    looks_sorted: bool = False
    """Whether the labels differ so much from one shuffle buffer to another that the model will favour the last."""
    curve: list[tuple[int, float]] = field(default_factory=list)
    """The number of rows learned so far, and the loss of those since the point before."""


def train(
    rows: Rows,
    settings: Settings,
    *,
    start: Model | None = None,
    one_pass: bool = False,
    validation: Rows | None = None,
    hold_out: bool = False,
    for_delta: bool = False,
    report: Report = lambda *_: None,
    after_pass: Callable[[Model], None] = lambda _: None,
) -> Run:
    """Trains a model.

    Rows that fit the shuffle buffer are read once, and a new model's open settings are chosen on a part of them before
    all are learned. More rows than that are read again for each pass. They get one by default, as does any ``start``.

    Args:
        rows: What to learn.
        settings: The user's choices. With ``start``, only the seed, the passes and the batch size count.
        start: A model to go on with. It is changed or, if ``validation`` prefers an earlier pass, closed.
        one_pass: Whether to make just one pass, as if ``settings`` said so.
        validation: Rows on which to choose the open settings and the best pass. ``epochs`` is then a limit.
        hold_out: Whether to measure a new model on held-out rows even if there is nothing to choose.
        for_delta: Whether a delta is to follow the last save of ``start``.
        report: Shows progress.
        after_pass: Is given the model after each pass over all rows.
    """
    given = {"epochs": settings.epochs, "batch_size": settings.batch_size}
    settings = replace(settings, epochs=1) if one_pass else settings
    measured = _measure_on(validation) if validation else None
    with closing(_Passes(rows)) as passes:
        if start:
            run = _plan(start, settings, passes.first)
            shuffler = np.random.default_rng([settings.seed, 3, start.describe()["step"]])
        else:
            run = _plan_new(rows, settings, passes.first, measured, hold_out, report)
            shuffler = np.random.default_rng(settings.seed)
            run.model.training.update(columns=rows.source.stored_columns, header=rows.source.has_names, given=given)

        def make_pass(epoch: int) -> None:
            _make_pass(run, passes.next(), epoch, shuffler, report)
            after_pass(run.model)

        if measured:
            stop = EarlyStop(settings.epochs or MOST_EPOCHS, PATIENCE if passes.first.last else _PATIENCE_OF_A_STREAM)
            _keep_best_pass(run, stop, make_pass, measured, report, for_delta)
        else:
            for epoch in range(run.epochs):
                make_pass(epoch)
    _record(run, rows)
    return run


def learn_more(model: Model, rows: Rows, settings: Settings) -> None:
    """Makes one more pass, once every row is known to be sound."""
    rows.check()
    train(rows, settings, start=model, one_pass=True)


def evaluate(model: Model, rows: Rows) -> Metrics:
    """Measures a model on labelled rows."""
    return measure(model, (chunk.rows for chunk in rows.chunks()))


class _Passes:
    """The shuffle buffers of one pass after another. Files are mixed only if their rows do not fit one buffer."""

    first: Chunk
    """The first buffer, until a pass has begun."""

    def __init__(self, rows: Rows) -> None:
        with preparing():
            self._read(rows)
        if not self.first.last and len(rows.source.files) > 1:
            self.close()
            self._read(replace(rows, source=rows.source.mixed(len(self.first.rows))))
        self._is_streamed = not self.first.last

    def next(self) -> Iterator[Chunk]:
        if not self._is_streamed:
            yield self.first
            return
        if not hasattr(self, "first"):
            self._read(self._rows)
        yield vars(self).pop("first")  # or its memory would stay beside that of the later passes
        yield from self._buffers

    def close(self) -> None:
        self._buffers.close()

    def _read(self, rows: Rows) -> None:
        self._rows, self._buffers = rows, rows.buffers()
        self.first = next(self._buffers)


def _measure_on(rows: Rows) -> Measure:
    """Checks the rows now, and holds them if they fit a buffer."""
    with closing(rows.buffers()) as buffers:
        if (first := next(buffers)).last:
            return lambda model: measure(model, [first.rows])
        for _ in buffers:
            pass
    return partial(evaluate, rows=rows)


def _plan_new(
    rows: Rows, settings: Settings, first: Chunk, measured: Measure | None, hold_out: bool, report: Report
) -> Run:
    """One pass chooses nothing, since more rows may follow it, as they do a first ``partial_fit``."""
    whole = first.last and settings.epochs != 1
    spec, trial = ModelSpec.of(rows, first.rows, whole=whole), None
    open_penalty = whole and settings.factors > 0 and settings.factor_l2 is None
    wants_trial = not measured and (hold_out or settings.epochs is None)
    if first.last and (measured or len(first.rows) >= FEWEST_ROWS) and (open_penalty or wants_trial):
        tuner, batch_size = Tuner(spec, first.rows, settings.seed, report, measured), _batch_size(settings, first)
        if open_penalty:
            settings, trial = tuner.tune(settings, batch_size)
        else:
            trial = tuner.trial(settings, batch_size)
    if whole:
        settings = replace(settings, epochs=trial.best_epoch if trial else settings.epochs or _EPOCHS_FOR_FEW_ROWS)
    return replace(_plan(spec.build(settings), settings, first), trial=None if measured else trial)


def _plan(model: Model, settings: Settings, first: Chunk) -> Run:
    batch_size = _batch_size(settings, first)
    grows = not (first.last or settings.batch_size) and model.suits_large_batches()
    largest = _LARGEST_BATCH if grows else batch_size
    return Run(model, settings.epochs or 1, batch_size, largest, Metrics(binary=bool(model.classes)))


def _batch_size(settings: Settings, first: Chunk) -> int:
    return settings.batch_size or batch_size_for(len(first.rows))


def _keep_best_pass(
    run: Run, stop: EarlyStop, make_pass: Callable[[int], None], measured: Measure, report: Report, for_delta: bool
) -> None:
    """The best model so far waits in a file, so memory holds only one, unless a delta needs what the last one knows."""
    run.validation, run.epochs = stop, stop.limit
    with tempfile.TemporaryDirectory(prefix="mxbridge-") as folder:
        best = Path(folder, "best")
        while not stop.is_over:
            make_pass(len(stop.losses))
            if stop.add(measured(run.model)) and not stop.is_over:
                run.model.save(best, "ASIDE")
        if len(stop.losses) < stop.limit:
            report("training", 1, run.curve[-1][1])
        if stop.best_epoch < len(stop.losses):
            with closing(run.model) as last:
                if not for_delta:
                    last.close()
                run.model = Model.load_temporary(best, last if for_delta else None)
    run.epochs = stop.best_epoch


def _record(run: Run, rows: Rows) -> None:
    training = run.model.training
    training.update(
        rows=training.get("rows", 0) + run.first_pass.rows,
        epochs=run.epochs,
        batch_size=run.batch_size,
        label_mean=run.first_pass.label_mean,
    )
    if rows.weight and rows.weight.position < len(rows.source.columns):  # and not an array beside a frame
        training["weight"] = rows.weight.name


def _make_pass(run: Run, chunks: Iterable[Chunk], epoch: int, shuffler: np.random.Generator, report: Report) -> None:
    before = 0.0
    for chunk in chunks:
        rows = chunk.rows
        run.batch_size = max(run.batch_size, batch_size_for(8 * run.first_pass.rows, run.largest_batch))
        order, done = shuffler.permutation(len(rows)), 0
        if not epoch:
            run.looks_sorted |= _stands_out(rows.take(order[:_LABELS_COMPARED]), run.first_pass)
        for predictions, learned in learn(run.model, rows, order, run.batch_size, first_pass=not epoch):
            labels, weights = rows.labels[learned], None if rows.weights is None else rows.weights[learned]
            if not epoch:
                run.first_pass.add(predictions, labels, weights)
            _extend_curve(run, predictions, labels, weights)
            done += len(labels)
            share = before + (chunk.progress - before) * done / len(order)
            report("training", (epoch + share) / run.epochs, run.curve[-1][1])
        before = chunk.progress


def _stands_out(sample: Encoded, earlier: Metrics) -> bool:
    if not earlier.rows or len(sample) < 1000:
        return False
    now = Metrics(binary=False)
    now.add(sample.labels, sample.labels, sample.weights)
    return abs(now.label_mean - earlier.label_mean) > max(now.label_stddev, earlier.label_stddev) / 2


def _extend_curve(run: Run, predictions: Numbers, labels: Numbers, weights: Numbers | None) -> None:
    """Points lie close together at first, where the loss falls fastest."""
    learned = run.curve[-1][0] if run.curve else 0
    pieces = max(len(labels) // max(learned // 8, _FEWEST_ROWS_IN_A_POINT, len(labels) // 16), 1)
    for start, end in pairwise(len(labels) * piece // pieces for piece in range(pieces + 1)):
        loss = Loss(binary=run.first_pass.binary)
        loss.add(predictions[start:end], labels[start:end], None if weights is None else weights[start:end])
        run.curve.append((learned + end, loss.loss))
