"""mxRec's sparse optimizers and growing embedding tables, running on the JVM and driven from Python."""

from mxbridge import coding, dl4j, initializers, optimizers
from mxbridge._batches import batch_generator, shuffle_aligned_list
from mxbridge._checkpoint import load_table, load_tables, save_tables
from mxbridge._dense import BoundOptimizer
from mxbridge._errors import DivergenceError, JvmError, TableFullError
from mxbridge._fm.estimators import FMClassifier, FMRegressor, load_model
from mxbridge._hashing import hash_keys
from mxbridge._jvm import info, start_jvm
from mxbridge._table import Addresses, Table, create_table

__all__ = [
    "Addresses",
    "BoundOptimizer",
    "DivergenceError",
    "FMClassifier",
    "FMRegressor",
    "JvmError",
    "Table",
    "TableFullError",
    "batch_generator",
    "coding",
    "create_table",
    "dl4j",
    "hash_keys",
    "info",
    "initializers",
    "load_model",
    "load_table",
    "load_tables",
    "optimizers",
    "save_tables",
    "shuffle_aligned_list",
    "start_jvm",
]
