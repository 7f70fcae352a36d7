"""Runs Gradle on this project, for the Makefile and the wheel's build hook alike.

Gradle is ``$GRADLE``, or a new enough one on ``PATH``, or else conda-forge's, fetched once into the user's cache.
The same route supplies a JDK where there is no ``javac``.
"""

from __future__ import annotations

import asyncio
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FETCHED_GRADLE = "9.3.1"
OLDEST_GRADLE = (8, 5)
JDK = 17


def run_gradle(*arguments: str) -> int:
    """Runs Gradle with these arguments and returns its exit status."""
    environment = {**os.environ, "JAVA_HOME": str(_jdk()), "MXBRIDGE_PYTHON": sys.executable}
    command = [_gradle(environment), "--project-dir", str(ROOT), "--console=plain", "--quiet", *arguments]
    return subprocess.run(command, env=environment, check=False).returncode


def _gradle(environment: dict[str, str]) -> str:
    if chosen := os.environ.get("GRADLE"):
        return chosen
    installed = shutil.which("gradle")
    if installed and _version([installed, "--version"], r"Gradle (\d+)\.(\d+)", environment) >= OLDEST_GRADLE:
        return installed
    prefix = _from_conda_forge("gradle", FETCHED_GRADLE, alone=True)
    return str(_find(prefix, "gradle.bat" if os.name == "nt" else "gradle"))


def _jdk() -> Path:
    home = os.environ.get("JAVA_HOME")
    javac = (home and shutil.which("javac", path=Path(home, "bin"))) or shutil.which("javac")
    if not javac or _version([javac, "-version"], r"javac (\d+)", dict(os.environ)) < (JDK,):
        prefix = _from_conda_forge("openjdk", str(JDK), alone=False)
        javac = str(_find(prefix, "javac.exe" if os.name == "nt" else "javac"))
    if sys.platform == "darwin" and javac == "/usr/bin/javac":  # a launcher, not a link into the JDK
        return Path(subprocess.check_output(["/usr/libexec/java_home"], text=True).strip())
    return Path(javac).resolve().parent.parent


def _version(command: list[str], pattern: str, environment: dict[str, str]) -> tuple[int, ...]:
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    found = re.search(pattern, done.stdout + done.stderr)
    return tuple(map(int, found.groups())) if found else ()


def _find(prefix: Path, program: str) -> Path:
    return min((path for path in prefix.glob(f"**/bin/{program}") if path.is_file()), key=lambda p: len(p.parts))


def _from_conda_forge(package: str, version: str, *, alone: bool) -> Path:
    """Installs a package into the cache, with its dependencies unless ``alone``, and returns its prefix."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "mxbridge"
    prefix = cache / f"{package}-{version}"
    if prefix.exists():
        return prefix

    import rattler

    async def install(target: Path) -> None:
        found = await rattler.solve(
            ["conda-forge"], [f"{package} {version}.*"], virtual_packages=rattler.VirtualPackage.detect()
        )
        wanted = [record for record in found if not alone or record.name.normalized == package]
        await rattler.install(wanted, target, show_progress=False)

    print(f"Fetching {package} {version} from conda-forge", file=sys.stderr)
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as scratch:  # so that an interrupted fetch leaves no half prefix
        staged = Path(scratch, "prefix")
        asyncio.run(install(staged))
        if not prefix.exists():
            staged.rename(prefix)
    return prefix


if __name__ == "__main__":
    sys.exit(run_gradle(*sys.argv[1:]))
