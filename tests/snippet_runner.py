"""Runs a page's snippets in order, in this process and its working directory, as a reader would.

Starting a JVM, PyTorch or Spark takes longer than any snippet, so one process serves all pages. A JVM cannot change
its working directory, so they use one folder too, which is emptied for each.

    python tests/snippet_runner.py PAGE    runs one page here, with a real process for each command
"""

import contextlib
import io
import itertools
import re
import shlex
import shutil
import subprocess
import sys
import traceback
import types
from pathlib import Path

from manual import CODE, ROOT, java_programs, snippets_of
from mxbridge.__main__ import main
from snippet_checks import check_python, check_shell

# A command that leaves the shell nothing to do but split its words.
_PLAIN_COMMAND = re.compile(r"""mxbridge(?: +(?:[\w.,=:/+@%-]|'[^']*'|"[^"$`\\]*")+)*(?: +#.*)? *""")


class SnippetError(Exception):
    pass


class JavaRunner:
    """One JVM that compiles and runs each program. It starts with the first."""

    def __init__(self, command, classes):
        self._command, self._classes = command, classes
        self._process = None
        self._numbers = itertools.count()

    def run(self, imports, statements):
        source = self._classes / f"Snippets{next(self._numbers)}.java"
        head = f"{imports} public class {source.stem} {{ public static void main(String[] args) throws Exception {{"
        source.write_text(f"{head}{statements}\n}}}}", encoding="utf-8")
        if self._process is None or self._process.poll() is not None:
            self._process = subprocess.Popen(self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        print(source, file=self._process.stdin, flush=True)
        if "succeeded\n" not in itertools.takewhile("failed\n".__ne__, self._process.stdout):
            raise SnippetError("the Java that ends here failed: see standard error, whose line numbers are the page's")


def empty_the_folder():
    for entry in Path.cwd().iterdir():
        shutil.rmtree(entry) if entry.is_dir() and not entry.is_symlink() else entry.unlink()
    Path("examples").symlink_to(ROOT / "examples")


def run_page(page, java=None, *, share_commands=True):
    snippets = snippets_of(page)
    programs = java_programs(snippets)
    script = sys.modules["__main__"] = types.ModuleType("__main__")
    for snippet, following in itertools.pairwise([*snippets, None]):
        try:
            if snippet in programs:
                java.run(*programs[snippet])
            elif snippet.marker == "fails":
                expected = following.code if following and following.language == "text" else ""
                _expect_failure(snippet, script, share_commands, expected)
            else:
                _run(snippet, script, share_commands)
        except (Exception, SystemExit):  # as text, since a Java exception cannot be sent to another process
            raise SnippetError(f"{snippet}\n{traceback.format_exc()}") from None


def _run(snippet, script, share_commands):
    if snippet.marker == "file":
        Path(snippet.file).parent.mkdir(parents=True, exist_ok=True)
        Path(snippet.file).write_text(snippet.code, encoding="utf-8")
    if snippet.language == "java" or snippet.language not in CODE:
        return
    if snippet.marker in ("check", "file"):
        check_python(snippet) if snippet.language == "python" else check_shell(snippet)
    elif snippet.marker == "alone":
        Path("script.py").write_text(snippet.in_place, encoding="utf-8")
        _call(sys.executable, "script.py")
    elif snippet.language == "python":
        exec(compile(snippet.in_place, snippet.page, "exec"), vars(script))
    else:
        lines = [line for line in snippet.code.replace("\\\n", " ").splitlines() if line and not line.startswith("#")]
        if share_commands and all(map(_PLAIN_COMMAND.fullmatch, lines)):
            for line in lines:
                _mxbridge(shlex.split(line, comments=True)[1:])
        else:
            _call("bash", "-euo", "pipefail", "-c", snippet.in_place)


def _expect_failure(snippet, script, share_commands, expected):
    try:
        _run(snippet, script, share_commands)
    except Exception as error:
        said = " ".join("".join(traceback.format_exception_only(error)).split())
    else:
        raise SnippetError("it should have failed")
    if not re.search(".*".join(re.escape(" ".join(part.split())) for part in expected.split("...")), said):
        raise SnippetError(f"it failed with other words than the page's: {said}")


def _mxbridge(arguments):
    with contextlib.redirect_stderr(io.StringIO()) as said:
        try:
            status = main(arguments)
        except SystemExit as stop:
            status = stop.code
    if status:
        raise SnippetError(said.getvalue())


def _call(*command):
    done = subprocess.run(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, timeout=300)
    if done.returncode:
        raise SnippetError(f"status {done.returncode}: {done.stderr[-4000:]}")


if __name__ == "__main__":
    run_page(Path(sys.argv[1]), share_commands=False)
