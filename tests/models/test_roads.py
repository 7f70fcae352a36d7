"""A value is one key however it arrives. tests/spark/test_roads.py adds Spark's roads."""

from pathlib import Path

import jpype
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import pytest

import mxbridge as mx
import random_table as tables
from mxbridge._jvm import java_class


def pandas_frame(columns):
    frame = tables.arrow_table(columns).to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    return frame.assign(uuid=columns["uuid"])


FRAMES = {
    "Arrow": tables.arrow_table,
    "Arrow dictionaries": lambda columns: {
        name: values.dictionary_encode() for name, values in zip(columns, tables.arrow_table(columns), strict=True)
    },
    "pandas": pandas_frame,
    "pandas categories": lambda columns: pandas_frame(columns).astype("category"),
    "pandas over Arrow": lambda columns: tables.arrow_table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "Polars": lambda columns: pl.from_arrow(tables.arrow_table(columns)).with_columns(
        pl.col("text").cast(pl.Categorical), pl.Series("uuid", columns["uuid"], pl.Object)
    ),
    "Python's objects": lambda columns: columns,
}
FILES = {
    "Parquet": lambda columns, path: pyarrow.parquet.write_table(tables.arrow_table(columns), path, row_group_size=7),
    "CSV of Python": tables.write_with_csv_module,
    "CSV of pandas": lambda columns, path: pandas_frame(columns).to_csv(path, index=False),
    "CSV of Polars": lambda columns, path: pl.from_arrow(tables.with_uuids_as_text(columns)).write_csv(path),
    "CSV of Arrow": lambda columns, path: pyarrow.csv.write_csv(tables.with_uuids_as_text(columns), path),
}


@pytest.mark.parametrize("seed", range(4))
def test_every_road_gives_a_random_table_the_same_keys_and_scores(mxbridge, seed):
    columns = tables.random_columns(seed)
    reference = mx.FMRegressor(epochs=1, categorical=tables.FRACTIONAL).fit(tables.arrow_table(columns), "y")
    reference.save("reference")
    keys, scores = tables.keys_in("reference"), reference.predict(tables.arrow_table(columns)).tolist()
    assert len(keys) == tables.count_features(columns)

    for road, convert in FRAMES.items():
        mx.FMRegressor(epochs=1, categorical=tables.FRACTIONAL).fit(convert(columns), "y").save("model")
        assert tables.keys_in("model") == keys, road
        assert reference.predict(convert(columns)).tolist() == scores, road

    for road, write in FILES.items():
        write(columns, Path("data"))
        assert (
            mxbridge(
                f"train data --label y --epochs 1 --categorical {','.join(tables.FRACTIONAL)} --output model"
            ).status
            == 0
        ), road
        assert tables.keys_in("model") == keys, road
        assert mxbridge("predict reference data").predictions.tolist() == scores, road
        assert mx.load_model("model").predict(columns) == pytest.approx(scores), road

    machines, maps = java_class("io.mxbridge.model.FactorizationMachine"), tables.java_maps(columns)
    with machines.builder().numericLabel("y", 0, 1).categorical(*tables.TYPES).build() as model:
        model.train(maps, java_class("java.util.ArrayList")([jpype.JDouble(y) for y in columns["y"]]))
        model.save(Path("model").absolute())
    assert tables.keys_in("model") == keys
    with machines.load(Path("reference").absolute()) as model:
        assert np.array(model.predict(maps)).tolist() == scores
