# Each target does its own set-up, given Python, a JDK and make.

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
RUN_GRADLE := $(BIN)/python gradle/run_gradle.py

.PHONY: demo test bench-spark lint format jars publish clean

demo: $(VENV)/.has-examples jars
	$(BIN)/python examples/movielens.py

test: $(VENV)/.has-test jars
	$(RUN_GRADLE) test
	$(BIN)/python -m pytest -q

bench-spark: $(VENV)/.has-spark $(VENV)/.has-plot jars
	$(BIN)/python benchmarks/spark_stragglers.py

lint: $(VENV)/.has-test $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(RUN_GRADLE) checkFormat testClasses javadoc

format: $(VENV)/.has-lint
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format .
	$(RUN_GRADLE) format

jars: $(VENV)/.has-tools
	$(RUN_GRADLE) stageJars

publish: $(VENV)/.has-tools
	$(RUN_GRADLE) publishToMavenLocal

clean:
	rm -rf $(VENV) .gradle build dist bridge/build java/*/build python/mxbridge/_jars

$(VENV)/.has-tools:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet py-rattler
	touch $@

$(VENV)/.has-%: pyproject.toml | $(VENV)/.has-tools
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
