"""How long it takes to plan for 64 workers and 1,000 rounds, from the first call in a new JVM on."""

import argparse
import time

import numpy as np

import mxbridge as mx

EDGES = 8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=64)
    parser.add_argument("--rounds", type=int, default=1000)
    arguments = parser.parse_args()

    random = np.random.default_rng(0)
    delays = 1 + random.pareto(1.5, (arguments.rounds, arguments.workers))
    everything = {"speeds": random.uniform(1, 4, arguments.workers), "edges": EDGES, "spare_slots": arguments.workers}
    mx.start_jvm()
    for name, options in {"speeds, edges and spare slots": everything, "equal workers": {}}.items():
        seconds = []
        for _ in range(3):
            start = time.perf_counter()
            plan = mx.coding.plan(delays, work=arguments.workers / 2, **options)
            code = plan.code
            seconds.append(time.perf_counter() - start)
        print(f"{name}: {len(plan.candidates)} candidates in {seconds[0]:.2f} s at first, {min(seconds):.2f} s at best")
        print(f"  {plan.reason} It has {code.matrix.shape[1]} parts.")


if __name__ == "__main__":
    main()
