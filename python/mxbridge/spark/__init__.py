"""Training and scoring on Apache Spark 3.5 or 4, from PySpark. Start the session with :func:`settings`."""

from mxbridge.spark import _java_names
from mxbridge.spark._encoded import fit_encoded, predict_encoded
from mxbridge.spark._keys import hash_keys
from mxbridge.spark._models import StepReport, fit, predict
from mxbridge.spark._networks import fit_network
from mxbridge.spark._settings import jars, settings

__all__ = [
    "StepReport",
    "fit",
    "fit_encoded",
    "fit_network",
    "hash_keys",
    "jars",
    "predict",
    "predict_encoded",
    "settings",
]

_java_names.register()
