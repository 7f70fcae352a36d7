"""``mxbridge train``."""

import json
from argparse import Namespace
from contextlib import ExitStack, closing
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

from mxbridge._cli import plot
from mxbridge._cli.destinations import check_destinations
from mxbridge._cli.inputs import column_of, dialect_of, labelled_rows, weight_of
from mxbridge._cli.resuming import resume
from mxbridge._cli.summary import column_facts, name_of, print_figures, summarise
from mxbridge._cli.terminal import Progress, note, print_table, printable, start_jvm_quietly
from mxbridge._data.files import open_data
from mxbridge._data.source import Source, quoted
from mxbridge._data.text.delimited import Dialect
from mxbridge._models.columns import choose_fields
from mxbridge._models.labels import ThirdNumberError, find_classes
from mxbridge._models.metrics import Metrics
from mxbridge._models.model import Model
from mxbridge._models.rows import Rows
from mxbridge._models.settings import Settings
from mxbridge._models.training import Run, evaluate, train

_COLUMN_OPTIONS = ("features", "ignore", "numeric", "categorical", "multi")

_Data = dict[str, Rows]
"""The rows of ``data`` and, if they were given, of ``validation`` and ``test``."""


def run(arguments: Namespace) -> int:
    """Trains, measures, draws and, only when all of that has worked, saves."""
    settings = Settings(**{field.name: getattr(arguments, field.name) for field in fields(Settings)})
    if arguments.init is None and (arguments.deltas or arguments.save_delta):
        raise ValueError("--deltas and --save-delta need --init, the model that the deltas follow")
    start_jvm_quietly()
    with ExitStack() as stack:
        start = None
        if arguments.init is not None:
            check_destinations({"plot": arguments.plot}, {"model": [arguments.init]})
            start, settings = resume(arguments, settings)
            stack.callback(start.close)
        dialect = dialect_of(arguments, start, as_trained=True)
        data = _open(stack, arguments, dialect, start)
        try:
            result, tests = _train(data, settings, start, arguments)
        except ThirdNumberError as error:
            if start or arguments.positive is not None or error.origin not in data["data"].source.files:
                raise
            note(f"the label {quoted(arguments.label)} has more than two values: starting again with squared loss")
            data = {role: replace(rows, classes=()) for role, rows in data.items()}
            result, tests = _train(data, settings, start, arguments)
        model = stack.enter_context(closing(result.model))
        model.training["dialect"] = {name: value for name, value in asdict(dialect).items() if isinstance(value, str)}
        summary = _summary(result, data, tests)
        if arguments.plot:
            plot.draw_learning(Path(arguments.plot), result, [each.loss for each in tests], summary["baseline"])
        model.save(arguments.output, "DELTA" if arguments.save_delta else "FULL")
    _warn(result, data["data"], arguments)
    if arguments.json:
        print(json.dumps(summary, allow_nan=False))
    else:
        _print_summary(summary, result, arguments)
    return 0


def _open(stack: ExitStack, arguments: Namespace, dialect: Dialect, start: Model | None) -> _Data:
    named = [
        arguments.label,
        arguments.weight,
        *(name for each in _COLUMN_OPTIONS for name in getattr(arguments, each)),
    ]
    if start:
        named += [start.label, start.training.get("weight"), *(field.name for field in start.fields)]
    wanted = list(filter(None, named))
    sources = {"data": stack.enter_context(open_data(arguments.data, dialect, wanted))}
    for role, name in (("validation", arguments.validate), ("test", arguments.test)):
        if name:
            sources[role] = stack.enter_context(
                open_data([name], dialect, [*wanted, *sources["data"].partition_columns])
            )
    outputs = {"output": arguments.output, "plot": arguments.plot}
    check_destinations(outputs, {role: source.files for role, source in sources.items()})
    source = sources.pop("data")
    rows = labelled_rows(source, start, arguments.label, arguments.weight) if start else _new_rows(source, arguments)
    return {"data": rows, **{role: rows.over(other) for role, other in sources.items()}}


def _new_rows(source: Source, arguments: Namespace) -> Rows:
    label = column_of(source, arguments.label)
    weight = weight_of(source, arguments.weight, label)
    columns = {option: getattr(arguments, option) for option in _COLUMN_OPTIONS}
    chosen = choose_fields(source, label, **columns, separator=arguments.multi_separator or "|", weight=weight)
    return Rows(source, chosen, label, find_classes(source, label.position, arguments.positive), weight)


def _train(data: _Data, settings: Settings, start: Model | None, arguments: Namespace) -> tuple[Run, list[Metrics]]:
    """Returns the run and, for a plot, the test's figures after each pass."""
    tests: list[Metrics] = []
    if test := data.get("test"):
        test.check()

    def measure(model: Model) -> None:
        if test and arguments.plot:
            tests.append(evaluate(model, test))

    with closing(Progress("log loss" if data["data"].classes else "RMSE")) as progress:
        options: dict[str, Any] = {"validation": data.get("validation"), "report": progress, "after_pass": measure}
        return train(
            data["data"], settings, start=start, hold_out=not test, for_delta=arguments.save_delta, **options
        ), tests


def _summary(result: Run, data: _Data, tests: list[Metrics]) -> dict[str, Any]:
    if "test" in data:
        measured_on, metrics = "test", tests[result.epochs - 1] if tests else evaluate(result.model, data["test"])
    elif result.validation:
        measured_on, metrics = "validation", result.validation.best
    else:
        measured_on, metrics = ("held_out", result.trial.best) if result.trial else ("first_pass", result.first_pass)
    return summarise(
        result.model, result.first_pass.rows, measured_on, metrics, data.get(measured_on, data["data"]).weight
    )


def _warn(result: Run, rows: Rows, arguments: Namespace) -> None:
    if (later := rows.source.later_columns) and not (arguments.init or arguments.features):
        note(f"{rows.source.name}: left out {', '.join(map(quoted, later))}, which the first file lacks")
    if result.looks_sorted:
        note(f"{rows.source.name} seems sorted by its label, and is larger than the shuffle buffer: shuffle it first")
    if not rows.weight and (usual := result.model.training.get("weight")):
        note(f"{rows.source.name} has no column {quoted(usual)}, so each row had the weight 1: --weight names another")


def _print_summary(summary: dict[str, Any], result: Run, arguments: Namespace) -> None:
    kind = name_of(summary["factors"])
    action = f"Trained a {kind}" if arguments.init is None else f"Went on from {printable(arguments.init)}, a {kind},"
    passes = "1 pass" if result.epochs == 1 else f"{result.epochs} passes"
    if result.validation:
        passes += f", the best of {len(result.validation.losses)}"
    print(f"{action} on {summary['rows']:,} rows of {len(summary['features'])} features, in {passes}.")
    if "positive" in summary:
        positive, negative = quoted(summary["positive"]), quoted(summary["negative"])
        print(
            f"Logistic loss: the label {quoted(summary['label'])} is positive at {positive}, negative at {negative}.\n"
        )
    else:
        print(f"Squared loss: the label {quoted(summary['label'])} is a number.\n")
    print_table(column_facts(result.model))
    print()
    print_figures(summary)
    print(f"\nSaved {printable(arguments.output)}")
