"""What a run gives back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import polars as pl

from featdsl.pipeline.pipeline import Pipeline
from featdsl.pipeline.running import Replayed
from featdsl.planner.editing import Record


@dataclass(frozen=True, eq=False)
class Result:
    """A table that a statement reported. `title` says how it was obtained."""

    line: int
    operator: str
    table: pl.DataFrame
    title: str = ""
    kind: str = "table"
    details: Mapping[str, Any] = field(default_factory=dict, repr=False)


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

    @classmethod
    def of(cls, record: Record) -> Outcome:
        step = record.step
        results = [
            Result(step.line, step.operator.name, each.table, each.title, each.kind, each.details)
            for each in record.reports
        ]
        changed, added = ([x.name for x in columns] for columns in (record.changed, record.added))
        return cls(step.line, step.span.text, changed, added, record.removed, record.notes, results)


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """A script, fitted to a table."""

    pipeline: Pipeline
    steps: Sequence[Outcome]
    notes: Sequence[str]  # of the run as a whole
    training_rows: Replayed
    test_rows: Replayed | None

    @cached_property
    def train(self) -> pl.DataFrame:
        return self.training_rows.frame()

    @cached_property
    def test(self) -> pl.DataFrame | None:
        return self.test_rows.frame() if self.test_rows else None

    @property
    def results(self) -> list[Result]:
        return [result for step in self.steps for result in step.results]

    def __repr__(self) -> str:
        return f"<Run: {len(self.steps)} statements, {len(self.pipeline.columns)} columns>"
