"""What a run gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl
lazy from matplotlib.figure import Figure

from featdsl.engine.statistics import UNKNOWN
from featdsl.errors import FeatError
from featdsl.formulas import Column, Formula
from featdsl.io.formats import STANDARD_STREAM, tagged
from featdsl.io.writing import check_outputs, replacing
from featdsl.pipeline.pipeline import Pipeline
from featdsl.pipeline.running import Replayed
from featdsl.planner.editing import Record
lazy from featdsl.report.charts import plot
lazy from featdsl.report.document import report_html
lazy from featdsl.report.notebook import result_html, run_html


@dataclass(frozen=True, eq=False)
class Result:
    """A table that a statement reported. `title` says how it was obtained."""

    line: int
    operator: str
    table: pl.DataFrame
    title: str = ""
    kind: str = "table"
    details: Mapping[str, Any] = field(default_factory=dict, repr=False)

    def plot(self, chart: str | None = None) -> Figure:
        """The result as a matplotlib figure. `chart="shap"` gives SHAP's summary plot."""
        return plot(self, chart)

    def _repr_html_(self) -> str:
        return result_html(self)


@dataclass(frozen=True, eq=False)
class Outcome:
    """What one statement did."""

    line: int
    text: str
    changed: Sequence[str]
    added: Sequence[str]
    removed: Sequence[str]
    notes: Sequence[str]
    results: Sequence[Result]
    learned: bool
    spared: bool  # whether it skipped learning for columns that reach no result
    rows: Formula = field(repr=False)  # the training rows, as it found them
    columns: Sequence[Column] = field(repr=False)  # those that it changed or added

    @classmethod
    def of(cls, record: Record) -> Outcome:
        step = record.step
        results = [
            Result(step.line, step.operator.name, each.table, each.title, each.kind, each.details)
            for each in record.reports
        ]
        return cls(
            line=step.line,
            text=step.span.text,
            changed=[column.name for column in record.changed],
            added=[column.name for column in record.added],
            removed=record.removed,
            notes=record.notes,
            results=results,
            learned=record.learned,
            spared=any(answer is UNKNOWN for answer in record.answers.values()),
            rows=record.rows.training,
            columns=[*record.changed, *record.added],
        )


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """A script, fitted to a table."""

    pipeline: Pipeline
    steps: Sequence[Outcome]
    notes: Sequence[str]  # of the run as a whole
    training_rows: Replayed
    test_rows: Replayed | None
    sources: Sequence[Path] = ()  # the files that it read, which it must never write
    in_parts: bool = False  # after a run on a cluster, the workers write a folder of files

    @cached_property
    def train(self) -> pl.DataFrame:
        return self.training_rows.frame()

    @cached_property
    def test(self) -> pl.DataFrame | None:
        return self.test_rows.frame() if self.test_rows else None

    @property
    def results(self) -> list[Result]:
        return [*step.results for step in self.steps]

    def write(self, path: str | PathLike[str]) -> list[Path]:
        """Stream the output to a file; with test rows, to `f.train.csv` and `f.test.csv`."""
        paths = output_paths(Path(path), self.test_rows is not None)
        check_outputs(paths, self.sources, tables=len(paths), in_parts=self.in_parts)
        self.training_rows.write(paths[0], self.in_parts)
        if self.test_rows:
            self.test_rows.write(paths[1], self.in_parts)
        return paths

    def save_report(self, path: str | PathLike[str]) -> None:
        """Write the report as one HTML file. A failure leaves any existing file as it was."""
        content = report_html(self)
        with replacing(Path(path)) as temporary:
            temporary.write_text(content, encoding="utf-8")

    def _repr_html_(self) -> str:
        return run_html(self)

    def __repr__(self) -> str:
        return f"<Run: {len(self.steps)} statements, {len(self.pipeline.columns)} columns>"


def output_paths(path: Path, has_test_rows: bool) -> list[Path]:
    if not has_test_rows:
        return [path]
    if path == STANDARD_STREAM:
        raise FeatError("stdout cannot hold both training and test rows", "write `-o FILE`")
    return [tagged(path, "train"), tagged(path, "test")]
