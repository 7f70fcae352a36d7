"""Decides which columns of a source are which fields of a model."""

from __future__ import annotations

from collections.abc import Sequence

from mxbridge._fm.machine import Machine
from mxbridge._fm.rows import Column
from mxbridge._reading.source import Source, folded, quoted


def choose_fields(
    source: Source,
    label: Column,
    *,
    features: Sequence[str] = (),
    ignore: Sequence[str] = (),
    numeric: Sequence[str] = (),
) -> list[Column]:
    """The fields of a new model: the ``features`` or else every named column, less the label and those to ignore."""
    numbers = {source.position(name) for name in numeric}
    ignored = {folded(name) for name in ignore}
    for name in ignore:
        source.positions(name)
    if features and label.position in map(source.position, features):
        raise ValueError(f"the label {quoted(label.name)} cannot also be a feature")
    names = [name for name in features or source.columns if name and folded(name) not in ignored]
    chosen = {source.position(name) for name in names} | {
        position for position in numbers if folded(source.columns[position]) not in ignored
    }
    chosen.discard(label.position)
    if not chosen:
        raise source.header_error(f"there is no column to learn from beside the label {quoted(label.name)}")
    return [Column(source.columns[position], position, position in numbers) for position in sorted(chosen)]


def find_fields(source: Source, machine: Machine) -> list[Column]:
    """Where a source has the fields of a trained model."""
    if not source.has_names:
        features = [field.name for field in machine.fields]
        trained_on = machine.training.get("columns", features)
        source.name_by_width([trained_on, [name for name in trained_on if name != machine.label], features])
    return [Column(field.name, source.position(field.name), field.numeric) for field in machine.fields]
