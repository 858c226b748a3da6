"""Selection that needs no target: features that are constant, mostly missing, or redundant."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from featdsl.engine.rows import EVERY_ROW
from featdsl.errors import FeatError
from featdsl.importance.pairs import Pairs
from featdsl.numerics.correlation import check_width
from featdsl.plugin import (
    LEVELS,
    NUMBERS,
    Column,
    Extremes,
    Moments,
    Selection,
    SelectionMethod,
    Share,
    Statistic,
    Study,
    Tally,
    together,
)

_MOST_NAMED = 10
_ROUNDING = 1e-12


class Cleaner(SelectionMethod):
    """With `grouped`, a group stays whole if any of its features passes."""

    needs_target = False
    needs_model = False

    def passes(self, study: Study) -> Sequence[bool]:
        raise NotImplementedError

    def select(self, study: Study) -> Selection:
        rows, _ = study.ask(Tally(EVERY_ROW))
        if not rows:
            raise FeatError("there are no training rows to judge by", "check any `filter` above")
        passed = self.passes(study) if study.features else []
        kept = [group for group in study.groups if any(passed[at] for at in group)]
        return Selection([*group for group in kept])


class Variance(Cleaner):
    """Drop the features whose variance is at most `min`: by default, the constant ones.

    Missing values are skipped. Text and dates go only if they are constant, and so does a column
    with no value at all.
    """

    name = "variance"
    min: Annotated[float, Meta(ge=0)] = 0

    def passes(self, study: Study) -> Sequence[bool]:
        return study.ask(together(*map(self._varies, study.features)))

    async def _varies(self, x: Column) -> bool:
        if x.type.kind in NUMBERS:
            spread = await _MomentsIfAny(x)
            return spread is not None and bool(spread.std > self.min**0.5 * (1 + _ROUNDING))
        if x.type.kind not in LEVELS:
            return True
        ends = await _ExtremesIfAny(x)
        return ends is not None and bool(ends[0] != ends[1])


class Missing(Cleaner):
    """Drop the features that are missing in more than the share `max` of the training rows."""

    name = "missing"
    max: Share = 0

    def passes(self, study: Study) -> Sequence[bool]:
        conditions = [EVERY_ROW, *(x.is_missing() for x in study.features)]
        (rows, _), *tallies = study.ask(together(*map(Tally, conditions)))
        return [count / rows <= self.max for count, _ in tallies]


class Uncorrelated(Cleaner):
    """Drop each feature whose absolute correlation with an earlier, kept one is above `max`.

    It is Pearson's, on the rows that have both. Text and dates stay. The limit is 5,000 features.
    """

    name = "uncorrelated"
    max: Share = 0.9

    def passes(self, study: Study) -> Sequence[bool]:
        numbers = [x for x in study.features if x.type.kind in NUMBERS]
        check_width(len(numbers))
        correlations = study.ask(Pairs(numbers)).correlations() if numbers else np.empty((0, 0))
        kept = np.zeros(len(numbers), dtype=bool)
        reasons: dict[str, str] = {}
        for at, x in enumerate(numbers):
            to_kept = correlations[at] * kept
            kept[at] = to_kept.max() <= self.max
            if not kept[at]:
                alike = numbers[to_kept.argmax()].name
                reasons[x.name] = f"`{x.name}` with `{alike}` ({to_kept.max():.3g})"
        if reasons:
            more = ", and more" if len(reasons) > _MOST_NAMED else ""
            study.note(f"correlated: {', '.join(list(reasons.values())[:_MOST_NAMED])}{more}")
        return [x.name not in reasons for x in study.features]


class _IfAny(Statistic[Any]):
    """Answers None for a column with no value, which is for a cleaner to drop, not to refuse."""

    def accept(self, reply: Any) -> Any:
        return None if reply is None else super().accept(reply)


class _MomentsIfAny(_IfAny, Moments):
    pass


class _ExtremesIfAny(_IfAny, Extremes):
    pass
