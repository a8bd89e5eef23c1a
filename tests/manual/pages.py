"""Reads the manual's pages, and records which test takes which fenced block."""

from dataclasses import dataclass, replace
from functools import cache

import pytest
from markdown_it import MarkdownIt

from server import REPOSITORY

PAGES = {page.name: page for page in [REPOSITORY / "README.md", *REPOSITORY.glob("docs/*.md")]}


@cache
def tokens(path):
    return MarkdownIt("commonmark").enable("table").parse(path.read_text())


@dataclass(frozen=True)
class Block:
    place: str
    language: str
    text: str

    def filled(self, placeholder, value):
        assert placeholder in self.text, f"{self.place} has no {placeholder!r}"
        return replace(self, text=self.text.replace(placeholder, value))


def blocks(page):
    fences = (token for token in tokens(PAGES[page]) if token.type == "fence")
    return [Block(f"{page}:{fence.map[0] + 1}", fence.info, fence.content) for fence in fences]


def find(page, mark):
    found = [block for block in blocks(page) if mark in block.text]
    assert len(found) == 1, f"{len(found)} blocks of {page} have {mark!r}"
    return found[0]


TAKEN = []


def takes(page, **marks):
    """Gives a test, under each name, the one block of the page that holds that text."""
    found = [find(page, mark) for mark in marks.values()]
    TAKEN.extend(found)
    return pytest.mark.parametrize(list(marks), [found], ids=[found[0].place])
