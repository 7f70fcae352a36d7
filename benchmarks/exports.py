"""Measures a table's exports, their lookups, and the memory of two processes that serve one. Linux only."""

from __future__ import annotations

import argparse
import multiprocessing
import re
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

import mxbridge as mx
from mxbridge.optimizers.lazy_adam import create_hash_optimizer

BAGS, BAG_KEYS = 2048, 20
BATCH = 50_000
MB = 1e6


def seconds(work: Callable[..., object], *arguments: Any, **keywords: Any) -> float:
    start = time.perf_counter()
    work(*arguments, **keywords)
    return time.perf_counter() - start


def write(folder: Path, rows: int, dim: int, precisions: list[str]) -> dict[str, float]:
    """Saves a LazyAdam table, and times each export of it."""
    with mx.create_table(dim, create_hash_optimizer()) as table:
        for first in range(0, rows, BATCH):
            table.lookup(np.arange(first, min(rows, first + BATCH)))
        table.save(folder / "checkpoint")
        return {each: seconds(mx.export, table, folder / each, precision=each) for each in precisions}


def time_lookups(file: Path, rows: int) -> tuple[float, float, float]:
    """The time to open the file, and the medians for a batch of keys that is new each time: pooled, and not."""
    mx.start_jvm()
    random, start = np.random.default_rng(0), time.perf_counter()
    with mx.open_export(file) as served:
        opening = time.perf_counter() - start
        batches = [random.integers(rows, size=(BAGS, BAG_KEYS)) for _ in range(300)]
        pooled, plain = (
            statistics.median([seconds(call, batch) for batch in batches][100:])
            for call in (served.lookup_pooled, served.lookup)
        )
    return opening, pooled, plain


def serve(file: Path, rows: int, together: Any) -> dict[str, int]:
    """Reads every row, and returns the mapping's resident and proportional bytes while the other process has it too."""
    with mx.open_export(file) as served:
        for first in range(0, rows, BATCH):
            assert served.lookup(np.arange(first, min(rows, first + BATCH))).any(axis=1).all()
        together.wait(timeout=600)
        mappings = re.findall(r"\.mapped\n(.*?)VmFlags", Path("/proc/self/smaps").read_text(), re.DOTALL)
        together.wait(timeout=600)
    return {
        kind: sum(1024 * int(re.search(rf"{kind}: +(\d+)", each)[1]) for each in mappings) for kind in ("Rss", "Pss")
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--dim", type=int, default=64)
    parser.add_argument("--precisions", nargs="+", default=["fp32", "fp16", "int8"])
    options = parser.parse_args()
    context = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as name, ProcessPoolExecutor(2, context) as pool, context.Manager() as shared:
        folder = Path(name)
        writing = write(folder, options.rows, options.dim, options.precisions)
        saved = (folder / "checkpoint").stat().st_size
        print(f"{options.rows:,} rows of {options.dim}; the LazyAdam checkpoint is {saved / MB:.0f} MB\n")
        pooling = f"{BAGS:,} bags of {BAG_KEYS}, ms"
        print(f"| Precision | MB | Of the checkpoint | Write, s | Open, s | {pooling} | Unpooled, ms |")
        print("|---" * 7 + "|")
        for precision in options.precisions:
            size = (folder / precision).stat().st_size
            opening, pooled, plain = pool.submit(time_lookups, folder / precision, options.rows).result()
            print(
                f"| {precision} | {size / MB:.0f} | 1/{saved / size:.2f} | {writing[precision]:.2f} | {opening:.2f}"
                f" | {pooled * 1e3:.2f} | {plain * 1e3:.2f} |"
            )
        together = shared.Barrier(2)
        print(f"\nTwo processes that serve the {precision} export of {size / MB:.0f} MB:")
        for server in [pool.submit(serve, folder / precision, options.rows, together) for _ in range(2)]:
            memory = server.result()
            print(f"resident {memory['Rss'] / MB:.0f} MB, of which its share (PSS) is {memory['Pss'] / MB:.0f} MB")


if __name__ == "__main__":
    main()
