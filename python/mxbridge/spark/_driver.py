"""Calls into the JVM of Spark's driver, which is another process than the one that mxbridge embeds."""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

from mxbridge._errors import JvmError
from mxbridge._jvm.classes import SolverBridge
from mxbridge._jvm.exceptions import python_error
from mxbridge._jvm.protocol import FindClass
from mxbridge.optimizers._optimizer import Optimizer
from mxbridge.spark._interrupts import interruptible


def java_frame(data: Any, name: str = "data") -> Any:
    """The ``Dataset<Row>`` behind a PySpark DataFrame."""
    if not hasattr(type(data), "sparkSession") or "_jdf" not in vars(data):
        kind = f"{type(data).__module__}.{type(data).__name__}"
        raise ValueError(f"{name} must be a PySpark DataFrame, and not one of Spark Connect, got {kind}")
    return data._jdf


@contextlib.contextmanager
def driver_classes(session: Any) -> Iterator[FindClass]:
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

    check_build(session.version)
    try:
        with interruptible(session.sparkContext):
            yield find_class
    except (Py4JJavaError, CapturedException) as error:
        origin = error.java_exception if isinstance(error, Py4JJavaError) else error._origin
        if origin is None or (translated := python_error(origin)) is None:
            raise
        raise translated from None


def check_build(spark: str) -> None:
    """On another Spark, our classes would fail midway with a ``NoSuchMethodError``."""
    if not spark.startswith(("3.5.", "4.")):
        raise JvmError(
            f"mxbridge needs Spark 3.5 or 4, got Spark {spark}: "
            "run pip install 'pyspark>=3.5,<5', or use such a cluster"
        )


def optimizer_json(optimizer: Optimizer) -> str:
    """The text in which an optimizer reaches the driver. One whose rate would be frozen on the way is refused."""
    return SolverBridge().to_json(optimizer.java)
