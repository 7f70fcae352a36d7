"""Trains a click model on a Spark DataFrame while two of its eight workers are dead, and scores another with it.

python examples/spark_clicks.py [--master URL] [--output clicks.model]
"""

import argparse
import math

from pyspark.sql import DataFrame, SparkSession

import mxbridge as mx
import mxbridge.spark


def clicks(spark: SparkSession, first: int, last: int) -> DataFrame:
    """Generated rows. Users mostly click on items of their own taste, which only the factors can learn."""
    return spark.range(first, last, numPartitions=4).selectExpr(
        "pmod(hash(id, 1), 200) as user",
        "pmod(hash(id, 2), 100) as item",
        "pmod(hash(id, 3), 100) < if(pmod(hash(id, 1), 2) = pmod(hash(id, 2), 2), 90, 10) as clicked",
    )


def show(step: mxbridge.spark.StepReport) -> None:
    if step.step % 10 == 0:
        print(f"step {step.step:2}: loss {step.loss:.3f}, from workers {step.responders} in {step.waited:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--master", default="local[8]")
    parser.add_argument("--output", default="clicks.model")
    arguments = parser.parse_args()
    spark = SparkSession.builder.master(arguments.master).config(map=mxbridge.spark.settings()).getOrCreate()

    model = mxbridge.spark.fit(
        mx.FMClassifier(factors=4, factor_l2=0.001, learning_rate=0.3, batch_size=1000),
        clicks(spark, 0, 40_000),
        "clicked",
        code=mx.coding.gradient_code("cyclic", workers=8, stragglers=2),
        policy=mx.coding.RoundPolicy(delays={3: math.inf, 6: math.inf}),
        on_step=show,
    )
    model.save(arguments.output)

    scored = mxbridge.spark.predict(model, clicks(spark, 40_000, 45_000))
    accuracy = scored.selectExpr("avg(int((prediction > 0.5) = clicked))").head()[0]
    print(f"accuracy on new rows: {accuracy:.3f}, where 0.9 is the best possible")
    spark.stop()


if __name__ == "__main__":
    main()
