"""Runs the benchmark, and writes speed.json, speed.md and speed.png."""

from __future__ import annotations

import argparse
import contextlib
import dataclasses
import json
import os
import platform
import re
import sys
from pathlib import Path
from typing import Any

from speed import chart
from speed.race import ID_MAP, race
from speed.worker import Worker
from speed.works import WORKS

DETAILS = (
    "one_key_microseconds",
    "heap_bytes_per_step",
    "adagrad_milliseconds_by_dim",
    "two_thread_speedup",
    "growth",
    "growth_with_a_hint",
    "seconds_to_first_step",
)
COMPARED = ("growth", "seconds_to_first_step")
# The peers allocate large temporaries at each step, and are 5 to 40% faster if glibc keeps that memory.
KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(1 << 30), "MALLOC_TRIM_THRESHOLD_": str(1 << 32)}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="speed", description=__doc__)
    parser.add_argument("--java-home", action="append", help="a JDK to run mxbridge on; may be repeated")
    parser.add_argument("--torch-python", help="a Python that has torch, fbgemm-gpu-cpu and pandas")
    parser.add_argument("--tensorflow-python", help="a Python that has tensorflow-cpu")
    parser.add_argument("--against", type=Path, help="another built checkout's python folder, for growth and the start")
    parser.add_argument("--only", nargs="+", choices=[*WORKS, *DETAILS], default=[*WORKS, *DETAILS])
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--output", type=Path, default=Path("build/bench"))
    return parser.parse_args()


def processor() -> str:
    with contextlib.suppress(OSError, TypeError):
        return re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[1]
    return platform.processor()


def run_races(options: argparse.Namespace, jdks: list[dict[str, str]], report: dict[str, Any]) -> None:
    with contextlib.ExitStack() as stack:

        def start(python: str, module: str, environment: dict[str, str]) -> Worker:
            worker = Worker(os.path.abspath(python), module, options.threads, environment)  # noqa: PTH100
            stack.callback(worker.close)
            report["versions"].append(worker.ask("versions"))
            return worker

        ours = {}
        for jdk in jdks:
            worker = start(sys.executable, "with_mxbridge", jdk)
            ours[f"JDK {report['versions'][-1]['java'].split('.')[0]}"] = worker, "mxbridge"
        peers = {"dl4j": next(iter(ours.values()))[0]}
        if options.torch_python:
            worker = start(options.torch_python, "with_torch", KEEP_MEMORY)
            peers |= dict.fromkeys(("pytorch", "fbgemm", ID_MAP), worker)
        if options.tensorflow_python:
            peers["tensorflow"] = start(options.tensorflow_python, "with_tensorflow", KEEP_MEMORY)

        for work in (work for work in WORKS if work in options.only):
            for case in WORKS[work].cases:
                names = [*WORKS[work].peers, *([ID_MAP] if case.distribution else [])]
                entrants = ours | {name: (peers[name], name) for name in names if name in peers}
                result = race(dataclasses.replace(case, threads=options.threads), entrants, options.rounds)
                report["races"].append({"work": work, **result})


def measure(name: str, jdk: dict[str, str]) -> Any:
    with contextlib.closing(Worker(sys.executable, "details", 1, jdk)) as worker:
        figures = worker.ask("measure", name)
    print(f"{name}: {figures}", file=sys.stderr)
    return figures


def main() -> None:
    options = parse()
    jdks = [{"JAVA_HOME": home} for home in options.java_home] if options.java_home else [{}]
    report: dict[str, Any] = {"processor": processor(), "cores": os.cpu_count(), "versions": [], "races": []}
    if set(WORKS) & set(options.only):
        run_races(options, jdks, report)
    report["details_by_jdk"] = [{name: measure(name, jdk) for name in DETAILS if name in options.only} for jdk in jdks]
    if options.against:
        other = jdks[0] | {"PYTHONPATH": str(options.against.resolve())}
        report["details_of_the_other"] = {name: measure(name, other) for name in COMPARED if name in options.only}

    options.output.mkdir(parents=True, exist_ok=True)
    summary = chart.table(report["races"])
    (options.output / "speed.json").write_text(json.dumps(report, indent=1) + "\n")
    (options.output / "speed.md").write_text(summary + "\n")
    chart.draw(report["races"], options.threads, options.output / "speed.png")
    print(summary)


if __name__ == "__main__":
    main()
