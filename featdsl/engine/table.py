"""What the planner and the pipeline ask of a table, whether it is in memory or streams."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Protocol

import polars as pl

from featdsl.engine.outputs import Output
from featdsl.engine.rows import EVERY_ROW
from featdsl.engine.statistics import Statistic
from featdsl.formulas import Formula
from featdsl.formulas.graph import untouched

type Query = tuple[Statistic[Any], Formula]  # a statistic, and the rows to take it over


class Table(Protocol):
    @property
    def schema(self) -> pl.Schema: ...

    @property
    def height(self) -> int: ...

    @property
    def streams(self) -> bool:
        """Whether each pass reads the data again, so that it pays to plan for few."""

    def converted(self, dtypes: Mapping[str, pl.DataType]) -> Table:
        """The table with these columns in these types."""

    def prepare(self, formulas: Sequence[Formula]) -> None:
        """A hint that these will be needed soon, and are best computed together."""

    def answer(self, queries: Sequence[Query]) -> list[Any]:
        """The summary for each query. They share their passes over the rows."""

    def frame(self, outputs: Sequence[Output], rows: Formula = EVERY_ROW) -> pl.DataFrame:
        """These rows of the outputs, all in memory."""

    def frames(
        self, outputs: Sequence[Output], rows: Formula = EVERY_ROW
    ) -> Iterator[pl.DataFrame]:
        """The same in order, a part at a time. There is at least one."""

    def each_frame(
        self, outputs: Sequence[Output], rows: Formula, use: Callable[[int, pl.DataFrame], None]
    ) -> None:
        """Have the workers `use` each part's place and frame, in any order and at least once."""


def computed(outputs: Sequence[Output]) -> list[Formula]:
    return [output.formula for output in outputs if untouched(output.formula) is None]
