"""The manual's snippets and the docstrings' examples run. `make docs` checks the links."""

import inspect
import pkgutil
from functools import cached_property

import pytest

from docs_process import DocsProcess
from manual import PAGES, ROOT, snippets_of
from public_surface import PACKAGES, exported
from snippet_runner import SnippetError

WITH_EXAMPLES = [
    ".".join(file.relative_to(ROOT / "python").with_suffix("").parts)
    for file in sorted((ROOT / "python").rglob("*.py"))
    if ">>>" in file.read_text(encoding="utf-8")
]
MAIN_NAMES = """
    create_table Table.lookup Table.apply_gradients Table.lookup_pooled Table.nearest Table.evict Table.save
    Table.save_delta TableGroup hash_keys FMClassifier FMRegressor export open_export torch.Embedding torch.EmbeddingBag
    torch.EmbeddingCollection torch.SparseOptimizer dl4j.Network coding.plan coding.gradient_code spark.fit
    spark.ml.FMClassifier spark.ml.FMRegressor
"""


@pytest.fixture(scope="module")
def process(tmp_path_factory):
    process = DocsProcess(tmp_path_factory.mktemp("docs"))
    yield process
    process.close()


@pytest.fixture
def page(tmp_path):
    def write(*blocks):
        (tmp_path / "page.md").write_text("# Title\n\n" + "\n".join(blocks))
        return tmp_path / "page.md"

    return write


def block(language, code, marker=None):
    return (f"<!-- test: {marker} -->\n" if marker else "") + f"```{language}\n{code}\n```\n"


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.relative_to(ROOT).as_posix())
def test_the_snippets_of_a_page_run(path, process):
    process.run_page(path)


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_the_examples_in_docstrings_run(module, process):
    failed, attempted = process.run_examples(module)
    assert attempted
    assert not failed


def test_the_main_names_have_examples():
    factories = [path for path, _ in exported() if ".create_hash_optimizer" in path]
    paths = [*factories, *(f"mxbridge.{name}" for name in MAIN_NAMES.split())]
    assert not [path for path in paths if ">>>" not in pkgutil.resolve_name(path).__doc__]


def test_every_public_name_says_what_it_is_for():
    public = dict(exported())
    for path, value in exported():
        ours = [base for base in getattr(value, "__mro__", ()) if base.__module__.startswith(PACKAGES)]
        for name, member in (each for base in reversed(ours) for each in vars(base).items()):
            if not name.startswith("_") and (
                inspect.isroutine(member) or isinstance(member, property | cached_property)
            ):
                public[f"{path}.{name}"] = member
    assert "mxbridge.FMClassifier.fit" in public
    assert not [path for path, value in public.items() if not (value.__doc__ or "").strip()]


def test_blocks_run_in_order_and_share_their_files_and_variables(process, page, tmp_path):
    process.run_page(
        page(
            f"<!-- test: setup\n{block('python', 'from pathlib import Path')}-->\n",
            block("text", "a", "file trail"),
            block("sh", "echo b >> trail"),
            block("java", 'import java.io.File;\nString next = "c";'),
            block("java", 'next = "never";', "check"),
            block("java", 'Files.writeString(new File("trail").toPath(), next, StandardOpenOption.APPEND);'),
            block("python", f"Path('trail').rename({str(tmp_path / 'trail')!r})"),
        )
    )
    assert (tmp_path / "trail").read_text() == "a\nb\nc"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (block("python", "1 / 0"), "ZeroDivisionError"),
        (block("python", "raise SystemExit(3)", "alone"), "status 3"),
        (block("python", "from mxbridge import tabel", "check"), "ImportError"),
        (block("python", "pass", "fails"), "should have failed"),
        (block("python", "1 / 0", "fails") + block("text", "KeyError: ..."), "other words"),
        (block("sh", "false | cat\ntrue"), "status 1"),
        (block("sh", "mxbridge inspect absent.model"), "absent.model"),
        (block("sh", "make test && make tset", "check"), "no .'tset'"),
        (block("sh", "pip install '.[spark,troch]'", "check"), "troch"),
        (block("sh", "python examples/absent.py", "check"), "no examples/absent.py"),
        (block("sh", "mxbridge doctor --absent > out", "check"), "SystemExit"),
        (block("java", "int half = 0.5;", "check"), "Java"),
        (block("java", "List.of().get(0);"), "Java"),
    ],
)
def test_a_wrong_snippet_fails(text, complaint, process, page):
    with pytest.raises(SnippetError, match=complaint):
        process.run_page(page(text))


@pytest.mark.parametrize(
    "text",
    [block("py", "1"), block("", "1"), block("sh", "true", "skip"), "<!-- test: check -->\n", "  ```sh\n  true\n  ```"],
)
def test_no_block_goes_untested_by_a_slip(text, page):
    with pytest.raises(ValueError, match=r"page\.md"):
        snippets_of(page(text))
