"""What tests need to start Spark on loopback."""

import os
import shutil
import sys
from pathlib import Path

import pyspark

SPARK_HOME = Path(pyspark.__file__).parent

# These JVMs live for seconds, so the optimizing compiler would only take the cores.
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


def java_17():
    """Spark 3.5 fails on Java 25, so it gets a 17 whichever Java the rest of the suite runs on."""
    on_path = shutil.which("java")
    homes = [
        os.environ.get("SPARK_JAVA_HOME"),
        os.environ.get("JAVA_HOME"),
        on_path and Path(on_path).resolve().parents[1],
    ]
    for home in [*filter(None, homes), *sorted(Path("/usr/lib/jvm").glob("*"))]:
        release = Path(home, "release")
        if release.is_file() and 'JAVA_VERSION="17' in release.read_text():
            return Path(home)
    raise RuntimeError("the Spark tests need JDK 17: point SPARK_JAVA_HOME at one")


def spark_environment(scratch):
    """The variables for a process that starts Spark. A local cluster logs under SPARK_HOME, so that is in scratch."""
    home = scratch / "spark-home"
    home.mkdir()
    for folder in ("bin", "jars", "python"):
        (home / folder).symlink_to(SPARK_HOME / folder)
    return {
        "JAVA_HOME": str(java_17()),
        "JDK_JAVA_OPTIONS": QUICK_JVM,
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_HOME": str(home),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_SCALA_VERSION": "2.12",
    }
