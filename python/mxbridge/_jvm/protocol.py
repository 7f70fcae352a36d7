"""How Python calls Java. ``classes`` declares each Java class that it uses, and this makes the declarations work.

A declared method ``lookup_at`` calls Java's ``lookupAt``, and its annotations say how the values cross:

- **Buffers.** A ``Buffer`` crosses as its address, or 0 for None, with its length in an argument of its own. The caller
  has checked its type and shape, and the call holds it. Java writes results into buffers that Python owns, and keeps no
  address unless its class says so.
- **Handles.** A declared class holds a Java object, which crosses as itself. ``object`` is one that Python only passes
  on. A handle that owns memory is closed by ``release_with``, when its Python owner is dropped.
- **Plain values** become Python's own. ``Json`` is text that is parsed on its way back.
- **Errors.** A user's mistake gets Python's type for it, as ``exceptions`` lists them, and loses its Java trace.
"""

from __future__ import annotations

import functools
import inspect
import json
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, TypeAlias

from numpy.typing import NDArray

from mxbridge._jvm.buffers import address
from mxbridge._jvm.lifecycle import calling, java_class, java_path

Buffer: TypeAlias = NDArray[Any] | None
Json: TypeAlias = Any
FindClass: TypeAlias = Callable[[str], Any]

DECLARED: dict[str, type[Handle]] = {}


class Handle:
    """A Java object. A subclass names its class, below ``io.mxbridge``, and declares its methods."""

    java_name: ClassVar[str]

    def __init_subclass__(cls, java: str = "") -> None:
        if java:
            cls.java_name, DECLARED[cls.__name__] = f"io.mxbridge.{java}", cls
            for name, declared in list(vars(cls).items()):
                if inspect.isfunction(declared):
                    setattr(cls, name, _forwarding(declared))

    def __init__(self, java: Any) -> None:
        self.java = java


class Statics(Handle):
    """A Java class's static methods, with ``new`` for its constructor, in this process or else on Spark's driver."""

    def __init__(self, find_class: FindClass = java_class) -> None:
        with calling:
            self.java = find_class(self.java_name)


def camel_case(name: str) -> str:
    """Java's form of a name."""
    first, *rest = name.split("_")
    return first + "".join(map(str.capitalize, rest))


def _forwarding(declared: Callable[..., Any]) -> Callable[..., Any]:
    name, signature = camel_case(declared.__name__), inspect.signature(declared)
    kinds = [parameter.annotation for parameter in signature.parameters.values()][1:]
    conversions = [(at, _TO_JAVA[kind]) for at, kind in enumerate(kinds) if kind in _TO_JAVA]
    result = signature.return_annotation.removesuffix(" | None")

    @functools.wraps(declared)
    def forward(self: Handle, *arguments: Any) -> Any:
        passed = [each.java if isinstance(each, Handle) else each for each in arguments]
        with calling:
            for at, convert in conversions:
                passed[at] = convert(passed[at])
            value = (self.java if name == "new" else getattr(self.java, name))(*passed)
            return value if value is None else _from_java(result)(value)

    return forward


@functools.cache
def _from_java(kind: str) -> Callable[[Any], Any]:
    outer, _, inner = kind.removesuffix("]").partition("[")
    if outer not in ("list", "dict"):
        return DECLARED.get(kind) or _PLAIN.get(kind, lambda value: value)
    item = _from_java(inner.removeprefix("str, ").removesuffix(" | None"))
    if outer == "dict":
        return lambda values: {str(key): item(value) for key, value in values.items()}
    return lambda values: [value if value is None else item(value) for value in values]


def _java_map(entries: Mapping[str, Any]) -> Any:
    ordered = java_class("java.util.LinkedHashMap")()
    for key, value in entries.items():
        ordered.put(key, value.java if isinstance(value, Handle) else value)
    return ordered


_TO_JAVA: dict[str, Callable[[Any], Any]] = {
    "Buffer": address,
    "list[Buffer]": lambda buffers: list(map(address, buffers)),
    "FilePath": java_path,
    "list[FilePath]": lambda paths: java_class("java.util.ArrayList")(list(map(java_path, paths))),
    "Mapping[str, object]": _java_map,
}
_PLAIN: dict[str, Callable[[Any], Any]] = {
    **{kind.__name__: kind for kind in (bool, bytes, float, int, str)},
    "Json": lambda text: json.loads(str(text)),
}
