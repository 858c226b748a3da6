"""Running a program on a table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from featdsl.engine.rows import EVERY_ROW
from featdsl.engine.statistics import Tally
from featdsl.engine.table import Table, computed
from featdsl.engine.workers import Progress, quietly
from featdsl.io.datasets import open_data
from featdsl.io.formats import STANDARD_STREAM
from featdsl.io.frames import Data
from featdsl.io.part_files import writing_parts
from featdsl.io.writing import write_frames
from featdsl.pipeline.fitted import Fitted, Program
from featdsl.pipeline.opening import Address, table_of, workers_at


@dataclass(frozen=True, eq=False)
class Replayed:
    """Rows that have passed their checks, and what there was to say of them."""

    table: Table
    program: Program
    notes: Sequence[str] = ()

    def frame(self) -> pl.DataFrame:
        return self.table.frame(self.program.outputs, self.program.rows)

    def head(self, count: int) -> pl.DataFrame:
        firsts: list[pl.DataFrame] = []
        for frame in self.table.frames(self.program.outputs, self.program.rows):
            firsts.append(frame.head(count))
            if not (count := count - firsts[-1].height):
                break
        return pl.concat(firsts)

    def count(self) -> int:
        if self.program.rows.key == EVERY_ROW.key:
            return self.table.height
        ((count, _),) = self.table.answer([(Tally(EVERY_ROW), self.program.rows)])
        return int(count)

    def write(self, path: Path, in_parts: bool) -> None:
        outputs, rows = self.program.outputs, self.program.rows
        if in_parts and path != STANDARD_STREAM:
            with writing_parts(path) as write_part:
                self.table.each_frame(outputs, rows, write_part)
        else:
            write_frames(self.table.frames(outputs, rows), path)


def replay_data(
    fitted: Fitted,
    data: Data,
    cluster: Address | None = None,
    progress: Progress = quietly,
    only_fatal: bool = False,
) -> Replayed:
    dataset = open_data(data, fitted.reading.about({each.name for each in fitted.program.inputs}))
    workers = workers_at(cluster, fitted.packages)
    with workers.session():
        replayed = replay(fitted, table_of(dataset, workers, progress), only_fatal)
    return replace(replayed, notes=[*dataset.notes, *replayed.notes])


def replay(fitted: Fitted, table: Table, only_fatal: bool = False, rows: str = "row") -> Replayed:
    program, binding = fitted.program_for(table.schema)
    table = table.converted(binding.conversions)
    checks = [check for check in program.checks if check.fatal or not only_fatal]
    checked = [*check.formulas for check in checks]
    table.prepare([program.rows, *computed(program.outputs), *checked])
    tallies = table.answer([(Tally(*check.formulas), program.rows) for check in checks])
    verdicts = [
        check.verdict(count, shown, rows)
        for check, (count, shown) in zip(checks, tallies, strict=True)
    ]
    return Replayed(table, program, [verdict for verdict in verdicts if verdict])
