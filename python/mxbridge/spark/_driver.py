"""Calls into the JVM of Spark's driver, which is another process than the one that mxbridge embeds."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

from mxbridge._errors import JvmError, python_error


def java_frame(data: Any, name: str = "data") -> Any:
    """The ``Dataset<Row>`` behind a PySpark DataFrame."""
    if not hasattr(type(data), "sparkSession") or "_jdf" not in vars(data):
        kind = f"{type(data).__module__}.{type(data).__name__}"
        raise ValueError(f"{name} must be a PySpark DataFrame, and not one of Spark Connect, got {kind}")
    return data._jdf


@contextlib.contextmanager
def driver_classes(session: Any) -> Iterator[Callable[[str], Any]]:
    """Gives a function that finds a class on the driver by name. Users' mistakes get Python's types, with no trace."""
    from py4j.java_gateway import JavaClass
    from py4j.protocol import Py4JJavaError
    from pyspark.errors.exceptions.captured import CapturedException

    def find_class(name: str) -> Any:
        found = functools.reduce(getattr, name.split("."), session._jvm)
        if not isinstance(found, JavaClass):
            raise JvmError(
                "this Spark session lacks the jars of mxbridge: in a new process, create it with "
                "SparkSession.builder.config(map=mxbridge.spark.settings())"
            )
        return found

    try:
        yield find_class
    except (Py4JJavaError, CapturedException) as error:
        origin = error.java_exception if isinstance(error, Py4JJavaError) else error._origin
        if origin is None or (translated := python_error(origin)) is None:
            raise
        raise translated from None
