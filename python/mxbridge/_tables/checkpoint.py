"""Loads a table, and saves and loads several in one file, whole or as deltas."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import closing
from typing import Literal

from mxbridge._checks import FilePath, for_each, integer, paths, text, wrong_type
from mxbridge._jvm.classes import Checkpoint, CheckpointBridge, EmbeddingTable, EmbeddingTables
from mxbridge._jvm.files import interruptible
from mxbridge._tables.group import TableGroup
from mxbridge._tables.table import Table
from mxbridge.optimizers._rates import LearningRate, Rates, java_rate

SaveKind = Literal["FULL", "DELTA", "ASIDE"]
"""As in Java. The next delta follows the last save that was not aside."""


def load_table(
    path: FilePath,
    *,
    deltas: Iterable[FilePath] = (),
    learning_rate: LearningRate | None = None,
    max_bytes: int | None = None,
) -> Table:
    """Loads what :meth:`Table.save` wrote. Training goes on exactly as it would have.

    Args:
        path: The file. One that is damaged, truncated, foreign or newer raises ``ValueError`` with the cause.
        deltas: What :meth:`Table.save_delta` wrote after it, in order. One that is missing or out of place does too.
        learning_rate: Replaces the stored rate. Of a tensor or a function, a file holds only the last value.
        max_bytes: Replaces the stored cap.
    """
    with interruptible():
        rate = None if learning_rate is None else java_rate(learning_rate)
        cap = () if max_bytes is None else (integer(max_bytes, "max_bytes"),)
        table = Table(EmbeddingTables().load(path, paths(deltas, "deltas"), *cap))
        if rate is not None:
            table._java.set_learning_rate(rate)
        return table


def save_tables(path: FilePath, tables: Mapping[str, Table] | TableGroup) -> None:
    """Writes several tables, as they all stand at one moment. The file is replaced whole or not at all.

    Args:
        path: The file.
        tables: By name, or a group, each of whose tables is then named after its first feature.
    """
    write_tables(path, tables, "FULL")


def save_delta(path: FilePath, tables: Mapping[str, Table] | TableGroup) -> None:
    """Writes what has changed in tables that were saved or loaded together, as :meth:`Table.save_delta` does for one.

    Args:
        path: The file.
        tables: As they were given to :func:`save_tables`.
    """
    write_tables(path, tables, "DELTA")


def apply_delta(path: FilePath, tables: Mapping[str, Table] | TableGroup) -> None:
    """Brings tables forward by the next file of :func:`save_delta`, all at one moment. A refusal changes none of them.

    Args:
        path: The delta.
        tables: Under the names that it has for them, or a group like the one that was saved.
    """
    with interruptible():
        CheckpointBridge().apply_delta(_by_name(tables), path)


def load_tables(
    path: FilePath,
    *,
    deltas: Iterable[FilePath] = (),
    learning_rate: Rates = None,
    max_bytes: int | Mapping[str, int] | None = None,
) -> dict[str, Table]:
    """Loads what :func:`save_tables` wrote, by name and in the same order.

    Args:
        path: The file.
        deltas: What :func:`save_delta` wrote after it, in order.
        learning_rate: Replaces the stored rate of every table or, as a dict, of those that it names. Of a tensor or a
            function, a file holds only the last value.
        max_bytes: Replaces the stored caps, in the same way. Each is the cap of one table.
    """
    with interruptible():
        tables = load_checkpoint(path, deltas, learning_rate, max_bytes).tables()
        return {name: Table(table) for name, table in tables.items()}


def write_tables(path: FilePath, tables: Mapping[str, Table] | TableGroup, kind: SaveKind) -> None:
    """Writes a file of several tables, of any kind."""
    with interruptible():
        CheckpointBridge().save(_by_name(tables), path, kind)


def load_checkpoint(
    path: FilePath, deltas: Iterable[FilePath], learning_rate: Rates, max_bytes: int | Mapping[str, int] | None = None
) -> Checkpoint:
    """A Java ``Checkpoint`` with those settings replaced. Their names and types are checked before the long read."""
    with closing(CheckpointBridge().open(path)) as reader:
        names = list(reader.tables())
        rates = {name: java_rate(rate) for name, rate in for_each(names, learning_rate, "learning_rate").items()}
        caps = {name: integer(cap, "max_bytes") for name, cap in for_each(names, max_bytes, "max_bytes").items()}
        checkpoint = CheckpointBridge().load(reader, paths(deltas, "deltas"), caps)
    for name, rate in rates.items():
        checkpoint.tables()[name].set_learning_rate(rate)
    return checkpoint


def _by_name(tables: object) -> dict[str, EmbeddingTable]:
    if isinstance(tables, TableGroup):
        first_features: dict[Table, str] = {}
        for feature, table in tables.features.items():
            first_features.setdefault(table, feature)
        return {feature: table._java for table, feature in first_features.items()}
    if not isinstance(tables, Mapping) or not tables or not all(isinstance(t, Table) for t in tables.values()):
        raise wrong_type("tables", "a dict from names to one or more tables, or a TableGroup", tables)
    return {text(name, "a name in tables"): table._java for name, table in tables.items()}
