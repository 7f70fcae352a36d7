"""Plots a ridge objective against wall time for coded, replicated, uncoded and wait-for-all runs.

All four use L-BFGS on eight worker threads, under the same injected delays. Needs the ``plot`` extra.
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from mxbridge.coding import EncodedRidge, RoundPolicy

WORKERS, ROWS, FEATURES, ALPHA = 8, 120, 200, 6.0
RUNS = {
    "coded, first 3": {"frame": "steiner", "k": 3, "max_iter": 150},
    "replicated, first 3": {"frame": "replication", "k": 3, "max_iter": 150},
    "uncoded, first 3": {"frame": "identity", "k": 3, "max_iter": 150},
    "wait for all 8": {"frame": "identity", "k": WORKERS, "tol": 1e-3},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--delay", type=float, default=0.1, help="seconds that a straggler sleeps (default: 0.1)")
    parser.add_argument("--output", type=Path, default=Path("encoded_ridge.png"))
    arguments = parser.parse_args()

    random = np.random.default_rng(0)
    X = random.normal(size=(ROWS, FEATURES))
    y = X @ random.normal(size=FEATURES) + random.normal(size=ROWS)
    optimum = EncodedRidge(ALPHA).fit(X, y).objective_

    # In each round, a worker straggles with probability 1/4, and otherwise takes up to a tenth as long.
    shape = (1000, WORKERS)
    delays = arguments.delay * np.where(random.random(shape) < 0.25, 1, random.random(shape) / 10)

    figure = Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.subplots()
    print(f"{'run':<20} {'final / optimal':>15} {'within 10% from':>16}")
    for name, settings in RUNS.items():
        model = EncodedRidge(ALPHA, workers=WORKERS, policy=RoundPolicy(delays=delays), **settings).fit(X, y)
        seconds, ratios = model.history_.seconds, model.history_.objective / optimum
        axes.plot(seconds, ratios - 1, label=name)
        staying_close = seconds[np.maximum.accumulate(ratios[::-1])[::-1] < 1.1]
        since = f"{staying_close[0]:.2f} s" if len(staying_close) else "never"
        print(f"{name:<20} {ratios[-1]:>15.3f} {since:>16}")

    axes.set(xlabel="wall time (s)", ylabel="objective / optimum − 1", yscale="log", ylim=(1e-3, None))
    axes.set_title(f"Ridge by L-BFGS, with injected delays of {arguments.delay:g} s")
    axes.legend()
    figure.savefig(arguments.output, dpi=120)
    print(f"wrote {arguments.output}")


if __name__ == "__main__":
    main()
