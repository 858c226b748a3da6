"""Every example runs: the ```feat and ```python blocks of each page, and examples/*.feat.

A page's blocks run in order, in one namespace, in a directory with the tables that the page
names. A script runs on `penguins.csv`, unless it opens with `# data: wine.csv`; one that opens
with `# file: name.feat` is also saved under that name, for the blocks below it.
"""

import re
import shutil
import sys
from pathlib import Path
from types import ModuleType

import pytest

import featdsl
from examples.fetch import TABLES, fetch
from tests.docs.pages import PAGES, ROOT, blocks, header


@pytest.fixture(scope="session")
def fetched(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


@pytest.fixture
def provide(fetched, tmp_path, monkeypatch):
    """Work in an empty directory, and put in it the tables that a text names."""
    monkeypatch.chdir(tmp_path)

    def provide(text):
        for name in set(re.findall(r"([\w-]+)\.csv", text)) & set(TABLES):
            if not (fetched / f"{name}.csv").exists():
                fetch(fetched, [name])
            shutil.copy(fetched / f"{name}.csv", tmp_path)

    return provide


def run_script(script, line=0):
    if name := header(script, "file"):
        Path(name).write_text(script, encoding="utf-8")
    # Blank lines in front make an error give its line in the page.
    run = featdsl.run("\n" * line + script, header(script, "data") or "penguins.csv")
    assert run.train.height


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_blocks_of_a_page_run(page, provide, monkeypatch):
    provide(page.read_text(encoding="utf-8") + " penguins.csv")
    module = ModuleType("page")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    for block in blocks(page):
        if block.language == "feat":
            run_script(block.text, block.line)
        elif block.language == "python":
            exec(compile("\n" * block.line + block.text, page, "exec"), vars(module))


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.feat")), ids=lambda path: path.name)
def test_an_example_script_runs(path, provide):
    script = path.read_text(encoding="utf-8")
    provide(header(script, "data") or "penguins.csv")
    run_script(script)
