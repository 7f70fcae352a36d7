"""The example of a Java service, with the serving jars alone."""

import os
import re
import shutil
import signal
import subprocess
import time
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest

import mxbridge as mx
import toolchain
from mxbridge._jvm import JARS
from mxbridge._jvm.discovery import find_runtime
from run_gradle import ROOT, run_gradle

EXAMPLE = ROOT / "examples" / "java-serve"
ROW = {"user": ["007"], "city": ["Zürich"], "price": [12.5]}
QUERY = "?user=007&city=Z%C3%BCrich&price=12.5"


def from_source(export):
    jars = [next(JARS.glob(f"{name}-*")) for name in ("mxbridge-serve", "mxbridge-base", "jackson-core")]
    source = EXAMPLE / "src" / "main" / "java" / "example" / "ScoringService.java"
    return [find_runtime().home / "bin" / "java", "-cp", os.pathsep.join(map(str, jars)), source, export, "0"]


def by_maven(export):
    repository = f"-Dmaven.repo.local={export.parent / 'repository'}"
    assert run_gradle(repository, ":base:publishToMavenLocal", ":serve:publishToMavenLocal") == 0
    project = shutil.copytree(EXAMPLE, export.parent / "project", ignore=shutil.ignore_patterns("target"))
    options = ["--batch-mode", "--quiet", "--file", project, repository, f"-Dexport={export}", "-Dport=0"]
    return [toolchain.maven(), *options, "compile", "exec:exec"]


@pytest.mark.parametrize("command", [from_source, pytest.param(by_maven, marks=pytest.mark.long)])
def test_the_service_scores_an_export_and_picks_up_the_next_while_it_answers(command, clicks, tmp_path):
    models = [mx.FMClassifier(factors=2, numeric="price", epochs=n).fit(clicks[:500], "click") for n in (1, 2)]
    old, new = (model.predict_proba(ROW)[0, 1] for model in models)
    mx.export(models[0], export := tmp_path / "clicks.export", precision="fp32")
    options = {"stdout": subprocess.PIPE, "text": True, "env": toolchain.environment(), "start_new_session": True}
    with subprocess.Popen(command(export), **options) as service:
        try:
            said = service.stdout.readline()
            address = re.search(r"http://127\.0\.0\.1:\d+/predict", said)
            assert address, said

            def ask(query):
                with build_opener(ProxyHandler({})).open(address[0] + query, timeout=30) as answer:
                    return float(answer.read())

            assert ask(QUERY) == old != new
            with pytest.raises(HTTPError, match="400") as refusal:
                ask("?price=cheap")
            assert b"'price' must be a number" in refusal.value.read()
            mx.export(models[1], export, precision="fp32")
            deadline = time.monotonic() + 60
            while (answer := ask(QUERY)) == old and time.monotonic() < deadline:
                time.sleep(0.01)
            assert answer == new
        finally:
            os.killpg(service.pid, signal.SIGKILL)  # Maven's child too
