"""The wheel's build hook: builds the jars and stages them inside the package."""

from __future__ import annotations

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
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data["tag"] = f"py3-none-{platform}"
        build_data["pure_python"] = False
