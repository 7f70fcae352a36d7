"""Draws the learning curve of ``train``, and the figures of ``evaluate``."""

import importlib.util
import io
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mxbridge._data.source import quoted
from mxbridge._jvm.files import replace_file
from mxbridge._models.metrics import Metrics
from mxbridge._models.training import Run

_SUFFIXES = (".png", ".svg", ".pdf")
_REFERENCE: dict[str, Any] = {"color": "grey", "linestyle": "--"}


def check(path: Path) -> None:
    """Refuses a plot that could not be drawn."""
    if path.suffix.lower() not in _SUFFIXES:
        raise ValueError(f"--plot must end in one of {', '.join(_SUFFIXES)}, got {path}")
    if importlib.util.find_spec("matplotlib") is None:
        raise ValueError("--plot needs matplotlib: pip install matplotlib")


def draw_learning(path: Path, run: Run, test_losses: Sequence[float], baseline: Mapping[str, float]) -> None:
    """Plots the loss against passes over the data."""
    figure, (axes,) = _figure(f"Learning {quoted(run.model.label)}", panels=1)
    learned, losses = zip(*run.curve, strict=True)
    passes = [count / run.first_pass.rows for count in learned]
    axes.plot(passes, losses, ".-" if len(passes) < 3 else "-", label="training rows, before each step")
    for name, series in (
        ("held-out rows, in a trial run", run.trial.losses if run.trial else []),
        ("validation", run.validation.losses if run.validation else []),
        ("test", test_losses),
    ):
        if series:
            axes.plot(range(1, len(series) + 1), series, ".-", label=name)
    binary = bool(run.model.classes)
    axes.axhline(baseline["log_loss" if binary else "rmse"], **_REFERENCE, label="constant baseline")
    axes.set(xlabel="passes over the data", ylabel="log loss" if binary else "RMSE", xlim=(0, None))
    _save(figure, path)


def draw_evaluation(path: Path, summary: Mapping[str, Any], metrics: Metrics) -> None:
    """Plots the mean label against the mean prediction and, if there are two classes, the ROC curve."""
    has_auc = summary.get("auc") is not None
    figure, (calibration, *others) = _figure(f"Predicting {quoted(summary['label'])}", panels=1 + has_auc)
    bins = summary["calibration"]["bins"]
    predictions, labels = ([each[name] for each in bins] for name in ("mean_prediction", "mean_label"))
    calibration.plot(predictions, labels, "o-", label="each tenth of the rows")
    calibration.axline((predictions[0], predictions[0]), slope=1, **_REFERENCE, label="calibrated")
    calibration.set(xlabel="mean prediction", ylabel="mean label")
    for roc in others:
        roc.plot(*metrics.roc_curve(), label=f"AUC {summary['auc']:.4f}")
        roc.plot([0, 1], [0, 1], **_REFERENCE, label="constant baseline")
        roc.set(xlabel="false positive rate", ylabel="true positive rate")
    _save(figure, path)


def _figure(title: str, panels: int) -> tuple[Any, Any]:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5 + 2 * panels, 4.2), dpi=130, layout="constrained")
    figure.suptitle(title, parse_math=False)
    return figure, figure.subplots(1, panels, squeeze=False)[0]


def _save(figure: Any, path: Path) -> None:
    for axes in figure.axes:
        axes.grid(alpha=0.25)
        axes.legend()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(image := io.BytesIO(), format=path.suffix[1:].lower())
    replace_file(path, image.getvalue())
