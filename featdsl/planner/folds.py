"""The one fold service: the split, and the folds for scoring and for cross-fitting."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from featdsl.engine.groups import Counts, Groups
from featdsl.engine.rows import EVERY_ROW, ROW_NUMBER, both, by_row, draw
from featdsl.engine.statistics import Gather, Over, Tally
from featdsl.errors import FeatError, counted
from featdsl.formulas import Column, Formula, Kind, Literal, Type, combine, fn
from featdsl.formulas.to_text import quote
from featdsl.numerics.arrays import Ints
from featdsl.planner import shuffles
from featdsl.planner.declarations import Split
from featdsl.planner.scope import Role, Rows, Scope
from featdsl.plugin.questions import Target, Task

MOST_SHUFFLED = 10_000_000  # beyond this many rows, each row's lot is drawn by itself


@dataclass(frozen=True, eq=False)
class Dealt:
    """Each row's fold. Rows that are never scored, such as the earliest in time, have -1."""

    fold: Formula
    count: int
    rows: Formula
    forward: bool = False

    def scored(self, index: int) -> Formula:
        return both(self.rows, self.fold == index)

    def fitted(self, index: int) -> Formula:
        return both(self.rows, self.fold < index if self.forward else self.fold != index)


def time_column(scope: Scope) -> Column | None:
    time = scope.with_role(Role.TIME)
    if (
        time
        and time.column.type.kind not in (Kind.NUMERIC, Kind.DATE)
        and time.column.type is not Type.ANY
    ):
        raise FeatError(
            f"the time `{time.name}` holds {time.column.type.phrase}, not dates or numbers",
            f"put `cast {quote(time.name)} with date` above this line",
        )
    return time.column if time else None


async def split_rows(scope: Scope, split: Split, labels: Formula | None) -> Rows:
    """The scope's rows with some held out. `labels` is what to stratify by."""
    rows, time, group = scope.rows, time_column(scope), scope.with_role(Role.GROUP)
    if time is not None:
        times = await _times(time, rows.kept)
        count = int(times["count"].sum())
        (start,) = _cuts(times, [count - shuffles.count_test_rows(count, split.test)])
        return replace(rows, held_out=fn.coalesce(time >= start, False))
    if group:
        groups = await Over(rows.kept, Counts(group.column))
        _, test = _two_sided(shuffles.shuffled_split(len(groups), split.test, split.seed), "group")
        return replace(
            rows, held_out=groups.lookup(np.isin(np.arange(len(groups)), test)).fill_missing(False)
        )
    count, _ = await Over(rows.kept, Tally(EVERY_ROW))
    if _enough(count, 2, 1, "row") > MOST_SHUFFLED:
        return replace(rows, held_out=draw(split.seed) < split.test)
    if labels is None:
        (numbers,) = await Over(rows.kept, Gather(ROW_NUMBER))
        sides = shuffles.shuffled_split(len(numbers), split.test, split.seed)
    else:
        numbers, classes = await Over(rows.kept, Gather(ROW_NUMBER, labels))
        sides = shuffles.stratified_split(_codes(classes), split.test, split.seed)
    train, test = _two_sided(sides, "row")
    shuffled = numbers.to_numpy()[np.concatenate([train, test])]
    order = by_row(shuffled, np.arange(len(shuffled), dtype=np.int32), -1)
    return replace(rows, held_out=order >= len(train), order=order)


async def deal_folds(scope: Scope, rows: Formula, target: Target, count: int, seed: int) -> Dealt:
    """Folds of those among these rows that have a target."""
    labelled = both(rows, ~target.y.is_missing())
    time, group = time_column(scope), scope.with_role(Role.GROUP)
    if time is not None:
        times = await _times(time, labelled)
        total = _enough(int(times["count"].sum()), count + 1, count, "row")
        starts = _cuts(times, [total - total // (count + 1) * left for left in range(count, 0, -1)])
        return Dealt(combine("+", [time >= start for start in starts]) - 1, count, rows, True)
    if group:
        groups = await Over(labelled, Counts(group.column))
        dealt = shuffles.shuffled_folds(_enough(len(groups), count, count, "group"), count, seed)
        return Dealt(groups.lookup(dealt).fill_missing(-1), count, rows)
    total, _ = await Over(labelled, Tally(EVERY_ROW))
    if _enough(total, count, count, "row") > MOST_SHUFFLED:
        # Not the split's own draw, which is confined to one side of the test share.
        return Dealt(fn.floor(draw(seed + 2**32) * count), count, rows)
    order = ROW_NUMBER if scope.rows.order is None else scope.rows.order
    numbers, ranks, y = await Over(labelled, Gather(ROW_NUMBER, order, target.y))
    places = slice(None) if order is ROW_NUMBER else ranks.arg_sort().to_numpy()
    if target.task is Task.CLASSIFICATION:
        dealt = shuffles.stratified_folds(y.to_numpy()[places], count, seed)
    else:
        dealt = shuffles.shuffled_folds(len(numbers), count, seed)
    return Dealt(by_row(numbers.to_numpy()[places], dealt, -1), count, rows)


def _codes(labels: pl.Series) -> Ints:
    return (labels.rank("dense").cast(pl.Int64).fill_null(0).rank("dense") - 1).to_numpy()


async def _times(time: Column, rows: Formula) -> Groups:
    times = await Over(rows, Counts(time))
    if times.levels.has_nulls() and not times.guessed:
        raise FeatError(
            f"the time column `{time.name}` is missing in {counted(times['count'][-1], 'row')}",
            f"put `dropna {quote(time.name)}` above this line, and above any `split`",
        )
    return times


def _cuts(times: Groups, wanted: list[int]) -> list[Literal]:
    """The times at which blocks start: nearest to these row counts, with no block left empty."""
    _enough(len(times), len(wanted) + 1, len(wanted), "distinct time")
    before = times["count"].cum_sum().to_numpy()[:-1]
    starts, earliest = [], 0
    for index, rows in enumerate(wanted):
        nearest = int(np.abs(before - rows).argmin())
        earliest = min(max(nearest, earliest), len(before) - len(wanted) + index) + 1
        starts.append(Literal(times.levels[earliest]))
    return starts


def _enough(have: int, need: int, folds: int, what: str) -> int:
    if have < need:
        parts = "a split" if folds == 1 else f"{folds} folds"
        hint = "it takes more data" if folds <= 2 else "ask for fewer with `cv=`"
        raise FeatError(f"cannot make {parts} of {counted(have, what)}", hint)
    return have


def _two_sided(sides: tuple[Ints, Ints], what: str) -> tuple[Ints, Ints]:
    if not len(sides[0]):
        cause = f"a split of {counted(len(sides[1]), what)} leaves none to train on"
        raise FeatError(cause, "lower `test=`, and check any `filter` or `dropna` above")
    return sides
