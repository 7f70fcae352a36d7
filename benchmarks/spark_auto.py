"""code="auto" against fixed codes on Spark, with no delays, heavy-tailed ones, and one slow worker.

It runs on the cluster of spark_stragglers.py. Every run of a scenario meets the same injected delays.
"""

import argparse
import tempfile
import time
from dataclasses import dataclass

import numpy as np
from pyspark.sql import DataFrame
from spark_stragglers import HOSTS, clicks, session, standalone_cluster

import mxbridge as mx
import mxbridge.spark
from mxbridge.coding import GradientCode, Plan, RoundPolicy, gradient_code

WORKERS = 4


@dataclass(frozen=True)
class Run:
    waited: float
    step: float
    whole: float
    plan: Plan | None


def scenarios(rounds: int) -> dict[str, np.ndarray]:
    tail = np.random.default_rng(0).pareto(1.2, (rounds, WORKERS))
    return {
        "no delays": np.zeros(WORKERS),
        "heavy-tailed: 40 ms × (Pareto(1.2) − 1), at most 2 s": np.minimum(0.04 * tail, 2),
        "one worker 0.3 s late": 0.3 * (np.arange(WORKERS) == 1),
    }


def fixed_codes() -> dict[str, GradientCode]:
    """The best equal code for each s, under its name as a candidate."""
    schemes = {s: "cyclic" if WORKERS % (s + 1) else "fractional" for s in range(1, WORKERS)}
    coded = {f"{scheme}, s = {s}": gradient_code(scheme, WORKERS, s) for s, scheme in schemes.items()}
    return {"wait_all": gradient_code("wait_all", WORKERS, 0), **coded}


def train(data: DataFrame, code: GradientCode | str, delays: np.ndarray | None, batch: int, epochs: int) -> Run:
    ends: list[float] = []
    start = time.perf_counter()
    model = mxbridge.spark.fit(
        mx.FMClassifier(factors=8, factor_l2=0.03, epochs=epochs, batch_size=batch),
        data,
        "clicked",
        code=code,
        policy=RoundPolicy(delays=delays),
        on_step=lambda _: ends.append(time.perf_counter()),
    )
    waits = [step.waited for step in model.history_]
    step = (ends[-1] - ends[0] + waits[0]) / len(ends)
    return Run(float(np.mean(waits)), step, ends[-1] - start, getattr(model, "plan_", None))


def report(scenario: str, auto: Run, fixed: dict[str, Run]) -> None:
    predicted = {candidate.name: candidate.seconds for candidate in auto.plan.candidates} | {"auto": auto.plan.seconds}
    print(
        f"\n{scenario}\n  {auto.plan.reason}\n  {'ms':20}{'predicted wait':>16}{'measured wait':>16}{'whole step':>13}"
    )
    for name, run in {**fixed, "auto": auto}.items():
        forecast = f"{predicted[name] * 1e3:.0f}" if name in predicted else "unknown"
        print(f"  {name:20}{forecast:>16}{run.waited * 1e3:16.0f}{run.step * 1e3:13.0f}")
    ratio = auto.step / min(run.step for run in fixed.values())
    share = auto.plan.probe_seconds / auto.whole
    print(f"  auto takes {ratio:.2f}× the best fixed code's step, and probed for {share:.1%} of its run", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=40, help="of a fixed code, which is one epoch")
    parser.add_argument("--epochs", type=int, default=6, help="of auto, whose probe grows with the run")
    parser.add_argument("--batch", type=int, default=4096)
    arguments = parser.parse_args()

    slots = {"spark.cores.max": str(WORKERS), "spark.executor.cores": str(WORKERS // len(HOSTS))}
    with tempfile.TemporaryDirectory() as folder, standalone_cluster(folder) as url, session(url, slots) as spark:
        data = clicks(spark, arguments.steps * arguments.batch)
        train(data, gradient_code("cyclic", WORKERS, 1), None, arguments.batch, 1)  # warms the JITs
        train(data, "auto", None, arguments.batch, 1)
        for scenario, delays in scenarios(arguments.steps).items():
            auto = train(data, "auto", delays, arguments.batch, arguments.epochs)
            fixed = {name: train(data, code, delays, arguments.batch, 1) for name, code in fixed_codes().items()}
            report(scenario, auto, fixed)


if __name__ == "__main__":
    main()
