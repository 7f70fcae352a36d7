"""Measures the Spark ML estimators on a Parquet file of 20 columns of Zipf ids.

    python benchmarks/spark_ml.py [PART ...] [--rows 2000000]

linear     against ``mxbridge train``, and MLlib's FeatureHasher and LogisticRegression
factors    against MLlib's FeatureHasher and FMClassifier
straggler  a step with replicas=2, with and without one copy that is a second late in every step
scale      ten times the rows
costs      what a step costs in jobs, bytes and arithmetic, and from that an estimate for more shards
large      trains, saves, loads and scores a model of four times the driver's memory

The default is linear and straggler. Each contender runs in a new process, and its clock starts once Spark is up.
The AUC is on a tenth as many rows again, which no fit sees.
"""

from __future__ import annotations

import argparse
import json
import math
import os
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
import pyspark
from pyspark.ml import Pipeline, classification
from pyspark.ml.evaluation import BinaryClassificationEvaluator
from pyspark.ml.feature import FeatureHasher
from pyspark.sql import SparkSession
from spark_fit import ROOT, VOCABULARIES, generate

import mxbridge as mx
import mxbridge.spark
from mxbridge.coding._policy import java_policy
from mxbridge.spark._driver import driver_classes
from mxbridge.spark.ml import FMClassificationModel, FMClassifier

FEATURES = [f"c{at}" for at in range(len(VOCABULARIES))]
FACTORS = 8
CORES = len(os.sched_getaffinity(0))
NETWORK_BYTES_A_SECOND = 1.25e9  # 10 Gbit/s: assumed, not measured


def session(folder: Path, master: str, **more: str) -> SparkSession:
    settings = {
        **mxbridge.spark.settings(ship_jars=False),
        "spark.driver.memory": "6g",
        "spark.local.dir": str(folder),
        "spark.log.level": "ERROR",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    return SparkSession.builder.master(master).config(map={**settings, **more}).getOrCreate()


def apart(function: Callable[..., Any], *arguments: object) -> Any:
    """Calls a function in a new process, and so with a new JVM."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def write_data(folder: Path, rows: int) -> None:
    if not (folder / f"test-{rows}").exists():
        generate(folder / "all", rows + rows // 10)
        table = pq.read_table(folder / "all")
        pq.write_table(table.slice(0, rows), folder / f"train-{rows}", row_group_size=125_000)
        pq.write_table(table.slice(rows), folder / f"test-{rows}")


def ours(**params: object) -> FMClassifier:
    return FMClassifier(labelCol="click", **{"numShards": CORES, **params})


def mllib(factors: int, iterations: int) -> Pipeline:
    options = {"labelCol": "click", "maxIter": iterations}
    learner = classification.FMClassifier(factorSize=factors, stepSize=0.01, **options)
    hasher = FeatureHasher(inputCols=FEATURES, categoricalCols=FEATURES, outputCol="features")
    return Pipeline(stages=[hasher, learner if factors else classification.LogisticRegression(**options)])


def timed_fits(folder: Path, rows: int, factors: int, iterations: int | None, fits: int) -> tuple[list[float], float]:
    """The seconds of each fit, and the AUC. It is MLlib's turn if there are ``iterations``."""
    with session(folder, f"local[{CORES}]") as spark:
        estimator = mllib(factors, iterations) if iterations else ours(factors=factors)
        seconds = []
        for _ in range(fits):
            start = time.perf_counter()
            model = estimator.fit(spark.read.parquet(str(folder / f"train-{rows}")))
            seconds.append(time.perf_counter() - start)
        scored = model.transform(spark.read.parquet(str(folder / f"test-{rows}")))
        return seconds, BinaryClassificationEvaluator(labelCol="click", numBins=0).evaluate(scored)


def timed_read(folder: Path, rows: int) -> float:
    with session(folder, f"local[{CORES}]") as spark:
        start = time.perf_counter()
        spark.read.parquet(str(folder / f"train-{rows}")).write.format("noop").mode("append").save()
        return time.perf_counter() - start


def race(options: argparse.Namespace, factors: int, peer: str) -> list[float]:
    seconds, auc = apart(timed_fits, options.folder, options.rows, factors, None, 2)
    print(f"{'mxbridge.spark.ml':28}{seconds[0]:8.1f} s  AUC {auc:.4f}   (again in that session: {seconds[1]:.1f} s)")
    if options.iterations:
        (theirs,), auc = apart(timed_fits, options.folder, options.rows, factors, options.iterations, 1)
        print(f"{peer:28}{theirs:8.1f} s  AUC {auc:.4f}   {theirs / seconds[0]:.1f} times as long")
    return seconds


def linear(options: argparse.Namespace) -> None:
    first, second = race(options, 0, "MLlib's LogisticRegression")
    print(f"{'Spark only reading the rows':28}{apart(timed_read, options.folder, options.rows):8.1f} s")
    command = [sys.executable, "-m", "mxbridge"]
    model = options.folder / "model"
    train = ["train", options.folder / f"train-{options.rows}", "--label", "click", "--epochs", "1", "--output", model]
    start = time.perf_counter()
    subprocess.run([*command, *train], check=True, capture_output=True)
    seconds = time.perf_counter() - start
    evaluate = ["evaluate", model, options.folder / f"test-{options.rows}", "--json"]
    auc = json.loads(subprocess.run([*command, *evaluate], check=True, capture_output=True).stdout)["auc"]
    ratios = f"Spark takes {first / seconds:.1f} times as long, and {second / seconds:.1f} the second time"
    print(f"{'mxbridge train':28}{seconds:8.1f} s  AUC {auc:.4f}   {ratios}")


def factors(options: argparse.Namespace) -> None:
    race(options, FACTORS, "MLlib's FMClassifier")


def scale(options: argparse.Namespace) -> None:
    apart(write_data, options.folder, 10 * options.rows)
    few, many = (
        apart(timed_fits, options.folder, rows, 0, None, 1)[0][0] for rows in (options.rows, 10 * options.rows)
    )
    print(f"{options.rows:,} rows: {few:.1f} s. Ten times as many: {many:.1f} s, {many / few:.1f} times as long")


def steps_of(
    spark: SparkSession, data: Any, policy: mx.coding.RoundPolicy | None = None, **params: Any
) -> tuple[float, int]:
    """A step's mean seconds and bytes for each shard, leaving out the first fifth, which loads and compiles."""
    estimator = ours(**params)
    with driver_classes(spark) as find_class:
        workers = estimator.getNumShards() * estimator.getReplicas()
        steps = estimator._java_obj.record(java_policy(policy, workers, find_class))
    estimator.fit(data).destroy()
    warm = list(steps)[len(steps) // 5 :]
    return statistics.mean(step.seconds() for step in warm), round(statistics.mean(step.replyBytes() for step in warm))


def straggler_steps(folder: Path, rows: int) -> list[float]:
    with session(folder, "local-cluster[2,2,3072]", **{"spark.executor.memory": "3g"}) as spark:
        data = spark.read.parquet(str(folder / f"test-{rows}"))
        late = mx.coding.RoundPolicy(delays=[[1, 0, 0, 0], [0, 0, 0, 1], [0, 1, 0, 0], [0, 0, 1, 0]])
        params = {"numShards": 2, "replicas": 2, "batchSize": max(rows // 100, 1), "epochs": 8}
        steps_of(spark, data, **params)
        turns = [steps_of(spark, data, policy, **params)[0] for policy in (None, late, late, None)]
        alone = steps_of(spark, data, mx.coding.RoundPolicy(delays=[[1, 0]]), **{**params, "replicas": 1, "epochs": 1})
        return [(turns[0] + turns[3]) / 2, (turns[1] + turns[2]) / 2, alone[0]]


def straggler(options: argparse.Namespace) -> None:
    usual, late, alone = apart(straggler_steps, options.folder, options.rows)
    print(
        f"a step with replicas=2: {usual * 1000:.0f} ms. With one late: {late * 1000:.0f} ms, {late / usual - 1:+.0%}"
    )
    print(f"with a straggler and replicas=1: {alone * 1000:.0f} ms")


def step_costs(folder: Path, rows: int, batch: int) -> dict[str, float]:
    with session(folder, "local-cluster[2,1,3072]", **{"spark.executor.memory": "3g"}) as spark:
        data = spark.read.parquet(str(folder / f"test-{rows}"))
        tiny = {"data": data.limit(100), "batchSize": 10, "epochs": 15}
        steps_of(spark, numShards=2, **{**tiny, "epochs": 60})  # Spark's scheduler takes long to warm up
        large = {n: steps_of(spark, data, numShards=1, factors=n, batchSize=batch, epochs=10) for n in (0, FACTORS)}
        many, one = (steps_of(spark, numShards=shards, **tiny)[0] for shards in (16, 1))
        found = {"task": (many - one) / 15, "job": one - (many - one) / 15}
        for length, (seconds, sent) in large.items():
            found |= {f"work {length}": seconds - one, f"bytes {length}": sent}
        return found


def costs(options: argparse.Namespace) -> None:
    batch = min(50_000, options.rows // 40)
    found = apart(step_costs, options.folder, options.rows, batch)
    print(f"a job: {found['job'] * 1000:.1f} ms, and {found['task'] * 1000:.2f} ms for each task")
    for length in (0, FACTORS):
        work, sent = found[f"work {length}"], found[f"bytes {length}"]
        print(
            f"{length} factors, {batch:,} rows: {work * 1000:.0f} ms of work on one shard, and {sent / 1e6:.2f} MB back"
        )
        for shards in (10, 100, 1000):
            # The adders and then the driver each take in √shards answers. A broadcast doubles its holders at each hop.
            jobs, taken_in = (1, shards) if shards <= 16 else (2, 2 * math.ceil(math.sqrt(shards)))
            tasks = shards + (jobs - 1) * taken_in / 2
            parts = [jobs * found["job"] + tasks * found["task"], work / shards]
            parts.append((taken_in + math.log2(shards)) * sent / NETWORK_BYTES_A_SECOND)
            shown = [f"{1000 * part:.0f} ms" for part in (*parts, sum(parts))]
            print(f"  {shards:4} shards, estimated: " + "scheduling {}, work {}, network {}, in all {}".format(*shown))


def large_model(folder: Path) -> None:
    heap = 512 << 20
    memory = {"spark.driver.memory": str(heap), "spark.executor.memory": "2g"}
    with session(folder, "local-cluster[2,1,2048]", **memory) as spark:
        ids = [f"xxhash64(id, {at}) as c{at}" for at in range(8)]
        data = spark.range(0, 520_000, 1, 8).selectExpr(*ids, "id % 7 as day", "int(id % 7 < 3) as click")
        start = time.perf_counter()
        model = ours(factors=64, numShards=4, checkpointInterval=60).fit(data)
        model.write().overwrite().save(folder / "large")
        size, keys = model.sizeInBytes, model.numKeys
        sample = data.where("c0 % 512 = 0")  # limit() may take other rows each time
        expected = model.transform(sample).select("probability").collect()
        model.destroy()
        loaded = FMClassificationModel.load(folder / "large").setNumShards(6)
        found = loaded.transform(sample).select("probability").collect()
        np.testing.assert_allclose(found, expected, atol=1e-6)
        auc = BinaryClassificationEvaluator(labelCol="click").evaluate(loaded.transform(data))
        status = Path(f"/proc/{spark._jvm.ProcessHandle.current().pid()}/status").read_text()
        peak = int(status.partition("VmHWM:")[2].split()[0]) << 10
        print(f"{keys:,} keys in {size / 2**20:.0f} MiB, which is {size / heap:.1f} times the driver's heap.")
        print(
            f"The driver's process peaked at {peak / 2**20:.0f} MiB. AUC {auc:.4f}, {time.perf_counter() - start:.0f} s"
        )
        if size < 4 * heap or peak > size / 2 or auc < 0.99:
            raise RuntimeError("the model should be four times the heap, never lie on the driver, and have learned")


def large(options: argparse.Namespace) -> None:
    apart(large_model, options.folder)


def main() -> None:
    parts = {part.__name__: part for part in (linear, factors, straggler, scale, costs, large)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", default=["linear", "straggler"])
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--iterations", type=int, default=100, help="MLlib's maxIter, or 0 to leave MLlib out")
    parser.add_argument("--folder", type=Path, help="keep the generated files here, and use them again")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"a part must be one of {', '.join(parts)}, got {', '.join(unknown)}")
    with tempfile.TemporaryDirectory(prefix="mxbridge-") as scratch:
        options.folder = (options.folder or Path(scratch)).resolve()
        (home := Path(scratch, "spark-home")).mkdir()  # a local cluster logs there
        for name in ("bin", "jars", "python"):
            (home / name).symlink_to(Path(pyspark.__file__).parent / name)
        os.environ.update(
            JAVA_HOME=str(runpy.run_path(str(ROOT / "gradle" / "toolchain.py"))["jdk"]()),
            SPARK_HOME=str(home),
            SPARK_LOCAL_IP="127.0.0.1",
            SPARK_SCALA_VERSION="2.12" if pyspark.__version__.startswith("3.") else "2.13",
        )
        if options.parts != ["large"]:
            apart(write_data, options.folder, options.rows)
        for name in options.parts:
            print(f"\n{name}", flush=True)
            parts[name](options)


if __name__ == "__main__":
    main()
