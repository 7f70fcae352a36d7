"""Fits a DL4J network on a DataFrame. It crosses to Spark's driver and back as a file."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, Literal

from mxbridge._checks import FilePath, at_least, flag, integer, wrong_type
from mxbridge._jvm.classes import PySparkModels, PySparkNetworks
from mxbridge.coding._codes import GradientCode
from mxbridge.coding._policy import RoundPolicy, java_policy
from mxbridge.dl4j._network import Network
from mxbridge.dl4j._ports import Port
from mxbridge.spark._codes import announce_choice, check_code, count_workers, plan_builder
from mxbridge.spark._driver import driver_classes, java_frame
from mxbridge.spark._models import StepReport, _java_path, _take_steps


def fit_network(
    network: Network,
    data: Any,
    *,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    epochs: int = 1,
    batch_size: int = 1024,
    shuffle: bool = True,
    code: GradientCode | Literal["auto"] | None = None,
    policy: RoundPolicy | None = None,
    checkpoint: FilePath | None = None,
    checkpoint_every: int = 100,
    on_step: Callable[[StepReport], object] | None = None,
) -> list[StepReport]:
    """Trains a network in place on a DataFrame, whose rows stay on the executors, without waiting for stragglers.

    Returns each step's report, and adds its loss to ``network.history``. If it fails, the network is as it was. The
    arguments from ``code`` on are those of :func:`fit`.

    Args:
        network: It may have hash layers, of which a step sends only the batch's rows.
        data: A PySpark DataFrame. It is read several times, and must give the same rows in the same order.
        columns: The column, or the columns side by side, for each of a graph's inputs and outputs, or for ``x`` and
            ``y`` of a stack of layers. The default for each is the column of its name. A column holds numbers, arrays
            of numbers or ML vectors; a sequence or bag layer takes arrays of any lengths.
        epochs: How many passes to make.
        batch_size: The rows of a step, over all workers.
        shuffle: Whether each pass takes a new order, which follows from the configuration's seed.
    """
    if not isinstance(network, Network):
        raise wrong_type("network", "an mxbridge.dl4j.Network", network)
    frame = java_frame(data)
    at_least(1, epochs, "epochs")
    at_least(1, batch_size, "batch_size")
    check_code(code)
    if on_step is not None and not callable(on_step):
        raise wrong_type("on_step", "a function of a StepReport, or None", on_step)
    if network._handle.has_live_rate():
        raise ValueError("a learning rate that is a function or a tensor cannot go to Spark: use a schedule of ND4J's")
    selected = _select(data, network._ports, columns or {})

    with ExitStack() as stack:
        find_class = stack.enter_context(driver_classes(data.sparkSession))
        file = str(Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="mxbridge-")), "network.zip"))
        entry, networks = PySparkModels(find_class), PySparkNetworks(find_class)
        rows = data.count()  # before the slots are counted, since a job waits for the first executors
        workers = count_workers(code, entry.slots(frame))
        plan = plan_builder(find_class, code, workers, integer(batch_size, "batch_size", 32))
        plan.epochs(integer(epochs, "epochs", 32)).shuffle(flag(shuffle, "shuffle")).seed(network._handle.seed())
        plan.examples(rows).policy(java_policy(policy, workers, find_class))
        if checkpoint is not None:
            plan.checkpoint(_java_path(entry, checkpoint), integer(checkpoint_every, "checkpoint_every", 32))

        network.save(file)
        examples = java_frame(data.select(*(column for port in selected for column in port)))
        training = networks.start(file, examples, [len(port) for port in selected], plan.build())
        stack.callback(networks.release, training.model())
        with closing(training):
            announce_choice(find_class, training)
            reports = _take_steps(entry, training, on_step)
        networks.save(training.model(), file)
        network._handle.restore(file)
    network.history.extend(report.loss for report in reports)
    return reports


def _select(data: Any, ports: Sequence[Port], columns: Mapping[str, str | Sequence[str]]) -> list[list[Any]]:
    """The columns of each port."""
    if not isinstance(columns, Mapping):
        raise wrong_type("columns", "a dict from the network's inputs and outputs to the data's columns", columns)
    known = [port.name for port in ports]
    if unknown := [name for name in columns if name not in known]:
        raise ValueError(f"columns must name the network's inputs and outputs, {known}, got {unknown}")
    wanted = [columns.get(port.name, port.name) for port in ports]
    return [
        [_column(data, name, port) for name in ([names] if isinstance(names, str) else names)]
        for port, names in zip(ports, wanted, strict=True)
    ]


def _column(data: Any, name: str, port: Port) -> Any:
    """As longs for a hash layer and otherwise as doubles, or as arrays of those."""
    from pyspark.sql import types

    if data.columns.count(name) != 1:
        raise ValueError(
            f"the data must have one column {name!r} for {port.name!r}, got {data.columns}: name another in columns"
        )
    column, kind = data[f"`{name.replace('`', '``')}`"], data.schema[name].dataType
    if kind.simpleString() == "vector" and not port.is_hashed:
        from pyspark.ml.functions import vector_to_array

        return vector_to_array(column)
    item = kind.elementType if isinstance(kind, types.ArrayType) else kind
    if port.is_hashed and not isinstance(item, types.IntegralType):
        fix = "use mxbridge.spark.hash_keys for text"
        raise ValueError(f"the column {name!r} must hold integers for a hash layer, got {kind.simpleString()}: {fix}")
    if not isinstance(item, types.NumericType | types.BooleanType):
        raise ValueError(f"the column {name!r} must hold numbers or arrays of them, got {kind.simpleString()}")
    number = "long" if port.is_hashed else "double"
    return column.cast(number if item is kind else f"array<{number}>")
