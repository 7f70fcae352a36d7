"""Times deltas of a large table beside its full save, and a training step with and without tracking."""

from __future__ import annotations

import argparse
import json
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import mxbridge as mx
from mxbridge.optimizers.lazy_adam import create_hash_optimizer

DIM = 16
BATCH = 8192
GRADS = np.ones((BATCH, DIM), np.float32)
SHARES = (0.0001, 0.01, 0.1)
ROUNDS = 5


def seconds(action: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def train(table: mx.Table, keys: np.ndarray) -> None:
    for first in range(0, len(keys), BATCH):
        batch = table.addresses(keys[first : first + BATCH])
        table.lookup(batch)
        table.apply_gradients(batch, GRADS[: batch.shape[0]])


def step_cost(tracked: mx.Table, untracked: mx.Table, delta: Path) -> dict[str, float]:
    """The two take turns. Keys are uniform and deltas frequent, so nearly every key is a new change: the worst case."""
    random, rows, times = np.random.default_rng(1), len(tracked), {tracked: [], untracked: []}
    for _ in range(10):
        tracked.save_delta(delta)
        for step in range(max(2, rows // 40 // BATCH)):
            keys = random.integers(rows, size=BATCH)
            for table in (tracked, untracked) if step % 2 else (untracked, tracked):
                times[table].append(seconds(train, table, keys))
    with_tracking, without = (round(statistics.median(spent) * 1e6) for spent in times.values())
    return {"step_us_tracked": with_tracking, "step_us_untracked": without}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--millions", type=float, default=10, help="of rows")
    parser.add_argument("--folder", help="on the disk to measure (default: the temporary folder)")
    arguments = parser.parse_args()
    rows, random = int(arguments.millions * 10**6), np.random.default_rng(0)
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        base, delta = Path(folder, "base"), Path(folder, "delta")
        table = mx.create_table(DIM, create_hash_optimizer())
        train(table, np.arange(rows))
        full, size = min(seconds(table.save, base) for _ in range(2)), base.stat().st_size
        print(json.dumps({"rows": rows, "save_s": round(full, 3), "bytes": size}), flush=True)
        replica = mx.load_table(base)
        for share in SHARES:
            saves, applies = [], []
            for _ in range(ROUNDS):
                keys = random.choice(rows, int(rows * share), replace=False)
                train(table, keys)
                saves.append(seconds(table.save_delta, delta))
                applies.append(seconds(replica.apply_delta, delta))
                if not np.array_equal(replica.lookup(keys, is_train=False), table.lookup(keys, is_train=False)):
                    raise RuntimeError("the replica differs")
            result = {"changed": share, "save_delta_s": statistics.median(saves), "apply_s": statistics.median(applies)}
            result.update(of_full_time=result["save_delta_s"] / full, of_full_bytes=delta.stat().st_size / size)
            print(json.dumps({name: round(value, 4) for name, value in result.items()}), flush=True)
        replica.close()
        untracked = mx.create_table(DIM, create_hash_optimizer())
        train(untracked, np.arange(rows))
        print(json.dumps(step_cost(table, untracked, delta)))


if __name__ == "__main__":
    main()
