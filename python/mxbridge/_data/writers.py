"""Writes columns as CSV that a spreadsheet will not run, or as Parquet."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
from xopen import xopen

from mxbridge._jvm.buffers import without_views
from mxbridge._jvm.files import replacing

Write = Callable[[Sequence[pa.Array]], None]
"""Takes the columns of some more rows."""

_FORMULA = r"^[\t\r]|^[\s\pZ\x{feff}]*[-=+@－＝＋＠]"
_NUMBER = r"^ *[-+]?\p{Sc}?[.,]?\d[\d.,'’]*([eE][-+]?\d+)? ?[%\p{Sc}]? *$"
# Where a spreadsheet divides at semicolons or tabs, what follows one would otherwise begin a cell.
_NEEDS_QUOTES = '[,"\r\n;\t]'
_ROW_GROUP_BYTES = 32 << 20


@contextmanager
def file_writer(name: str, schema: pa.Schema) -> Iterator[Write]:
    """Replaces a file once all is written. The end of its name says the format, which by default is CSV."""
    *inner, last = ["", *(suffix[1:] for suffix in Path(name.lower()).suffixes)]
    with ExitStack() as stack:
        stream = stack.enter_context(replacing(name))
        if last in ("parquet", "pq", "parq"):
            yield stack.enter_context(_parquet_writer(stream, schema))
            return
        if last in ("gz", "bz2", "xz", "zst"):
            stream = stack.enter_context(xopen(stream, "wb", threads=0, format=last))
        separator = "\t" if "tsv" in (*inner[-1:], last) else ","
        yield stack.enter_context(csv_writer(lambda text: stream.write(text.encode()), schema, separator))


@contextmanager
def csv_writer(emit: Callable[[str], object], schema: pa.Schema, separator: str = ",") -> Iterator[Write]:
    """The header is held back until the first rows, so that an input that is broken from the start writes nothing."""
    header = [separator.join(_cells(pa.array(schema.names, pa.string())).to_pylist())]

    def write(columns: Sequence[pa.Array]) -> None:
        rows = pc.binary_join_element_wise(*(_cells(column) for column in columns), separator)
        lines = pc.binary_join(pa.ListArray.from_arrays([0, len(rows)], rows), "\n")[0].as_py()
        emit("\n".join([*header, lines, ""]))
        header.clear()

    yield write
    emit("\n".join([*header, ""]))


@contextmanager
def _parquet_writer(stream: BinaryIO, schema: pa.Schema) -> Iterator[Write]:
    """Columns are cast to the schema's types, and gathered into row groups of a fair size."""
    import pyarrow.parquet

    held: list[pa.RecordBatch] = []

    def flush() -> None:
        writer.write_table(pa.Table.from_batches(held, schema))
        held.clear()

    def write(columns: Sequence[pa.Array]) -> None:
        typed = zip(columns, schema.types, strict=True)
        cast = [as_text(each) if kind == pa.string() else each.cast(kind) for each, kind in typed]
        held.append(pa.RecordBatch.from_arrays(cast, schema=schema))
        if sum(batch.nbytes for batch in held) > _ROW_GROUP_BYTES:
            flush()

    with pyarrow.parquet.ParquetWriter(stream, schema) as writer:
        yield write
        if held:
            flush()


def as_text(column: pa.Array) -> pa.Array:
    """A column as strings, with ``|`` between the values of a list."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if isinstance(column, pa.ListArray | pa.LargeListArray | pa.FixedSizeListArray) and not pa.types.is_map(
        column.type
    ):
        lists = column.cast(pa.list_(column.type.value_type))
        values = as_text(lists.values).fill_null("")
        joined = pc.binary_join(pa.ListArray.from_arrays(lists.offsets, values), "|")
        return pc.if_else(lists.is_valid(), joined, None)
    try:
        return without_views(column).cast(pa.string())
    except pa.ArrowException:  # a struct, a UUID, or bytes that are no text
        values = column.to_pylist()
        return pa.array([None if value is None else _text(value) for value in values], pa.string())


def _cells(column: pa.Array) -> pa.Array:
    texts = as_text(column).fill_null("")
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        return texts
    is_formula = pc.and_not(pc.match_substring_regex(texts, _FORMULA), pc.match_substring_regex(texts, _NUMBER))
    texts = pc.if_else(is_formula, pc.binary_join_element_wise("'", texts, ""), texts)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(texts, _NEEDS_QUOTES), quoted, texts)


def _text(value: object) -> str:
    return value.hex() if isinstance(value, bytes) else str(value)
