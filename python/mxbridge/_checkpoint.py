"""Loads a table, and saves and loads several in one file."""

from __future__ import annotations

from collections.abc import Mapping

from mxbridge._checks import FilePath, integer, java_path, text, wrong_type
from mxbridge._jvm import calling, java_class
from mxbridge._rates import LearningRate, java_rate
from mxbridge._table import Table


def load_table(path: FilePath, *, learning_rate: LearningRate | None = None, max_bytes: int | None = None) -> Table:
    """Loads what :meth:`Table.save` wrote. Training goes on exactly as it would have.

    Args:
        path: The file. One that is damaged, truncated, foreign or newer raises ``ValueError`` with the cause.
        learning_rate: Replaces the stored rate. Of a tensor or a function, a file holds only the last value.
        max_bytes: Replaces the stored cap.
    """
    with calling:
        rate = None if learning_rate is None else java_rate(learning_rate)
        cap = () if max_bytes is None else (integer(max_bytes, "max_bytes"),)
        table = Table(java_class("io.mxbridge.table.EmbeddingTable").load(java_path(path), *cap))
        if rate is not None:
            table._java.setLearningRate(rate)
        return table


def save_tables(path: FilePath, tables: Mapping[str, Table]) -> None:
    """Writes several tables, as they all stand at one moment. The file is replaced whole or not at all."""
    if not isinstance(tables, Mapping) or not tables or not all(isinstance(t, Table) for t in tables.values()):
        raise wrong_type("tables", "a dict from names to one or more tables", tables)
    with calling:
        by_name = java_class("java.util.LinkedHashMap")()
        for name, table in tables.items():
            by_name.put(text(name, "a name in tables"), table._java)
        no_metadata = java_class("java.util.HashMap")()
        java_class("io.mxbridge.table.Checkpoint")(by_name, no_metadata).save(java_path(path))


def load_tables(path: FilePath) -> dict[str, Table]:
    """Loads what :func:`save_tables` wrote, by name and in the same order."""
    with calling:
        checkpoint = java_class("io.mxbridge.table.Checkpoint").load(java_path(path))
        return {str(entry.getKey()): Table(entry.getValue()) for entry in checkpoint.tables().entrySet()}
