"""Giving a linear model curves and interactions."""

import math
import operator
from collections.abc import Iterator
from itertools import accumulate, combinations, islice, product
from typing import Annotated, Literal

from msgspec import Meta

from featdsl.engine.statistics import ANY_LEVEL
from featdsl.formulas import Operand
from featdsl.plugin import (
    MOST_NEW_COLUMNS,
    NUMBERS,
    TEXT,
    Add,
    Column,
    Columns,
    Edits,
    Expanding,
    Extremes,
    FeatError,
    Formula,
    Kind,
    Operator,
    TheColumns,
    Type,
    fn,
    if_else,
)

JOINT = "×"


class Expand(Expanding):
    """Replace a number by several functions of it. Missing gives missing in each.

    `poly` gives the powers up to `degree` (2): `x_pow1`, `x_pow2`, ...; with `keep_source`, `x`
    itself stands for the first. A power too large for a float is missing.

    `spline` gives the `knots + degree - 1` B-splines `x_spline_0`, ... of `degree` (3), on knots
    spread evenly over the training range, as scikit-learn's SplineTransformer does. Beyond that
    range they stay as they are at its ends.

    `cyclic` gives `x_sin` and `x_cos` for a `period`, which is never guessed from the data.
    """

    name = "expand"
    takes = NUMBERS
    examples = (
        "expand x, n with poly degree=3",
        "expand x with spline knots=4",
        "expand n with cyclic period=7 keep_source",
    )
    method: Literal["poly", "spline", "cyclic"] = "poly"
    degree: Annotated[int, Meta(ge=1, le=10)] | None = None
    knots: Annotated[int, Meta(ge=2, le=1000)] = 5
    period: Annotated[float, Meta(gt=0)] | None = None

    def __post_init__(self) -> None:
        self.only_for("poly spline", "degree")
        self.only_for("spline", "knots")
        self.only_for("cyclic", "period")
        if self.method == "cyclic" and self.period is None:
            raise FeatError("`cyclic` needs `period=`", "for hours of the day, write `period=24`")

    async def fit_column(self, x: Column) -> Edits:
        if self.period:
            angle = x * (math.tau / self.period)
            return self.expand(x, [("sin", fn.sin(angle)), ("cos", fn.cos(angle))])
        if self.method == "spline":
            low, high = await Extremes(x)
            place = (x - low) * ((self.knots - 1) / ((high - low) or 1))
            splines = _splines(place, self.knots - 1, self.degree or 3)
            return self.expand(x, [(f"spline_{at}", each) for at, each in enumerate(splines)])
        powers = accumulate([x] * ((self.degree or 2) - 1), operator.mul, initial=x * 1.0)
        parts = [(f"pow{at}", power) for at, power in enumerate(powers, start=1)]
        return self.expand(x, parts[self.keep_source :])


def _splines(place: Formula, intervals: int, degree: int) -> Iterator[Formula]:
    """The B-splines on the knots 0, 1, ... On even knots, all are made of the same few pieces."""
    place = fn.min(fn.max(place, 0.0), float(intervals))
    interval = fn.min(fn.floor(place), intervals - 1.0)
    along, within = place - interval, [interval == float(at) for at in range(intervals)]
    pieces = [_piece(along, at, degree) for at in range(degree + 1)]
    for first in range(-degree, intervals):
        spline: Operand = 0.0
        for at in range(max(first, 0), min(first + degree + 1, intervals)):
            spline = if_else(within[at], pieces[at - first], spline)
        assert isinstance(spline, Formula)
        yield spline


def _piece(t: Formula, at: int, degree: int) -> Formula:
    """The cardinal B-spline at `at + t`, for `t` in [0, 1]."""
    if 2 * at > degree:  # by symmetry, so that it comes down to exactly zero
        return _piece(1 - t, degree - at, degree)
    leading, *others = [
        math.comb(degree, power)
        * sum((-1) ** k * math.comb(degree + 1, k) * (at - k) ** power for k in range(at + 1))
        / math.factorial(degree)
        for power in range(degree + 1)
    ]
    value = t * leading
    for coefficient in others[:-1]:
        value = (value + coefficient if coefficient else value) * t
    return value + others[-1] if others[-1] else value


class Interact(Operator):
    """Add `a_x_b` for each pair of the columns, or for each of them with each of `times=`.

    Numbers are multiplied, and two indicators give an indicator. Text is joined with text, whole
    numbers or booleans into a level such as `red×XL`; if either side holds `×` itself, the length
    of the first is added, so that different pairs never merge. Missing on either side gives
    missing. `*` stands for the numbers. The limit is 10,000 pairs.
    """

    name = "interact"
    takes, picks = NUMBERS | TEXT, frozenset([Kind.NUMERIC])
    examples = ("interact x, n, flag", "interact color times=[size, n]")
    times: Columns = ()

    async def fit(self, columns: Columns) -> Edits:
        pairs = list(islice(self._pairs(columns), MOST_NEW_COLUMNS + 1))
        if len(pairs) > MOST_NEW_COLUMNS:
            cause = f"these columns make more than {MOST_NEW_COLUMNS:,} pairs, which is the limit"
            raise FeatError(cause, "name fewer, or pair them with a few by `times=[...]`")
        # Without the data, a wildcard may stand for more columns than are known.
        if not pairs and not any(x.type is Type.ANY for x in await TheColumns()):
            raise FeatError("`interact` needs two different columns", "write `interact a, b`")
        return [
            Add(f"{a.name}_x_{b.name}", _joined(a, b), indicator=a.type is b.type is Type.BOOL)
            for a, b in pairs
        ]

    def _pairs(self, columns: Columns) -> Iterator[tuple[Column, Column]]:
        if not self.times:
            yield from combinations(columns, 2)
            yield from [(x, x) for x in columns if ANY_LEVEL in x.name]  # a family, in a rehearsal
        seen = set()
        for a, b in product(columns, self.times):
            if (a.name != b.name or ANY_LEVEL in a.name) and (b.name, a.name) not in seen:
                seen.add((a.name, b.name))
                yield a, b


def _joined(a: Column, b: Column) -> Formula:
    types = {a.type, b.type}
    if types == {Type.BOOL}:
        return a * b > 0
    if all(each.fits(Type.FLOAT) for each in types):
        return a * b
    if unfit := [x for x in (a, b) if not (x.type.fits(Type.TEXT) or x.type.fits(Type.INT))]:
        odd = next((x for x in unfit if x.type is not Type.FLOAT), unfit[0])
        raise FeatError(
            f"`{a.name}` and `{b.name}` can be neither multiplied nor joined as levels",
            "`onehot` the text first" if odd.type is Type.FLOAT else f"leave out `{odd.name}`",
        )
    left, right = fn.text(a), fn.text(b)
    ambiguous = fn.contains(left, JOINT) | fn.contains(right, JOINT)
    marked = fn.concat(left, JOINT, right, JOINT, fn.text(fn.length(left)))
    return if_else(ambiguous, marked, fn.concat(left, JOINT, right))
