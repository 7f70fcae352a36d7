# Each target does its own set-up, given Python, a JDK and make.
#
#   make test TEST_JAVA_HOME=/path/to/jdk   tests on that JDK; the build and Spark stay on 17
#   make test OLDEST=1 PYTHON=python3.10    tests with the oldest packages that pyproject.toml allows

PYTHON ?= python3
VENV ?= $(if $(OLDEST),.venv-oldest,.venv)
TEST_JAVA_HOME ?= $(JAVA_HOME)
PEERS ?= build/peers
COMMA := ,
BIN := $(VENV)/bin
RUN_GRADLE := $(BIN)/python gradle/run_gradle.py
LOWER_BOUNDS = $(shell sed -n '/^dependencies/,/^examples/s/[^"]*"\([a-z0-9]*\)>=\([0-9.]*\).*/\1==\2/p' pyproject.toml)

.PHONY: demo demo-torch test test-install test-long test-spark4 bench bench-tables bench-peers bench-spark bench-torch lint docs format surface jars dist publish clean
.PHONY: bench-deltas bench-exports bench-scoring soak-files
.PHONY: bench-spark-ml soak-spark-ml test-large-spark-ml

demo: $(VENV)/.has-examples jars
	$(BIN)/python examples/movielens.py

demo-torch: $(VENV)/.has-examples $(VENV)/.has-torch jars
	rm -rf build/clicks.save
	$(BIN)/python examples/click_model.py build/clicks.save
	$(BIN)/python examples/two_tower.py

test: $(VENV)/.has-test jars
	$(RUN_GRADLE) test $(if $(TEST_JAVA_HOME),"-PtestJavaHome=$(TEST_JAVA_HOME)")
	$(if $(TEST_JAVA_HOME),JAVA_HOME="$(TEST_JAVA_HOME)") $(BIN)/python -m pytest -q --numprocesses 2 --dist loadgroup

test-install: $(VENV)/.has-test dist
	$(BIN)/python -m pytest -q -m install tests/release

test-long: $(VENV)/.has-test jars
	$(BIN)/python -m pytest -q -m long

# The jars are still compiled against Spark 3.5, so this tries the ones that ship.
test-spark4:
	$(MAKE) VENV=.venv-spark4 .venv-spark4/.has-test-spark4 jars
	.venv-spark4/bin/python gradle/run_gradle.py :spark:test
	.venv-spark4/bin/python -m pytest -q tests/spark

# For two JDKs: make bench BENCH="--java-home /path/to/17 --java-home /path/to/25"
bench: $(VENV)/.has-plot jars
	PYTHONPATH=benchmarks $(BIN)/python -m speed $(BENCH) \
		$(foreach peer,$(wildcard $(PEERS)/*),--$(notdir $(peer))-python $(peer)/bin/python)

# To race another checkout's evict: make bench-tables BENCH="--against /path/to/its/python"
bench-tables: jars
	$(BIN)/python benchmarks/bounded_tables.py $(BENCH)

# For a file over 2 GB: make bench-exports BENCH="--rows 600000 --dim 1024 --precisions fp32"
bench-exports: jars
	$(BIN)/python benchmarks/exports.py $(BENCH)

# With Adult's accuracy too: make bench-scoring BENCH="--adult /path/to/adult.data"
bench-scoring: $(VENV)/.has-examples jars
	$(BIN)/python benchmarks/score_export.py
	$(BIN)/python benchmarks/export_accuracy.py $(BENCH)

# Optional, and several GB. Once they are installed, `make bench` races them.
bench-peers:
	$(PYTHON) -m venv $(PEERS)/torch
	$(PEERS)/torch/bin/python -m pip install --quiet torch==2.13.0 numpy pandas
	$(PEERS)/torch/bin/python -m pip install --quiet --no-deps fbgemm-gpu-cpu==1.8.0
	$(PYTHON) -m venv $(PEERS)/tensorflow
	$(PEERS)/tensorflow/bin/python -m pip install --quiet tensorflow-cpu==2.22.0

bench-spark: $(VENV)/.has-spark $(VENV)/.has-plot jars
	$(BIN)/python benchmarks/spark_stragglers.py
	$(BIN)/python benchmarks/spark_auto.py

# One part of it: make bench-spark-ml BENCH=factors
bench-spark-ml: $(VENV)/.has-spark jars
	$(BIN)/python benchmarks/spark_ml.py $(BENCH)

soak-spark-ml: $(VENV)/.has-spark
	MXBRIDGE_KILLS=20 $(RUN_GRADLE) :spark:test --rerun --tests '*FaultsTest.aKilledExecutor*'

bench-deltas: jars
	$(BIN)/python benchmarks/deltas.py $(BENCH)

soak-files: $(VENV)/.has-test jars
	$(RUN_GRADLE) :core:test --rerun --tests '*KilledSaveTest' -Pkills=200
	MXBRIDGE_CORRUPTIONS=1000 $(BIN)/python -m pytest -q tests/tables/test_corruptions.py

test-large-spark-ml: $(VENV)/.has-spark jars
	$(BIN)/python benchmarks/spark_ml.py large

# FBGEMM needs its own version of PyTorch, so once it is installed every contender runs on that one.
bench-torch: $(VENV)/.has-torch jars
	MALLOC_MMAP_THRESHOLD_=1073741824 MALLOC_TRIM_THRESHOLD_=4294967296 \
		PYTHONPATH=$(wildcard $(PEERS)/torch/lib/*/site-packages) $(BIN)/python benchmarks/torch_step.py $(BENCH)
	$(BIN)/python benchmarks/torch_shards.py

lint: $(VENV)/.has-test $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	$(RUN_GRADLE) checkFormat testClasses lintSimd javadoc

# The manual and the reference, in build/site.
docs: $(VENV)/.has-docs
	$(RUN_GRADLE) :javadocSite
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build

format: $(VENV)/.has-lint
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format .
	$(RUN_GRADLE) format

# Records additions to the public API. It never drops a line: whatever is recorded stays supported.
surface: $(VENV)/.has-test jars
	$(RUN_GRADLE) :release:test -Precord
	$(BIN)/python tests/public_surface.py

jars: $(VENV)/.has-tools
	$(RUN_GRADLE) stageJars

# The wheel is built from the sdist, which proves that the sdist is whole.
dist: $(VENV)/.has-dist
	rm -rf dist
	$(BIN)/python -m build

publish: $(VENV)/.has-tools
	$(RUN_GRADLE) publishToMavenLocal

clean:
	rm -rf $(VENV) .gradle build dist bridge/build java/*/build tests/release/java/build python/mxbridge/_jars

$(VENV)/.has-tools:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet py-rattler
	touch $@

# The stem is an extra of pyproject.toml, or several with commas between them.
$(VENV)/.has-%: pyproject.toml | $(VENV)/.has-tools
	$(BIN)/python -m pip install --quiet --editable ".[$*]" $(if $(OLDEST),$(LOWER_BOUNDS))
	touch $(addprefix $(VENV)/.has-,$(subst $(COMMA), ,$*))
