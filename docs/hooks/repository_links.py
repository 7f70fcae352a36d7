"""Makes links that work on a forge work in the site, which holds only what is below docs/.

A link to any other file or folder gets a page that shows it. One to a public Java package leads to its Javadoc.
"""

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

_DOCS = Path(__file__).resolve().parents[1]
_ROOT = _DOCS.parent
_JAVADOC = _ROOT / "build" / "javadoc"
_CODE_OR_LINK = re.compile(r"^```.*?^```$|`[^`\n]*`|(?<=\]\()(?P<link>[^)\s]+)", re.DOTALL | re.MULTILINE)
_FOR_TESTS = re.compile(r"^<!-- test: .*?-->\n", re.DOTALL | re.MULTILINE)
_BUILD_OUTPUT = {"__pycache__", "_jars", "build", "target"}


def on_files(files: Files, config: MkDocsConfig) -> None:
    """Adds the Javadoc, the pages at the repository's top, and whatever else a page links to."""
    for file in filter(Path.is_file, _JAVADOC.rglob("*")):
        files.append(File.generated(config, f"javadoc/{file.relative_to(_JAVADOC).as_posix()}", abs_src_path=str(file)))
    wanted = [*_ROOT.glob("*.md"), *(target for page in _DOCS.rglob("*.md") for target in _targets(page))]
    while wanted:
        path = wanted.pop()
        if path.exists() and _uri(path) not in files.src_uris:
            if path.suffix == ".md":
                files.append(File.generated(config, _uri(path), abs_src_path=str(path)))
                wanted += _targets(path)
            else:
                files.append(File.generated(config, _uri(path), content=_listing(path)))


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    """Points each link at its file's place in the site, and drops what only the tests read."""
    if page.file.abs_src_path is None:
        return markdown
    source = Path(page.file.abs_src_path).resolve()

    def moved(match: re.Match[str]) -> str:
        if (target := _target(source, match["link"])) is None or not target.exists():  # MkDocs reports the dead
            return match[0]
        relative = posixpath.relpath(_uri(target), posixpath.dirname(page.file.src_uri) or ".")
        return urlsplit(match[0])._replace(path=relative).geturl()

    return _CODE_OR_LINK.sub(moved, _FOR_TESTS.sub("", markdown))


def _target(page: Path, link: str | None) -> Path | None:
    parts = urlsplit(link or "")
    return (page.parent / unquote(parts.path)).resolve() if parts.path and not parts.scheme else None


def _targets(page: Path) -> Iterator[Path]:
    links = _CODE_OR_LINK.findall(page.read_text(encoding="utf-8"))
    return filter(None, (_target(page, link) for link in links))


def _uri(path: Path) -> str:
    if path == _DOCS:
        return "index.md"
    if path.is_relative_to(_DOCS) and path.is_file() and path.suffix != ".py":
        return path.relative_to(_DOCS).as_posix()
    name = path.relative_to(_ROOT).as_posix()
    package = f"{name.partition('/src/main/java/')[2]}/package-summary.html"
    if "/src/main/java/" in name and (_JAVADOC / package).is_file():
        return f"javadoc/{package}"
    return f"repository/{name.replace('/', '-').lstrip('.').removesuffix('.md')}.md"


def _listing(path: Path) -> str:
    text = f"# `{path.relative_to(_ROOT).as_posix()}`\n"
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        if file.is_file() and _BUILD_OUTPUT.isdisjoint(file.relative_to(_ROOT).parts):
            heading = f"\n## `{file.relative_to(path).as_posix()}`\n" if path.is_dir() else ""
            code = file.read_text(encoding="utf-8", errors="replace")
            text += f"{heading}\n`````{file.suffix[1:] or 'text'}\n{code}\n`````\n"
    return text
