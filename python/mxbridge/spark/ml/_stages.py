"""The estimators and their models, as thin wrappers of the Java ones."""

from __future__ import annotations

import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any, ClassVar

from pyspark.ml.util import JavaMLReadable, JavaMLWritable
from pyspark.ml.wrapper import JavaEstimator, JavaModel
from pyspark.sql import SparkSession

from mxbridge._jvm.classes import PySparkModels
from mxbridge._models import estimators
from mxbridge._models.model import Model
from mxbridge.spark._columns import warn_of_zone
from mxbridge.spark._driver import driver_classes, java_frame
from mxbridge.spark._java_names import JAVA_PACKAGE
from mxbridge.spark.ml._files import Reader, Writer
from mxbridge.spark.ml._params import MirroredParams


class _Stage(MirroredParams, JavaMLWritable, JavaMLReadable):  # type: ignore[misc]
    def write(self) -> Any:
        """Returns what saves it, on any Hadoop file system."""
        with driver_classes(SparkSession.active()):
            return Writer(self)

    @classmethod
    def read(cls) -> Any:
        """Returns what loads one."""
        return Reader(cls)


class _Model(_Stage, JavaModel):  # type: ignore[misc]
    @property
    def numKeys(self) -> int:
        """The number of keys that have weights."""
        return int(self._java_obj.numKeys())

    @property
    def sizeInBytes(self) -> int:
        """The size of the weights and their optimizers' state, as they are saved."""
        return int(self._java_obj.sizeInBytes())

    @property
    def trainingLosses(self) -> list[float]:
        """The mean log loss or squared error in each epoch of the last fit, of each row just before it was learned."""
        return list(self._java_obj.trainingLosses())

    def toLocal(self) -> estimators.FMClassifier | estimators.FMRegressor:
        """Gathers the whole model into this process. Its ``save`` writes the file that ``mxbridge predict`` reads."""
        with (
            driver_classes(SparkSession.active()) as find_class,
            tempfile.TemporaryDirectory(prefix="mxbridge-") as folder,
        ):
            file = Path(folder, "model")
            with closing(self._java_obj.toLocal()) as whole:
                whole.save(PySparkModels(find_class).path(str(file)))
            return estimators.estimator_of(Model.load_temporary(file))

    def destroy(self) -> None:
        """Removes the weights from the cluster, for this model and its copies."""
        self._java_obj.destroy()

    def _transform(self, dataset: Any) -> Any:
        java_frame(dataset, "dataset")
        warn_of_zone(dataset, self.getOrDefault("featureCols"))
        with driver_classes(dataset.sparkSession):
            return super()._transform(dataset)


class FMClassificationModel(_Model):
    """What an :class:`FMClassifier` fits. It adds ``rawPrediction``, ``probability`` and ``prediction``."""

    @property
    def classes(self) -> list[str]:
        """The negative and the positive class."""
        return list(self._java_obj.classes())


class FMRegressionModel(_Model):
    """What an :class:`FMRegressor` fits. It adds ``prediction``."""


class _Estimator(_Stage, JavaEstimator):  # type: ignore[misc]
    _model: ClassVar[type[_Model]]

    def __init__(self, **params: Any) -> None:
        """Takes params by name. ``explainParams()`` lists them all, with their defaults.

        Keyword Args:
            featureCols: The columns to learn from. The default is all but ``labelCol`` and ``weightCol``.
            numericCols: The features that are quantities, besides those that hold fractions.
            labelCol: The column to predict.
            factors: The length of each feature's vector. 0 is linear.
            optimizer: One from :mod:`mxbridge.optimizers`, or its module's name. The default is ``"ftrl"``.
            epochs: Passes over the rows.
            numShards: The number of parts that the keys are split into.
            replicas: The copies of each shard in training. A step waits only for the first.
            initialModel: A model to go on from, or the path of a saved or local one.
        """
        super().__init__()
        name = "FMClassifier" if isinstance(self, FMClassifier) else "FMRegressor"
        with driver_classes(SparkSession.active()) as find_class:
            self._java_obj = find_class(f"{JAVA_PACKAGE}.{name}")(self.uid)
        self._create_params_from_java()
        self.setParams(**params)

    def _create_model(self, java_model: Any) -> _Model:
        model = self._model(java_model)
        model._transfer_params_from_java()
        return model

    def _fit(self, dataset: Any) -> _Model:
        java_frame(dataset, "dataset")
        with driver_classes(dataset.sparkSession):
            model = self._create_model(self._fit_java(dataset))
        warn_of_zone(dataset, model.getOrDefault("featureCols"))
        return model


class FMClassifier(_Estimator):
    """A factorization machine for two classes, which is logistic regression when ``factors`` is 0.

    Examples:
        >>> from pyspark.sql import SparkSession
        >>> import mxbridge.spark
        >>> spark = SparkSession.builder.config(map=mxbridge.spark.settings()).getOrCreate()
        >>> from mxbridge.spark.ml import FMClassifier
        >>> clicks = spark.range(200).selectExpr("id % 7 as item", "int(id % 7 < 3) as label")
        >>> model = FMClassifier(learningRate=1.0, batchSize=100, numShards=2).fit(clicks)
        >>> model.transform(clicks).where("prediction != label").count()
        0
    """

    _model = FMClassificationModel


class FMRegressor(_Estimator):
    """A factorization machine with squared loss, which is linear regression when ``factors`` is 0.

    Examples:
        >>> from pyspark.sql import SparkSession
        >>> import mxbridge.spark
        >>> spark = SparkSession.builder.config(map=mxbridge.spark.settings()).getOrCreate()
        >>> from mxbridge.spark.ml import FMRegressor
        >>> ratings = spark.range(200).selectExpr("id % 5 as film", "1.0d + id % 5 as label")
        >>> model = FMRegressor(batchSize=200, numShards=2).fit(ratings)
        >>> model.transform(ratings).columns
        ['film', 'label', 'prediction']
    """

    _model = FMRegressionModel
