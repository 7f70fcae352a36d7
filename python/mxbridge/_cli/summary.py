"""What ``train``, ``evaluate`` and ``inspect`` all say of a model and its figures."""

from collections.abc import Mapping
from typing import Any

from mxbridge._cli.terminal import print_table
from mxbridge._data.source import quoted
from mxbridge._models.metrics import Metrics
from mxbridge._models.model import Field, Predictor

FIGURE_NAMES = {"auc": "AUC", "log_loss": "log loss", "rmse": "RMSE"}

_KINDS = {"category": "categorical", "curve": "numeric", "line": "numeric", "bag": "multi", "vector": "sparse"}
_HEADINGS = {"multi": "multi-valued", "sparse": "sparse vector"}
_MEASURED_ON = {
    "test": "test rows",
    "validation": "validation rows",
    "held_out": "rows held out from a trial run",
    "first_pass": "rows, each scored before it was first learned",
}


def kind_of(field: Field) -> str:
    """How a column is taken, as the option that asks for it."""
    return _KINDS[field.kind]


def summarise(model: Predictor, rows: int, measured_on: str, metrics: Metrics, weight: Field | None) -> dict[str, Any]:
    """The keys of ``--json``. ``rows`` counts DATA, and ``weight`` is the column that weighted the figures."""
    described = model.describe()
    return {
        "label": model.label,
        "loss": "logistic" if model.classes else "squared",
        **dict(zip(("negative", "positive"), model.classes, strict=False)),
        "rows": rows,
        "features": [field.name for field in model.fields],
        "columns": {field.name: kind_of(field) for field in model.fields},
        "weight": weight.name if weight else None,
        **{name: model.training.get(name) for name in ("epochs", "batch_size")},
        **{name: described[name] for name in ("factors", "l2", "factor_l2", "min_count", "max_rows")},
        **{name: described[name] for name in ("keys", "table_bytes")},
        "measured_on": measured_on,
        "measured_rows": metrics.rows,
        **metrics.figures(),
        "baseline": metrics.figures_of_constant(model.training.get("label_mean", metrics.label_mean)),
    }


def name_of(factors: int) -> str:
    """What kind of model has this many factors."""
    return f"factorization machine with {factors} factors" if factors else "linear model"


def column_facts(model: Predictor) -> list[tuple[str, str]]:
    """A heading and its columns, for each way in which columns are taken."""
    groups: dict[tuple[str, str], list[str]] = {}
    for field in model.fields:
        groups.setdefault((_HEADINGS.get(kind_of(field), kind_of(field)), _remark(field)), []).append(field.name)
    facts = [(heading, ", ".join(names) + remark) for (heading, remark), names in sorted(groups.items())]
    return facts + ([("weight", model.training["weight"])] if "weight" in model.training else [])


def print_figures(summary: Mapping[str, Any]) -> None:
    """The model's figures beside those of a constant prediction."""
    weighted = f", weighted by {quoted(summary['weight'])}" if summary["weight"] else ""
    print(f"On {summary['measured_rows']:,} {_MEASURED_ON[summary['measured_on']]}{weighted}:")
    figures = [(FIGURE_NAMES[name], shown(summary[name]), shown(each)) for name, each in summary["baseline"].items()]
    print_table([("", "model", "constant baseline"), *figures])


def shown(figure: float | None) -> str:
    """Four decimals, or more for a small figure, such as the chance of a rare click."""
    if figure is None:
        return "undefined"
    return f"{figure:.3g}" if 0 < abs(figure) < 0.01 else f"{figure:.4f}"


def _remark(field: Field) -> str:
    if field.kind == "bag":
        return f" (lists, or text split at {quoted(field.details['separator'])})"
    if field.kind == "line":
        return " (as straight lines)"
    return " (found to hold fractions)" if field.details.get("guessed") else ""
