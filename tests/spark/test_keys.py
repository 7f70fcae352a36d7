import pytest

import mxbridge as mx
import mxbridge.spark


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("string", ["", "007", " Zoë 🙂 ", "x" * 100]),
        ("bigint", [0, -1, 2**53 + 1, -(2**63)]),
        ("tinyint", [-128, 42]),
        ("binary", [b"\xff\x00", b"forty-two bytes or so, to fill a whole stripe"]),
    ],
)
def test_executors_give_the_keys_of_python(spark, kind, values):
    data = spark.createDataFrame([(value,) for value in [*values, None]], f"id {kind}").coalesce(1)
    keys = [row[0] for row in data.select(mxbridge.spark.hash_keys("id", field="user")).collect()]
    assert keys == [*mx.hash_keys(values, field="user").tolist(), None]


def test_floats_are_refused(spark):
    data = spark.range(1)
    with pytest.raises(Exception, match=r"must be strings or integers, got the Double 0\.0"):
        data.select(mxbridge.spark.hash_keys(data["id"] / 2)).collect()
