"""Finds at the start what would otherwise fail, or destroy an input, after all the work."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from mxbridge._cli import plot
from mxbridge._jvm.lifecycle import java_path


def check_destinations(outputs: Mapping[str, str | None], inputs: Mapping[str, Iterable[str]]) -> None:
    """Takes the file that each option writes, and the files that are read in each role."""
    taken = {Path(name).resolve(): role for role, names in inputs.items() for name in names}
    for role, name in outputs.items():
        if name is None:
            continue
        path = Path(name).resolve()
        if path in taken:
            raise ValueError(f"--{role} {name} would overwrite the {taken[path]} file: choose another name")
        if path.exists() and not path.is_file():
            raise ValueError(f"--{role} {name} is a folder or a device: give the name of a file")
        if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
            raise ValueError(f"--{role} {name} is not in a folder that exists and can be written to")
        if role == "plot":
            plot.check(Path(name))
        java_path(name, f"--{role}")  # refuses a name that Java cannot spell
        taken[path] = role
