"""Real tables with a target, as featdsl takes them and as its peers do."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
lazy from sklearn.model_selection import KFold, StratifiedKFold, train_test_split

import featdsl
from benchmarks.harness import SMOKE_SCALE
from benchmarks.tables import real, resampled

FEWEST_ROWS = 200


@dataclass(frozen=True)
class Problem:
    """Numeric features, and a last column `target` that holds 0 and 1, or a quantity."""

    name: str
    table: pl.DataFrame

    def __str__(self) -> str:
        return f"{self.name}, {self.table.height:,} rows, {len(self.features)} features"

    @property
    def features(self) -> list[str]:
        return self.table.columns[:-1]

    @property
    def classifies(self) -> bool:
        return self.table["target"].dtype.is_integer()

    @cached_property
    def x(self) -> np.ndarray:
        return self.table[:, :-1].to_numpy()

    @cached_property
    def y(self) -> np.ndarray:
        return self.table["target"].to_numpy()

    @cached_property
    def sides(self) -> list[np.ndarray]:
        """What `split test=0.3` gives: training and test features, then their targets."""
        return train_test_split(self.x, self.y, test_size=0.3, random_state=0)

    @property
    def folds(self) -> Any:
        """What `cv=5` gives."""
        return (StratifiedKFold if self.classifies else KFold)(5, shuffle=True, random_state=0)

    def with_rows(self, rows: float) -> Problem:
        return Problem(self.name, resampled(self.table, max(rows, FEWEST_ROWS)))

    def with_features(self, count: int) -> Problem:
        return Problem(self.name, self.table.select(*self.features[:count], "target"))

    def scaled(self, scale: float) -> Problem:
        """So many times the rows. A smoke run also has few features, for the peers' sake."""
        sized = self.with_rows(self.table.height * scale)
        return sized.with_features(7) if scale <= SMOKE_SCALE else sized

    def run(self, script: str, **options: Any) -> Any:
        return featdsl.run(script, self.table, **options)

    def importance(self, script: str, **options: Any) -> np.ndarray:
        """In the order of the features."""
        table = self.run(script, **options).results[0].table
        values = dict(table.select("feature", "importance").iter_rows())
        return np.array([values[name] for name in self.features])

    def kept(self, script: str) -> list[int]:
        return [self.features.index(name) for name in self.run(script).train.columns[:-1]]


def _problem(item: str, target: str, levels: Sequence[str] = (), scale: bool = False) -> Problem:
    """The numeric columns of a table of R's `modeldata`, and indicators for these others."""
    table = real("modeldata", item)
    y = table[target]
    y = y.cast(pl.Float64) if y.dtype.is_numeric() else (y == y.max()).cast(pl.Int64)
    x = table.drop(target).select(pl.selectors.numeric(), *levels)
    x = (x.to_dummies(levels, drop_first=True) if levels else x).cast(pl.Float64)
    x = x.fill_null(strategy="mean")
    if scale:
        x = x.select((pl.all() - pl.all().mean()) / pl.all().std(ddof=0))
    return Problem(item, x.with_columns(target=y))


def cells() -> Problem:
    return _problem("cells", "class", scale=True).with_features(30)


def churn() -> Problem:
    return _problem("mlc_churn", "churn", ["international_plan", "voice_mail_plan"], scale=True)


def ames() -> Problem:
    return _problem("ames", "Sale_Price", scale=True)


def chicago() -> Problem:
    return _problem("Chicago", "ridership", scale=True).with_features(30)


def concrete() -> Problem:
    return _problem("concrete", "compressive_strength")


def credit() -> Problem:
    return _problem("credit_data", "Status")


def hotels() -> Problem:
    levels = ["meal", "market_segment", "distribution_channel", "customer_type"]
    rooms = ["reserved_room_type", "assigned_room_type"]
    return _problem("hotel_rates", "avg_price_per_room", levels + rooms)
