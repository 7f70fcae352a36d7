"""Times a DL4J training step with the hash layer against one with DL4J's own embedding layer.

    python benchmarks/dl4j_embedding.py

All networks hold a row for every id before the clock starts, feed the same output layer, and take turns at
``Network.fit``, each for some tenths of a second. The last has that output layer alone, on rows that are ready: no
embedding can be faster.
"""

from __future__ import annotations

import argparse
import statistics
import time
from typing import Any

import numpy as np

import mxbridge as mx
from mxbridge import dl4j
from mxbridge.optimizers import lazy_adam

BASELINE = "EmbeddingLayer, Adam"
FLOOR = "No embedding, LazyAdam"


def network(embedding: Any, updater: Any, dim: int) -> dl4j.Network:
    output = dl4j.OutputLayer.Builder(dl4j.LossFunctions.LossFunction.XENT).activation(dl4j.Activation.SIGMOID)
    layers = [*([embedding.nOut(dim).build()] if embedding else []), output.nIn(dim).nOut(1).build()]
    return dl4j.Network(dl4j.NeuralNetConfiguration.Builder().seed(0).updater(updater).list(*layers).build())


def main() -> None:
    parser = argparse.ArgumentParser(description="Times a DL4J step with three embedding layers.")
    parser.add_argument("--ids", type=int, default=1_000_000)
    parser.add_argument("--dim", type=int, default=32)
    parser.add_argument("--batch", type=int, default=1024)
    parser.add_argument("--rounds", type=int, default=7)
    arguments = parser.parse_args()
    ids, dim = arguments.ids, arguments.dim
    random = np.random.default_rng(0)

    def batches(count: int) -> list[tuple[Any, Any]]:
        shape = (arguments.batch, 1)
        return [(random.integers(ids, size=shape), random.integers(2, size=shape).astype("f4")) for _ in range(count)]

    ours = lazy_adam.create_hash_optimizer(0.001)
    hashed = network(dl4j.HashEmbeddingLayer.Builder(), ours, dim)
    hashed.tables["layer0"].lookup(np.arange(ids))
    hashed.fit(batches(50 * arguments.rounds), progress=False)  # warms up the code that all three share
    networks = {
        BASELINE: network(dl4j.EmbeddingLayer.Builder().nIn(ids), dl4j.Adam(0.001), dim),
        "EmbeddingLayer, LazyAdam": network(dl4j.EmbeddingLayer.Builder().nIn(ids), ours, dim),
        "HashEmbeddingLayer, LazyAdam": hashed,
        FLOOR: network(None, ours, dim),
    }
    rows = random.normal(0, 0.01, (arguments.batch, dim)).astype("f4")

    times: dict[str, list[float]] = {name: [] for name in networks}
    for _ in range(1 + arguments.rounds):
        for name, net in networks.items():
            data = batches(5 if name.startswith("EmbeddingLayer") else 200)
            given = [(rows, labels) for _, labels in data] if name == FLOOR else data
            start = time.perf_counter()
            net.fit(given, progress=False)
            times[name].append((time.perf_counter() - start) / len(data) * 1e3)

    print(f"{ids:,} ids x {dim}, batches of {arguments.batch:,}; {mx.info()}")
    baseline = statistics.median(times[BASELINE][1:])
    for name, (_, *rounds) in times.items():
        median = statistics.median(rounds)
        print(f"{name:30} {median:8.2f} ms ({min(rounds):.2f} to {max(rounds):.2f}) {baseline / median:6.1f}x")


if __name__ == "__main__":
    main()
