"""What every load and save shares: Ctrl-C ends it, and a file is replaced whole or not at all."""

import contextlib
import functools
import io
import threading
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any, BinaryIO

import jpype

from mxbridge._checks import FilePath
from mxbridge._jvm.classes import AtomicFile, Cancellation, DraftWriter, DraftWriters
from mxbridge._jvm.lifecycle import calling, java_class

_POLL_MILLIS = 50  # each poll may have to wait for the GIL


@contextlib.contextmanager
def interruptible() -> Iterator[None]:
    """As ``calling``, for a load or a save. Signal handlers run meanwhile, and one that raises ends the work."""
    with calling:
        if threading.current_thread() is not threading.main_thread():  # the only one that runs them
            yield
            return
        with contextlib.closing(Cancellation().by(_poll(), _POLL_MILLIS)):
            try:
                yield
            except KeyboardInterrupt:
                java_class("java.lang.System").gc()  # frees a network's arrays, and what was loaded but not yet owned
                raise


def replace_file(path: FilePath, contents: bytes) -> None:
    """Writes bytes the way that checkpoints are written."""
    with interruptible():
        AtomicFile().write_bytes(path, contents)


@contextlib.contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """A stream that replaces a file in the same way, once the body of the ``with`` has ended with no error."""
    with contextlib.closing(DraftWriters().new(path)) as draft:
        with io.BufferedWriter(_DraftStream(draft), 1 << 20) as stream:
            yield stream
        with interruptible():
            draft.commit()


class _DraftStream(io.RawIOBase):
    def __init__(self, draft: DraftWriter) -> None:
        self._draft = draft

    def writable(self) -> bool:
        return True

    def write(self, contents: Any) -> int:
        piece = bytes(contents[: 1 << 20])  # it is copied to Java's heap, which may be small
        self._draft.append(piece)
        return len(piece)


@functools.cache
def _poll() -> Any:
    """Python runs the handlers of pending signals when it enters any function."""
    # With dict=, JPype finds the method through Python code of its own, and loses what a handler raises there.
    return jpype.JProxy("java.lang.Runnable", inst=SimpleNamespace(run=lambda: None))
