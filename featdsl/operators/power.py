"""The Box-Cox and Yeo-Johnson transforms, fitted by maximum likelihood in two passes.

Both are `(exp(p v) - 1) / p` for a power `p` and a logarithm `v` of the value. Standardising
undoes any shift of `v`, so it is measured from its own mean: no offset then costs precision.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from featdsl.numerics.arrays import Floats
from featdsl.operators.offsets import exact_origin
from featdsl.plugin import CellSums, Extremes, Formula, fn, if_else

type Invertible = tuple[Formula, Callable[[Formula], Formula]]

_BINS = 4096
_MOST_SQUEEZE = 14  # values are squeezed together by at most exp(14), which leaves ten digits
_MOST_STRETCH = 600  # exp(600) is finite


async def _ends(x: Formula) -> list[float]:
    return [exact_origin(x, end) or float(end) for end in await Extremes(x)]


async def box_cox(x: Formula) -> Invertible:
    """For positive values."""
    low, high = await _ends(x)
    near = high < 2 * low  # then the logarithms themselves would agree in their leading digits
    span = math.log1p((high - low) / low) if near else math.log(high) - math.log(low)
    v = fn.log1p((x - low) / low) if near else fn.log(x) - math.log(low)
    fit = _fit(*await _condensed(v, 0, span), two_sided=False)

    def inverse(y: Formula) -> Formula:
        v = _unbent(y * fit.std + fit.mean, fit.power) + fit.center
        undone = fn.expm1(v) * float(low) + float(low) if near else fn.exp(v + math.log(low))
        return _or_an_end(undone, y, low, high)

    return fit.standardized(_bent(v - fit.center, fit.power)), inverse


async def yeo_johnson(x: Formula) -> Invertible:
    low, high = await _ends(x)
    if low < 0 and high <= 0:  # the family is its own mirror image
        mirrored, undo = await _yeo_johnson(-x, high - x, -high, -low)
        return -mirrored, lambda y: -undo(-y)
    return await _yeo_johnson(x, x - max(low, 0), low, high)


async def _yeo_johnson(x: Formula, excess: Formula, low: float, high: float) -> Invertible:
    """`excess` is `x - origin`, taken before a negation could round large whole numbers."""
    origin = max(low, 0)
    above, below = fn.log1p(excess / (1 + origin)), fn.log1p(-x)
    v = if_else(x >= 0, above, -below) if low < 0 else above
    ends = -math.log1p(origin - low), math.log1p((high - origin) / (1 + origin))
    fit = _fit(*await _condensed(v, *ends), two_sided=low < 0)
    # The curve for negative values goes on from the other's height and slope at zero.
    at_zero = min(-fit.power * (math.log1p(origin) + fit.center), _MOST_STRETCH)
    height, slope = math.expm1(at_zero) / fit.power, math.exp(max(at_zero, -_MOST_STRETCH))
    negative = height - _bent(below, 2 - fit.power) * slope

    def inverse(y: Formula) -> Formula:
        bent = y * fit.std + fit.mean
        above = fn.expm1(_unbent(bent, fit.power) + fit.center) * (1 + origin) + origin
        below = -fn.expm1(_unbent((height - bent) / slope, 2 - fit.power))
        return _or_an_end(if_else(bent >= height, above, below), y, low, high)

    bent = if_else(x >= 0, _bent(above - fit.center, fit.power), negative)
    return fit.standardized(bent), inverse


def _or_an_end(undone: Formula, y: Formula, low: float, high: float) -> Formula:
    """A model may predict a `y` that the curve never reaches."""
    return undone.fill_missing(if_else(y > 0, float(high), float(low)))


def _bent(v: Formula, power: float) -> Formula:
    return fn.expm1(v * power) * (1 / power)


def _unbent(y: Formula, power: float) -> Formula:
    return fn.log1p(y * power) * (1 / power)


async def _condensed(v: Formula, low: float, high: float) -> tuple[Floats, Floats]:
    """Weighted points that stand for the values: two to a narrow bin, with its mean and spread."""
    if not (width := (high - low) / _BINS):
        return np.array([low]), np.ones(1)
    place = (v - low) / width
    cell = fn.floor(place + 0.5)  # the ends are the middles of their bins, safe from rounding
    sums = await CellSums(place - cell, (cell, _BINS + 1))
    (cells,) = sums[:, 0].nonzero()
    count, total, squares = sums[cells].T
    mean = total / count
    std = np.sqrt(np.maximum(squares / count - mean * mean, 0))
    points = np.concatenate([cells + mean - std, cells + mean + std]) * width + low
    return points, np.tile(count / (2 * count.sum()), 2)


class _Fit(NamedTuple):
    center: float
    power: float
    mean: float
    std: float

    def standardized(self, bent: Formula) -> Formula:
        return (bent - self.mean) * (1 / self.std)


def _fit(v: Floats, weights: Floats, two_sided: bool) -> _Fit:
    """With `two_sided`, the points below zero have the power `2 - p`, as in Yeo-Johnson."""
    center = 0.0 if two_sided else float(weights @ v)
    v = v - center
    if not v.min() < 0 < v.max():
        return _Fit(center, 1.0, 0.0, 1.0)

    def spread(power: float) -> tuple[float, float]:
        powers = np.where(two_sided & (v < 0), power - 2, power)
        bent = np.divide(np.expm1(powers * v), powers, out=v.copy(), where=powers != 0)
        mean = weights @ bent
        unit = np.abs(bent - mean).max()
        return float(mean), float(unit * np.sqrt(weights @ ((bent - mean) / unit) ** 2))

    drift = float(weights @ v)  # the log of the Jacobian grows by this much with the power
    best = _minimum(lambda p: math.log(spread(p)[1]) - p * drift, *_bounds(v, weights, two_sided))
    return _Fit(center, best, *spread(best))


def _bounds(v: Floats, weights: Floats, two_sided: bool) -> tuple[float, float]:
    """The powers that keep the values finite and apart."""
    up, down = v.max(), -v.min()
    if not two_sided:
        least = max(-_MOST_SQUEEZE / up, -_MOST_STRETCH / down)
        return least, min(_MOST_SQUEEZE / down, _MOST_STRETCH / up)

    def greatest(side: Floats) -> float:
        typical = weights @ np.maximum(side, 0)
        return max(1, min(float(_MOST_SQUEEZE / typical), float(_MOST_STRETCH / side.max())))

    return max(-_MOST_SQUEEZE / up, 2 - greatest(-v)), min(2 + _MOST_SQUEEZE / down, greatest(v))


def _minimum(cost: Callable[[float], float], low: float, high: float) -> float:
    """Bisection on the slope, which never gives 0 or 2 exactly.

    Comparing costs at the flat bottom would leave half the digits to rounding, and so to how
    the rows happened to be cut into parts.
    """
    step = (high - low) * 1e-6
    for _ in range(45):
        middle = (low + high) / 2
        low, high = (middle, high) if cost(middle + step) < cost(middle - step) else (low, middle)
    return float(middle + 1e-15 if middle in (0, 2) else middle)
