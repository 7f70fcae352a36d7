import re
from urllib.parse import unquote, urlsplit

import pytest

from run_gradle import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def python_of(page):
    """The page with all but its Python blanked, so that a traceback gives the page's own line numbers."""
    text, code = page.read_text(encoding="utf-8"), ""
    for block in FENCE.finditer(text):
        if block[1] == "python":
            code += "\n" * (text.count("\n", 0, block.start(2)) - code.count("\n")) + block[2]
    return code


def prose_of(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    """The file and the anchor of each relative link."""
    for link in map(urlsplit, re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose_of(page)))):
        if not link.scheme:
            yield (page.parent / unquote(link.path)).resolve() if link.path else page, link.fragment


# tests/spark runs the pages about Spark, on the session that it has already started.
@pytest.mark.parametrize("page", [p for p in PAGES if python_of(p) and "spark" not in p.name], ids=lambda p: p.name)
def test_the_python_of_a_page_runs(page, run_python):
    run_python(python_of(page), env={"OMP_WAIT_POLICY": "passive"})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_lead_somewhere(page):
    broken = [
        f"{file}#{anchor}"
        for file, anchor in links_of(page)
        if not file.exists() or (anchor and file.suffix == ".md" and anchor not in anchors_of(file))
    ]
    assert not broken
