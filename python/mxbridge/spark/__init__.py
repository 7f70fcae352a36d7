"""Training and scoring on Apache Spark 3.5, from PySpark. Start the session with :func:`settings`."""

from mxbridge.spark._settings import jars, settings

__all__ = [
    "jars",
    "settings",
]
