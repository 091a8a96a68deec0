"""Reads the project's Markdown: its blocks with their marks, its links and its anchors."""

import functools
import re
import subprocess
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from markdown_it import MarkdownIt

from tests.support.projects import ROOT

PARSER = MarkdownIt("commonmark").enable("table")
COMMENT = re.compile(r"<!--(.*?)-->", re.DOTALL)
MARK = re.compile(r"(not run|except|file|excerpt|varies|fails)\b:?\s*(.*)", re.DOTALL)


@dataclass(eq=False)
class Block:
    page: str
    line: int  # Of the first line of its text.
    language: str
    text: str
    section: str
    marks: dict[str, str]

    def __str__(self):
        return f"{self.page}:{self.line}"

    def quoted(self, mark):
        """What stands in backticks in a mark, before any reason."""
        pieces = re.match(r"(`[^`]+`,?\s*)*", self.marks.get(mark, ""))
        return re.findall(r"`([^`]+)`", pieces[0])


@dataclass(eq=False)
class Page:
    name: str  # Its path from the project's root.
    text: str
    blocks: list[Block] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    anchors: list[str] = field(default_factory=list)
    code_spans: list[str] = field(default_factory=list)
    stray_comments: list[str] = field(default_factory=list)

    def __post_init__(self):
        self._headings = Counter()
        self._read(self.text, first_line=1)

    def _read(self, text, first_line):
        marks = {}
        tokens = PARSER.parse(text)
        for before, token in zip([None, *tokens], tokens, strict=False):
            if token.type in ("fence", "code_block"):
                line = first_line + token.map[0] + (token.type == "fence")
                section = self.anchors[-1] if self.anchors else ""
                language = token.info.strip()
                self.blocks.append(Block(self.name, line, language, token.content, section, marks))
                marks = {}
            elif token.type == "html_block":
                for comment in COMMENT.findall(token.content):
                    marks = self._read_comment(comment, first_line + token.map[0], marks)
            elif token.type == "inline":
                self.stray_comments += marks
                marks = {}
                self._read_inline(token.children, is_heading=before.type == "heading_open")
        self.stray_comments += marks

    def _read_comment(self, comment, line, marks):
        """Gives the marks that now wait for a block. A hidden block takes those before it."""
        if "```" in comment:
            first = len(self.blocks)
            self._read(comment, line)
            self.blocks[first].marks = marks
            return {}
        if mark := MARK.fullmatch(comment.strip()):
            return marks | {mark[1]: mark[2]}
        if line > 1:  # A note on the whole file may open it.
            self.stray_comments.append(comment.strip())
        return marks

    def _read_inline(self, parts, is_heading):
        for part in parts:
            if part.type in ("link_open", "image"):
                self.links.append(part.attrs.get("href") or part.attrs["src"])
            elif part.type == "code_inline":
                self.code_spans.append(part.content)
        if is_heading:
            # As GitHub makes them.
            words = "".join(part.content for part in parts).lower()
            anchor = re.sub(r"[^\w\- ]", "", words).replace(" ", "-")
            earlier = self._headings[anchor]
            self._headings[anchor] += 1
            self.anchors.append(f"{anchor}-{earlier}" if earlier else anchor)


@functools.cache
def project_files():
    """As ./dev lists them, so this works in a tree without git too."""
    script = "source tools/dev/common.sh && project_files ."
    return subprocess.check_output(["bash", "-c", script], cwd=ROOT, text=True).splitlines()


@functools.cache
def all_pages():
    names = [name for name in project_files() if name.endswith(".md")]
    return {name: Page(name, Path(ROOT, name).read_text()) for name in names}
