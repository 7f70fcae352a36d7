"""Writes exports."""

import os
from collections.abc import Mapping

from mxbridge._checks import FilePath, text, wrong_type
from mxbridge._jvm.classes import ExporterBridge
from mxbridge._jvm.files import interruptible
from mxbridge._models.estimators import FMClassifier, FMRegressor
from mxbridge._tables.group import TableGroup
from mxbridge._tables.table import Table

PRECISIONS = ("fp32", "fp16", "int8")


def export(
    source: Table | Mapping[str, Table] | TableGroup | FMClassifier | FMRegressor | FilePath,
    path: FilePath,
    *,
    precision: str = "fp32",
) -> None:
    """Writes keys and weights, with no slots or counts, for :func:`open_export` and Java's ``mxbridge-serve``.

    The file is replaced whole or not at all. Tables are written as they all stand at one moment, and training waits.

    Args:
        source: A table, a dict of tables, a group or a fitted model. Or the path of a checkpoint, a model file, or the
            folder of ``mxbridge.torch.save`` or of a Spark ML model, which is streamed and never loaded.
        path: The file to write.
        precision: ``"fp32"``, which is exact; ``"fp16"``, which refuses a weight beyond ±65504; or ``"int8"``, with a
            scale and an offset for each row. Rows of one or two weights would not shrink in int8, and stay exact.

    Examples:
        >>> import mxbridge as mx
        >>> table = mx.create_table(2, mx.optimizers.gradient_descent.create_hash_optimizer(0.5))
        >>> table.assign([4, 5], [[1, 2], [3, 4]])
        >>> mx.export(table, "items.export", precision="fp16")
        >>> with mx.open_export("items.export") as served:
        ...     served.lookup([5, 6]).tolist()
        [[3.0, 4.0], [0.0, 0.0]]
    """
    if not isinstance(precision, str) or precision not in PRECISIONS:
        raise wrong_type("precision", "'fp32', 'fp16' or 'int8'", precision)
    with interruptible():
        if isinstance(source, Table):
            ExporterBridge().table(source._java, path, precision)
        elif isinstance(source, TableGroup):
            ExporterBridge().group(source._bridge, path, precision)
        elif isinstance(source, FMClassifier | FMRegressor):
            source._check_fitted()
            source._machine.export(path, precision)
        elif isinstance(source, str | os.PathLike):
            ExporterBridge().saved(source, path, precision)
        elif isinstance(source, Mapping) and source and all(isinstance(table, Table) for table in source.values()):
            named = {text(name, "a table's name"): table._java for name, table in source.items()}
            ExporterBridge().tables(named, path, precision)
        else:
            allowed = "a table, a dict of tables, a group, a model, or the path that any model or module was saved to"
            raise wrong_type("source", allowed, source)
