"""Fills, saves and reloads tables far larger than the Java heap, and reports time and memory by key. Linux only."""

from __future__ import annotations

import argparse
import json
import multiprocessing
import re
import tempfile
import time
from pathlib import Path

import numpy as np

import mxbridge as mx
from mxbridge.optimizers.lazy_adam import create_hash_optimizer

DIM = 16
ROW_BYTES = 3 * DIM * 4
BATCH = 50_000
PATTERNS = {
    "random": lambda numbers: np.random.default_rng(numbers[0]).integers(-(2**63), 2**63, len(numbers)),
    "sequential": lambda numbers: numbers,
    "multiples of 2^32": lambda numbers: numbers << 32,
}


def resident_bytes(which: str = "VmRSS") -> int:
    return int(re.search(rf"{which}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) * 1024


def fill(rows: int, pattern: str) -> tuple[mx.Table, float]:
    table = mx.create_table(DIM, create_hash_optimizer())
    grads = np.ones((BATCH, DIM), np.float32)
    spent = 0.0
    for first in range(0, rows, BATCH):
        keys = PATTERNS[pattern](np.arange(first, first + BATCH))
        start = time.perf_counter()
        table.apply_gradients(keys, grads)
        spent += time.perf_counter() - start
    return table, spent


def measure(rows: int, pattern: str, checkpoint: bool, folder: str) -> dict[str, object]:
    mx.start_jvm("-Xmx256m")
    file = Path(folder, "table.safetensors")
    reloads = []
    with fill(4 * BATCH, pattern)[0] as warm_up:
        warm_up.save(file)
    for _ in range(200 if checkpoint and rows < 10**7 else 3):
        mx.load_table(file).close()
        reloads.append(resident_bytes())

    before = resident_bytes()
    table, filling = fill(rows, pattern)
    result = {"rows": len(table), "keys": pattern, "fill_ns_per_key": round(filling / rows * 1e9)}
    result["counted_bytes_per_key_beyond_rows"] = round(table.stats()["bytes"] / rows - ROW_BYTES, 1)
    result["resident_bytes_per_key_beyond_rows"] = round((resident_bytes() - before) / rows - ROW_BYTES, 1)
    if checkpoint:
        probe = PATTERNS[pattern](np.arange(BATCH))
        expected = table.lookup(probe, is_train=False)
        start = time.perf_counter()
        table.save(file)
        result["save_ns_per_key"] = round((time.perf_counter() - start) / rows * 1e9)
        table.close()
        start = time.perf_counter()
        table = mx.load_table(file)
        result["load_ns_per_key"] = round((time.perf_counter() - start) / rows * 1e9)
        if len(table) != rows or not np.array_equal(table.lookup(probe, is_train=False), expected):
            raise RuntimeError("the reloaded table differs")
        result["peak_bytes_per_key_beyond_rows"] = round((resident_bytes("VmHWM") - before) / rows - ROW_BYTES, 1)
    if len(reloads) == 200:
        result["resident_mb_after_50_100_200_reloads"] = [reloads[count - 1] >> 20 for count in (50, 100, 200)]
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--millions", type=int, default=20, help="of rows in the large table")
    large = parser.parse_args().millions * 10**6
    runs = [(large // 10, "random", True), *((large, pattern, pattern == "random") for pattern in PATTERNS)]
    with tempfile.TemporaryDirectory() as folder:
        for run in runs:
            with multiprocessing.get_context("spawn").Pool(1) as fresh_process:
                print(json.dumps(fresh_process.apply(measure, (*run, folder))), flush=True)


if __name__ == "__main__":
    main()
