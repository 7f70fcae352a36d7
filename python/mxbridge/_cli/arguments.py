"""The command line's grammar."""

import argparse
import codecs
import csv
import re
from typing import Any, NoReturn

from mxbridge._cli.terminal import printable
from mxbridge._models.settings import OPTIMIZERS
from mxbridge._serving.writing import PRECISIONS

_MARKS = {"point": ".", "comma": ",", "semicolon": ";", "space": " ", "tab": "\t", "\\t": "\t"}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        if re.match("unrecognized arguments: [^-]", message):
            message += ": put the DATA side by side, and quotes round a glob that follows an option"
        self.exit(2, f"{self.prog}: {printable(message)} (see {self.prog} --help)\n")


class _Noted(argparse.Action):
    """Also lists the option in ``given``, since only a value that was given can contradict a model."""

    def __call__(self, _: Any, namespace: argparse.Namespace, value: Any, option: str | None = None) -> None:
        setattr(namespace, self.dest, value)
        namespace.given = {*namespace.given, self.dest}


class _Excusing(argparse.Action):
    """Makes the required option ``const`` optional."""

    def __call__(self, _: Any, namespace: argparse.Namespace, value: Any, option: str | None = None) -> None:
        setattr(namespace, self.dest, value)
        self.const.required = False


def parser() -> argparse.ArgumentParser:
    """The parser of all the commands, for one command line."""
    root = _Parser(prog="mxbridge", description="Train a click or rating model on CSV or Parquet files.")
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        # An abbreviation would stop working on the day that another option begins the same way.
        return commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)

    _add_train(command("train", "Train a linear model or a factorization machine."))
    _add_predict(command("predict", "Write a prediction for each row. A classifier gives a probability."))
    _add_evaluate(command("evaluate", "Measure a model on labelled rows."))

    export = command("export", "Write a model or tables as a small read-only file for serving.")
    export.add_argument("file", metavar="FILE", help="a model, a checkpoint, or the folder of a sharded save")
    export.add_argument("--output", required=True, metavar="FILE", help="the export to replace")
    export.add_argument(
        "--precision", choices=PRECISIONS, type=str.lower, default=PRECISIONS[0], help="of the weights (default: fp32)"
    )

    merge = command("merge", "Write a model or a checkpoint and its deltas as one new base.")
    merge.add_argument("base", metavar="BASE")
    merge.add_argument("deltas", metavar="DELTA", nargs="+", help="in the order in which they were saved")
    merge.add_argument("--output", required=True, metavar="FILE", help="where to save it; it may be BASE")

    inspect = command("inspect", "Describe a model, a checkpoint of tables, a delta or an export.")
    inspect.add_argument("file", metavar="FILE")
    inspect.add_argument("--json", action="store_true", help="print the description as JSON")

    command("doctor", "Check the JVM, the jars and the kernel, and say what to fix.")
    return root


def _add_train(train: argparse.ArgumentParser) -> None:
    _add_data(train)
    train.set_defaults(given=frozenset())
    option = train.add_argument
    label = option("--label", required=True, metavar="COL", help="the column to predict (with --init: the model's)")
    option("--output", required=True, metavar="MODEL", help="where to save the model")
    option("--init", action=_Excusing, const=label, metavar="MODEL", help="go on from this model; it may be --output")
    _add_deltas(train, "--init")
    option("--save-delta", action="store_true", help="save only what changed since --init and its --deltas")

    option = train.add_argument_group("columns").add_argument
    for name, summary in {
        "--features": "the columns to learn from (default: all but the label and the weight)",
        "--ignore": "columns to leave out",
        "--numeric": "columns that are quantities (default: those of fractional numbers)",
        "--categorical": "columns whose numbers are only names",
        "--multi": "columns of text with several values in a row (default: only lists)",
    }.items():
        option(name, action="extend", type=_names, default=[], metavar="A,B", help=summary)
    option("--multi-separator", type=_value_separator, metavar="MARK", help="between those values (default: |)")
    option("--weight", metavar="COL", help="the column that says how many rows each row stands for")
    option("--positive", metavar="VALUE", help="the label's positive value (default: the later one)")

    option = train.add_argument_group("model").add_argument
    noted: dict[str, Any] = {"action": _Noted, "type": int, "default": 0}
    option("--factors", **noted, metavar="K", help="for pairs of features (default: 0, linear)")
    named: dict[str, Any] = {"choices": OPTIMIZERS, "type": str.lower, "metavar": "NAME"}
    option("--optimizer", **named, help=f"{', '.join(OPTIMIZERS)} (default: ftrl)")
    option("--factor-optimizer", **named, help="(default: the same, but adagrad beside ftrl)")
    option("--learning-rate", type=float, metavar="X", help="(default: one that suits the optimizer)")
    option("--l2", type=float, metavar="X", help="the penalty on linear weights")
    option("--factor-l2", type=float, metavar="X", help="the penalty on factors (default: chosen)")
    option("--epochs", type=int, metavar="N", help="passes over DATA (default: chosen; 1 for much data, or --init)")
    option("--batch-size", type=int, metavar="N", help="rows in a step (default: by DATA's size)")
    option("--seed", **noted, metavar="N", help="for the shuffle and the factors (default: 0)")
    option("--min-count", type=int, metavar="N", help="a value gets weights once N rows have had it (default: 1)")
    option("--max-rows", type=int, metavar="N", help="keep weights for N values at most, dropping rare and stale ones")

    option = train.add_argument_group("results", "A FILE of rows may also be a folder, or a quoted glob.").add_argument
    option("--validate", metavar="FILE", help="stop when these rows stop gaining, and keep the best pass")
    option("--test", metavar="FILE", help="measure the model on these rows")
    option("--plot", metavar="FILE", help="draw the learning curve, as .png, .svg or .pdf")
    option("--json", action="store_true", help="print the figures as JSON")
    _add_dialect(train)


def _add_predict(predict: argparse.ArgumentParser) -> None:
    option = predict.add_argument
    option("model", metavar="MODEL", help="a model, or an export of one")
    _add_data(predict)
    _add_deltas(predict, "MODEL")
    option("--keep", action="extend", type=_names, default=[], metavar="A,B", help="columns to copy, such as an id")
    option("--output", metavar="FILE", help="a .csv or .parquet file to replace (default: CSV on standard output)")
    option("--explain", type=_count, metavar="N", help="add the N columns that move each row's score the most")
    _add_dialect(predict)


def _add_evaluate(evaluate: argparse.ArgumentParser) -> None:
    option = evaluate.add_argument
    option("model", metavar="MODEL", help="a model, or an export of one")
    _add_data(evaluate)
    _add_deltas(evaluate, "MODEL")
    option("--label", metavar="COL", help="the column of true values (default: the model's)")
    option("--weight", metavar="COL", help="the rows' weights (default: the model's column, if DATA has it)")
    option("--group", metavar="COL", help="also measure the rows of each value of this column")
    option("--plot", metavar="FILE", help="draw the calibration and the ROC curve, as .png, .svg or .pdf")
    option("--json", action="store_true", help="print the figures as JSON")
    _add_dialect(evaluate)


def _add_data(command: argparse.ArgumentParser) -> None:
    summary = "CSV or Parquet files, folders of them, globs, or - for standard input"
    command.add_argument("data", metavar="DATA", nargs="+", help=summary)


def _add_deltas(command: argparse.ArgumentParser, base: str) -> None:
    summary = f"the deltas that follow {base}, in order"
    command.add_argument("--deltas", action="extend", nargs="*", default=[], metavar="FILE", help=summary)


def _add_dialect(command: argparse.ArgumentParser) -> None:
    text = command.add_argument_group("text files", "All but the header are worked out from the file by default.")
    header = text.add_mutually_exclusive_group()
    header.add_argument(
        "--no-header", dest="header", action="store_false", default=None, help="the columns are called 1, 2, 3, ..."
    )
    header.add_argument("--header", action="store_true", default=None, help="the columns have names")
    text.add_argument(
        "--separator", type=_separator, metavar="MARK", help="comma, semicolon, tab, space, or such as ::"
    )
    text.add_argument(
        "--quotes",
        choices=("doubled", "backslash", "none"),
        help='how a quoted field holds a quote: as "", or as \\"; none if quotes are only text',
    )
    text.add_argument("--decimal", type=_decimal, metavar="MARK", help="point or comma")
    text.add_argument("--encoding", type=_encoding, metavar="NAME", help="such as cp1251 or shift_jis")


def _names(text: str) -> list[str]:
    """Reads a list as a line of CSV, so that quotes protect a name with a comma in it."""
    names = [name.strip() for row in csv.reader(text.splitlines(), skipinitialspace=True) for name in row]
    if not any(names):
        raise argparse.ArgumentTypeError("expected column names with commas between them")
    return [name for name in names if name]


def _separator(text: str) -> str:
    mark = _MARKS.get(text, text)
    # Several letters are more likely to be a misspelt name, and a backslash an escape that the shell left alone.
    if not re.fullmatch(r'[^"\r\n\0\ud800-\udfff]|[^\w"\\\r\n\0\ud800-\udfff]{2,8}', mark):
        raise argparse.ArgumentTypeError(f"expected comma, semicolon, tab, space or a mark such as ::, got {text!r}")
    return mark


def _value_separator(text: str) -> str:
    if not text:
        raise argparse.ArgumentTypeError("expected comma, semicolon, tab, space or a mark such as |")
    return _MARKS.get(text, text)


def _count(text: str) -> int:
    if not re.fullmatch("0*[1-9][0-9]{0,8}", text):
        raise argparse.ArgumentTypeError(f"expected a whole number from 1, got {text!r}")
    return int(text)


def _decimal(text: str) -> str:
    if (mark := _MARKS.get(text, text)) not in (".", ","):
        raise argparse.ArgumentTypeError(f"expected point or comma, got {text!r}")
    return mark


def _encoding(text: str) -> str:
    try:
        "a".encode(text)
    except (LookupError, UnicodeError):
        raise argparse.ArgumentTypeError(f"expected a text encoding such as cp1251, got {text!r}") from None
    return codecs.lookup(text).name
