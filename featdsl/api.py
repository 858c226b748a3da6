"""The functions that `featdsl` exports."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from os import PathLike
from pathlib import Path

from featdsl import builtin
from featdsl.engine.workers import Progress, quietly
from featdsl.errors import FeatError, ScriptErrors, Source, WrongType, raise_all
from featdsl.garbage import rare_collections
from featdsl.io.datasets import Dataset, open_data
from featdsl.io.frames import Data, is_path
from featdsl.io.reading import read_bytes
from featdsl.pipeline.loading import decode
from featdsl.pipeline.opening import Address, table_of, workers_at
from featdsl.pipeline.pipeline import Pipeline
from featdsl.planner.finishing import fit_script
from featdsl.planner.fitting import Job
from featdsl.planner.rehearsal import rehearse
from featdsl.planner.results import Run
from featdsl.planner.script import Script, compile_script
from featdsl.plugin.registry import Registry
from featdsl.syntax.parser import MOST_BYTES, check_size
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
    cluster: Address | None = None,
    progress: Progress = quietly,
    registry: Registry | None = None,
) -> Run:
    """Fit a script, given as text or as a path, to a path or a Polars or pandas frame.

    `test` gives the test rows in place of `split`. `cluster` is `local`, the address of a Dask
    scheduler, or a Dask `Client`.
    """
    return fit(compiled(script, target, test is not None, registry), data, test, cluster, progress)


@rare_collections()
def check(
    script: str | PathLike[str],
    data: Data | None = None,
    target: str | None = None,
    *,
    registry: Registry | None = None,
) -> None:
    """Raise every error that can be found from the script, and from the schema of any data."""
    checked = compiled(script, target, registry=registry)
    if data is None:
        rehearse(checked, None)
    else:
        with _opened(data, checked) as dataset:
            rehearse(checked, dataset.schema)


def load(path: str | PathLike[str], *, registry: Registry | None = None) -> Pipeline:
    """Read a saved pipeline."""
    return Pipeline(decode(read_bytes(Path(path)), str(path), registry or installed()))


def compiled(
    script: str | PathLike[str],
    target: str | None = None,
    has_test_table: bool = False,
    registry: Registry | None = None,
) -> Script:
    return compile_script(read_script(script), registry or installed(), target, has_test_table)


@rare_collections()
def fit(
    script: Script, data: Data, test: Data | None, cluster: Address | None, progress: Progress
) -> Run:
    workers = workers_at(cluster, script.packages)
    with _opened(data, script) as dataset:
        plan = rehearse(script, dataset.schema)
        tested = [] if test is None else [open_data(test, dataset.reading)]
        with workers.session():
            table, *tests = (table_of(each, workers, progress) for each in [dataset, *tested])
            job = Job(script, plan, table, next(iter(tests), None), progress, dataset.reading)
            fitted = fit_script(job)
    return replace(
        fitted,
        notes=[*(*each.notes for each in [dataset, *tested]), *fitted.notes],
        sources=[Path(each) for each in (data, test) if each is not None and is_path(each)],
        in_parts=cluster is not None,
    )


@contextmanager
def _opened(data: Data, script: Script) -> Iterator[Dataset]:
    """The data. If a step then wants numbers where it has text, the error says why it is text."""
    try:
        dataset = open_data(data, script.reading)
    except FeatError:
        raise_all(script.errors)  # a faulty `read` may be the cause
        raise
    try:
        yield dataset
    except FeatError as raised:
        for error in raised.errors if isinstance(raised, ScriptErrors) else [raised]:
            columns = error.columns if isinstance(error, WrongType) else []
            if reasons := [dataset.strays[name] for name in columns if name in dataset.strays]:
                error.hint = "\n".join(reasons)
        raise


def read_script(script: str | PathLike[str]) -> Source:
    if isinstance(script, str) and not _is_path(script):
        text, name = script.removeprefix("\ufeff"), "<script>"
    else:
        content = read_bytes(Path(script), MOST_BYTES + 1)
        check_size(len(content), str(script))
        try:
            text, name = content.decode("utf-8-sig"), str(script)
        except UnicodeDecodeError:
            raise FeatError(f"{script} is not UTF-8 text", "save it as UTF-8") from None
    return Source(text.replace("\r\n", "\n").replace("\r", "\n"), name)


def _is_path(script: str) -> bool:
    return "\n" not in script and (script.lower().endswith(".feat") or os.path.isfile(script))  # noqa: PTH113
