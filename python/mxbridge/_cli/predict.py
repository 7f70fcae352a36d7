"""``mxbridge predict``."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import closing

import numpy as np
import pyarrow as pa

from mxbridge._cli.destinations import check_destinations
from mxbridge._cli.inputs import open_for, open_model, warn_of_unknown_values
from mxbridge._cli.terminal import note, start_jvm_quietly
from mxbridge._data.source import Source, folded, quoted
from mxbridge._data.writers import csv_writer, file_writer
from mxbridge._models.columns import find_fields
from mxbridge._models.encoded import Encoded
from mxbridge._models.model import Predictor
from mxbridge._models.rows import Rows


def run(arguments: Namespace) -> int:
    """Writes one row for each row, as the rows are read."""
    start_jvm_quietly()
    output = None if arguments.output == "-" else arguments.output
    with (
        closing(open_model(arguments.model, arguments.deltas)) as model,
        open_for(model, arguments, *arguments.keep) as source,
    ):
        check_destinations({"output": output}, {"model": [arguments.model, *arguments.deltas], "data": source.files})
        rows = Rows(source, find_fields(source, model), kept=list(dict.fromkeys(map(source.position, arguments.keep))))
        reasons = min(arguments.explain or 0, len(model.fields))
        schema = _schema(source, rows.kept, reasons)
        ends_empty: dict[str, bool] = {}
        with csv_writer(sys.stdout.write, schema) if output is None else file_writer(output, schema) as write:
            for chunk in rows.chunks():
                if not ends_empty:
                    warn_of_unknown_values(model, chunk.rows, source)
                ends_empty[chunk.origin] = rows.are_empty(chunk.rows[-1:]).item()
                explanation = _explanation(model, chunk.rows, reasons) if reasons else []
                write([*chunk.kept, pa.array(model.predict(chunk.rows)), *explanation])
    for name in filter(ends_empty.get, ends_empty):
        note(f"{name} ends in rows with no values, which were scored too: remove any that are not data")
    return 0


def _schema(source: Source, kept: Sequence[int], reasons: int) -> pa.Schema:
    own = {"prediction": pa.float64()}
    if reasons:
        own.update(score=pa.float64(), base=pa.float64())
        for rank in range(1, reasons + 1):
            own.update({f"feature_{rank}": pa.string(), f"contribution_{rank}": pa.float64()})
        own.update(rest=pa.float64())
    for position in kept:
        if folded(name := source.columns[position]) in own:
            raise ValueError(f"--keep {quoted(name)} is also a column of the output: rename it in the data")
    return pa.schema([*((source.columns[at], source.type_of(at)) for at in kept), *own.items()])


def _explanation(model: Predictor, rows: Encoded, reasons: int) -> list[pa.Array]:
    """The score, its base, the names and contributions of the fields that move it most, and the sum of the others."""
    parts = model.explain(rows)
    order = np.argsort(-abs(parts[:, :-1]), axis=1, kind="stable")
    ranked = np.take_along_axis(parts[:, :-1], order, axis=1)
    names = pa.array([field.name for field in model.fields])
    columns = [parts.sum(axis=1), parts[:, -1]]
    for rank in range(reasons):
        columns += [names.take(order[:, rank]), ranked[:, rank]]
    return list(map(pa.array, [*columns, ranked[:, reasons:].sum(axis=1)]))
