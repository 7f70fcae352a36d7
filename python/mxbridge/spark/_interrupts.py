"""Ctrl-C while Python waits for Spark's driver.

Neither usual handler works there. PySpark's calls the driver over the connection that is being read, which breaks it.
Python's own, which notebooks put back, drops the connection and leaves the driver working. So this one interrupts the
driver's thread over another connection, lets the call return, and only then passes the signal on.
"""

import contextlib
import signal
import threading
import traceback
import uuid
from collections.abc import Iterator
from types import FrameType
from typing import Any

_PYSPARK_HANDLERS = ("pyspark.context", "pyspark.core.context")  # their modules in Spark 3.5 and 4


@contextlib.contextmanager
def interruptible(context: Any) -> Iterator[None]:
    """Has Ctrl-C end the work on the driver, cancel its jobs and raise ``KeyboardInterrupt``."""
    from py4j.clientserver import ClientServer

    usual: Any = signal.getsignal(signal.SIGINT)
    is_usual = usual is signal.default_int_handler or getattr(usual, "__module__", None) in _PYSPARK_HANDLERS
    is_pinned = isinstance(context._gateway, ClientServer)  # each Python thread has one Java thread, as by default
    if not (is_usual and is_pinned and threading.current_thread() is threading.main_thread()):
        yield
        return

    java_threads = context._jvm.java.lang.Thread
    interrupter = threading.Thread(target=java_threads.currentThread().interrupt, daemon=True)
    tag = f"mxbridge-{uuid.uuid4()}"

    def on_signal(number: int, frame: FrameType | None) -> None:
        if interrupter.ident is not None:  # the user will not wait for the driver to stop
            raise KeyboardInterrupt
        if _awaits_driver(frame):
            interrupter.start()
        else:
            usual(number, frame)

    context.addJobTag(tag)
    signal.signal(signal.SIGINT, on_signal)
    try:
        yield
    except Exception:
        if interrupter.ident is None:  # otherwise it is only how the driver's call ended
            raise
    finally:
        signal.signal(signal.SIGINT, usual)
        if interrupter.ident is not None:
            interrupter.join()
            java_threads.interrupted()  # clears the flag, which would fail this thread's next job
            context.cancelJobsWithTag(tag)
        if context._jsc is not None:  # None once the context is stopped
            context.removeJobTag(tag)
    if interrupter.ident is not None:
        usual(signal.SIGINT, None)


def _awaits_driver(frame: FrameType | None) -> bool:
    return any(each.f_code.co_name == "send_command" for each, _ in traceback.walk_stack(frame))
