"""Factorization machines as ``pyspark.ml`` estimators, whose keys are split over the executors.

>>> model = FMClassifier(featureCols=["user", "item"], labelCol="clicked", factors=8, numShards=16).fit(frame)
>>> model.transform(frame)
"""

from mxbridge.spark.ml._stages import FMClassificationModel, FMClassifier, FMRegressionModel, FMRegressor

__all__ = ["FMClassificationModel", "FMClassifier", "FMRegressionModel", "FMRegressor"]
