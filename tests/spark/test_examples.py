"""The examples in processes of their own, with the jars shipped as a user's would be."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import mxbridge as mx
from manual import PAGES, ROOT, snippets_of
from spark_cluster import spark_environment


@pytest.fixture
def run(tmp_path):
    environment = {**os.environ, **spark_environment(tmp_path), "SPARK_LOCAL_DIRS": str(tmp_path)}
    tools = [Path(sys.executable).parent, Path(environment["JAVA_HOME"], "bin"), Path(environment["SPARK_HOME"], "bin")]
    environment["PATH"] = os.pathsep.join([*map(str, tools), environment["PATH"]])
    (tmp_path / "examples").symlink_to(ROOT / "examples")

    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stderr[-4000:]
        return done.stdout

    return run


def accuracy(output):
    return float(re.search(r"accuracy on new \w+: ([\d.]+\d)", output)[1])


def test_the_python_example_learns_what_only_factors_can(run, tmp_path):
    output = run(sys.executable, "examples/spark_clicks.py")
    assert "from workers (0, 1, 2, 4, 5, 7)" in output
    assert accuracy(output) > 0.85
    assert mx.load_model(tmp_path / "clicks.model").factors == 4


def test_the_java_example_runs_by_the_manuals_commands_even_under_kryo(run, tmp_path):
    (commands,) = (block.code for page in PAGES for block in snippets_of(page) if "--class SparkNetwork" in block.code)
    cluster = "--master 'local-cluster[1,4,1024]' --conf spark.serializer=org.apache.spark.serializer.KryoSerializer"
    output = run("bash", "-ec", commands.replace("--master 'local[4]'", cluster))
    assert "step 19" in output
    assert accuracy(output) > 0.9
    assert (tmp_path / "network.zip").is_file()
    assert list(tmp_path.glob("spark-home/work/*/0/mxbridge-spark-*.jar")), "no executor was sent the jars"
