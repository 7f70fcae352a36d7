"""Finds a DataFrame's columns by name, in any case, as Spark SQL does."""

import warnings
from collections.abc import Iterable
from typing import Any

from mxbridge._checks import wrong_type

_MOST_SHOWN = 20


def find_column(data: Any, name: object, argument: str) -> str:
    """The name as the data spells it."""
    return find_columns(data, [name], argument)[0]


def find_columns(data: Any, names: object, argument: str) -> list[str]:
    """The same for one name or several."""
    columns: list[str] = data.columns
    spellings: dict[str, list[str]] = {}
    for column in columns:
        spellings.setdefault(column.lower(), []).append(column)
    found = []
    for name in listed(names, argument):
        matches = spellings.get(name.lower(), []) if isinstance(name, str) else []
        if len(matches) != 1:
            shown = ", ".join(columns[:_MOST_SHOWN]) + (", ..." if len(columns) > _MOST_SHOWN else "")
            raise wrong_type(argument, f"the name of exactly one of the columns [{shown}]", name)
        found.append(matches[0])
    return found


def find_features(data: Any, features: object, label: str | None = None) -> list[str]:
    """The columns to learn from or to score."""
    names = find_columns(data, features, "features")
    if not names or label in names:
        apart = "" if label is None else f" other than the label {label!r}"
        raise wrong_type("features", f"one or more columns{apart}", names)
    return names


def listed(names: object, argument: str) -> list[Any]:
    """A single name stands for a list of one."""
    if not isinstance(names, Iterable):
        raise wrong_type(argument, "a column's name or a list of them", names)
    return [names] if isinstance(names, str) else list(names)


def check_new_column(data: Any, name: object, argument: str) -> None:
    """Spark would silently replace a column of the same name."""
    if not isinstance(name, str) or not name:
        raise wrong_type(argument, "a name for the new column", name)
    if name.lower() in (column.lower() for column in data.columns):
        raise ValueError(f"the data already has a column {name!r}: give another name as {argument}")


def warn_of_zone(data: Any, names: Iterable[str]) -> None:
    """Spark made a timestamp's instant in the session's zone if it came with none, where we would have taken UTC."""
    zone = data.sparkSession.conf.get("spark.sql.session.timeZone")
    wanted = {name.lower() for name in names}
    instants = [
        name for name, kind in data.dtypes if kind in ("timestamp", "array<timestamp>") and name.lower() in wanted
    ]
    if instants and zone.removeprefix("Etc/") not in ("UTC", "GMT", "Z", "+00:00"):
        warnings.warn(
            f"the timestamps of {instants[0]!r} are keyed as they are in UTC, and the session's zone is {zone}: "
            "if they are a wall clock's readings, as in a file with no zones, cast the column to timestamp_ntz",
            stacklevel=3,
        )


def quoted(name: str) -> str:
    """The name in SQL, where a bare dot would mean a field of a struct."""
    return "`" + name.replace("`", "``") + "`"
