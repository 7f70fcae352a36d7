"""Factorization machines as ``pyspark.ml`` estimators, whose keys are split over the executors."""

from mxbridge.spark.ml._stages import FMClassificationModel, FMClassifier, FMRegressionModel, FMRegressor

__all__ = ["FMClassificationModel", "FMClassifier", "FMRegressionModel", "FMRegressor"]
