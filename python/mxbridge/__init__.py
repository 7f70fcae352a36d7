"""mxRec's sparse optimizers and growing embedding tables, running on the JVM and driven from Python."""

from mxbridge import coding
from mxbridge._errors import DivergenceError, JvmError, TableFullError
from mxbridge._jvm import info, start_jvm

__all__ = [
    "DivergenceError",
    "JvmError",
    "TableFullError",
    "coding",
    "info",
    "start_jvm",
]
