"""`run`, `apply` and `predict`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec

from featdsl import api
from featdsl.cli import terminal
from featdsl.cli.progress import ProgressBar
from featdsl.io.formats import STANDARD_STREAM
from featdsl.io.writing import check_outputs, write_stdout
from featdsl.pipeline.opening import Address
from featdsl.pipeline.running import replay_data
from featdsl.planner.results import Run, output_paths
lazy from featdsl.engine.cluster import connected


@dataclass(frozen=True)
class Outputs:
    table: Path | None
    pipeline: Path | None
    report: Path | None
    as_json: bool


def run_script(
    script: Path,
    data: Path,
    target: str | None,
    test: Path | None,
    cluster: str | None,
    outputs: Outputs,
) -> None:
    terminal.warn_of_broken_plugins(api.installed())
    compiled = api.compiled(script, target, has_test_table=test is not None)
    tables = output_paths(outputs.table, compiled.has_test_rows) if outputs.table else []
    check_outputs(
        [*tables, outputs.pipeline, outputs.report],
        [script, data, test],
        tables=len(tables),
        in_parts=cluster is not None,
    )
    with _kept_open(cluster) as client, ProgressBar() as bar:
        with bar:
            run = api.fit(compiled, data, test, client, bar)
        takes_stdout = outputs.as_json or outputs.table == STANDARD_STREAM
        terminal.show_run(run, results_to_stdout=not takes_stdout)
        with bar:
            _save(run, outputs)
        if outputs.as_json:
            write_stdout([_as_json(run), b"\n"])
        elif not takes_stdout:
            terminal.show_first_rows(run.training_rows, "training row" if run.test_rows else "row")


def apply_pipeline(
    pipeline: Path, data: Path, output: Path | None, cluster: str | None, predicting: bool = False
) -> None:
    check_outputs([output], [pipeline, data], in_parts=cluster is not None)
    fitted = api.load(pipeline).fitted
    with _kept_open(cluster) as client, ProgressBar() as bar:
        with bar:
            replayed = replay_data(fitted.predicting if predicting else fitted, data, client, bar)
        for note in replayed.notes:
            terminal.tell(note)
        if output is None:
            terminal.show_first_rows(replayed, "row")
            return
        with bar:
            replayed.write(output, in_parts=cluster is not None)
        _tell_written(output)


@contextmanager
def _kept_open(cluster: str | None) -> Iterator[Address | None]:
    """One connection for fitting and writing alike."""
    if cluster is None:
        yield None
        return
    with connected(cluster) as client:
        yield client


def _save(run: Run, outputs: Outputs) -> None:
    """The pipeline goes first: it is small, and all the rest can be made again from it."""
    if outputs.pipeline:
        with terminal.telling_warnings():
            run.pipeline.save(outputs.pipeline)
        terminal.tell(f"saved {outputs.pipeline}")
    for path in run.write(outputs.table) if outputs.table else []:
        _tell_written(path)
    if outputs.report:
        run.save_report(outputs.report)
        _tell_written(outputs.report)


def _tell_written(path: Path) -> None:
    if path != STANDARD_STREAM:
        terminal.tell(f"wrote {path}")


def _as_json(run: Run) -> bytes:
    results = [
        {"line": each.line, "operator": each.operator, "table": each.table.to_dicts()}
        for each in run.results
    ]
    return msgspec.json.encode({"columns": run.pipeline.columns, "results": results})
