"""Changing the shape of a column's distribution."""

from typing import Any, Literal

import numpy as np

from featdsl.numerics.arrays import Floats
from featdsl.operators.offsets import exact_origin
from featdsl.operators.power import Invertible, box_cox, yeo_johnson
from featdsl.plugin import (
    NUMBERS,
    Column,
    Counts,
    Edits,
    Extremes,
    FeatError,
    Formula,
    Note,
    OneToOne,
    Quantiles,
    Refuse,
    Replace,
    Tally,
    bucket,
    fn,
    if_else,
    left_missing,
    pick,
    together,
)

MOST_QUANTILES = 1000


class Transform(OneToOne):
    """Apply an increasing function. It is invertible, so it may change the target.

    `log` and `boxcox` need values above 0, `log1p` above -1, and `sqrt` at least 0. A training
    value outside the domain is an error; in replay it gives missing, and is counted, as is a
    result too large for a float.

    `boxcox` and `yeojohnson` find their power by maximum likelihood and then standardise, as
    scikit-learn's PowerTransformer does. Unlike it, they work at any offset, and stop short of a
    power that would squeeze training values together more than a millionfold. A prediction that
    their curve never reaches inverts to the nearer end of the training range.

    `quantile` maps to [0, 1] through up to 1,000 quantiles, as its QuantileTransformer does, but
    from every training row, not a sample. A quantile between two training values is interpolated,
    where scikit-learn takes one of them, so the two can differ by a rank. Tied values get the
    middle of their ranks. Values beyond the training range give 0 or 1, and so invert to its ends.
    """

    name = "transform"
    takes = NUMBERS
    examples = (
        "transform x with log",
        'transform x, n with log1p as="{col}_log"',
        "transform x with sqrt",
        "transform x, n with boxcox",
        "transform x, n with yeojohnson",
        "transform x, n with quantile",
    )
    method: Literal["log", "log1p", "sqrt", "boxcox", "yeojohnson", "quantile"]

    async def fit_column(self, x: Column) -> Edits:
        result, inverse = await self._function(x)
        edits: Edits = [
            Replace(x, result, inverse),
            left_missing(x, result, f"with no finite `{self.method}`"),
        ]
        return [*self._domain(x), *edits]

    async def _function(self, x: Column) -> Invertible:
        match self.method:
            case "log":
                return fn.log(x), fn.exp
            case "log1p":
                return fn.log1p(x), fn.expm1
            case "sqrt":  # a model may predict a root below zero
                return fn.sqrt(x), lambda y: fn.max(y, 0.0) ** 2
            case "boxcox":
                return await box_cox(Column(x.name, if_else(x > 0, x, None)))
            case "yeojohnson":
                return await yeo_johnson(x)
        return await _ranks(x)

    def _domain(self, x: Column) -> Edits:
        hint = "`yeojohnson` takes any number"
        if self.method in ("log", "boxcox"):
            outside, hint = x <= 0, f"`log1p` takes zeros, and {hint}"
        elif self.method in ("log1p", "sqrt"):
            outside = x <= -1 if self.method == "log1p" else x < 0
        else:
            return []
        what = f"a value of `{x.name}` outside the domain of `{self.method}`"
        return [Refuse(outside, what, x, hint)]


async def _ranks(x: Formula) -> Invertible:
    (count, _), ends = await together[Any](Tally(~x.is_missing()), Extremes(x))
    if origin := exact_origin(x, min(ends, key=abs)):
        x = x - origin
    shares = np.linspace(0, 1, min(max(count, 2), MOST_QUANTILES))
    if 1 < count <= MOST_QUANTILES:  # each value is a quantile, which rounding must not move
        seen = await Counts(x)
        values = np.repeat(seen.levels.cast(float).to_numpy(), seen["count"])[:count]
    else:
        values = np.sort(await Quantiles(x, shares.tolist()))
    return _interpolated(x, values, shares), lambda y: _interpolated(
        y, shares, values + float(origin)
    )


def _interpolated(x: Formula, xs: Floats, ys: Floats) -> Formula:
    """The line through these points, level beyond them. Where it jumps, it takes the middle."""
    knots, first, repeats = np.unique(xs, return_index=True, return_counts=True)
    arriving, leaving = ys[first], ys[first + repeats - 1]
    with np.errstate(over="ignore"):
        slopes = (arriving[1:] - leaving[:-1]) / np.diff(knots)
    piece = bucket(x, knots)
    start = pick(piece, np.r_[knots[0], knots])
    line = (x - start) * pick(piece, np.r_[0, slopes, 0]) + pick(piece, np.r_[ys[0], leaving])
    if len(knots) == len(xs):
        return line
    middles = (arriving + leaving) / 2
    middles[-1], middles[0] = ys[-1], ys[0]
    return if_else(x == start, pick(piece, np.r_[ys[0], middles]), line)


class Clip(OneToOne):
    """Bring outliers in to a lower and an upper bound.

    With `quantile`, the bounds are the training quantiles `low` (0.01) and `high` (0.99). With
    `iqr`, they are `factor` interquartile ranges beyond the quartiles; a column whose quartiles
    are equal is left as it is, since nothing of it would remain. With `value`, they are `low`
    and `high` themselves, and a side left out is open.
    """

    name = "clip"
    takes = NUMBERS
    examples = (
        "clip x, n low=0.1 high=0.9",
        "clip x with iqr factor=1",
        "clip x with value high=2",
    )
    method: Literal["quantile", "iqr", "value"] = "quantile"
    low: int | float | None = None
    high: int | float | None = None
    factor: float = 1.5

    def __post_init__(self) -> None:
        super().__post_init__()
        self.only_for("quantile value", "low", "high")
        self.only_for("iqr", "factor")
        low, high = self._shares if self.method == "quantile" else (self.low, self.high)
        if self.method == "quantile" and not all(0 <= share <= 1 for share in self._shares):
            raise FeatError("quantiles lie between 0 and 1", "for fixed bounds, write `with value`")
        if self.method == "value" and low is None and high is None:
            raise FeatError("`value` needs a bound", "add `low=`, `high=` or both")
        if low is not None and high is not None and low > high:
            raise FeatError(f"`low` is {low}, which is above `high`, {high}", "swap them")
        if self.factor < 0:
            raise FeatError("`factor` cannot be negative", "the usual one is 1.5")

    @property
    def _shares(self) -> list[float]:
        return [0.01 if self.low is None else self.low, 0.99 if self.high is None else self.high]

    async def fit_column(self, x: Column) -> Edits:
        low, high = self.low, self.high
        if self.method == "quantile":
            low, high = await Quantiles(x, self._shares)
        elif self.method == "iqr":
            low, high = await Quantiles(x, [0.25, 0.75])
            if low == high:
                note = Note(f"the quartiles of `{x.name}` are equal, so it is not clipped")
                return [Replace(x, x * 1.0, same_units=True), note]
            low, high = low - self.factor * (high - low), high + self.factor * (high - low)
        clipped = x if low is None or low == -np.inf else fn.max(x, low)
        clipped = clipped if high is None or high == np.inf else fn.min(clipped, high)
        return [Replace(x, clipped, same_units=True)]
