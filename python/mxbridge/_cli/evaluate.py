"""``mxbridge evaluate``."""

import json
from argparse import Namespace
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from mxbridge._cli import plot
from mxbridge._cli.destinations import check_destinations
from mxbridge._cli.inputs import labelled_rows, open_for, open_model, warn_of_unknown_values
from mxbridge._cli.summary import FIGURE_NAMES, print_figures, shown, summarise
from mxbridge._cli.terminal import print_table, start_jvm_quietly
from mxbridge._data.source import quoted
from mxbridge._data.writers import as_text
from mxbridge._models.breakdowns import Calibration, Groups
from mxbridge._models.metrics import Metrics
from mxbridge._models.model import Predictor
from mxbridge._models.rows import Rows

_GROUPS_SHOWN = 20
_HEADINGS = {"mean_prediction": "mean prediction", "mean_label": "mean label", **FIGURE_NAMES}


def run(arguments: Namespace) -> int:
    """Reads the rows once, and prints their figures."""
    start_jvm_quietly()
    with closing(open_model(arguments.model, arguments.deltas)) as model:
        wanted = (arguments.label or model.label, arguments.weight or model.training.get("weight"), arguments.group)
        with open_for(model, arguments, *wanted) as source:
            check_destinations(
                {"plot": arguments.plot}, {"model": [arguments.model, *arguments.deltas], "data": source.files}
            )
            rows = labelled_rows(source, model, arguments.label, arguments.weight)
            if arguments.group is not None:
                rows = replace(rows, kept=[source.position(arguments.group)])
            metrics, breakdowns = _measure(model, rows)
        summary = summarise(model, metrics.rows, "test", metrics, rows.weight) | breakdowns
    if arguments.plot:
        plot.draw_evaluation(Path(arguments.plot), summary, metrics)
    if arguments.json:
        print(json.dumps(summary, allow_nan=False))
        return 0
    print_figures(summary)
    _print_calibration(summary["calibration"])
    if "groups" in summary:
        _print_groups(summary, arguments.group)
    return 0


def _measure(model: Predictor, rows: Rows) -> tuple[Metrics, dict[str, Any]]:
    metrics, calibration, groups = (
        Metrics(binary=bool(model.classes)),
        Calibration(),
        Groups(binary=bool(model.classes)),
    )
    for chunk in rows.chunks():
        if not metrics.rows:
            warn_of_unknown_values(model, chunk.rows, rows.source)
        scored = model.predict(chunk.rows), chunk.rows.labels, chunk.rows.weights
        metrics.add(*scored)
        calibration.add(*scored)
        for names in chunk.kept:
            groups.add(as_text(names), *scored)
    if not metrics.rows:
        raise rows.no_rows()
    return metrics, {"calibration": calibration.figures(), **(groups.figures() if rows.kept else {})}


def _print_calibration(calibration: Mapping[str, Any]) -> None:
    ratio, error = shown(calibration["ratio"]), shown(calibration["error"])
    print(f"\nCalibration: the mean prediction over the mean label is {ratio}, and their mean gap in a bin is {error}.")
    _print_parts("bin", {str(number + 1): each for number, each in enumerate(calibration["bins"])})


def _print_groups(summary: Mapping[str, Any], column: str) -> None:
    groups = summary["groups"]
    print(f"\nGroups by {quoted(column)}: {len(groups):,}.", end="")
    if "group_auc" in summary:
        count = sum(each["auc"] is not None for each in groups.values())
        print(f" The mean AUC within the {count:,} that have both classes is {shown(summary['group_auc'])}.", end="")
    print()
    largest = sorted(groups, key=lambda name: -groups[name]["rows"])[:_GROUPS_SHOWN]
    _print_parts("group", {quoted(name) if name else "missing": groups[name] for name in largest})
    if len(groups) > len(largest):
        print(f"--json also has the {len(groups) - len(largest):,} smaller groups.")


def _print_parts(heading: str, parts: Mapping[str, Mapping[str, Any]]) -> None:
    figures = [name for name in _HEADINGS if name in next(iter(parts.values()))]
    lines = [(name, f"{part['rows']:,}", *(shown(part[each]) for each in figures)) for name, part in parts.items()]
    print_table([(heading, "rows", *map(_HEADINGS.__getitem__, figures)), *lines])
