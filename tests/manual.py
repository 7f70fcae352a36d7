"""The manual's pages, and the snippets in them. A comment straight above a fence says how it is tested::

    <!-- test: check -->       it cannot run in a test, so it is only checked (Java is still compiled)
    <!-- test: fails -->       it must fail, and with the words of a ``text`` block that comes next
    <!-- test: alone -->       Python that needs a process of its own
    <!-- test: file NAME -->   it is written to that file
    <!-- test: new -->         Java that starts another ``main``

Set-up that readers need not see is a fence between the lines ``<!-- test: setup`` and ``-->``.
"""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
CODE = ("python", "sh", "java")
DATA = ("csv", "groovy", "json", "kotlin", "mermaid", "properties", "text", "toml", "xml")
FENCE = re.compile(
    r"^(?:<!-- test: (?P<marker>\w+)(?: (?P<file>[\w./-]+))?(?: -->)?\n)?```(?P<language>.*)\n(?P<code>(?s:.*?))^```$",
    re.MULTILINE,
)
_MARKERS = {
    None: CODE + DATA,
    "alone": ("python",),
    "check": CODE,
    "fails": ("python", "sh"),
    "file": CODE + DATA,
    "new": ("java",),
    "setup": CODE,
}
_JAVA_IMPORT = re.compile(r"^import [^;\n]+;", re.MULTILINE)


@dataclass(frozen=True)
class Snippet:
    page: Path
    line: int
    language: str
    code: str
    marker: str | None
    file: str | None

    def __str__(self):
        return f"{self.page}:{self.line}"

    @property
    def in_place(self):
        """The code at the line that it has in its page, so that errors give the page's own numbers."""
        return "\n" * (self.line - 1) + self.code


def snippets_of(page):
    """Every block of a page. One that would go untested, by a slip in its fence or its marker, is an error."""
    text = page.read_text(encoding="utf-8")
    snippets = [
        Snippet(page, text.count("\n", 0, block.start("code")) + 1, **block.groupdict())
        for block in FENCE.finditer(text)
    ]
    for snippet in snippets:
        if snippet.language not in _MARKERS.get(snippet.marker, ()) or (snippet.marker == "file") != bool(snippet.file):
            raise ValueError(f"{snippet}: no test for a {snippet.language!r} block with the marker {snippet.marker}")
    if stray := re.search(r"^[ >]*(```|~~~).*|<!-- *test.*", re.sub(r"`[^`\n]+`", "", FENCE.sub("", text)), re.M):
        raise ValueError(f"{page}: {stray[0]!r} is no part of a block that starts in the first column")
    return snippets


def java_programs(snippets):
    """The imports and the statements of each ``main`` that a page's Java makes, keyed by its last block."""
    blocks = [snippet for snippet in snippets if snippet.language == "java" and snippet.marker != "file"]
    imports = " ".join(line for block in blocks for line in _JAVA_IMPORT.findall(block.code))
    programs, body = {}, ""
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        statements = _JAVA_IMPORT.sub("", block.code)
        body += "\n" * (block.line - 1 - body.count("\n"))
        body += f"if (false) {{ {statements}}}" if block.marker == "check" else statements
        if following is None or following.marker == "new":
            programs[block], body = (f"import java.nio.file.*; import java.util.*; {imports}", body), ""
    return programs
