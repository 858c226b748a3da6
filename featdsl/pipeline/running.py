"""Running a program on a table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from featdsl.engine.statistics import Tally
from featdsl.engine.table import Table, computed
from featdsl.pipeline.fitted import Fitted, Program


@dataclass(frozen=True, eq=False)
class Replayed:
    """Rows that have passed their checks, and what there was to say of them."""

    table: Table
    program: Program
    notes: Sequence[str] = ()

    def frame(self) -> pl.DataFrame:
        return self.table.frame(self.program.outputs, self.program.rows)


def replay(fitted: Fitted, table: Table, only_fatal: bool = False, rows: str = "row") -> Replayed:
    program, binding = fitted.program_for(table.schema)
    table = table.converted(binding.conversions)
    checks = [check for check in program.checks if check.fatal or not only_fatal]
    checked = [formula for check in checks for formula in check.formulas]
    table.prepare([program.rows, *computed(program.outputs), *checked])
    tallies = table.answer([(Tally(*check.formulas), program.rows) for check in checks])
    verdicts = [
        check.verdict(count, shown, rows)
        for check, (count, shown) in zip(checks, tallies, strict=True)
    ]
    return Replayed(table, program, [verdict for verdict in verdicts if verdict])
