"""Times the coded ``mxbridge.spark.fit``, with its defaults, on a Parquet file of 20 columns of Zipf ids.

    python benchmarks/spark_fit.py [--rows 2000000] [--against /path/to/another/checkout/python]

Each checkout runs in a new process, on ``local[2]``. The clock starts once Spark is up. Half of the columns hold
integers, and half hexadecimal text. The other checkout must have its jars built, and must give the same predictions.
The floor is a session that only reads the rows, and then runs an empty job for each step.
"""

from __future__ import annotations

import argparse
import json
import os
import runpy
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import SparkSession

import mxbridge as mx
import mxbridge.spark

ROOT = Path(__file__).resolve().parents[1]
ZIPF_EXPONENT = 1.05
VOCABULARIES = np.geomspace(10, 1_000_000, 20).astype(int)
ROWS_SCORED = 20_000


def generate(file: Path, rows: int) -> None:
    """The label follows a hidden linear model."""
    random = np.random.default_rng(0)
    columns, logits = {}, np.full(rows, -1.0)
    for at, size in enumerate(VOCABULARIES):
        shares = np.cumsum(np.arange(1, size + 1) ** -ZIPF_EXPONENT)
        ranks = np.searchsorted(shares, random.random(rows) * shares[-1])
        ids = random.integers(2**32, size=size)
        columns[f"c{at}"] = pa.array([f"{each:08x}" for each in ids] if at % 2 else ids).take(ranks)
        logits += random.normal(0, 0.3, size)[ranks]
    clicks = (random.logistic(size=rows) < logits).astype(np.int32)
    pq.write_table(pa.table({**columns, "click": clicks}), file, row_group_size=max(rows // 16, 1))


def session(file: Path) -> SparkSession:
    settings = {
        **mxbridge.spark.settings(ship_jars=False),
        "spark.driver.memory": "4g",
        "spark.local.dir": str(file.parent),
        "spark.log.level": "ERROR",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    return SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()


def floor(file: Path, batch_size: int | None) -> dict[str, object]:
    with session(file) as spark:
        data = spark.read.parquet(str(file))
        steps = pq.read_metadata(file).num_rows // batch_size if batch_size else 256
        start = time.perf_counter()
        data.write.format("noop").mode("append").save()
        empty = spark._jsc.parallelize([0, 1], 2)
        for _ in range(steps):
            empty.count()
        return {"fit, s": time.perf_counter() - start}


def fit(file: Path, batch_size: int | None) -> dict[str, object]:
    """Runs in the process of one checkout."""
    with session(file) as spark:
        data = spark.read.parquet(str(file))
        steps: list[float] = []
        start = time.perf_counter()
        model = mxbridge.spark.fit(
            mx.FMClassifier(batch_size=batch_size), data, "click", on_step=lambda _: steps.append(time.perf_counter())
        )
        seconds = time.perf_counter() - start
    return {
        "fit, s": seconds,
        "until the first step has ended, s": steps[0] - start,
        "a later step, ms": 1000 * (steps[-1] - steps[0]) / max(len(steps) - 1, 1),
        "predictions": model.predict_proba(pq.read_table(file).slice(0, ROWS_SCORED))[:, 1].tolist(),
    }


def in_new_process(checkout: Path, file: Path, *flags: str) -> dict[str, float]:
    jdk = runpy.run_path(str(ROOT / "gradle" / "toolchain.py"))["jdk"]()  # the build's JDK 17, which Spark needs too
    environment = {**os.environ, "PYTHONPATH": str(checkout), "JAVA_HOME": str(jdk), "SPARK_LOCAL_IP": "127.0.0.1"}
    command = [sys.executable, __file__, *sys.argv[1:], *flags, "--fit", str(file)]
    output = subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout
    return dict(json.loads(output.splitlines()[-1]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--batch-size", type=int, help="by default a 256th of the rows")
    parser.add_argument("--against", type=Path, help="another checkout's python folder, which is timed too")
    parser.add_argument("--fit", type=Path, help="fit on this file in this process, and print JSON")
    parser.add_argument("--floor", action="store_true", help="with --fit: time the floor instead")
    arguments = parser.parse_args()
    if arguments.fit:
        print(json.dumps((floor if arguments.floor else fit)(arguments.fit, arguments.batch_size)))
        return
    with tempfile.TemporaryDirectory(prefix="mxbridge-") as folder:
        generate(file := Path(folder, "clicks.parquet"), arguments.rows)
        ours = in_new_process(ROOT / "python", file)
        least = in_new_process(ROOT / "python", file, "--floor")["fit, s"]
        theirs = in_new_process(arguments.against.resolve(), file) if arguments.against else {}
    predictions = ours.pop("predictions")
    for name, value in ours.items():
        compared = f"{theirs[name]:10.1f} in the other, {theirs[name] / value:.1f} times as long" if theirs else ""
        print(f"{name:36}{value:8.1f}{compared}")
    print(f"{'the floor, s':36}{least:8.1f}")
    if theirs:
        if gap := np.abs(np.subtract(predictions, theirs["predictions"])).max():
            sys.exit(f"the predictions differ by up to {gap:.3g}")
        print("the predictions have the same bits")


if __name__ == "__main__":
    main()
