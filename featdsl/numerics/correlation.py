"""Correlations from sums that merge across batches. Each pair uses the rows that have both."""

from dataclasses import dataclass

import numpy as np

from featdsl.errors import FeatError
from featdsl.numerics.arrays import Floats, Groups, spaced

STRONG = 0.8  # From this absolute correlation on, one column can stand in for another.
MOST_COLUMNS = 5_000  # A few square matrices of this side are held at once.
CLUSTERED_ROWS = 20_000  # Enough to place a strong correlation within about 0.005.
_ROUNDING = 1e-13


@dataclass(frozen=True, eq=False)
class Side:
    """Sums over one column of each pair. An axis of length one is the same for all along it.

    They are of the distance from `origin`, one of the column's own values: a large offset then
    costs no digits, and a constant column has exactly no spread.
    """

    origin: Floats  # NaN for a column with no value.
    sums: Floats
    squares: Floats

    def moved(self, origin: Floats, count: Floats) -> tuple[Side, Floats]:
        step = np.nan_to_num(self.origin - origin)
        sums = self.sums + step * count
        return Side(origin, sums, self.squares + step * (self.sums + sums)), step

    def __add__(self, other: Side) -> Side:
        return Side(self.origin, self.sums + other.sums, self.squares + other.squares)


@dataclass(frozen=True, eq=False)
class PairSums:
    """For each column on the left with each on the right, as [left, right]."""

    count: Floats
    left: Side
    right: Side
    products: Floats

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, left: Floats, right: Floats) -> PairSums:
        x, x_origin, has_x = prepared = _from_origin(left)
        y, y_origin, has_y = prepared if right is left else _from_origin(right)
        return cls(
            has_x.T @ has_y,
            Side(x_origin[:, np.newaxis], x.T @ has_y, (x * x).T @ has_y),
            Side(y_origin[np.newaxis], has_x.T @ y, has_x.T @ (y * y)),
            x.T @ y,
        )

    @np.errstate(all="ignore")
    def __add__(self, other: PairSums) -> PairSums:
        origins = [
            np.where(np.isnan(own.origin), theirs.origin, own.origin)
            for own, theirs in ((self.left, other.left), (self.right, other.right))
        ]
        left, left_step = other.left.moved(origins[0], other.count)
        right, right_step = other.right.moved(origins[1], other.count)
        products = other.products + left_step * other.right.sums + right_step * left.sums
        count = self.count + other.count
        return PairSums(count, left + self.left, right + self.right, self.products + products)

    @property
    def _rows(self) -> Floats:
        return np.maximum(self.count, 1)

    def mean(self, side: Side) -> Floats:
        return np.nan_to_num(side.origin) + side.sums / self._rows

    def scatter(self, side: Side) -> Floats:
        """The sum of squared distances from the mean."""
        scatter = side.squares - side.sums**2 / self._rows
        return np.where(scatter > _ROUNDING * side.squares, scatter, 0)

    @property
    def joint_scatter(self) -> Floats:
        return self.products - self.left.sums * self.right.sums / self._rows

    @np.errstate(all="ignore")
    def correlations(self) -> Floats:
        """Pearson's, in absolute value; 0 where either column is constant."""
        spread = np.sqrt(self.scatter(self.left)) * np.sqrt(self.scatter(self.right))
        return np.minimum(share(np.abs(self.joint_scatter), spread), 1)


def share(part: Floats, whole: Floats) -> Floats:
    """The ratio, where a part of nothing is zero."""
    return np.where(whole > 0, part / np.where(whole > 0, whole, 1), 0)


def _from_origin(x: Floats) -> tuple[Floats, Floats, Floats]:
    """The distances, with 0 for missing; the origins; and which values are present."""
    if not np.isnan(x.sum()):
        return x - x[0], x[0].copy(), np.ones((len(x), 1))
    present = ~np.isnan(x)
    origin = x[present.argmax(axis=0), np.arange(x.shape[1])]
    return np.where(present, x - origin, 0), origin, present.astype(float)


def check_width(columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise FeatError(
            f"cannot correlate {columns:,} features with each other; the limit is {MOST_COLUMNS:,}",
            "narrow them first, as by `select f_test k=1000`, or name some with `columns=`",
        )


def clusters(x: Floats) -> Groups:
    """The columns, in groups such that no strong correlation reaches from one to another."""
    check_width(x.shape[1])
    some = x[spaced(len(x), CLUSTERED_ROWS)]
    sums = PairSums.of(some, some)
    # Any two rows lie on a line, so columns that share only a few prove nothing.
    linked = (sums.correlations() >= STRONG) & (sums.count >= min(10, len(some)))
    free, groups = np.ones(len(linked), dtype=bool), []
    for first in range(len(linked)):
        group = [first] if free[first] else []
        free[first] = False
        for member in group:  # It grows meanwhile.
            (joining,) = (linked[member] & free).nonzero()
            free[joining] = False
            group += joining.tolist()
        groups += [sorted(group)] if group else []
    return groups
