"""The time to score one row of 26 features from an export, in Python and in a Java process with no flags.

As in a service, each row is parsed just before it is scored. The parsing is not timed.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import mxbridge as mx
from mxbridge._jvm import JARS
from mxbridge._jvm.discovery import find_runtime

FEATURES = 26
BATCH = 100
CASES = [  # the most values of a column, numeric columns, factors, precision
    (1_000, 0, 16, "fp32"),
    (1_000, 13, 16, "fp32"),
    (1_000_000, 0, 0, "fp32"),
    (1_000_000, 0, 16, "fp32"),
    (1_000_000, 0, 16, "int8"),
]
SERVING_JARS = ("mxbridge-serve-*", "mxbridge-base-*", "jackson-core-*")


def click_log(rows: int, values: int, numeric: int) -> dict[str, list[Any]]:
    """Ids of eight hex digits, drawn by Zipf(1.1) from 10 to so many values a column, and log-normal numbers."""
    random = np.random.default_rng(0)
    columns: dict[str, list[Any]] = {f"n{at}": random.lognormal(size=rows).round(2).tolist() for at in range(numeric)}
    for at, size in enumerate(np.geomspace(10, values, FEATURES - numeric).astype(int)):
        ids = random.zipf(1.1, rows) % size * 2654435761 % 2**32
        columns[f"c{at}"] = [f"{each:08x}" for each in ids.tolist()]
    return columns


def timed(call: Callable[[Any], object], requests: Sequence[str], seconds: float) -> list[int]:
    """Makes passes for so long to warm up, and as long again. Returns each call's nanoseconds in the second half."""
    for _ in range(2):
        times: list[int] = []
        end = time.perf_counter() + seconds
        while not times or time.perf_counter() < end:
            for argument in map(json.loads, requests):
                start = time.perf_counter_ns()
                call(argument)
                times.append(time.perf_counter_ns() - start)
    return times


def in_python(export: Path, rows: list[dict[str, Any]], seconds: float) -> list[float]:
    lists = [json.dumps(rows[at : at + BATCH]) for at in range(0, len(rows), BATCH)]
    with mx.open_export(export) as served:
        single = timed(served.predict_proba, list(map(json.dumps, rows)), seconds)
        batches = timed(served.predict_proba, lists, seconds / 2)
        return [*np.percentile(single, [50, 99]), np.median(batches) / BATCH, served.predict_proba(rows[0])[1]]


def in_java(export: Path, rows: list[dict[str, Any]], seconds: float) -> list[float]:
    lines = [list(rows[0]), *(map(str, row.values()) for row in rows)]
    (file := export.with_name("rows.tsv")).write_text("".join("\t".join(line) + "\n" for line in lines))
    jars = os.pathsep.join(str(next(JARS.glob(pattern))) for pattern in SERVING_JARS)
    program = Path(__file__).with_name("ScoreExport.java")
    command = [find_runtime().home / "bin" / "java", "-cp", jars, program, export, file, str(seconds)]
    return list(map(float, subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.split()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000, help="to train on; 10,000 of them are scored in turn")
    parser.add_argument("--seconds", type=float, default=1, help="of warming up, and then of measuring")
    arguments = parser.parse_args()
    print("Microseconds for each row. The columns: median and 99th percentile of one row, and median in lists of 100.")
    for values, numeric, factors, precision in CASES:
        columns = click_log(arguments.rows, values, numeric)
        labels = np.random.default_rng(1).integers(2, size=arguments.rows)
        model = mx.FMClassifier(factors=factors).partial_fit(columns, labels)
        rows = [{name: values[at] for name, values in columns.items()} for at in range(min(arguments.rows, 10_000))]
        with tempfile.TemporaryDirectory() as folder:
            mx.export(model, export := Path(folder, "clicks.export"), precision=precision)
            size = export.stat().st_size / 1e6
            *python, first = in_python(export, rows, arguments.seconds)
            *java, same = in_java(export, rows, arguments.seconds)
        assert first == same, "Python and Java disagree"
        figures = (" ".join(f"{each / 1000:6.1f}" for each in times) for times in (python, java))
        case = f"{values:9,} values, {numeric:2} numeric, {factors:2} factors, {precision}, {size:5.1f} MB"
        print("{}   Python {}   Java {}".format(case, *figures), flush=True)


if __name__ == "__main__":
    main()
