"""Decides which columns of a source are which fields of a model."""

from collections.abc import Sequence
from dataclasses import replace

from mxbridge._data.source import Source, quoted
from mxbridge._data.spans import Spans
from mxbridge._jvm.classes import CellBridge
from mxbridge._models.cells import Columns, decimal_marks
from mxbridge._models.model import Field, Predictor
from mxbridge._models.rows import Column


def choose_fields(
    source: Source,
    label: Column,
    *,
    features: Sequence[str] = (),
    ignore: Sequence[str] = (),
    numeric: Sequence[str] = (),
    categorical: Sequence[str] = (),
    multi: Sequence[str] = (),
    separator: str = "|",
    weight: Column | None = None,
) -> list[Column]:
    """The fields of a new model: the ``features`` or else every named column, less the label and those to ignore.

    The weight is one only if ``features`` names it. The first rows decide the kind of a column that is given none.
    """
    if not isinstance(separator, str) or not separator:
        raise ValueError(f"the separator of multi-valued columns must be one or more characters, got {separator!r}")
    given = _given_kinds(source, numeric=numeric, categorical=categorical, multi=multi)
    ignored = {position for name in ignore for position in source.positions(name)}
    if features and label.position in map(source.position, features):
        raise ValueError(f"the label {quoted(label.name)} cannot also be a feature")
    names = [name for name in features or source.columns if name and ignored.isdisjoint(source.positions(name))]
    chosen = {source.position(name) for name in names} | (given.keys() - ignored)
    chosen.discard(label.position)
    if weight and weight.position not in map(source.position, features):
        chosen.discard(weight.position)
    if not chosen:
        raise source.header_error(f"there is no column to learn from beside the label {quoted(label.name)}")
    guesses = _guesses(source, [at for at in sorted(chosen) if given.get(at) in (None, "categorical")])

    def field(at: int) -> Field:
        name = source.columns[at]
        if given.get(at) == "numeric":
            return Field(name, "curve")
        guess = Field(name, "bag") if given.get(at) == "multi" else guesses.get(at, Field(name))
        if guess.kind == "bag":
            return replace(guess, details={"separator": separator})
        return Field(name, spelling=guess.spelling) if at in given and guess.numeric else guess

    return [Column(**vars(field(at)), position=at) for at in sorted(chosen)]


def find_fields(source: Source, model: Predictor, *, labelled: bool = False) -> list[Column]:
    """Where a source has the fields of a trained model. Unnamed columns are told by their number."""
    if not source.has_names:
        features = [field.name for field in model.fields]
        trained_on = model.training.get("columns", features)
        weight = model.training.get("weight")
        left_out = [(), (weight,)] if labelled else [(), (model.label,), (model.label, weight)]
        layouts = [[name for name in trained_on if name not in each] for each in left_out]
        source.name_by_width(layouts if labelled else [*layouts, features])
    return [Column(**vars(field), position=source.position(field.name)) for field in model.fields]


def _given_kinds(source: Source, **named: Sequence[str]) -> dict[int, str]:
    kinds: dict[int, str] = {}
    for kind, names in named.items():
        for name in names:
            if (other := kinds.setdefault(source.position(name), kind)) != kind:
                raise ValueError(f"the column {quoted(name)} cannot be both {other} and {kind}: choose one")
    return kinds


def _guesses(source: Source, positions: list[int]) -> dict[int, Field]:
    """The field that the first rows of each column call for."""
    names = [source.columns[at] for at in positions]
    sample = CellBridge().first_rows(names)
    for block in source.blocks(positions) if positions else ():
        wanted = sample.wanted()
        heads = [column if isinstance(column, Spans) else column.slice(0, wanted) for column in block.columns]
        columns = Columns(block.origin, list(zip(names, heads, strict=True)))
        sample.add(columns.layouts, len(block))
        if len(block) >= wanted:
            break
    texts = (file for file in source.files.values() if decimal_marks(file) != (".", False))
    guessed = sample.fields(*decimal_marks(next(texts, source)))
    return dict(zip(positions, map(Field.from_json, guessed), strict=True))
