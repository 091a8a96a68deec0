"""What pages and sources point to is there."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

import pytest

from tests.manual.pages import Page, all_pages, project_files
from tests.support.projects import ROOT

FOLDERS = {name.partition("/")[0] for name in project_files() if "/" in name}


def exists(path):
    path = os.path.normpath(path)
    return any(name == path or name.startswith(f"{path}/") for name in project_files())


def leads_somewhere(link, page):
    """Addresses on the web are not tried."""
    if re.match(r"https?://", link):
        return True
    path, _, anchor = unquote(link).partition("#")
    target = os.path.normpath(Path(page.name).parent / path) if path else page.name
    if not anchor:
        return exists(target)
    other = all_pages().get(target) if path else page
    return other is not None and anchor in other.anchors


def broken_links(page):
    return [link for link in page.links if not leads_somewhere(link, page)]


def missing_paths(page):
    """Of the plain paths in backticks. Capitals stand for any name."""
    paths = [
        span for span in page.code_spans if re.fullmatch(r"[a-z0-9_.-]+(/[a-z0-9_.-]*)+", span)
    ]
    return [path for path in paths if path.partition("/")[0] in FOLDERS and not exists(path)]


@pytest.mark.parametrize("page", all_pages().values(), ids=all_pages())
def test_page(page):
    assert broken_links(page) == []
    assert missing_paths(page) == []
    assert page.stray_comments == [], "A comment is a mark just before a block, or hides a block."


def test_the_checks_find_faults():
    page = Page(
        "docs/new.md",
        "# A `b`, c\n\n# A b c\n\n"
        "[ok](#a-b-c) [ok](#a-b-c-1) [ok](../README.md#limits) [ok](../examples) `docs/gpu.md`\n\n"
        "| [1](#none) | ![2](none.svg) |\n|---|---|\n| [3](gpu.md#none) | `docs/none.md` |\n",
    )
    assert broken_links(page) == ["#none", "none.svg", "gpu.md#none"]
    assert missing_paths(page) == ["docs/none.md"]


def test_sources_name_pages_that_exist():
    readme = all_pages()["README.md"]
    broken = [
        f"{name}: {link}"
        for name in project_files()
        if not name.endswith(".md") and not name.startswith("tests/manual/")
        for link in re.findall(
            r"\bdocs/[\w-]+\.md(?:#[\w-]+)?", (ROOT / name).read_text(errors="replace")
        )
        if not leads_somewhere(link, readme)
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    table = Page("README.md", all_pages()["README.md"].text.partition("## Manual")[2])
    pages = {name for name in all_pages() if name.startswith("docs/")}
    assert pages - set(table.links) == set()
