"""Times one linear Ftrl pass of ``mxbridge train`` against Vowpal Wabbit, and compares its memory at two sizes.

    pip install vowpalwabbit
    python benchmarks/train_file.py [--rows 10000000] [--folder DIR]

Both programs get the same rows of 26 Zipf fields, each in its own text format. Each is timed as a whole process, from
its start to its saved model, and may use every core. The files take about 0.5 GB for each million rows.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

FIELDS = 26
ZIPF_EXPONENT = 1.05
VOCABULARIES = np.geomspace(10, 1_000_000, FIELDS).astype(int)
ROWS_AT_A_TIME = 250_000

# The package runs the native driver, with its own parser thread, when it is given a data file.
RUN_VOWPAL_WABBIT = "import sys, vowpalwabbit; vowpalwabbit.Workspace(arg_list=sys.argv[1:]).finish()"


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_bytes: int
    log_loss: float
    keys: int = 0
    table_bytes: int = 0


def generate(stem: Path, rows: int) -> None:
    """Writes stem.csv and stem.vw. A value is eight hex digits, and the label follows a hidden linear model."""
    random = np.random.default_rng(0)
    shares = [np.cumsum(np.arange(1, size + 1) ** -ZIPF_EXPONENT) for size in VOCABULARIES]
    weights = [random.normal(0, 0.3, size) for size in VOCABULARIES]
    words = [pa.array([f"{code:08x}" for code in random.integers(2**32, size=size)]) for size in VOCABULARIES]
    with stem.with_suffix(".csv").open("wb") as csv, stem.with_suffix(".vw").open("wb") as vw:
        csv.write(",".join(["click", *(f"c{field}" for field in range(FIELDS))]).encode() + b"\n")
        for start in range(0, rows, ROWS_AT_A_TIME):
            count = min(ROWS_AT_A_TIME, rows - start)
            ranks = [np.searchsorted(share, random.random(count) * share[-1]) for share in shares]
            logits = sum(weight[rank] for weight, rank in zip(weights, ranks, strict=True)) - 1
            clicked = pa.array(random.logistic(size=count) < logits)
            values = [word.take(rank) for word, rank in zip(words, ranks, strict=True)]
            csv.write(lines(pc.if_else(clicked, "1", "0"), values, ","))
            # One namespace is Vowpal Wabbit's quickest form. Fields share no values, so it needs no prefixes.
            vw.write(lines(pc.if_else(clicked, "1 |", "-1 |"), values, " "))


def lines(labels: pa.Array, values: list[pa.Array], separator: str) -> bytes:
    return "\n".join([*pc.binary_join_element_wise(labels, *values, separator).to_pylist(), ""]).encode()


def run(*arguments: object) -> tuple[float, int, str]:
    """Returns a Python process's wall time, peak resident bytes and output."""
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        if process.returncode:
            sys.exit(output.read())
        return seconds, usage.ru_maxrss * 1024, output.read()


def cached(file: Path) -> Path:
    """Reads a file through, so that neither program waits for the disk."""
    with file.open("rb") as stream:
        while stream.read(1 << 20):
            pass
    return file


def run_mxbridge(stem: Path, epochs: int = 1) -> Measured:
    options = ["--label", "click", "--optimizer", "ftrl", "--epochs", epochs, "--json"]
    options += ["--output", stem.with_suffix(".mx")]
    seconds, peak, output = run("-m", "mxbridge", "train", cached(stem.with_suffix(".csv")), *options)
    figures = json.loads(output.splitlines()[-1])
    return Measured(seconds, peak, figures["log_loss"], figures["keys"], figures["table_bytes"])


def run_vowpal_wabbit(stem: Path, bits: int) -> Measured:
    options = ["--ftrl", "--loss_function", "logistic", "-b", bits, "-f", stem.with_suffix(".model")]
    seconds, peak, output = run("-c", RUN_VOWPAL_WABBIT, "-d", cached(stem.with_suffix(".vw")), *options)
    return Measured(seconds, peak, float(re.findall(r"average loss = (\S+)", output)[-1]))


def compare(folder: Path, rows: int, rounds: int, bits: list[int]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    large, small = folder / f"zipf-{rows}", folder / f"zipf-{rows // 10}"
    # In another process, since a child's peak memory starts at its parent's.
    with ProcessPoolExecutor(1) as worker:
        for stem, count in ((large, rows), (small, rows // 10)):
            if not stem.with_suffix(".vw").exists():
                worker.submit(generate, stem, count).result()

    results: dict[str, list[Measured]] = {}
    for _ in range(rounds):
        results.setdefault("mxbridge", []).append(run_mxbridge(large))
        for each in bits:
            results.setdefault(f"vw --ftrl -b {each}", []).append(run_vowpal_wabbit(large, each))
    ours = statistics.median(result.seconds for result in results["mxbridge"])
    print(f"{rows:,} rows, median of {rounds}\n{'':18}{'seconds':>9}{'ratio':>7}{'log loss':>10}")
    for name, runs in results.items():
        seconds = statistics.median(result.seconds for result in runs)
        print(f"{name:18}{seconds:9.1f}{seconds / ours:7.2f}{runs[0].log_loss:10.4f}")

    print(f"\n{'rows':>12}{'passes':>8}{'keys':>12}{'peak MB':>9}{'table MB':>10}{'rest MB':>9}")
    peaks = [(rows // 10, passes, run_mxbridge(small, passes)) for passes in (1, 10)]
    for count, passes, result in (*peaks, (rows, 1, results["mxbridge"][-1])):
        keys, table, peak = result.keys, result.table_bytes, result.peak_bytes
        print(f"{count:12,}{passes:8}{keys:12,}{peak / 1e6:9.0f}{table / 1e6:10.0f}{(peak - table) / 1e6:9.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--bits", type=int, nargs="+", default=[18, 24], help="sizes of Vowpal Wabbit's hash space")
    parser.add_argument("--folder", type=Path, help="keep the generated files here, and use them again")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        compare(arguments.folder or Path(scratch), arguments.rows, arguments.rounds, arguments.bits)


if __name__ == "__main__":
    main()
