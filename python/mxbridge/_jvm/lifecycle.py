"""Owns the JVM: starts it, finds its classes, and guards each call."""

from __future__ import annotations

import functools
import gc
import os
import sys
import threading
import weakref
from collections.abc import Sequence
from pathlib import Path
from types import TracebackType
from typing import Any

import jpype
import jpype.config

from mxbridge._checks import text, wrong_type
from mxbridge._errors import JvmError
from mxbridge._jvm import process, shutdown
from mxbridge._jvm.discovery import find_runtime
from mxbridge._jvm.exceptions import python_error
from mxbridge._jvm.flags import CLASS_PATH, user_flags

JARS = Path(__file__).parents[1] / "_jars"

# Classes whose names start so never reach ND4J's native code, which takes a second to load.
_NEED_NO_ND4J = (
    "java.",
    "io.mxbridge.bridge.Host",
    "io.mxbridge.bridge.Served",
    "io.mxbridge.bridge.model.CellBridge",
    "io.mxbridge.bridge.model.Served",
    "io.mxbridge.bridge.model.TextBridge",
    "io.mxbridge.internal.checkpoint.Cancellation",
    "io.mxbridge.internal.checkpoint.DraftWriter",
    "io.mxbridge.serve.",
    "io.mxbridge.table.KeyHasher",
)

_starting = threading.RLock()
_ready = False
_hosted = True
_forked = False
_paused_hooks: list[Any] = []


def start_for_a_command(defaults: Sequence[str]) -> None:
    """Starts the JVM in a process that is ours alone, where ND4J may load on any thread, and so beside other work."""
    global _hosted
    _hosted = False
    start(defaults=defaults)


@functools.cache
def java_class(name: str) -> Any:
    """Returns a Java class by its full name, starting the JVM if need be."""
    if not _ready:
        start()
    if _hosted and not name.startswith(_NEED_NO_ND4J):
        load_nd4j()
    return jpype.JClass(name)


def java_path(path: object, name: str = "path") -> Any:
    """A ``java.nio.file.Path``. It is absolute, because the JVM does not follow ``os.chdir``."""
    if not isinstance(path, str | os.PathLike):
        raise wrong_type(name, "a file's path", path)
    spelling = str(Path(path).absolute())
    if sys.platform != "win32":  # a name is bytes, and Java may not decode them as Python does
        encoding = str(java_class("java.lang.System").getProperty("sun.jnu.encoding"))
        try:
            spelling = os.fsencode(spelling).decode(encoding)
        except UnicodeError:
            raise ValueError(
                f"{name} must be valid Unicode in {encoding}, the JVM's encoding of file names, got {spelling!r}: "
                "rename it, or set LC_ALL to a locale that can spell it"
            ) from None
    return java_class("java.io.File")(text(spelling, name)).toPath()


def is_usable() -> bool:
    """Whether a finalizer may still call into Java."""
    return _ready and not _forked and bool(jpype.isJVMStarted())


def release(resource: Any) -> None:
    """Closes a Java object or a handle, if there is one and the JVM can still be reached."""
    if resource is not None and is_usable():
        getattr(resource, "java", resource).close()


def release_with(owner: object, resource: Any) -> weakref.finalize[[Any], object]:
    """Closes a Java object once its Python owner is dropped. The JVM feels no pressure from off-heap memory.

    ``__del__`` would not do: within a cycle of garbage, JPype may have let go of the Java object first.
    """
    finalizer = weakref.finalize(owner, release, resource)
    finalizer.atexit = False
    return finalizer


class _Calling:
    """Refuses a call that would hang, and gives users' mistakes Python's types with no Java trace."""

    def __enter__(self) -> None:
        if _forked:
            raise JvmError(
                "this process was forked after the JVM started, and a JVM does not survive fork: "
                "use the 'spawn' start method, as in multiprocessing.get_context('spawn')"
            )
        shutdown.callers.append(threading.get_ident())

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        shutdown.callers.remove(threading.get_ident())
        if error is None:
            return
        if _ready and not jpype.isJVMStarted():
            raise _stopped() from None
        if isinstance(error, jpype.JException) and (translated := python_error(error)) is not None:
            raise translated from None


calling = _Calling()


def bundled_jars() -> list[Path]:
    """The jars that the package carries."""
    jars = sorted(JARS.glob("*.jar"))
    if not jars:
        raise JvmError(f"the jars are missing from {JARS}: reinstall mxbridge, or run 'make jars' in a checkout")
    return jars


def start(jvm_args: Sequence[str] = (), classpath: Sequence[Path] = (), defaults: Sequence[str] = ()) -> None:
    """Starts the JVM unless it runs, and adds to its class path. The user's flags override the ``defaults``."""
    global _ready
    with _starting, calling:
        if jvm_args and jpype.isJVMStarted():
            raise JvmError("the JVM is already running, so it cannot take flags: call start_jvm before any other use")
        for path in classpath if _ready else [*bundled_jars(), *classpath]:
            jpype.addClassPath(path)
        if not jpype.isJVMStarted():
            _launch(defaults, user_flags(jvm_args))
        if not _ready:
            process.keep_fault_handlers()
            with process.environment(process.LEAVE_BLAS_ALONE):
                jpype.JClass("io.mxbridge.bridge.Host").prepare()
            shutdown.manage()
            _ready = True


def _launch(defaults: Sequence[str], given: Sequence[str]) -> None:
    runtime = find_runtime()
    flags = [flag for flag in given if not flag.startswith(CLASS_PATH)]  # that one would replace our jars
    runtime.require_accepts(flags)
    for paths in (flag.removeprefix(CLASS_PATH) for flag in given if flag.startswith(CLASS_PATH)):
        for path in filter(None, paths.split(os.pathsep)):
            jpype.addClassPath(Path(path).absolute())
    try:
        with process.preserved():
            jpype.startJVM(*runtime.flags(), *defaults, *flags, jvmpath=runtime.library, interrupt=False)
            jpype.JClass("java.lang.System").getenv()  # Java copies the environment at the first look
    except (OSError, RuntimeError) as error:
        if "restarted" in str(error):
            raise _stopped() from None
        raise JvmError(f"the JVM at {runtime.home} did not start: {error}") from None
    if threading.current_thread() is not threading.main_thread():
        # At exit the JVM waits for the thread that started it. JPype will attach this one again, as a daemon.
        jpype.JClass("java.lang.Thread").detach()


@functools.cache
def load_nd4j() -> None:
    """Loads ND4J's native code in a way that leaves the host's thread counts alone."""
    with calling:
        java_class("io.mxbridge.bridge.Host").loadNd4j()


def _stopped() -> JvmError:
    return JvmError("the JVM was shut down, and cannot restart: remove jpype.shutdownJVM(), or use a new process")


def _before_fork() -> None:
    """JPype may follow Python's collections with Java's, which hangs a child, even before its fork handlers run."""
    for hook in [hook for hook in gc.callbacks if getattr(hook, "__module__", None) == "_jpype"]:
        gc.callbacks.remove(hook)
        _paused_hooks.append(hook)


def _after_fork_in_parent() -> None:
    while _paused_hooks:
        gc.callbacks.append(_paused_hooks.pop())


def _after_fork() -> None:
    global _forked, _starting
    _starting = threading.RLock()
    _paused_hooks.clear()
    if jpype.isJVMStarted():
        _forked = True
        jpype.config.onexit = False  # shutting down waits for JVM threads that the child does not have


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork_in_parent, after_in_child=_after_fork)
