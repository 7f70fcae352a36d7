"""What tests need to start Spark on loopback."""

import sys
from pathlib import Path

import pyspark

import toolchain

SPARK_HOME = Path(pyspark.__file__).parent

# These JVMs live for seconds, so the optimizing compiler would only take the cores.
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


def spark_environment(scratch):
    """The variables for a process that starts Spark. A local cluster logs under SPARK_HOME, so that is in scratch."""
    home = scratch / "spark-home"
    home.mkdir()
    for folder in ("bin", "jars", "python"):
        (home / folder).symlink_to(SPARK_HOME / folder)
    return {
        "JAVA_HOME": str(toolchain.jdk()),  # Spark 3.5 fails on Java 25, which the other tests may be running on
        "JDK_JAVA_OPTIONS": QUICK_JVM,
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_HOME": str(home),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_SCALA_VERSION": "2.12" if pyspark.__version__.startswith("3.") else "2.13",
    }
