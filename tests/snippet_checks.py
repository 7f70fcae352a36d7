"""What can be checked of a snippet that no test can run, such as `make test` or a job for a cluster."""

import ast
import re
import shlex
import subprocess
from itertools import pairwise

from manual import ROOT
from mxbridge._cli.arguments import parser

_OPERATORS = "();<>|&"
_FOLDERS = ("benchmarks/", "docs/", "examples/", "gradle/", "java/", "tests/", ".ci/")


def check_python(snippet):
    """It parses, and what it imports from this project is there."""
    for node in ast.walk(ast.parse(snippet.in_place, str(snippet.page))):
        if isinstance(node, ast.Import | ast.ImportFrom) and re.search(r"mxbridge|mx_rec", ast.unparse(node)):
            exec(ast.unparse(node), {})


def check_shell(snippet):
    """It parses, and each make target, extra, path in the repository and mxbridge flag that it names is there."""
    subprocess.run(["bash", "-n"], input=snippet.in_place, text=True, check=True)
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    extras = re.findall(r"^([\w-]+) = \[", _toml_table("project.optional-dependencies"), re.MULTILINE)
    for program, *words in _commands(snippet.code):
        if program == "mxbridge":
            parser().parse_args(words)
        if program == "make":
            unknown = [word for word in words if re.fullmatch(r"\w[\w-]*", word) and word not in targets]
            assert not unknown, f"{snippet}: the Makefile has no {unknown}"
        if "install" in words:
            asked = re.findall(r"[\w-]+", ",".join(re.findall(r"\[(.*?)\]", " ".join(words))))
            assert set(asked) <= set(extras), f"{snippet}: the extras are {extras}, not {asked}"
        for path in (word.partition("::")[0] for word in (program, *words) if word.startswith(_FOLDERS)):
            assert any(ROOT.glob(path.rstrip("/"))), f"{snippet}: the repository has no {path}"


def _commands(script):
    """The words of each command, without the variables set before it, or its redirections."""
    for line in script.replace("\\\n", " ").splitlines():
        lexer = shlex.shlex(line, posix=True, punctuation_chars=_OPERATORS)
        lexer.whitespace_split = True
        command = []
        for before, word in pairwise(["", *lexer, ";"]):
            if word.startswith(("<", ">")) or before.startswith(("<", ">")):
                continue
            if word and not word.strip(_OPERATORS):
                if command:
                    yield command
                command = []
            elif command or not re.match(r"\w+=", word):
                command.append(word)


def _toml_table(name):
    return (ROOT / "pyproject.toml").read_text().partition(f"[{name}]\n")[2].partition("\n\n[")[0]
