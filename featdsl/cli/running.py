"""`run` and `apply`."""

from __future__ import annotations

import sys
from pathlib import Path

import msgspec
import polars as pl

from featdsl import api
from featdsl.cli import terminal
from featdsl.engine.table import Table
from featdsl.errors import FeatError
from featdsl.io.formats import format_of
from featdsl.io.frames import as_frame
from featdsl.io.writing import write_table
from featdsl.pipeline.running import replay
from featdsl.planner.results import Run

STDOUT = Path("-")


def run_script(
    script: Path,
    data: Path,
    output: Path | None,
    save: Path | None,
    target: str | None,
    test: Path | None,
    as_json: bool,
) -> None:
    _check_output(output)
    terminal.warn_of_broken_plugins(api.installed())
    with terminal.progress_bar() as progress:
        run = api.run(script, data, target, test=test, progress=progress)
    if output == STDOUT and run.test is not None:
        raise FeatError("stdout cannot hold both training and test rows", "write `-o FILE`")
    terminal.show_run(run, results_to_stdout=not as_json and output != STDOUT)
    if output and run.test is not None:
        _write(run.train, output.with_suffix(f".train{output.suffix}"))
        _write(run.test, output.with_suffix(f".test{output.suffix}"))
    elif output:
        _write(run.train, output)
    if save:
        run.pipeline.save(save)
        terminal.tell(f"saved {save}")
    if as_json:
        sys.stdout.buffer.write(_as_json(run) + b"\n")
    elif output != STDOUT:
        terminal.show_first_rows(run.train, "training row" if run.test is not None else "row")


def apply_pipeline(pipeline: Path, data: Path, output: Path | None) -> None:
    _check_output(output)
    replayed = replay(api.load(pipeline).fitted, Table(as_frame(data)))
    for note in replayed.notes:
        terminal.tell(note)
    if output:
        _write(replayed.frame(), output)
    else:
        terminal.show_first_rows(replayed.frame(), "row")


def _check_output(output: Path | None) -> None:
    if output and output != STDOUT:
        format_of(output)


def _write(frame: pl.DataFrame, path: Path) -> None:
    if path == STDOUT:
        frame.write_csv(sys.stdout.buffer)
    else:
        write_table(frame, path)
        terminal.tell(f"wrote {path}")


def _as_json(run: Run) -> bytes:
    results = [
        {"line": each.line, "operator": each.operator, "table": each.table.to_dicts()}
        for each in run.results
    ]
    return msgspec.json.encode({"columns": run.pipeline.columns, "results": results})
