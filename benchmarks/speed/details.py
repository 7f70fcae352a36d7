"""mxbridge's figures that have no peer."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import jpype
import numpy as np

import mxbridge as mx
from speed.race import spread
from speed.with_mxbridge import OPTIMIZERS, mxbridge
from speed.workload import BATCH, Case, keys_of
from speed.works import WORKS

LARGE_SPARSE_WORKS = ("group", "bags", "bags_read", "adagrad", "sgd")
GROWN_ROWS = 512 * BATCH
FIRST_STEP = """
import time
start = time.perf_counter()
import mxbridge as mx
mx.create_table(16, mx.optimizers.adagrad.create_hash_optimizer()).apply_gradients([1], [[1.0] * 16])
print(time.perf_counter() - start)
"""


def seconds(action: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def one_key_microseconds() -> dict[str, float]:
    table = mx.create_table(16, OPTIMIZERS["adam"]())
    key, grads = np.array([7]), np.ones((1, 16), np.float32)
    return spread([seconds(table.apply_gradients, key, grads) * 1e6 for _ in range(60_000)][40_000:])


def heap_bytes_per_step() -> dict[str, dict[int, int]]:
    """What a step by address and a pooled step allocate on the Java heap once compiled, by batch size.

    The compiler gets no profile of types, as in a busy JVM. A kernel that needs one puts its vectors on the heap.
    """
    mx.start_jvm("-XX:-UseTypeProfile", threads=1)
    threads = jpype.JClass("java.lang.management.ManagementFactory").getThreadMXBean()
    counter = jpype.JObject(threads, "com.sun.management.ThreadMXBean").getCurrentThreadAllocatedBytes

    def allocated(table: mx.Table, size: int) -> int:
        keys, grads = keys_of(np.arange(size) % (size // 2)), np.ones((size, 16), np.float32)
        before = counter()
        addresses = table.addresses(keys)
        table.apply_gradients(addresses, table.lookup(addresses) + grads)
        table.apply_pooled_gradients(keys.reshape(-1, 8), table.lookup_pooled(keys.reshape(-1, 8)))
        return int(counter() - before)

    results = {}
    for name, create in OPTIMIZERS.items():
        table = mx.create_table(16, create())
        for _ in range(150):
            allocated(table, BATCH)
        results[name] = {size: min(allocated(table, size) for _ in range(9)) for size in (1_024, BATCH, 16 * BATCH)}
    return results


def adagrad_milliseconds_by_dim() -> dict[int, dict[str, float]]:
    mx.start_jvm(threads=1)
    cases = [Case("adagrad", "update", dim=dim, distribution="uniform") for dim in (1, 8, 10, 16, 17, 24)]
    timers = {case.dim: _timer(case) for case in cases}
    rounds = [{dim: timer(number) for dim, timer in timers.items()} for number in range(10)][3:]
    return {dim: spread([each[dim] for each in rounds]) for dim in timers}


def two_thread_speedup() -> dict[str, dict[str, float]]:
    results = {}
    for work, case in [(name, each) for name in LARGE_SPARSE_WORKS for each in WORKS[name].cases]:
        timer, ratios = _timer(case), []
        for number in range(0, 20, 2):
            mx.start_jvm(threads=1)
            alone = timer(number)
            mx.start_jvm(threads=2)
            ratios.append(alone / timer(number + 1))
        results[f"{work}, {case.label}"] = spread(ratios[3:])
    return results


def growth(**settings: int) -> dict[str, float]:
    """Fills a LazyAdam table of dim 16 by lookups of new keys, on one thread."""
    mx.start_jvm(threads=1)
    batches = keys_of(np.arange(GROWN_ROWS)).reshape(-1, BATCH)
    for warm_up in (True, False):
        start = time.perf_counter()
        with mx.create_table(16, OPTIMIZERS["adam"](), **settings) as table:
            before = os.times().system
            durations = [seconds(table.lookup, keys) for keys in (batches[:50] if warm_up else batches)]
            in_system = os.times().system - before  # which goes on handing out new pages
            total = time.perf_counter() - start
    return {
        "rows": batches.size,
        "million_keys_per_second": round(batches.size / total / 1e6, 2),
        "median_batch_ms": round(float(np.median(durations)) * 1e3, 2),
        "share_in_the_operating_system": round(in_system / total, 2),
        "longest_batch_ms": round(max(durations) * 1e3, 2),
    }


def growth_with_a_hint() -> dict[str, float]:
    """The same, with the table's creation counted."""
    return growth(expected_keys=GROWN_ROWS)


def seconds_to_first_step() -> dict[str, float]:
    command = [sys.executable, "-c", FIRST_STEP]
    return spread([float(subprocess.check_output(command, stderr=subprocess.DEVNULL)) for _ in range(7)])


def _timer(case: Case) -> Callable[[int], Any]:
    """Returns a function from a round's number to its median step, in milliseconds."""
    contender = mxbridge(case)
    steps = case.steps_in_a_round()

    def time_round(number: int) -> Any:
        batches = [contender.prepare(case.batch(steps * number + step)) for step in range(steps)]
        return np.median([seconds(contender.step, batch) for batch in batches]) * 1e3

    return time_round
