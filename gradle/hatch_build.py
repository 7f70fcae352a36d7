"""The wheel's build hook: builds the jars and stages them inside the package."""

from __future__ import annotations

import platform
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.config import BuilderConfig
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class StageJars(BuildHookInterface[BuilderConfig]):
    """Runs Gradle, and tags the wheel with the platform of the native jars that it carries."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """Called by Hatch before it collects the wheel's files."""
        script = Path(self.root, "gradle", "run_gradle.py")
        subprocess.run([sys.executable, script, "--no-daemon", "stageJars"], check=True)
        # A universal Python on macOS names both processors, and the jars serve one.
        system = sysconfig.get_platform().replace("universal2", platform.machine())
        build_data["tag"] = "py3-none-" + system.replace("-", "_").replace(".", "_")
        build_data["pure_python"] = False
