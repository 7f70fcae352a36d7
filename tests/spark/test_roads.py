"""A value is the same key in a Spark data frame, and in Spark's files, as anywhere else."""

import pytest
from pyspark.sql import functions as sql

import mxbridge as mx
import mxbridge.spark
import random_table as tables
from mxbridge.__main__ import main
from mxbridge.coding import gradient_code

SCHEMA = (
    "text string, integer long, double double, single float, decimal decimal(38, 10), money decimal(9, 2), "
    "boolean boolean, date date, time string, moment timestamp_ntz, zoned timestamp, uuid binary, y double"
)
CODE = gradient_code("wait_all", 2, 0)


@pytest.fixture
def in_zone(spark):
    yield lambda zone: spark.conf.set("spark.sql.session.timeZone", zone)
    spark.conf.unset("spark.sql.session.timeZone")


@pytest.mark.parametrize(("seed", "zone"), [(0, "UTC"), (1, "Asia/Kolkata")])
def test_spark_gives_a_random_table_the_same_keys_and_scores(spark, tmp_path, in_zone, recwarn, seed, zone):
    in_zone(zone)
    columns = tables.random_columns(seed)
    reference = mx.FMRegressor(epochs=1, categorical=tables.FRACTIONAL).fit(columns, "y")
    reference.save(tmp_path / "reference")
    keys = tables.keys_in(tmp_path / "reference")
    rows = [{**row, "time": row["time"] and str(row["time"])} for row in tables.arrow_table(columns).to_pylist()]
    data = spark.createDataFrame(rows, SCHEMA).coalesce(1)

    estimator = mx.FMRegressor(batch_size=60, categorical=tables.FRACTIONAL)
    mxbridge.spark.fit(estimator, data, "y", code=CODE).save(tmp_path / "model")
    assert tables.keys_in(tmp_path / "model") == keys
    scored = mxbridge.spark.predict(reference, data).select("prediction").collect()
    assert [row.prediction for row in scored] == reference.predict(columns).tolist()
    doubts = [each for each in recwarn if "'zoned'" in str(each.message) and "Asia/Kolkata" in str(each.message)]
    assert len(doubts) == (0 if zone == "UTC" else 2)

    data.write.parquet(str(tmp_path / "parquet"))
    micros = {
        "timestampFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX",
        "timestampNTZFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSS",
    }
    texts = sql.expr("regexp_replace(hex(uuid), '(.{8})(.{4})(.{4})(.{4})(.{12})', '$1-$2-$3-$4-$5')")
    data.withColumn("uuid", texts).write.options(header=True, escape='"', **micros).csv(str(tmp_path / "csv"))
    for form in ("parquet", "csv"):
        (file,) = (tmp_path / form).glob(f"*.{form}")
        options = ["--label", "y", "--epochs", "1", "--categorical", ",".join(tables.FRACTIONAL)]
        assert main(["train", str(file), *options, "--output", str(tmp_path / "model")]) == 0
        assert tables.keys_in(tmp_path / "model") == keys, form


def test_numbers_and_labels_as_text_are_read_as_on_one_machine(spark):
    rows = {"price": ["1,200.5", "$3", "NA", "７"] * 5, "y": ["TRUE", "false", "True", "FALSE"] * 5}
    data = spark.createDataFrame(list(zip(*rows.values(), strict=True)), list(rows))
    settings = {"numeric": ["price"], "batch_size": 20, "epochs": 2}
    fitted = mxbridge.spark.fit(mx.FMClassifier(**settings), data, "y", code=CODE)
    assert [each.lower() for each in fitted.classes_] == ["false", "true"]
    expected = mx.FMClassifier(**settings).fit({"price": [1200.5, 3, None, 7] * 5}, [1, 0, 1, 0] * 5)
    assert fitted.predict_proba(rows) == pytest.approx(expected.predict_proba(rows), rel=1e-5)
