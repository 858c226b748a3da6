"""What a pipeline remembers of each input, to compare new data with: counts in a few bins."""

import numpy as np
import polars as pl
from msgspec import Struct, structs
from numpy.typing import NDArray

from featdsl.formulas import Type
from featdsl.formulas.types import type_of

MOST_LEVELS = 200
FEWEST_ROWS = 5  # of a level that is kept from a column of names, codes or free text
_BINS = 10


class Profile(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """`counts` has the rows at each of `levels`, or from each of `edges` up to the next."""

    input: str
    rows: int
    missing: int
    edges: tuple[float, ...] = ()
    levels: tuple[str, ...] = ()  # the commonest first
    counts: tuple[int, ...] = ()
    sampled: bool = False

    @property
    def tally(self) -> NDArray[np.int64]:
        """The rows in each bin, then those in none, then the missing."""
        return np.array([*self.counts, self.rows - self.missing - sum(self.counts), self.missing])

    def check(self, type: Type) -> None:
        """Refuse one that, in a damaged file, does not add up or does not fit its input."""
        if type is Type.TEXT:
            binned = not self.edges and len(set(self.levels)) == len(self.levels) == len(
                self.counts
            )
        else:
            binned = not self.levels and len(self.edges[1:]) == len(self.counts)
            binned &= list(self.edges) == sorted(self.edges)
            binned &= type is not Type.OTHER or not self.edges
        if not (binned and 0 < self.rows < 2**53 and self.tally.min() >= 0):
            raise ValueError(f"the profile of `{self.input}` does not add up")

    def count(self, column: pl.Series) -> NDArray[np.int64]:
        """The `tally` of other values in the same bins."""
        present = _present(column)
        if self.edges:
            counts = _between(np.sort(present.cast(pl.Float64).to_numpy()), self.edges)
        elif self.levels:
            places = present.cast(pl.Enum(self.levels), strict=False).drop_nulls().to_physical()
            counts = tuple(np.bincount(places.to_numpy(), minlength=len(self.levels)))
        else:
            counts = ()
        missing = len(column) - len(present)
        return structs.replace(self, rows=len(column), missing=missing, counts=counts).tally


def profile_of(column: pl.Series, with_values: bool, sampled: bool) -> Profile:
    """Without `with_values`, it says only how many are missing."""
    present = _present(column.alias(""))
    edges: tuple[float, ...] = ()
    levels: tuple[str, ...] = ()
    counts: tuple[int, ...] = ()
    if with_values and len(present) and present.dtype == pl.String:
        levels, counts = _common_levels(present)
    elif with_values and len(present) and type_of(column.dtype) is not Type.OTHER:
        values = np.sort(present.cast(pl.Float64).to_numpy())
        edges = _edges(values)
        counts = _between(values, edges)
    missing = len(column) - len(present)
    return Profile(column.name, len(column), missing, edges, levels, counts, sampled)


def _present(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        values = column.cast(pl.Float64).to_numpy()
        return pl.Series(values[np.isfinite(values)])
    if type_of(column.dtype) is Type.TEXT:
        column = column.cast(pl.String)
    return column.drop_nulls()


def _edges(values: NDArray[np.float64]) -> tuple[float, ...]:
    """The deciles of sorted values. One that fills a tenth of them gets a bin of its own."""
    deciles = values[np.arange(_BINS + 1) * (len(values) - 1) // _BINS]
    repeats = values.searchsorted(deciles, "right") - values.searchsorted(deciles, "left")
    common = deciles[repeats * _BINS >= len(values)]
    ends = np.nextafter([*common, values[-1]], np.finfo(np.float64).max)
    return tuple(sorted({*deciles[:-1].tolist(), *common.tolist(), *ends.tolist()}))


def _between(values: NDArray[np.float64], edges: tuple[float, ...]) -> tuple[int, ...]:
    return tuple(np.diff(values.searchsorted(edges)).tolist())


def _common_levels(present: pl.Series) -> tuple[tuple[str, ...], tuple[int, ...]]:
    tallied = present.value_counts(name="rows")
    is_category = tallied.height <= min(MOST_LEVELS, len(present) / 2)
    if not is_category:
        tallied = tallied.filter(tallied["rows"] >= FEWEST_ROWS)
    kept = sorted(tallied.rows(), key=lambda row: (-row[1], row[0]))[:MOST_LEVELS]
    return tuple(level for level, _ in kept), tuple(count for _, count in kept)
