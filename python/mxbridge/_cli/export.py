"""``mxbridge export``."""

from argparse import Namespace
from pathlib import Path

from mxbridge._cli.destinations import check_destinations
from mxbridge._cli.terminal import print_table, start_jvm_quietly
from mxbridge._serving.writing import export


def run(arguments: Namespace) -> int:
    """Exports a saved model or saved tables."""
    start_jvm_quietly()
    check_destinations({"output": arguments.output}, {"source": [arguments.file]})
    export(arguments.file, arguments.output, precision=arguments.precision)
    size = Path(arguments.output).stat().st_size
    print_table([("export", f"{arguments.output}, {size:,} bytes, {arguments.precision}")])
    return 0
