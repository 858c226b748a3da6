"""The tutorial's commands print what it shows."""

import re
from pathlib import Path

from examples.fetch import fetch
from tests.docs.pages import ROOT, blocks
from tests.helpers import command

SAVED_AS = {"feat": "houses.feat", "text": "houses.feat", "csv": "new.csv"}


def lines(text):
    return {line.rstrip() for line in text.splitlines()} - {"", "..."}


def test_the_tutorial_shows_real_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    fetch(tmp_path, ["houses"])
    for block in blocks(ROOT / "docs/tutorial.md"):
        if name := SAVED_AS.get(block.language):
            Path(name).write_text(block.text, encoding="utf-8")
        for typed, shown in re.findall(r"^\$ featdsl (.*)\n([^$]*)", block.text, re.MULTILINE):
            printed = command(*typed.split())
            assert lines(shown) <= lines(printed.err) | lines(printed.out), typed
    assert Path("report.html").exists()
