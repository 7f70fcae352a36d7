"""Checks the types of plain arguments on their way to Java, which checks their ranges."""

import math
import numbers
import os
import reprlib
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

import numpy as np

FilePath = str | os.PathLike[str]


def real(value: object, name: str) -> float:
    """Integers and NumPy numbers pass as floats. Bools and text do not."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise wrong_type(name, "a number", value)
    try:
        return float(value)
    except OverflowError:
        return math.copysign(math.inf, -1 if value < 0 else 1)


def integer(value: object, name: str, bits: int = 64) -> int:
    """An integer that fits Java's ``long``, or its ``int`` with ``bits=32``."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise wrong_type(name, "an integer", value)
    if not -(1 << bits - 1) <= int(value) < 1 << bits - 1:
        raise ValueError(f"{name} must fit in {bits} bits, got {value}")
    return int(value)


def at_least(least: int, value: object, name: str) -> int:
    """An integer with a lower bound, for the few counts that never reach Java."""
    if (number := integer(value, name)) < least:
        raise ValueError(f"{name} must be at least {least}, got {number}")
    return number


def flag(value: object, name: str) -> bool:
    """``True`` or ``False``, and nothing that is merely truthy."""
    if not isinstance(value, bool | np.bool_):
        raise wrong_type(name, "True or False", value)
    return bool(value)


def text(value: object, name: str) -> str:
    """A string that UTF-8 can hold."""
    if not isinstance(value, str):
        raise wrong_type(name, "a string", value)
    try:
        value.encode()
    except UnicodeEncodeError:
        raise wrong_type(name, "valid Unicode", value) from None
    return str(value)


def paths(value: object, name: str) -> list[FilePath]:
    """Paths in an order that the caller chose. One path is not taken for its letters."""
    if isinstance(value, str | bytes | Set) or not isinstance(value, Iterable):
        raise wrong_type(name, "a list of paths, in order", value)
    listed = list(value)
    if not all(isinstance(path, str | os.PathLike) for path in listed):
        raise wrong_type(name, "a list of paths, in order", listed)
    return listed


def slot_values(slots: object) -> Mapping[Any, Any]:
    """The argument ``slots``: None, or a mapping from names to arrays."""
    if slots is not None and not isinstance(slots, Mapping):
        raise wrong_type("slots", "None or a dict from slot names to arrays", slots)
    return slots or {}


def slot_index(name: object, slot_names: Sequence[str]) -> int:
    """The place of a slot among the optimizer's."""
    if not isinstance(name, str) or name not in slot_names:
        raise ValueError(f"the optimizer has the slots {list(slot_names)}, got {reprlib.repr(name)}")
    return slot_names.index(name)


def for_each(names: Sequence[str], setting: Any, argument: str) -> dict[str, Any]:
    """A setting that replaces a stored one, by name. It is given for all, or as a dict for some. None replaces none."""
    given = setting if isinstance(setting, Mapping) else dict.fromkeys(names, setting)
    if unknown := [name for name in given if name not in names]:
        raise ValueError(f"{argument} must name some of {list(names)}, got {unknown[0]!r}")
    return {name: value for name, value in given.items() if value is not None}


def wrong_type(name: str, allowed: str, value: object) -> ValueError:
    """The error for an argument that is not what is ``allowed``."""
    return ValueError(f"{name} must be {allowed}, got {reprlib.repr(value)}")
