"""``mxbridge merge``."""

from argparse import Namespace

from mxbridge._cli.destinations import check_destinations
from mxbridge._cli.terminal import printable, start_jvm_quietly
from mxbridge._jvm.classes import Deltas
from mxbridge._jvm.files import interruptible


def run(arguments: Namespace) -> int:
    """Writes a base and its deltas as a new base, which the deltas to come follow too."""
    start_jvm_quietly()
    check_destinations({"output": arguments.output}, {"delta": arguments.deltas})
    with interruptible():
        Deltas().merge(arguments.base, arguments.deltas, arguments.output)
    print(f"Saved {printable(arguments.output)}")
    return 0
