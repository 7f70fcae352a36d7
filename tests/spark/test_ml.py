"""The Spark ML estimators, as a PySpark user meets them. Faults and sums over shards are tested in Java."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from pyspark.ml import Pipeline
from pyspark.ml.evaluation import BinaryClassificationEvaluator, MulticlassClassificationEvaluator, RegressionEvaluator
from pyspark.ml.feature import SQLTransformer
from pyspark.ml.tuning import CrossValidator

import mxbridge as mx
from mxbridge.spark.ml import FMClassificationModel, FMClassifier, FMRegressionModel, FMRegressor
from spark_cluster import spark_environment
from stored_inputs import CLICKED, ROWS, STORED, record

CLICKS = (
    "select id, id % 13 as user, concat('i', id % 7) as item, 1 + id % 3 as weight, double(id % 7 < 3) as label "
    "from range(0, 300, 1, 2)"
)
FEATURES = ["user", "item"]


@pytest.fixture(scope="module")
def frame(spark):
    return spark.sql(CLICKS)


@pytest.fixture(scope="module")
def model(frame):
    """Each step takes all the rows, so a local model can take the same ones."""
    options = {"factors": 2, "epochs": 3, "batchSize": 300, "factorL2": 0.01, "numShards": 2}
    optimizer = mx.optimizers.lazy_adam.create_hash_optimizer(learning_rate=0.05)
    return FMClassifier(featureCols=FEATURES, weightCol="weight", optimizer=optimizer, **options).fit(frame)


def as_pandas(frame):
    return pd.DataFrame([row.asDict() for row in frame.collect()])


def chances(model, frame):
    return [row.probability[1] for row in model.transform(frame).collect()]


def test_it_agrees_with_a_local_fit_and_becomes_a_local_model(model, frame, tmp_path, mxbridge):
    rows = as_pandas(frame)
    optimizer = mx.optimizers.lazy_adam.create_hash_optimizer(learning_rate=0.05)
    local = mx.FMClassifier(factors=2, epochs=3, batch_size=300, factor_l2=0.01, optimizer=optimizer)
    expected = local.fit(rows[FEATURES], rows.label, sample_weight=rows.weight).predict_proba(rows[FEATURES])[:, 1]
    scores = chances(model, frame)
    np.testing.assert_allclose(scores, expected, atol=1e-5)

    model.toLocal().save(tmp_path / "model")
    rows.to_csv(tmp_path / "rows.csv", index=False)
    np.testing.assert_allclose(
        mxbridge("predict", str(tmp_path / "model"), str(tmp_path / "rows.csv")).predictions, scores, atol=1e-6
    )
    assert chances(FMClassificationModel.load(tmp_path / "model"), frame) == scores


def test_it_adds_the_columns_that_mllib_reads(model, frame):
    scored = model.transform(frame)
    assert scored.columns == [*frame.columns, "rawPrediction", "probability", "prediction"]
    row = scored.first()
    assert row.probability[1] == pytest.approx(1 / (1 + np.exp(-row.rawPrediction[1])))
    assert row.rawPrediction[0] == -row.rawPrediction[1]
    assert BinaryClassificationEvaluator().evaluate(scored) == pytest.approx(1)
    right = np.mean([(row.probability[1] > 0.5) == row.label for row in scored.collect()])
    assert MulticlassClassificationEvaluator(metricName="accuracy").evaluate(scored) == pytest.approx(right)
    wary = model.transform(frame, {model.threshold: 1.0, model.probabilityCol: ""})
    assert "probability" not in wary.columns
    assert {row.prediction for row in wary.collect()} == {0}
    assert (model.classes, model.numKeys) == (["0", "1"], 13 + 7 + 1)
    assert model.trainingLosses == sorted(model.trainingLosses, reverse=True)


def test_a_model_is_saved_through_hadoop_and_loads_with_other_shards(spark, model, frame, tmp_path):
    spark.sparkContext._jsc.hadoopConfiguration().set("fs.viewfs.mounttable.shards.link./models", tmp_path.as_uri())
    uri = "viewfs://shards/models/my modèle"
    model.copy({model.numShards: 3}).save(uri)
    loaded = FMClassificationModel.load(uri)
    loaded.setNumShards(5).write().overwrite().save(uri)  # over the files that it came from
    files = sorted((tmp_path / "my modèle" / "shards").glob("*.safetensors"))
    assert [len(mx.load_tables(file)["linear"]) < model.numKeys for file in files] == [True] * 5

    mixed = frame.selectExpr("*", "named_struct('day', date'2024-05-01', 'tags', map('a', array(id))) as extra")
    joined = FMClassificationModel.load(uri).setMaxBroadcastBytes(0).setNumShards(2).transform(mixed).collect()
    assert [row[:6] for row in joined] == [tuple(row) for row in mixed.collect()]
    np.testing.assert_allclose([row.probability[1] for row in joined], chances(model, frame), atol=1e-6)

    with pytest.raises(ValueError, match="must hold an FMRegressionModel"):
        FMRegressionModel.load(uri)
    files[1].with_name(f".{files[1].name}.crc").unlink()  # or Hadoop would notice first
    files[1].write_bytes(files[1].read_bytes()[:-1])
    with pytest.raises(ValueError, match=r"^viewfs://.*shard-00001.* is truncated"):
        FMClassificationModel.load(uri)
    with pytest.raises(FileNotFoundError, match="absent"):
        FMClassificationModel.load(tmp_path / "absent")


def test_stages_load_in_a_new_application_even_under_kryo(model, frame, tmp_path, run_python):
    classifier = FMClassifier(featureCols=FEATURES, batchSize=150, numShards=2, optimizer="adagrad", seed=2**40)
    pipeline = Pipeline(stages=[SQLTransformer(statement="select * from __THIS__ where id > 9"), classifier])
    grid = [{classifier.featureCols: ["user"]}, {classifier.learningRate: 0.2}]
    search = CrossValidator(
        estimator=pipeline,
        estimatorParamMaps=grid,
        evaluator=BinaryClassificationEvaluator(),
        numFolds=2,
        parallelism=2,
    ).fit(frame)
    assert search.avgMetrics[0] < 0.7 < 0.99 < search.avgMetrics[1]
    search.save(str(tmp_path / "search"))
    search.bestModel.save(str(tmp_path / "pipeline"))
    onward = FMClassifier(initialModel=model, numShards=1, batchSize=300, l2=0.1)
    onward.save(tmp_path / "estimator")

    script = """
        import json, sys
        from pyspark.ml import PipelineModel
        from pyspark.ml.tuning import CrossValidatorModel
        from pyspark.sql import SparkSession
        import mxbridge.spark

        def params(stage):
            return {p.name: value for p, value in stage.extractParamMap().items() if p.name != "initialModel"}

        def chances(model):
            return [row.probability[1] for row in model.transform(frame).collect()]

        kryo = {"spark.serializer": "org.apache.spark.serializer.KryoSerializer", "spark.ui.enabled": "false"}
        settings = {**mxbridge.spark.settings(), **kryo}
        frame = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate().sql(sys.argv[1])
        search, pipeline = CrossValidatorModel.load("search"), PipelineModel.load("pipeline")
        from mxbridge.spark.ml import FMClassifier
        onward = FMClassifier.load("estimator")
        stages = [search.getEstimator().getStages()[1], pipeline.stages[1], onward]
        grid = [{param.name: value for param, value in each.items()} for each in search.getEstimatorParamMaps()]
        print(json.dumps([[*map(params, stages)], grid, [*map(chances, (search, pipeline, onward.fit(frame)))]]))
    """
    output = run_python(script, CLICKS, env={**spark_environment(tmp_path), "SPARK_LOCAL_DIRS": str(tmp_path)}).stdout
    params, loaded_grid, scores = json.loads(output.splitlines()[-1])
    for found, stage in zip(params, (classifier, search.bestModel.stages[1], onward), strict=True):
        assert found == {p.name: value for p, value in stage.extractParamMap().items() if p.name != "initialModel"}
    assert loaded_grid == [{"featureCols": ["user"]}, {"learningRate": 0.2}]
    best = chances(search, frame)
    assert scores == [best, best, chances(onward.fit(frame), frame)]


def test_three_rows_in_eight_partitions_train_and_none_are_refused(spark):
    rows = spark.range(0, 3, 1, 8).selectExpr("id as user", "concat('a|', id) as tags", "id * 10 as label")
    model = FMRegressor(multiCols=["tags"], numShards=2, batchSize=1).fit(rows)
    assert model.numKeys == 3 + 4 + 1
    assert RegressionEvaluator().evaluate(model.transform(rows)) < np.std([0, 10, 20])
    assert model.setMaxBroadcastBytes(0).transform(rows.limit(0)).count() == 0
    for estimator in (FMRegressor(), FMRegressor(initialModel=model)):
        with pytest.raises(ValueError, match=r"^the data has no rows"):
            estimator.fit(rows.limit(0))
    model.destroy()


def test_classes_that_are_numbers_are_predicted_as_those(frame):
    rows = frame.selectExpr("item", "2 * label - 1 as label")
    scored = FMClassifier(batchSize=300, learningRate=1, numShards=1).fit(rows).transform(rows)
    assert {(row.label, row.prediction) for row in scored.collect()} == {(-1, -1), (1, 1)}


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"factors": 2000}, r"^factors must be in \[0, 1024\], got 2000"),
        ({"numShards": 600, "replicas": 2}, r"^numShards \* replicas must be at most 1024"),
        ({"featureCols": ["user", "label"]}, r"^featureCols must be one or more columns other than \[label\]"),
        ({"labelCol": "click"}, r"^the data must have a column named 'click'"),
        ({"predictionCol": "ID"}, r"^the data already has a column 'ID'"),
        ({"optimizer": "adam"}, r"optimizer must be .* got 'adam'"),
        ({"l2": -1}, r"^l2 must be in"),
        ({"factor": 2}, r"^FMClassifier has no param 'factor'"),
        ({"initialModel": ..., "factors": 3}, r"^factors must be the initial model's 2, got 3"),
        ({"initialModel": ..., "optimizer": "ftrl"}, r"^the initial model holds the state of"),
        ({"initialModel": ..., "featureCols": ["user"]}, r"^featureCols must be the initial model's \[user, item\]"),
    ],
)
def test_a_bad_param_is_named(model, frame, params, message):
    with pytest.raises((ValueError, TypeError), match=message):
        FMClassifier(**{name: model if value is ... else value for name, value in params.items()}).fit(frame)


def test_a_stored_model_of_version_1_keeps_its_predictions(spark, tmp_path):
    shutil.copytree(STORED / "spark-ml-v1", tmp_path / "model")
    loaded = FMClassificationModel.load(tmp_path / "model")
    assert loaded.classes == sorted(set(CLICKED))
    np.testing.assert_allclose(loaded.toLocal().predict_proba(ROWS)[:, 1], record("spark-ml-v1.json"), rtol=1e-6)
