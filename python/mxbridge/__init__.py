"""mxRec's sparse optimizers and growing embedding tables, running on the JVM and driven from Python."""

import sys as _sys

from mxbridge import coding, dl4j, initializers, optimizers
from mxbridge._data.batches import batch_generator, shuffle_aligned_list
from mxbridge._errors import DivergenceError, JvmError, TableFullError
from mxbridge._jvm import info, start_jvm
from mxbridge._models.estimators import FMClassifier, FMRegressor, load_model
from mxbridge._serving.served import Export, ServedTable, open_export
from mxbridge._serving.writing import export
from mxbridge._tables.checkpoint import apply_delta, load_table, load_tables, save_delta, save_tables
from mxbridge._tables.group import TableGroup
from mxbridge._tables.hashing import hash_keys
from mxbridge._tables.table import Addresses, Table, create_table
from mxbridge.optimizers._dense import BoundOptimizer

__all__ = [
    "Addresses",
    "BoundOptimizer",
    "DivergenceError",
    "Export",
    "FMClassifier",
    "FMRegressor",
    "JvmError",
    "ServedTable",
    "Table",
    "TableFullError",
    "TableGroup",
    "apply_delta",
    "batch_generator",
    "coding",
    "create_table",
    "dl4j",
    "export",
    "hash_keys",
    "info",
    "initializers",
    "load_model",
    "load_table",
    "load_tables",
    "open_export",
    "optimizers",
    "save_delta",
    "save_tables",
    "shuffle_aligned_list",
    "start_jvm",
]

# Users' pickles name the modules in which these classes and functions once lay.
for _former in ("_batches", "_checkpoint", "_dense", "_fm", "_fm.estimators", "_hashing", "_table"):
    _sys.modules[f"{__name__}.{_former}"] = _sys.modules[__name__]
