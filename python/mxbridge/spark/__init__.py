"""Training and scoring on Apache Spark 3.5, from PySpark. Start the session with :func:`settings`."""

from mxbridge.spark._encoded import fit_encoded, predict_encoded
from mxbridge.spark._settings import jars, settings

__all__ = [
    "fit_encoded",
    "jars",
    "predict_encoded",
    "settings",
]
