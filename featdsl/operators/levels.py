"""Encoding levels as indicators or as ranks."""

from typing import Literal

from featdsl.errors import listing
from featdsl.formulas import Scalar, spell
from featdsl.formulas.nodes import read_date
from featdsl.plugin import (
    LEVELS,
    MOST_NEW_COLUMNS,
    TEXT,
    Column,
    Counts,
    Edits,
    Expanding,
    FeatError,
    Kind,
    Level,
    OneToOne,
    Replace,
    Room,
    Type,
    Unseen,
    fn,
    is_target,
    lookup,
    pick,
    position,
    unseen_levels,
)


class OneHot(Expanding):
    """Replace a column by a 0/1 indicator for each of its sorted levels: `color_green`, ...

    If training has missing values they are a last level, `x_missing`. An unseen level gives all
    zeros. `*` stands for the text columns; name any others. The limit is 10,000 levels.
    """

    name = "onehot"
    takes, picks = LEVELS, TEXT
    examples = ("onehot color, n", "onehot color drop_first keep_source")
    drop_first: bool = False
    unseen: Unseen = "allow"

    async def fit_column(self, x: Column) -> Edits:
        levels = await Counts(x)
        if len(levels) > MOST_NEW_COLUMNS:
            raise FeatError(
                f"`{x.name}` has {len(levels):,} levels, past the limit of {MOST_NEW_COLUMNS:,}",
                "`pool` its rare levels or `encode` it; if it names rows, make it an `id`",
            )
        await Room(len(levels) - self.drop_first)
        found = Column(f"{x.name}.level", levels.position)
        parts = [(label, fn.same(found, at)) for at, label in enumerate(levels.labels)]
        kept = parts[1:] if self.drop_first and not levels.guessed else parts
        return [*self.expand(x, kept, indicators=True), unseen_levels(x, found, self.unseen)]


class Ordinal(OneToOne):
    """Replace levels by numbers. It is invertible, and an unseen level gives missing.

    `levels=[M, L, XL]` counts from 0, `levels={M: 1, L: 2, XL: 3}` gives each its number, and
    `levels=sorted` takes the training levels in sorted order. `levels` may be left out for a
    column of two levels, or for the target.
    """

    name = "ordinal"
    takes, picks = LEVELS, TEXT
    examples = (
        "ordinal size levels=[M, L, XL]",
        "ordinal size levels={M: 1, L: 2.5, XL: 3}",
        "ordinal color levels=sorted",
    )
    levels: Literal["sorted"] | dict[Level, int | float] | list[Level] | None = None
    unseen: Unseen = "allow"

    async def fit_column(self, x: Column) -> Edits:
        if isinstance(self.levels, list | dict):
            levels = _as_values_of(x, list(self.levels))
        else:
            levels = (await Counts(x)).levels.drop_nulls().to_list()
            self._refuse_arbitrary_order(x, levels)
        found = position(x, levels)
        unseen = unseen_levels(x, found, self.unseen)
        if not isinstance(self.levels, dict):
            ranks = range(len(levels))
            return [Replace(x, found, inverse=lambda y: lookup(y, ranks, levels)), unseen]
        numbers = list(self.levels.values())
        if len(set(numbers)) < len(numbers):  # levels that share a number cannot be told apart
            return [Replace(x, pick(found, numbers)), unseen]
        return [Replace(x, pick(found, numbers), lambda y: lookup(y, numbers, levels)), unseen]

    def _refuse_arbitrary_order(self, x: Column, levels: list[Scalar]) -> None:
        if not levels:
            raise FeatError(f"`{x.name}` has no value in any training row", "`drop` it")
        if self.levels is None and len(levels) > 2 and not is_target(x):
            raise FeatError(
                f"`{x.name}` has {len(levels):,} levels, and their order is not known",
                f"give {listing(levels)} in order as `levels=[...]`, or write `levels=sorted`",
            )


def _as_values_of(x: Column, written: list[Level]) -> list[Scalar]:
    levels: list[Scalar] = list(written)
    if x.type is Type.TEXT or (x.type is Type.ANY and any(isinstance(v, str) for v in written)):
        levels = [spell(level) for level in written]
    elif x.type.kind is Kind.DATE:
        levels = [read_date(spell(level)) for level in written]
    elif words := [level for level in written if isinstance(level, str)]:
        cause = f"`{x.name}` holds {x.type.phrase}, so `{words[0]}` cannot be one of its levels"
        raise FeatError(cause, "check the column, and the levels")
    if not levels or len(set(levels)) < len(levels):
        raise FeatError("`levels` must name each level once", "write `levels=[low, mid, high]`")
    return levels
