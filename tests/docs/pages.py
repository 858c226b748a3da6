"""Reading the manual: its pages, their fenced blocks, their links and their headings."""

import re
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


class Block(NamedTuple):
    language: str
    text: str
    line: int  # how many lines of the page come before its text


def _tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def blocks(page):
    fences = [token for token in _tokens(page) if token.type == "fence"]
    return [Block(each.info.strip(), each.content, each.map[0] + 1) for each in fences]


def links(page):
    inline = [child for token in _tokens(page) for child in token.children or ()]
    return [target for each in inline if (target := each.attrGet("href") or each.attrGet("src"))]


def anchors(page):
    """The fragment that GitHub gives each heading."""
    tokens = _tokens(page)
    titles = [tokens[at + 1].content for at, t in enumerate(tokens) if t.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def header(script, key):
    """What an opening comment such as `# data: wine.csv` says."""
    found = re.match(rf"(?:#.*\n)*?# {key}: (\S+)", script)
    return found and found[1]
