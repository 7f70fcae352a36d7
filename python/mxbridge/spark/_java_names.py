"""Lets PySpark find the wrappers of our stages in a pipeline that it loads.

It imports a module with the name of the stage's Java package, and knows no way to be told another.
"""

import importlib
import sys
from types import ModuleType
from typing import Any

JAVA_PACKAGE = "io.mxbridge.spark.ml"


class _Wrappers(ModuleType):
    """Imports them only when asked, since they need PySpark."""

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("FM"):  # tools probe every module for such names as __file__
            raise AttributeError(name)
        return getattr(importlib.import_module("mxbridge.spark.ml"), name)


def register() -> None:
    """Makes that name importable."""
    sys.modules.setdefault(JAVA_PACKAGE, _Wrappers(JAVA_PACKAGE))
