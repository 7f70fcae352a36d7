"""Finds the tools that build this project. One that is missing is fetched from conda-forge, once, into a cache."""

from __future__ import annotations

import asyncio
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

JDK = 17
OLDEST_GRADLE = (8, 5)
FETCHED_GRADLE = "9.3.1"
FETCHED_MAVEN = "3.9"


def jdk() -> Path:
    """The home of a JDK 17, whichever Java is the default.

    Spark 3.5 needs that one. So do the SIMD kernels: javac cannot target an older release of an incubating module.
    """
    for home in _installed_javas():
        release = home / "release"
        if release.is_file() and f'JAVA_VERSION="{JDK}' in release.read_text() and _program(home, "javac"):
            return home
    return _from_conda_forge("openjdk", str(JDK), "javac", alone=False).resolve().parents[1]


def environment() -> dict[str, str]:
    """The variables that Gradle and Maven run with."""
    return {**os.environ, "JAVA_HOME": str(jdk()), "MXBRIDGE_PYTHON": sys.executable}


def gradle() -> str:
    """``$GRADLE``, or a new enough Gradle on ``PATH``, or else conda-forge's."""
    if chosen := os.environ.get("GRADLE"):
        return chosen
    if installed := shutil.which("gradle"):
        done = subprocess.run([installed, "--version"], env=environment(), capture_output=True, text=True, check=False)
        found = re.search(r"Gradle (\d+)\.(\d+)", done.stdout)
        if found and (int(found[1]), int(found[2])) >= OLDEST_GRADLE:
            return installed
    return str(_from_conda_forge("gradle", FETCHED_GRADLE, "gradle", alone=True))


def maven() -> str:
    """The Maven on ``PATH``, or else conda-forge's. Only the Java example's test needs it."""
    return shutil.which("mvn") or str(_from_conda_forge("maven", FETCHED_MAVEN, "mvn", alone=True))


def _installed_javas() -> Iterator[Path]:
    if home := os.environ.get("JAVA_HOME"):
        yield Path(home)
    if javac := shutil.which("javac"):
        yield Path(javac).resolve().parents[1]
    yield from sorted(Path("/usr/lib/jvm").glob("*"))
    yield from sorted(Path("/Library/Java/JavaVirtualMachines").glob("*/Contents/Home"))


def _program(home: Path, name: str) -> str | None:
    return shutil.which(name, path=home / "bin")


def _from_conda_forge(package: str, version: str, program: str, *, alone: bool) -> Path:
    """Returns a program of a package, which is installed with its dependencies unless ``alone``."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "mxbridge"
    prefix = cache / f"{package}-{version}"
    if not prefix.exists():
        print(f"Fetching {package} {version} from conda-forge", file=sys.stderr)
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:  # so that an interrupted fetch leaves no half prefix
            staged = Path(scratch, "prefix")
            asyncio.run(_install(package, version, staged, alone=alone))
            if not prefix.exists():
                staged.rename(prefix)
    found = filter(None, (_program(folder.parent, program) for folder in prefix.glob("**/bin")))
    return Path(min(found, key=len))


async def _install(package: str, version: str, prefix: Path, *, alone: bool) -> None:
    import rattler

    solved = await rattler.solve(
        ["conda-forge"], [f"{package} {version}.*"], virtual_packages=rattler.VirtualPackage.detect()
    )
    wanted = [record for record in solved if not alone or record.name.normalized == package]
    await rattler.install(wanted, prefix, show_progress=False)
