"""Saving and loading, with Python's errors and Ctrl-C."""

import os
from typing import Any

from pyspark.ml.util import JavaMLReader, JavaMLWriter
from pyspark.sql import SparkSession

from mxbridge._checks import FilePath
from mxbridge.spark._driver import driver_classes
from mxbridge.spark._java_names import JAVA_PACKAGE


class Writer(JavaMLWriter):  # type: ignore[misc]
    """Writes a stage in Java's format, so that either language reads it."""

    def save(self, path: FilePath) -> None:
        """Takes a path of any Hadoop file system."""
        with driver_classes(self.sparkSession):
            super().save(os.fspath(path))


class Reader(JavaMLReader):  # type: ignore[misc]
    """Reads what a :class:`Writer` wrote."""

    def load(self, path: FilePath) -> Any:
        """Takes a path of any Hadoop file system."""
        with driver_classes(self.sparkSession):
            return super().load(os.fspath(path))

    @classmethod
    def _load_java_obj(cls, clazz: type) -> Any:
        with driver_classes(SparkSession.active()) as find_class:
            return find_class(f"{JAVA_PACKAGE}.{clazz.__name__}")
