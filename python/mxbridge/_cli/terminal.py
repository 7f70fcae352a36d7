"""What the commands show: aligned facts, progress, and nothing that a user's text could turn into a control code."""

import io
import os
import sys
import tempfile
import time
from collections.abc import Iterable
from typing import Any

import jpype

from mxbridge._jvm.classes import Host
from mxbridge._jvm.flags import user_flags
from mxbridge._jvm.lifecycle import start, start_for_a_command

_SECONDS_BETWEEN_LINES = 5

_JVM_FLAGS = (
    # Tables are off the heap, so a small one keeps memory flat.
    "-XX:+UseSerialGC",
    "-Xms64m",
    "-Xmn16m",
    # By default the optimising compiler spends seconds on code that only loads classes, while our loops wait for it.
    "-XX:Tier4InvocationThreshold=100000",
    "-XX:Tier4CompileThreshold=300000",
    "-XX:Tier4BackEdgeThreshold=400000",
)


def printable(text: str) -> str:
    """The text on one line, with its control characters spelt out."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def print_table(rows: Iterable[Iterable[str]]) -> None:
    """Prints rows with their columns aligned."""
    table = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for row in table:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def note(message: str) -> None:
    """Prints one line on standard error."""
    print(f"mxbridge: {printable(message)}", file=sys.stderr)


def reserve_stdout() -> None:
    """Leaves standard output to ``sys.stdout``. Whatever the JVM or native code prints there goes to standard error."""
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout is sys.__stdout__ and sys.stderr is not None:
        sys.stdout.flush()
        buffering = 1 if sys.stdout.write_through else -1  # by line for `python -u`
        sys.stdout = os.fdopen(os.dup(1), "w", buffering, sys.stdout.encoding, closefd=False)
        os.dup2(2, 1)


def start_jvm_quietly() -> None:
    """Starts the JVM, and passes on all that it says except its notice about the Vector API, which no flag stops."""
    sys.stderr.flush()
    with tempfile.TemporaryFile() as said:
        original = os.dup(2)
        os.dup2(said.fileno(), 2)
        try:
            _start_jvm()
        finally:
            os.dup2(original, 2)
            os.close(original)
            said.seek(0)
            lines = said.read().decode(errors="replace").splitlines(keepends=True)
            sys.stderr.writelines(line for line in lines if "Using incubator modules" not in line)


def _start_jvm() -> None:
    if jpype.isJVMStarted():
        start()
        return
    given = user_flags()
    # Ours only work together, and the JVM refuses to start with two collectors.
    tuning = () if any(flag.startswith("-X") for flag in given) else _JVM_FLAGS
    # Standard error is held back just now, so the last words of a JVM that cannot start would be lost there.
    start_for_a_command(["-XX:-DisplayVMOutputToStderr", *tuning])
    if not any(flag.startswith("-Dmxbridge.threads=") for flag in given):
        Host().set_threads(max(Host().threads() - 1, 1))  # one core reads the file


class Progress:
    """A bar on a terminal. Elsewhere, a line at the end of each stage and every few seconds."""

    def __init__(self, loss_name: str) -> None:
        self._loss_name = loss_name
        self._bar: Any = None
        self._last_line = time.monotonic()

    def __call__(self, stage: str, share: float, loss: float | None) -> None:
        figure = "" if loss is None else f"{self._loss_name} {loss:.4f}"
        if sys.stderr.isatty():
            self._draw(stage, share, figure)
        elif share >= 1 or time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES:
            print(f"{stage}: {share:.0%} {figure}".rstrip(), file=sys.stderr, flush=True)
            self._last_line = time.monotonic()

    def close(self) -> None:
        """Leaves the cursor on a fresh line."""
        if self._bar is not None:
            self._bar.close()
            self._bar = None

    def _draw(self, stage: str, share: float, figure: str) -> None:
        from tqdm import tqdm

        if self._bar is None:
            self._bar = tqdm(desc=stage, total=1, bar_format="{l_bar}{bar}| {elapsed}<{remaining}{postfix}")
        self._bar.set_postfix_str(figure, refresh=False)
        self._bar.update(min(share, 1) - self._bar.n)
        if share >= 1:
            self.close()
