"""``mxbridge predict``."""

import sys
from argparse import Namespace
from contextlib import closing

import pyarrow as pa
import pyarrow.compute as pc

from mxbridge._cli.terminal import note, start_jvm_quietly
from mxbridge._data.files import open_file
from mxbridge._data.text.delimited import Dialect
from mxbridge._models.columns import find_fields
from mxbridge._models.model import Model
from mxbridge._models.rows import Rows


def run(arguments: Namespace) -> int:
    """Writes one line for each row, as the rows are read."""
    start_jvm_quietly()
    with closing(Model.load(arguments.model)) as model:
        header = model.training.get("header", True) if arguments.header is None else arguments.header
        dialect = Dialect(header, arguments.separator, arguments.decimal, arguments.encoding, arguments.quotes)
        with open_file(arguments.data, dialect, [field.name for field in model.fields]) as source:
            heading = "prediction\n"  # held back, so that a file that is broken from the start writes nothing
            rows, ends_empty = Rows(source, find_fields(source, model)), False
            for chunk in rows.chunks():
                ends_empty = rows.are_empty(chunk.rows[-1:]).item()
                for doubt in model.doubts(chunk.rows) if heading else ():
                    note(f"{source.name}: {doubt}")
                texts = pa.array(model.predict(chunk.rows)).cast(pa.string())
                lines = pc.binary_join(pa.ListArray.from_arrays([0, len(texts)], texts), "\n")
                sys.stdout.write(f"{heading}{lines[0].as_py()}\n")
                heading = ""
            sys.stdout.write(heading)
            if ends_empty:
                note(f"{source.name} ends in rows with no values, which were scored too: remove any that are not data")
    return 0
