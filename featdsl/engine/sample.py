"""A bounded number of rows, for work that a summary cannot serve."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from featdsl.engine.rows import ROW_NUMBER, draw
from featdsl.engine.statistics import Gather, Statistic
from featdsl.formulas import Formula, Input


class Sample(Statistic[list[pl.Series]]):
    """As `Gather`, but at most `size` rows, drawn by the seed and kept in their order."""

    def __init__(self, formulas: Sequence[Formula], size: int, seed: int) -> None:
        super().__init__(*formulas, ROW_NUMBER, draw(seed + 2**34))  # not the draws of any split
        self.size = size

    def summarize(self, *columns: pl.Series) -> pl.DataFrame:
        return self._luckiest(pl.DataFrame({str(at): each for at, each in enumerate(columns)}))

    def merge(self, first: pl.DataFrame, second: pl.DataFrame) -> pl.DataFrame:
        return self._luckiest(pl.concat([first, second]))

    def _luckiest(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.bottom_k(min(self.size, rows.height), by=rows.columns[-1])

    def finish(self, summary: pl.DataFrame) -> list[pl.Series]:
        return summary.sort(summary.columns[-2]).get_columns()[:-2]

    def guess(self) -> list[pl.Series]:
        return Gather(*self.formulas[:-2]).guess()


class RowsAt(Statistic[pl.DataFrame]):
    """Those rows of some inputs, as they arrive, that have these numbers, and their `ROW_NUMBER`.

    A table answers this itself, by looking the rows up, so it takes no time for all the others.
    """

    def __init__(self, inputs: Sequence[Input], numbers: NDArray[np.int64]) -> None:
        super().__init__(*inputs)
        self.names, self.numbers = [each.name for each in inputs], numbers

    def merge(self, first: pl.DataFrame, second: pl.DataFrame) -> pl.DataFrame:
        return pl.concat([first, second])
