"""The functions that `featdsl` exports."""

from __future__ import annotations

import os
from functools import cache
from os import PathLike
from pathlib import Path

from featdsl import builtin
from featdsl.engine.table import Table
from featdsl.errors import FeatError, Source
from featdsl.io.frames import Data, as_frame
from featdsl.io.reading import read_bytes
from featdsl.pipeline.loading import decode
from featdsl.pipeline.pipeline import Pipeline
from featdsl.planner.finishing import fit_script
from featdsl.planner.fitting import Job, Progress
from featdsl.planner.rehearsal import rehearse
from featdsl.planner.results import Run
from featdsl.planner.script import compile_script
from featdsl.plugin.registry import Registry
from featdsl.version import __version__


@cache
def installed() -> Registry:
    """The built-ins and every installed plugin."""
    registry = Registry()
    registry.add("featdsl", __version__, lambda: builtin)
    registry.add_installed()
    return registry


def run(
    script: str | PathLike[str],
    data: Data,
    target: str | None = None,
    *,
    test: Data | None = None,
    progress: Progress | None = None,
    registry: Registry | None = None,
) -> Run:
    """Fit a script, given as text or as a path, to a path or a Polars or pandas frame.

    `test` gives the test rows in place of `split`.
    """
    compiled = compile_script(
        read_script(script), registry or installed(), target, test is not None
    )
    table = Table(as_frame(data))
    plan = rehearse(compiled, table.schema)
    test_table = None if test is None else Table(as_frame(test))
    return fit_script(Job(compiled, plan, table, test_table, progress or (lambda *_: None)))


def check(
    script: str | PathLike[str],
    data: Data | None = None,
    target: str | None = None,
    *,
    registry: Registry | None = None,
) -> None:
    """Raise every error that can be found from the script, and from the schema of any data."""
    compiled = compile_script(read_script(script), registry or installed(), target)
    rehearse(compiled, None if data is None else as_frame(data).schema)


def load(path: str | PathLike[str], *, registry: Registry | None = None) -> Pipeline:
    """Read a saved pipeline."""
    return Pipeline(decode(read_bytes(Path(path)), str(path), registry or installed()))


def read_script(script: str | PathLike[str]) -> Source:
    if isinstance(script, str) and not _is_path(script):
        text, name = script.removeprefix("\ufeff"), "<script>"
    else:
        try:
            text, name = read_bytes(Path(script)).decode("utf-8-sig"), str(script)
        except UnicodeDecodeError:
            raise FeatError(f"{script} is not UTF-8 text", "save it as UTF-8") from None
    return Source(text.replace("\r\n", "\n").replace("\r", "\n"), name)


def _is_path(script: str) -> bool:
    return "\n" not in script and (script.lower().endswith(".feat") or os.path.isfile(script))  # noqa: PTH113
