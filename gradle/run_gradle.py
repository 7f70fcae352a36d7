"""Runs Gradle on this project, for the Makefile and the wheel's build hook alike."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path

import toolchain

ROOT = Path(__file__).resolve().parent.parent


def run_gradle(*arguments: str) -> int:
    """Runs Gradle with these arguments and returns its exit status."""
    command = [toolchain.gradle(), "--project-dir", str(ROOT), "--console=plain", "--quiet", *arguments]
    return subprocess.run(command, env=toolchain.environment(), check=False).returncode


if __name__ == "__main__":
    sys.exit(run_gradle(*sys.argv[1:]))
