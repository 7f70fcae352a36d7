"""``mxbridge doctor``."""

import importlib.metadata
import platform
from argparse import Namespace
from collections.abc import Callable

import jpype

import mxbridge
from mxbridge._cli.terminal import printable, start_jvm_quietly
from mxbridge._errors import JvmError
from mxbridge._jvm import JARS
from mxbridge._jvm.classes import Host
from mxbridge._jvm.discovery import find_runtime

_OK, _NOTE, _FAILED = "ok", "note", "FAILED"
_Finding = tuple[str, str]


def run(arguments: Namespace) -> int:
    """Prints a line for each check, and stops at one that fails, as the rest depend on it."""
    checks: dict[str, Callable[[], _Finding]] = {
        "python": _python,
        "java": _java,
        "jars": _jars,
        "kernel": _kernel,
        "nd4j": _nd4j,
        "plots": lambda: _optional("matplotlib", "matplotlib", "--plot"),
        "spark": lambda: _optional("pyspark", "'pyspark>=3.5,<5'", "mxbridge.spark"),
    }
    for name, check in checks.items():
        try:
            status, detail = check()
        except JvmError as error:
            status, detail = _FAILED, str(error)
        except (jpype.JException, TypeError) as error:  # JPype reports a missing class as a TypeError
            status, detail = _FAILED, f"{error}: reinstall mxbridge on this machine, for its own jars and native code"
        print(f"{status:8}{name:8}{printable(detail)}", flush=True)
        if status == _FAILED:
            return 1
    return 0


def _python() -> _Finding:
    versions = ", ".join(f"{name} {_version(name)}" for name in ("mxbridge", "jpype1", "numpy", "pyarrow"))
    return _OK, f"{platform.python_version()} on {platform.system()} {platform.machine()}; {versions}"


def _java() -> _Finding:
    runtime = find_runtime()
    return _OK, f"JVM {runtime.version} at {runtime.home}"


def _jars() -> _Finding:
    start_jvm_quietly()
    return _OK, f"{len(list(JARS.glob('*.jar')))} in {JARS}"


def _kernel() -> _Finding:
    if Host().kernel() == "simd":
        return _OK, "simd"
    return _NOTE, f"scalar, which gives the same results more slowly: {Host().why_no_simd()}"


def _nd4j() -> _Finding:
    """A table's rows are in ND4J's native memory, so one step on one proves the whole path."""
    from mxbridge.optimizers.gradient_descent import create_hash_optimizer

    with mxbridge.create_table(1, create_hash_optimizer(0.5), initializer=mxbridge.initializers.zeros()) as table:
        table.apply_gradients([7], [[2.0]])
        weight = table.lookup([7]).item()
    if weight != -1:
        return _FAILED, f"a step of 0.5 × 2 gave {weight}, not -1: reinstall mxbridge, and report it if that remains"
    return _OK, f"{mxbridge.info()['nd4j']}; a training step on its native memory is correct"


def _optional(package: str, requirement: str, user: str) -> _Finding:
    if version := _version(package):
        return _OK, f"{package} {version}"
    return _NOTE, f"{package} is not installed, and only {user} needs it: pip install {requirement}"


def _version(package: str) -> str:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return ""
