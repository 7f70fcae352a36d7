"""Links the names that docstrings mention, and requires that the reference has all of the recorded Python API."""

import logging
import re
from pathlib import Path

from mkdocs.structure.files import File, Files

_SURFACE = Path(__file__).resolve().parents[2] / "tests" / "release" / "surface" / "python.txt"
_HEADING = r'<h\d id="(?P<heading>mxbridge[\w.]*)"'
_HEADING_OR_ROLE = re.compile(rf"{_HEADING}|:(?:attr|class|data|func|meth|mod):<code>(?P<name>~?[\w.]+)</code>")

_log = logging.getLogger("mkdocs.hooks.reference")


def on_env(_: object, files: Files, **__: object) -> None:
    """Runs once every page has been rendered, and so once every name has its place."""
    pages = [file for file in files.documentation_pages() if file.src_uri.startswith("reference/")]
    places = {name: file for file in pages for name in re.findall(_HEADING, file.page.content)}
    for file in pages:
        file.page.content = _linked(file, places)
    promised = re.findall(r"^(mxbridge[\w.]+)(?: class| is |\(\) needs)", _SURFACE.read_text("utf-8"), re.MULTILINE)
    if absent := sorted(set(promised) - set(places)):
        _log.warning("The reference lacks %s", ", ".join(absent))


def _linked(file: File, places: dict[str, File]) -> str:
    scope: list[str] = []

    def link(match: re.Match[str]) -> str:
        if match["heading"]:
            scope[:] = match["heading"].split(".")
            return match[0]
        name = match["name"].lstrip("~")
        nearest_first = (".".join([*scope[:depth], name]) for depth in range(len(scope), -1, -1))
        if (found := next(filter(places.__contains__, nearest_first), None)) is None:
            _log.warning("The docstring of %s mentions %s, which is not in the reference", ".".join(scope), name)
            return match[0]
        text = name.rpartition(".")[2] if match["name"].startswith("~") else name
        return f'<a href="{places[found].url_relative_to(file)}#{found}"><code>{text}</code></a>'

    return _HEADING_OR_ROLE.sub(link, file.page.content)
