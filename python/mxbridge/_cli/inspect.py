"""``mxbridge inspect``."""

import json
from argparse import Namespace
from contextlib import closing
from pathlib import Path
from typing import Any

from mxbridge._cli.summary import column_facts, name_of
from mxbridge._cli.terminal import print_table, start_jvm_quietly
from mxbridge._jvm.classes import CheckpointBridge, ServedBridges
from mxbridge._jvm.files import interruptible
from mxbridge._models.model import Model

_TRAINING_FACTS = ("rows", "epochs", "batch_size")


def run(arguments: Namespace) -> int:
    """Checks a file against its checksums, and describes it."""
    path = Path(arguments.file)
    size = path.stat().st_size
    start_jvm_quietly()
    with interruptible():
        exported = ServedBridges().describe_file(path)
        stored = exported or CheckpointBridge().describe(path)
    is_delta = any("parent" in table for table in stored["tables"].values())
    kind = "export" if exported else "delta" if is_delta else "checkpoint"
    is_model = '"factorization_machine"' in stored["metadata"].get("model", "")
    described: dict[str, Any] = {"type": kind, "metadata": stored["metadata"]}
    facts = [("kind", f"{kind} of a model" if is_model else kind)]
    if exported:
        described.update(exported)
        facts += [("precision", exported["precision"]), *map(_feature_fact, exported["features"])]
    if is_model and kind == "checkpoint":
        with closing(Model.load(path)) as model:
            described, facts = model.describe(), _model_facts(model)
    if arguments.json:
        print(json.dumps({**described, "file_bytes": size, "tables": stored["tables"]}))
        return 0
    print_table([("file", f"{path}, {size:,} bytes, checksums correct"), *facts])
    for name, table in stored["tables"].items():
        print()
        print_table((_exported_facts if exported else _table_facts)(name, table))
    return 0


def _model_facts(model: Model) -> list[tuple[str, str]]:
    described = model.describe()
    counts = {name: model.training.get(name) for name in _TRAINING_FACTS}
    counts.update(min_count=described["min_count"] > 1 and described["min_count"], max_rows=described["max_rows"])
    return [
        ("kind", name_of(model.factors)),
        ("loss", "logistic" if model.classes else "squared"),
        ("label", model.label),
        *zip(("negative", "positive"), model.classes, strict=False),
        *column_facts(model),
        ("L2", f"{described['l2']}" + (f", and {described['factor_l2']} on factors" if model.factors else "")),
        *((name.replace("_", " "), f"{count:,}") for name, count in counts.items() if count),
    ]


def _delta_facts(table: dict[str, Any]) -> list[tuple[str, str]]:
    pending = f", and {table['changed_pending']:,} keys not yet admitted" if table["changed_pending"] else ""
    removed = f"{table['removed']:,} keys" if "removed" in table else f"all but {table['kept']:,} unchanged keys"
    return [
        ("follows", f"{table['parent']}, saved at step {table['parent_step']:,}"),
        ("changed", f"{table['changed_rows']:,} rows{pending}"),
        ("removed", removed),
    ]


def _feature_fact(feature: dict[str, Any]) -> tuple[str, str]:
    pooling = f", by {feature['combiner']}" if feature["combiner"] else ""
    return "feature", f"{feature['name']}, from table {feature['table']}{pooling}"


def _exported_facts(name: str, table: dict[str, Any]) -> list[tuple[str, str]]:
    return [
        ("table", name),
        ("rows", f"{table['rows']:,}"),
        ("dim", str(table["dim"])),
        ("step", f"{table['step']:,}"),
        ("stored as", table["precision"]),
        ("id", table["id"] or "none, so no delta can follow"),
    ]


def _table_facts(name: str, table: dict[str, Any]) -> list[tuple[str, str]]:
    pending = f", and {table['pending']:,} keys not yet admitted" if table["pending"] else ""
    slots = [
        slot if width == table["dim"] else f"{slot} (one for each row)"
        for slot, width in zip(table["slots"], table["slot_widths"], strict=True)
    ]
    return [
        ("table", name),
        ("rows", f"{table['rows']:,}{pending}"),
        ("dim", str(table["dim"])),
        ("step", f"{table['step']:,}"),
        ("optimizer", table["optimizer"]),
        ("slots", ", ".join(slots) or "none"),
        *((bound.replace("_", " "), f"{table[bound]:,}") for bound in ("max_rows", "idle_steps") if bound in table),
        ("id", table["id"]),
        *(_delta_facts(table) if "parent" in table else ()),
    ]
