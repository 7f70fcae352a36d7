"""The ``mxbridge`` command."""

import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence

from mxbridge._cli.arguments import parser
from mxbridge._cli.terminal import note, reserve_stdout
from mxbridge._errors import DivergenceError, JvmError


def main(argv: Sequence[str] | None = None) -> int:
    """Runs a command, and returns its exit status. A user's mistake is one line on standard error."""
    arguments = parser().parse_args(argv)
    if argv is None:  # the process is the command's own
        reserve_stdout()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a column's name may not fit the terminal's encoding
    try:
        command = importlib.import_module(f"mxbridge._cli.{arguments.command}")
        if argv is None:
            gc.freeze()  # JPype has Python collect its garbage whenever the JVM does, which would walk every module
        status: int = command.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # as in: mxbridge predict ... | head
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        note("interrupted")
        return 130
    except OSError as error:
        note(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        return 1
    except (ValueError, MemoryError, DivergenceError, JvmError) as error:
        note(str(error) or "out of memory")
        return 1
    return status


if __name__ == "__main__":
    sys.exit(main())
