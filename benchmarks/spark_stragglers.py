"""Loss against wall time on Spark, when 2 of 8 workers are delayed in every step, and when none is.

It starts a standalone cluster on loopback. Its two machines are 127.0.0.1 and 127.0.0.2, because Spark never speculates
on the host of the slow task. On macOS, add the second with `sudo ifconfig lo0 alias 127.0.0.2`.
"""

import argparse
import contextlib
import os
import runpy
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyspark
from matplotlib.figure import Figure
from pyspark.sql import DataFrame, SparkSession

import mxbridge as mx
import mxbridge.spark
from mxbridge.coding import GradientCode, RoundPolicy, gradient_code

TOOLCHAIN = Path(__file__).resolve().parents[1] / "gradle" / "toolchain.py"
WORKERS, STRAGGLERS = 8, 2
FIELDS, BATCH = 8, 2048
HOSTS = ("127.0.0.1", "127.0.0.2")
BASELINE, SPECULATION = "wait for all", "Spark's speculation"
EAGER_SPECULATION = {
    "spark.speculation": "true",
    "spark.speculation.interval": "20ms",
    "spark.speculation.quantile": "0.75",
    "spark.speculation.multiplier": "1.5",
}


@dataclass(frozen=True)
class Curve:
    seconds: np.ndarray
    losses: np.ndarray

    @property
    def per_step(self) -> float:
        return self.seconds[-1] / len(self.seconds)


def strategies() -> dict[str, tuple[GradientCode, float | None]]:
    """Each one's code, and the seconds after which it relaunches."""
    n, s = WORKERS, STRAGGLERS
    return {
        BASELINE: (gradient_code("wait_all", n, 0), None),
        SPECULATION: (gradient_code("wait_all", n, 0), None),
        "relaunch after 0.15 s": (gradient_code("wait_all", n, 0), 0.15),
        "drop the slowest": (gradient_code("drop_slowest", n, s), None),
        "fractional (s = 3)": (gradient_code("fractional", n, 3), None),
        "cyclic": (gradient_code("cyclic", n, s), None),
        "Reed–Solomon": (gradient_code("reed_solomon", n, s), None),
        "hierarchical": (gradient_code("hierarchical", n, 1, edges=2, edge_stragglers=1), None),
        "coupon": (gradient_code("coupon", n, s), None),
        "approximate": (gradient_code("approximate", n, s), None),
        "stochastic": (gradient_code("stochastic", n, s), None),
    }


@contextlib.contextmanager
def standalone_cluster(folder: str) -> Iterator[str]:
    """Gives the master's URL."""
    home = Path(pyspark.__file__).parent
    os.environ.update(
        SPARK_HOME=str(home), SPARK_SCALA_VERSION="2.12", SPARK_LOCAL_IP=HOSTS[0], SPARK_LOCAL_DIRS=folder
    )
    # Five JVMs share this machine, and their optimizing compilers would favour whichever strategy ran last.
    os.environ["JDK_JAVA_OPTIONS"] = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    os.environ["JAVA_HOME"] = str(runpy.run_path(str(TOOLCHAIN))["jdk"]())  # the build's JDK 17, which Spark needs too
    with socket.create_server((HOSTS[0], 0)) as probe:
        port = probe.getsockname()[1]
    url = f"spark://{HOSTS[0]}:{port}"

    with contextlib.ExitStack() as daemons, Path(folder, "daemons.log").open("w") as log:

        def launch(kind: str, host: str, *options: str) -> None:
            command = [home / "bin" / "spark-class", f"org.apache.spark.deploy.{kind}", "--host", host]
            environment = {**os.environ, "SPARK_LOCAL_IP": host}
            process = subprocess.Popen(
                [*command, "--webui-port", "0", *options], env=environment, stdout=log, stderr=log
            )
            daemons.enter_context(process)
            daemons.callback(process.terminate)

        launch("master.Master", HOSTS[0], "--port", str(port))
        await_port(port, Path(log.name))
        for host in HOSTS:
            launch("worker.Worker", host, "--cores", "4", "--memory", "1g", "--work-dir", f"{folder}/{host}", url)
        yield url


def await_port(port: int, log: Path) -> None:
    for _ in range(600):
        with contextlib.suppress(ConnectionRefusedError), socket.create_connection((HOSTS[0], port)):
            return
        time.sleep(0.1)
    sys.exit(f"Spark's master did not start:\n{log.read_text()}")


def session(url: str, extra: dict[str, str]) -> SparkSession:
    quiet = {"spark.log.level": "ERROR", "spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
    settings = {**mxbridge.spark.settings(ship_jars=False), **quiet, "spark.speculation": "false", **extra}
    return SparkSession.builder.master(url).config(map=settings).getOrCreate()


def clicks(spark: SparkSession, rows: int) -> DataFrame:
    """Skewed ids out of 10,000 in each field. Each id moves the log odds by a fixed amount."""
    ids = [f"int(pow(10000, pmod(hash(id, {field}), 1000000) / 1e6)) as f{field}" for field in range(FIELDS)]
    log_odds = " + ".join(f"(pmod(hash(f{field}, {field}), 201) - 100) / 100" for field in range(FIELDS))
    label = f"pmod(hash(id), 1000000) / 1e6 < 1 / (1 + exp(-({log_odds}))) as clicked"
    return spark.range(rows, numPartitions=WORKERS).selectExpr("id", *ids).selectExpr("*", label).drop("id").cache()


def estimator(epochs: int = 1) -> mx.FMClassifier:
    return mx.FMClassifier(factors=8, factor_l2=0.03, epochs=epochs, batch_size=BATCH)


def train(data: DataFrame, code: GradientCode, policy: RoundPolicy, epochs: int = 1) -> Curve:
    """The clock starts with the first step, once the data is cached."""
    ends: list[float] = []
    model = mxbridge.spark.fit(
        estimator(epochs), data, "clicked", code=code, policy=policy, on_step=lambda _: ends.append(time.perf_counter())
    )
    return Curve(np.array(ends) - ends[0] + model.history_[0].waited, np.array([step.loss for step in model.history_]))


def seconds_per_step_alone(data: DataFrame) -> float:
    """The same model in this process. The time includes encoding the rows."""
    table = pa.Table.from_pylist([row.asDict() for row in data.collect()])
    estimator(5).fit(table, "clicked")
    start = time.perf_counter()
    estimator().fit(table, "clicked")
    return (time.perf_counter() - start) * BATCH / len(table)


def plot(curves: dict[str, list[Curve]], delay: float, file: Path) -> None:
    figure = Figure(figsize=(12, 4.5), layout="constrained")
    titles = (f"{STRAGGLERS} of {WORKERS} workers delayed by {delay:g} s a step (injected)", "No stragglers")
    for side, (axes, title) in enumerate(zip(figure.subplots(1, 2, sharey=True), titles, strict=True)):
        for name, both in curves.items():
            style = {"color": "black"} if name == BASELINE else {}
            axes.plot(both[side].seconds, both[side].losses, label=name, **style)
        axes.set(title=title, xlabel="wall time (s)")
    figure.axes[0].set_ylabel("log loss of each batch, before its update")
    figure.axes[0].legend(ncols=2)
    file.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(file, dpi=100)


def report(curves: dict[str, list[Curve]]) -> None:
    waiting = curves[BASELINE]
    print(f"{'':24}{'delayed':>12}{'speed-up':>10}{'last loss':>11}{'no delays':>12}{'cost':>8}")
    for name in strategies():
        delayed, calm = curves[name]
        print(
            f"{name:24}{delayed.per_step * 1e3:9.0f} ms{waiting[0].per_step / delayed.per_step:9.1f}×"
            f"{delayed.losses[-1]:11.4f}{calm.per_step * 1e3:9.0f} ms{calm.per_step / waiting[1].per_step:7.2f}×"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--delay", type=float, default=1.0, help="seconds")
    parser.add_argument("--plot", type=Path, default=Path("build/spark_stragglers.png"))
    arguments = parser.parse_args()

    slow = np.array([np.arange(WORKERS) < STRAGGLERS] * arguments.steps)
    delays = arguments.delay * np.random.default_rng(0).permuted(slow, axis=1)
    curves = {}
    with tempfile.TemporaryDirectory() as folder, standalone_cluster(folder) as url:
        for speculating in (False, True):  # an application cannot change this once it runs
            with session(url, EAGER_SPECULATION if speculating else {}) as spark:
                data = clicks(spark, arguments.steps * BATCH)
                train(data, gradient_code("cyclic", WORKERS, STRAGGLERS), RoundPolicy(), epochs=3)  # warms the JITs
                for name, (code, relaunch) in strategies().items():
                    if (name == SPECULATION) == speculating:
                        policies = [RoundPolicy(relaunch_after=relaunch, delays=each) for each in (delays, None)]
                        curves[name] = [train(data, code, policy) for policy in policies]
                        print(f"{name}: {curves[name][0].seconds[-1]:.1f} s with delays", file=sys.stderr)
                if speculating:
                    alone = seconds_per_step_alone(data)

    report(curves)
    print(f"One process, without Spark, takes {alone * 1e3:.1f} ms a step.")
    plot(curves, arguments.delay, arguments.plot)
    print(f"The plot is {arguments.plot}")


if __name__ == "__main__":
    main()
