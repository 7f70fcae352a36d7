"""One library in a process of its own. It answers each line of JSON on its input with one on its output."""

from __future__ import annotations

import gc
import importlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from speed.workload import Case, Contender


class Worker:
    """The parent's end."""

    def __init__(self, python: str, module: str, threads: int, environment: dict[str, str]) -> None:
        limits = ("OMP_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS")
        self._process = subprocess.Popen(
            [python, "-m", "speed.worker", module],
            cwd=Path(__file__).parent.parent,
            env={**os.environ, **dict.fromkeys(limits, str(threads)), "TF_CPP_MIN_LOG_LEVEL": "3", **environment},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def ask(self, command: str, *arguments: object) -> Any:
        print(json.dumps([command, *arguments]), file=self._process.stdin, flush=True)
        if not (answer := self._process.stdout.readline()):
            raise RuntimeError(f"{self._process.args} stopped at {command}{arguments}")
        return json.loads(answer)

    def close(self) -> None:
        self._process.communicate()


class Commands:
    """The child's end."""

    def __init__(self, module: str) -> None:
        self._library = importlib.import_module(f"speed.{module}")
        self._contenders: dict[str, tuple[Case, Contender]] = {}

    def versions(self) -> dict[str, str]:
        return self._library.versions()

    def build(self, key: str, contender: str, fields: dict[str, Any]) -> None:
        case = Case(**fields)
        self._contenders[key] = case, getattr(self._library, contender)(case)

    def run(self, key: str, first_step: int, steps: int) -> list[float]:
        """Returns each step's milliseconds."""
        case, contender = self._contenders[key]
        durations = []
        for rows in [case.batch(step) for step in range(first_step, first_step + steps)]:
            prepared = contender.prepare(rows)
            start = time.perf_counter()
            contender.step(prepared)
            durations.append((time.perf_counter() - start) * 1e3)
        return durations

    def sample(self, key: str) -> list[list[float]]:
        case, contender = self._contenders[key]
        return contender.read(case.sample()).tolist()

    def looked_up(self, key: str) -> list[list[float]]:
        """Takes one more step, and returns the start of its lookup."""
        case, contender = self._contenders[key]
        return np.asarray(contender.step(contender.prepare(case.batch(0))))[:100].tolist()

    def clear(self) -> None:
        self._contenders.clear()
        gc.collect()

    def measure(self, name: str) -> Any:
        """Runs one of the library's own measurements."""
        return getattr(self._library, name)()


if __name__ == "__main__":
    with os.fdopen(os.dup(1), "w") as answers:
        os.dup2(2, 1)  # libraries print, and that must not be taken for an answer
        commands = Commands(sys.argv[1])
        for line in sys.stdin:
            command, *arguments = json.loads(line)
            print(json.dumps(getattr(commands, command)(*arguments)), file=answers, flush=True)
