import re
import runpy

import doc_examples
import pytest
from doc_examples import PAGES, ROOT, examples


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    doc_examples.run(examples(page))


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
            assert anchor in anchors, f"{path}#{anchor}"


def test_the_api_reference_is_that_of_the_docstrings():
    page = runpy.run_path(str(ROOT / "tools/api_reference.py"))["page"]()
    assert page == (ROOT / "docs/api.md").read_text(), "run python3 tools/api_reference.py"


def test_the_architecture_page_and_the_tree_have_the_same_folders():
    table = re.findall(
        r"^\| (`[\w/]+/`.*?) \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE
    )
    listed = set(re.findall(r"`([\w/]+)/`", " ".join(table)))
    assert [folder for folder in listed if not (ROOT / folder).is_dir()] == []
    layers = {folder.split("/")[0] for folder in listed}
    assert {
        build.parent.name for build in ROOT.glob("*/BUILD.bazel") if not build.parent.is_symlink()
    } <= layers
    listed_whole = {"bench", "docs", "examples", "kernels", "python", "tests", "tools"}
    sources = (file for layer in layers - listed_whole for file in (ROOT / layer).rglob("*.h"))
    assert {str(file.parent.relative_to(ROOT)) for file in sources} - listed == set()


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
