"""``mxbridge train``."""

import json
import os
from argparse import Namespace
from contextlib import ExitStack, closing
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from mxbridge._cli import plot
from mxbridge._cli.terminal import Progress, note, print_table, printable, start_jvm_quietly
from mxbridge._data.files import open_file
from mxbridge._data.source import Source, quoted
from mxbridge._data.text.delimited import Dialect
from mxbridge._jvm.lifecycle import java_path
from mxbridge._models.columns import choose_fields
from mxbridge._models.labels import ThirdNumberError, find_classes
from mxbridge._models.metrics import Metrics
from mxbridge._models.model import Model
from mxbridge._models.rows import Column, Rows
from mxbridge._models.settings import Settings
from mxbridge._models.training import Run, evaluate, train

_FIGURE_NAMES = {"auc": "AUC", "log_loss": "log loss", "rmse": "RMSE"}
_MEASURED_ON = {
    "test": "test rows",
    "held_out": "rows held out from a trial run",
    "first_pass": "rows, each scored before it was first learned",
}


def run(arguments: Namespace) -> int:
    """Trains, measures, draws and, only when all of that has worked, saves."""
    settings = Settings(
        **{field.name: getattr(arguments, field.name) for field in fields(Settings) if field.name in arguments}
    )
    _check_destinations(arguments)
    start_jvm_quietly()
    header = arguments.header is not False
    dialect = Dialect(header, arguments.separator, arguments.decimal, arguments.encoding, arguments.quotes)
    wanted = [arguments.label, *arguments.features, *arguments.numeric, *arguments.ignore]
    with ExitStack() as stack:
        rows = _rows_to_learn(stack.enter_context(open_file(arguments.data, dialect, wanted)), arguments)
        test = stack.enter_context(open_file(arguments.test, dialect, wanted)) if arguments.test else None
        try:
            result, tests = _train(rows, test, settings, arguments)
        except ThirdNumberError as error:
            if arguments.positive is not None or error.origin != rows.source.name:
                raise
            note(f"the label {quoted(arguments.label)} has more than two values: starting again with squared loss")
            result, tests = _train(replace(rows, classes=()), test, settings, arguments)
    with closing(result.model) as model:
        summary = _summary(result, tests[-1] if tests else None)
        if arguments.plot:
            plot.draw(Path(arguments.plot), result, [metrics.loss for metrics in tests], summary["baseline"])
        model.save(arguments.output)
    if result.looks_sorted:
        note(f"{rows.source.name} seems sorted by its label, and is larger than the shuffle buffer: shuffle it first")
    if arguments.json:
        print(json.dumps(summary, allow_nan=False))
    else:
        _print_summary(summary, arguments.output)
    return 0


def _check_destinations(arguments: Namespace) -> None:
    """Finds now what would otherwise fail after all the training."""
    taken = {Path(name).resolve(): role for role in ("data", "test") if (name := getattr(arguments, role))}
    for role in ("output", "plot"):
        if (name := getattr(arguments, role)) is None:
            continue
        path = Path(name).resolve()
        if path in taken:
            raise ValueError(f"--{role} {name} would overwrite the {taken[path]} file: choose another name")
        if path.exists() and not path.is_file():
            raise ValueError(f"--{role} {name} is a folder or a device: give the name of a file")
        if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
            raise ValueError(f"--{role} {name} is not in a folder that exists and can be written to")
        taken[path] = role
    if arguments.plot:
        plot.check(Path(arguments.plot))


def _rows_to_learn(source: Source, arguments: Namespace) -> Rows:
    position = source.position(arguments.label)
    label = Column(source.columns[position], position=position)
    chosen = choose_fields(
        source, label, features=arguments.features, ignore=arguments.ignore, numeric=arguments.numeric
    )
    if arguments.output is not None:
        java_path(arguments.output, "--output")  # refuses a name that Java cannot spell, before all the training
    return Rows(source, chosen, label, find_classes(source, position, arguments.positive))


def _train(rows: Rows, test: Source | None, settings: Settings, arguments: Namespace) -> tuple[Run, list[Metrics]]:
    """Returns the run, and the test's figures after the last pass or, for a plot, after each."""
    tests: list[Metrics] = []
    test_rows = rows.over(test) if test else None
    if test_rows:
        test_rows.check()

    def measure(model: Model) -> None:
        if test_rows and arguments.plot:
            tests.append(evaluate(model, test_rows))

    with closing(Progress("log loss" if rows.classes else "RMSE")) as progress:
        result = train(rows, settings, validate=test is None, report=progress, after_pass=measure)
    return result, tests or ([evaluate(result.model, test_rows)] if test_rows else [])


def _summary(result: Run, test: Metrics | None) -> dict[str, Any]:
    model, described = result.model, result.model.describe()
    measured_on, metrics = "first_pass", result.first_pass
    if test:
        measured_on, metrics = "test", test
    elif result.trial:
        measured_on, metrics = "held_out", result.trial.metrics
    return {
        "label": model.label,
        "loss": "logistic" if model.classes else "squared",
        **dict(zip(("negative", "positive"), model.classes, strict=False)),
        "rows": result.first_pass.rows,
        "features": [field.name for field in model.fields],
        "epochs": result.epochs,
        "batch_size": result.batch_size,
        **{name: described[name] for name in ("factors", "l2", "factor_l2", "keys", "table_bytes")},
        "measured_on": measured_on,
        "measured_rows": metrics.rows,
        **metrics.figures(),
        "baseline": metrics.figures_of_constant(result.first_pass.label_mean),
    }


def _print_summary(summary: dict[str, Any], output: str) -> None:
    model = f"factorization machine with {summary['factors']} factors" if summary["factors"] else "linear model"
    passes = "1 pass" if summary["epochs"] == 1 else f"{summary['epochs']} passes"
    print(f"Trained a {model} on {summary['rows']:,} rows of {len(summary['features'])} features, in {passes}.")
    if "positive" in summary:
        positive, negative = quoted(summary["positive"]), quoted(summary["negative"])
        print(f"Logistic loss: the label {quoted(summary['label'])} is positive at {positive}, negative at {negative}.")
    else:
        print(f"Squared loss: the label {quoted(summary['label'])} is a number.")
    print(f"\nOn {summary['measured_rows']:,} {_MEASURED_ON[summary['measured_on']]}:")
    figures = [
        (_FIGURE_NAMES[name], "undefined" if summary[name] is None else f"{summary[name]:.4f}", f"{constant:.4f}")
        for name, constant in summary["baseline"].items()
    ]
    print_table([("", "model", "constant baseline"), *figures])
    print(f"\nSaved {printable(output)}")
