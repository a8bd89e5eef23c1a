"""No block is forgotten, no link is broken, and no page names a setting that is gone."""

import re
from importlib import import_module
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

from not_run import NOT_RUN
from pages import PAGES, TAKEN, blocks, find, tokens
from server import REPOSITORY, run

LINKED = [*PAGES.values(), REPOSITORY / "CHANGELOG.md", REPOSITORY / "clients/rust/README.md"]


def test_every_block_is_run_or_has_a_reason():
    for module in Path(__file__).parent.glob("test_*.py"):
        import_module(module.stem)
    excused = {find(*name) for names in NOT_RUN.values() for name in names}
    assert [block.place for block in excused.intersection(TAKEN)] == []
    everything = {block for page in PAGES for block in blocks(page)}
    forgotten = sorted(block.place for block in everything - excused - set(TAKEN))
    assert not forgotten, f"give these a test, or a reason in not_run.py: {forgotten}"


def links(page):
    parts = (part for token in tokens(page) for part in token.children or [])
    targets = (part.attrGet("href") or part.attrGet("src") for part in parts)
    return [urlsplit(unquote(target)) for target in targets if target]


def anchors(page):
    """As GitHub makes them."""
    pairs = zip(tokens(page), tokens(page)[1:], strict=False)
    headings = (text.content for token, text in pairs if token.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", LINKED, ids=lambda page: str(page.relative_to(REPOSITORY)))
def test_links(page):
    def leads_somewhere(link):
        target = page.parent / link.path if link.path else page
        return target.exists() and (not link.fragment or link.fragment in anchors(target))

    local = (link for link in links(page) if not link.scheme)
    assert [link.geturl() for link in local if not leads_somewhere(link)] == []


def test_the_readme_links_to_every_page():
    linked = {Path(link.path).name for link in links(PAGES["README.md"])}
    assert set(PAGES) - linked - {"README.md"} == set()


def test_every_variable_is_in_the_code():
    variable = "KEEPSAKE_[A-Z_]*[A-Z]"
    search = ["git", "grep", "-ohIE", variable, "--", ":!*.md"]
    known = set(run(*search, cwd=REPOSITORY).split())
    for name, page in PAGES.items():
        named = re.findall(rf"{variable}\b", page.read_text())
        assert set(named) - known == set(), name
