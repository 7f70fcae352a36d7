"""The process in which the manual's snippets and the docstrings' examples run."""

import doctest
import importlib
import multiprocessing
import os
import signal
import sys
from concurrent import futures
from pathlib import Path

import mxbridge as mx
import mxbridge.spark
from manual import ROOT
from mxbridge._jvm.discovery import NO_PROCESS_CAP, VECTOR_MODULE
from run_gradle import run_gradle
from snippet_runner import JavaRunner, empty_the_folder, run_page
from spark_cluster import SPARK_HOME, spark_environment

_SPARK = {
    "spark.master": "local[8]",
    "spark.log.level": "ERROR",
    "spark.sql.shuffle.partitions": "4",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
}
_OPEN_TO_SPARK = (
    "java.lang",
    "java.lang.invoke",
    "java.net",
    "java.nio",
    "java.util",
    "sun.nio.ch",
    "sun.util.calendar",
)
_DL4J_SPARK = ROOT / "java" / "spark" / "build" / "dl4j-spark"

_java = None


class DocsProcess:
    def __init__(self, scratch):
        assert _DL4J_SPARK.exists() or run_gradle(":spark:stageDl4jSpark") == 0
        self._pool = futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        self._id = self._pool.submit(os.getpid).result()
        self._call(_prepare, scratch)

    def run_page(self, page):
        self._call(_run_page, page)

    def run_examples(self, module):
        """Returns the number of a module's examples that failed, and the number that ran."""
        return self._call(_run_examples, module)

    def close(self):
        self._pool.shutdown()

    def _call(self, function, argument):
        try:
            return self._pool.submit(function, argument).result(timeout=600)
        except futures.TimeoutError:
            os.kill(self._id, signal.SIGKILL)
            raise


def _prepare(scratch):
    global _java
    for name in ("classes", "conf", "page"):
        (scratch / name).mkdir()
    os.chdir(scratch / "page")
    os.environ["OMP_WAIT_POLICY"] = "passive"
    mx.start_jvm()  # on the JDK under test, before JAVA_HOME names Spark's

    (scratch / "conf" / "spark-defaults.conf").write_text("".join(f"{k} {v}\n" for k, v in _SPARK.items()))
    os.environ.update(spark_environment(scratch), SPARK_CONF_DIR=str(scratch / "conf"), SPARK_LOCAL_DIRS=str(scratch))
    tools = [Path(sys.executable).parent, Path(os.environ["JAVA_HOME"], "bin"), Path(os.environ["SPARK_HOME"], "bin")]
    os.environ["PATH"] = os.pathsep.join([*map(str, tools), os.environ["PATH"]])

    # Spark's jars come first, as they do in a job.
    classpath = [scratch / "classes", SPARK_HOME / "jars" / "*", *mxbridge.spark.jars(), _DL4J_SPARK / "*"]
    command = [
        "java",
        "-cp",
        os.pathsep.join(map(str, classpath)),
        f"--add-modules={VECTOR_MODULE}",
        NO_PROCESS_CAP,
        *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in _OPEN_TO_SPARK),
        *(f"-D{name}={value}" for name, value in _SPARK.items()),
        ROOT / "tests" / "release" / "JavaSnippets.java",
    ]
    _java = JavaRunner(command, scratch / "classes")


def _run_page(page):
    empty_the_folder()
    run_page(page, _java)
    sys.stdout.flush()


def _run_examples(module):
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE)
    for docstring in doctest.DocTestFinder().find(importlib.import_module(module), globs={}):
        empty_the_folder()
        runner.run(docstring)
    sys.stdout.flush()
    return runner.failures, runner.tries
